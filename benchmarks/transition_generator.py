"""Synthetic edits of real footage at 48×27, whose transitions are known."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from scipy import ndimage

from movielights.tasks.media.borders import without_borders

#: The frames at which shots begin and end, in runs of consecutive shots: model-labelled, from contact sheets.
#: The two parts share no shot.
EDGES = {
    "tuning": [
        ("steel", "0 52 122 158 221"),
        ("steel", "715 788 872 901 987 1127"),
        ("steel trailer", "14 49 95 115 156 237 376 393 456 518 616"),
        ("steel trailer", "775 827 854"),
        ("bunny", "1146 1347 1457 1532 1667 1712 1764 1814 1920 2155 2195 2395 2495 2705 2832 2902 2964"),
        ("bunny", "6019 6049 6089 6129 6169 6209 6229 6269 6309 6349 6389 6489 6624 6671 6714 6754 6834"),
        ("bunny", "9594 9720 9796 9851 9892 9988 10017 10082 10098 10126 10185 10235"),
    ],
    "held-out": [
        ("steel", "221 309 715"),
        ("steel", "1203 1234 1246 1284 1345 1378 1430 1525 1571 1618 1650 1689"),
        ("bunny", "3514 3579 3745 3861 3896 3920 3990 4033 4070 4228 4267 4333 4464 4545 4613 4673 4698 4727"),
        ("bunny", "4727 4797 4901 4943 4980 5014 5080 5132 5293 5308 5372 5431 5519 5580 5810 5845 6019"),
        ("bunny", "7401 7501 7547 7614 7662 7733 7770 8025 8086"),
    ],
}
FOOTAGE_RATE = 24
Y, X = np.mgrid[-1:1:27j, -1:1:48j]
#: When each pixel turns to the next shot: from a side, from a corner, from a middle line, and from the centre.
WIPES = [X, Y, X + Y, X - Y, np.abs(X), np.hypot(X * 16 / 9, Y)]

Random = np.random.Generator
Effect = Callable[[np.ndarray, Random], np.ndarray]


@dataclass(frozen=True)
class Kind:
    """Lengths are ranges in 24ths of a second. `shot` is the part of a shot that is outside its transitions."""

    transitions: int
    shot: tuple[int, int]
    join: Literal["cut", "dissolve", "fade", "wipe"] = "cut"
    overlap: tuple[int, int] = (0, 0)
    rates: tuple[int, ...] = (24, 25, 30)
    speed: float = 1
    is_action: bool = False
    on_shots: Effect = lambda frames, random: frames
    on_edit: Effect = lambda frames, random: frames


@dataclass(frozen=True)
class Edit:
    """`truth` has, for each transition, its first frame and the first that is wholly of the next shot."""

    frames: np.ndarray
    rate: int
    truth: np.ndarray


def flashes(frames: np.ndarray, random: Random) -> np.ndarray:
    """Of one to three frames, about one a second, anywhere. Half light the whole picture, and half one place."""
    for start in random.integers(len(frames), size=len(frames) // 24):
        place = np.exp(-(np.hypot(X - random.uniform(-1, 1), Y) ** 2) * random.choice([0, 1]))[..., None]
        lit = frames[start : start + random.integers(1, 4)]
        lit += place * (lit * random.uniform(0, 1.5) + random.uniform(40, 160))
    return frames


def strobes(frames: np.ndarray, random: Random) -> np.ndarray:
    """Bursts of a second or so, which take no notice of the cuts."""
    for start in range(0, len(frames), 60):
        burst, period = frames[start + random.integers(20) :][: random.integers(20, 40)], random.integers(2, 8)
        lit = np.arange(len(burst)) % period < max(1, period // 3)
        burst[lit] = burst[lit] * random.uniform(1, 2) + random.uniform(40, 140)
    return frames


def borders(frames: np.ndarray, random: Random) -> np.ndarray:
    rows, columns = [(0, 0), (3, 0), (0, 6), (0, 16), (5, 8), (5, 8), (0, 16)][random.integers(7)]
    inside = ndimage.zoom(frames, (1, 1 - rows / 13.5, 1 - columns / 24, 1), order=1)
    return np.pad(inside, ((0, 0), (rows, rows), (columns, columns), (0, 0)))


def camera_and_light(frames: np.ndarray, random: Random) -> np.ndarray:
    """A pan over the mirrored picture, a zoom, or a change of light and colour, in the middle of the shot."""
    done = np.interp(np.arange(len(frames)), len(frames) / 2 + np.array([-1, 1]) * random.uniform(5, 25), [0, 1])
    done = (1 - np.cos(np.pi * done[:: random.choice([-1, 1])])) / 2
    if (choice := random.integers(3)) == 0:
        return frames * (1 + done[:, None, None, None] * (random.uniform(0.3, 1.5) * random.uniform(0.7, 1.2, 3) - 1))
    pan, zoom = random.uniform(-1, 1, 2) * (15, 40) * (choice == 1), random.uniform(0.4, 0.7) * (choice == 2)
    return np.stack(
        [
            ndimage.affine_transform(
                frame,
                np.diag([1 - zoom * share, 1 - zoom * share, 1]),
                (*share * (pan + zoom * np.array([13, 23.5])), 0),
                order=1,
                mode="mirror",
            )
            for frame, share in zip(frames, done, strict=True)
        ]
    )


KINDS = {
    "hard cuts": Kind(40, (10, 24)),
    "cuts every 3 to 8 frames": Kind(100, (3, 8), rates=(24,)),
    "cuts at 48 to 60 frames/s": Kind(24, (8, 20), rates=(48, 50, 60)),
    "cuts in fast action, every third frame dropped": Kind(48, (10, 24), rates=(24,), speed=1.5, is_action=True),
    "cuts among flashes": Kind(32, (12, 32), on_edit=flashes),
    "cuts among strobes": Kind(32, (12, 32), on_edit=strobes),
    "cuts with changing borders": Kind(40, (10, 24), on_shots=borders),
    "cuts among pans, zooms and changes of light": Kind(20, (50, 60), rates=(24,), on_shots=camera_and_light),
    "dissolves of 0.2 to 1 s": Kind(28, (16, 30), "dissolve", (5, 24)),
    "dissolves of 1 to 3 s": Kind(20, (20, 36), "dissolve", (24, 72), rates=(24, 25)),
    "dissolves of 0.5 to 3 s in slow motion, 50 or 60 frames/s": Kind(
        12, (20, 30), "dissolve", (12, 72), (50, 60), 0.4
    ),
    "fades through black or white": Kind(20, (16, 30), "fade", (10, 48)),
    "wipes": Kind(24, (16, 30), "wipe", (8, 30)),
}


def takes_of(part: str, frames_of: Callable[[str], np.ndarray]) -> list[list[np.ndarray]]:
    """A part's shots of live action and its shots of cartoon, each in their order."""
    takes: dict[bool, list[np.ndarray]] = {False: [], True: []}
    for name, edges in EDGES[part]:
        frames = frames_of(name)
        spans = pairwise(map(int, edges.split()))
        takes[name == "bunny"] += [without_borders(frames[start + 1 : end - 1]) for start, end in spans]
    return list(takes.values())


def make_edit(kind: Kind, takes: list[np.ndarray], transitions: int, random: Random) -> Edit:
    """Half of the shots follow the one before as in their film, so that the two have one place and palette."""
    rate = random.choice(kind.rates)
    if kind.is_action:
        motion = [np.abs(np.diff(take.astype(np.int16), axis=0)).mean() for take in takes]
        takes = [take for take, each in zip(takes, motion, strict=True) if each >= np.quantile(motion, 0.6)]

    def lengths(span: tuple[int, int], count: int) -> np.ndarray:
        return random.integers(span[0], span[1] + 1, count) * rate // FOOTAGE_RATE

    overlaps = [0, *lengths(kind.overlap, transitions), 0]
    frames, truth, take = np.zeros((0, *X.shape, 3), np.float32), [], random.integers(len(takes))
    for (before, after), length in zip(pairwise(overlaps), lengths(kind.shot, transitions + 1), strict=True):
        take = (take + random.choice([1, random.integers(1, len(takes))])) % len(takes)
        shot = kind.on_shots(_played(takes[take], before + length + after, kind.speed, rate, random), random)
        truth.append((start := len(frames) - before, len(frames)))
        frames = np.concatenate([frames[:start], _joined(frames[start:], shot[:before], kind, random), shot[before:]])
    frames = kind.on_edit(frames, random) + random.normal(0, 0.5, frames.shape)
    return Edit(frames.round().clip(0, 255).astype(np.uint8), rate, np.array(truth[1:]))


def _played(take: np.ndarray, length: int, speed: float, rate: int, random: Random) -> np.ndarray:
    """To and fro, if the take is too short. Up to 30 a second frames are repeated or dropped, and above it mixed."""
    times = np.arange(length) * speed * FOOTAGE_RATE / rate
    last = len(take) - 1
    times = last - np.abs((times + random.integers(max(1, last - int(times[-1])))) % (2 * last) - last)
    first, share = times.astype(int), (times % 1 * (rate > 30))[:, None, None, None]
    return (take[first] * (1 - share) + take[np.minimum(first + 1, last)] * share).astype(np.float32)


def _joined(old: np.ndarray, new: np.ndarray, kind: Kind, random: Random) -> np.ndarray:
    done = np.linspace(0, 1, len(old) + 2)[1:-1, None, None, None]
    if random.random() < 0.3:  # eased at both ends
        done = (1 - np.cos(np.pi * done)) / 2
    if kind.join == "fade":
        shown = np.interp(np.abs(done - 0.5), [random.uniform(0.02, 0.12), 0.5], [0, 1])
        return np.where(done < 0.5, old, new) * shown + random.choice([0, 0, 255]) * (1 - shown)
    if kind.join == "wipe":
        turn, softness = WIPES[random.integers(len(WIPES))] * random.choice([-1, 1]), random.uniform(0.02, 0.2)
        done = ((done * (1 + softness) - ((turn - turn.min()) / np.ptp(turn))[..., None]) / softness).clip(0, 1)
    return old * (1 - done) + new * done
