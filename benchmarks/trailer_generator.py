"""Cuts trailers with known truth from real footage, under the edits that trailer editors make.

The film is 2.39:1 and lacks a fifth of the footage's shots. Each trailer has shots of the film, and as
distractors shots that the film lacks, shots of other footage, and a title card.
"""

from dataclasses import dataclass, field
from pathlib import Path

import ffmpeg
import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe
from PIL import Image, ImageDraw, ImageFont

from benchmarks.trailer_styles import FRAMINGS, HEIGHT, LOOKS, OVERLAYS, SOCIAL_FRAMINGS, WIDTH, Style

RATE = 24
TRUE_SHOTS, WITHHELD_SHOTS, FOREIGN_SHOTS = 14, 3, 2

TIMINGS = ["slow", "fast", "fades", "dissolves", "six frames"]
SOCIAL_TIMINGS = ["three frames", "some flash cuts", "reversed"]
CLASSIC_EDITS = ["none", "compressed", *FRAMINGS, *LOOKS, *TIMINGS]
SOCIAL_EDITS = [*SOCIAL_FRAMINGS, *OVERLAYS, *SOCIAL_TIMINGS]


@dataclass(frozen=True)
class Piece:
    """From `start_s` to `end_s`, a trailer shows the film from `film_s` at `speed`; or, with None, not the film."""

    start_s: float
    end_s: float
    kind: str
    film_s: float | None = None
    speed: float = 1.0
    film_shot_s: tuple[float, float] = (0.0, 0.0)


@dataclass
class Source:
    """(frames, 268, 640, 3) pictures, and the first and last-but-one frame of each shot."""

    frames: np.ndarray
    shots: list[tuple[int, int]]
    withheld: list[tuple[int, int]] = field(default_factory=list)


def read_source(path: Path, shots_s: list[tuple[float, float]], scratch: Path) -> Source:
    """The middle band of the picture, through a file so as not to fill the memory."""
    picture = ffmpeg.input(str(path), t=shots_s[-1][1]).filter("crop", "iw", f"min(ih,iw*{HEIGHT}/{WIDTH})")
    picture.output(str(scratch), format="rawvideo", pix_fmt="rgb24", s=f"{WIDTH}x{HEIGHT}", fps_mode="passthrough").run(
        get_ffmpeg_exe(), quiet=True, overwrite_output=True
    )
    frames = np.memmap(scratch, np.uint8, "r").reshape(-1, HEIGHT, WIDTH, 3)
    return Source(frames, [(round(start * RATE), min(round(end * RATE), len(frames))) for start, end in shots_s])


def write_film(source: Source, path: Path, random: np.random.Generator, *, letterboxed: bool) -> None:
    """Withholds some of the source's shots, and writes the rest."""
    withheld = random.permutation(len(source.shots)) < len(source.shots) // 5
    source.withheld = [shot for shot, out in zip(source.shots, withheld, strict=True) if out]
    source.shots = [shot for shot in source.shots if shot not in source.withheld]
    bars = ((46 * letterboxed,) * 2, (0, 0), (0, 0))
    _encode([np.pad(frame, bars) for start, end in source.shots for frame in source.frames[start:end]], path, RATE)


def write_trailer(
    source: Source, foreign: Source, edits: list[str], path: Path, random: np.random.Generator
) -> list[Piece]:
    rate = 30 if "compressed" in edits else RATE
    film_starts = dict(zip(source.shots, np.cumsum([0, *(end - start for start, end in source.shots)]), strict=False))
    picks = [("card", source, (0, 48))]
    for kind, owner, shots, count in (
        ("film", source, source.shots, TRUE_SHOTS),
        ("withheld", source, source.withheld, WITHHELD_SHOTS),
        ("foreign", foreign, foreign.shots, FOREIGN_SHOTS),
    ):
        usable = [(start, end) for start, end in shots if end - start >= RATE]
        picks += [(kind, owner, usable[each]) for each in random.permutation(len(usable))[:count]]

    frames: list[np.ndarray] = []
    pieces = []
    picks = [picks[each] for each in random.permutation(len(picks))]
    while picks:
        style = Style(edits, random)
        spare = [("card", source, (0, 48))] * len(style.panes)
        shown, picks = [*picks, *spare][: len(style.panes)], picks[len(style.panes) :]
        speed = random.uniform(0.5, 0.8) if "slow" in edits else random.uniform(1.3, 2) if "fast" in edits else 1.0
        step = speed * RATE / rate
        length = _length(edits, rate, min(end - start - 2 for *_, (start, end) in shown) / step, random)
        order = slice(None, None, -1 if "reversed" in edits else 1)
        numbers = [
            (random.integers(start + 1, max(start + 2, end - length * step)) + np.arange(length) * step).astype(int)[
                order
            ]
            for *_, (start, end) in shown
        ]
        clips = [
            [_card() if kind == "card" else Image.fromarray(owner.frames[each]) for each in own]
            for (kind, owner, _), own in zip(shown, numbers, strict=True)
        ]
        clip = [
            style.show(list(pictures), at / max(rate, length)) for at, pictures in enumerate(zip(*clips, strict=True))
        ]
        times_s = _join(frames, clip, edits, random) / rate, len(frames) / rate
        for (kind, _, (start, end)), own in zip(shown, numbers, strict=True):
            if kind != "film":
                pieces.append(Piece(*times_s, kind))
                continue
            origin = film_starts[start, end] - start
            shot_s = (origin + start) / RATE, (origin + end) / RATE
            pieces.append(Piece(*times_s, kind, (origin + own[0]) / RATE, speed * order.step, shot_s))
    _encode(frames, path, rate, **({"crf": 36, "vf": "scale=trunc(iw/4)*2:-2"} if "compressed" in edits else {}))
    return pieces


def mix(random: np.random.Generator) -> list[str]:
    """A framing, two looks and a timing, and half the time heavy compression."""
    edits = [random.choice(list(FRAMINGS)), *random.choice(LOOKS, 2, replace=False), random.choice(TIMINGS)]
    return [str(each) for each in edits] + ["compressed"] * int(random.integers(2))


def social_mix(random: np.random.Generator) -> list[str]:
    """A social framing, a look of a finished trailer, a timing, and half the time heavy compression."""
    edits = [random.choice(each) for each in (list(SOCIAL_FRAMINGS), LOOKS[:-1], [*TIMINGS, *SOCIAL_TIMINGS])]
    return [str(each) for each in edits] + ["compressed"] * int(random.integers(2))


def _length(edits: list[str], rate: int, longest: float, random: np.random.Generator) -> int:
    """In frames."""
    if "three frames" in edits or ("some flash cuts" in edits and random.integers(2)):
        return 3
    return 6 if "six frames" in edits else int(min(random.uniform(1, 2) * rate, longest))


def _join(frames: list[np.ndarray], clip: list[np.ndarray], edits: list[str], random: np.random.Generator) -> int:
    """Add a clip to the trailer, and give the frame at which it begins to show."""
    span = min(int(random.integers(6, 11)), len(clip) // 3)
    if "fades" in edits:
        gains = np.minimum(1, np.minimum(np.arange(len(clip)), np.arange(len(clip))[::-1]) / span)
        clip = [(frame * np.float32(gain)).astype(np.uint8) for frame, gain in zip(clip, gains, strict=True)]
    overlap = span if "dissolves" in edits and frames else 0
    begins = len(frames) - overlap
    for each in range(overlap):
        share = np.float32((each + 1) / (overlap + 1))
        frames[begins + each] = (frames[begins + each] * (1 - share) + clip[each] * share).astype(np.uint8)
    frames += clip[overlap:]
    return begins


def _card() -> Image.Image:
    card = Image.new("RGB", (WIDTH, HEIGHT))
    ImageDraw.Draw(card).text((WIDTH / 2, HEIGHT / 2), "COMING\nSOON", "white", ImageFont.load_default(36), "mm")
    return card


def _encode(frames: list[np.ndarray], path: Path, rate: int, **options: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    height, width, _ = frames[0].shape
    process = (
        ffmpeg.input("pipe:", format="rawvideo", pix_fmt="rgb24", s=f"{width}x{height}", r=rate)
        .output(
            str(path),
            pix_fmt="yuv420p",
            preset="superfast",
            threads=1,
            loglevel="error",
            **({"crf": 23} | options),
        )
        .run_async(get_ffmpeg_exe(), pipe_stdin=True, overwrite_output=True)
    )
    for frame in frames:
        process.stdin.write(frame.tobytes())
    process.communicate()
