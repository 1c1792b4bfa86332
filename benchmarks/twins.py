"""Whether copies and re-edits of a film are joined, whether other films are left apart, and how long that takes.

    TEST_DATA_DIR=DIR python -m benchmarks.twins WORK_DIR [edits] [episodes] [short] [long]

Videos that are already in WORK_DIR are not made again. Times are processor seconds.
"""

import re
import sys
import time
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Set
from itertools import batched, combinations, groupby, islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image

from benchmarks.harness import footage
from benchmarks.many_films import film_shots, shots
from benchmarks.twin_videos import (
    COPIES,
    FINGERPRINT_RATE,
    edits,
    encoded,
    real_frames,
    store_frames,
    store_grey,
    synthetic_frames,
)
from movielights.demo.footage import RATE
from movielights.storage import fingerprints
from movielights.storage.store import Store
from movielights.tasks.catalogue.twins import search
from movielights.tasks.catalogue.twins.signature import Signature
from movielights.tasks.catalogue.twins.sketch import Sketch, store_sketch, write_sketch
from movielights.tasks.media.decode import Frame

FILMS, EPISODES = 2000, 300


def sources() -> dict[str, Callable[[], tuple[np.ndarray, np.ndarray]]]:
    """A film, and other footage of its kind. The thresholds were chosen on the first two, and on a part of Steel."""
    real = footage()

    def parts(name: str, start_s: float, duration_s: float, picture: str = "null") -> tuple[np.ndarray, np.ndarray]:
        frames = real_frames(real[name], start_s, duration_s, picture)
        return frames[: len(frames) * 5 // 7], frames[len(frames) * 5 // 7 :]

    return {
        "Big Buck Bunny, early": lambda: parts("bunny", 30, 112),
        "synthetic 1": lambda: (synthetic_frames(0, 8), synthetic_frames(1, 4)),
        "Big Buck Bunny, late": lambda: parts("bunny", 330, 112),
        "Tears of Steel": lambda: parts("steel", 0, 70),
        "Sintel's trailer": lambda: parts("sintel trailer", 0, 52, "crop=iw:ih*0.74"),
        "synthetic 2": lambda: (synthetic_frames(2, 8), synthetic_frames(3, 4)),
    }


def twins_of(store: Store, new: Set[str] | None = None) -> set[tuple[str, str]]:
    """Search, and say how long it took."""
    for key in set(store.keys("fingerprints")) - set(store.keys("sketches")):
        store_sketch(store, key, {})
    keys, started = store.keys("sketches"), time.process_time()
    new = new or set(keys)
    with patch.object(search, "shared_moments", wraps=search.shared_moments) as compare:
        twins = set(search.find_twins(store, keys, new))
    used_s = time.process_time() - started
    print(f"{len(new)} new of {len(keys)}: {len(twins)} twins, {compare.call_count} comparisons, {used_s:.1f} s")
    return twins


def measure_edits(store: Store) -> None:
    for source, make in sources().items():
        if not store.has("fingerprints", f"{source}; film"):
            film, other = make()
            copies = {name: ([film], filters) for name, filters in COPIES.items()}
            # Another film, which opens with the same titles and borrows a shot
            sequel = [film[: len(other) // 3], other, film[-3 * RATE :]]
            for name, video in (copies | edits(film, other) | {"sequel": (sequel, "null"), "film": ([film],)}).items():
                store_frames(store, f"{source}; {name}", encoded(*video))
    twins = twins_of(store)
    print("| footage | joined with the film | as named versions | not joined |")
    for source, keys in groupby(store.keys("sketches"), lambda key: key.partition(";")[0]):
        film = f"{source}; film"
        others = [key for key in keys if key != film]
        apart = [key for key in others if tuple(sorted((film, key))) not in twins]
        named_apart = [key for key in others if not search.share_footage(store, film, key)]
        print(f"| {source} | {len(others) - len(apart)} | {len(others) - len(named_apart)} | {apart} {named_apart} |")
    # The scenes that an edit adds are the sequel's, so those two do share footage.
    unrelated = [pair for pair in twins if "sequel" in str(pair) and not re.search("added|breaks|all that", str(pair))]
    false = [pair for pair in twins if len({key.partition(";")[0] for key in pair}) > 1] + unrelated
    print(f"False twins: {false}")


def store_each(store: Store, videos: Iterable[list[np.ndarray]]) -> None:
    """Store videos from their pieces. They go through ffmpeg as one, and are cut apart afterwards."""
    ends = [0]

    def pieces() -> Iterator[np.ndarray]:
        for video in videos:
            ends.append(ends[-1] + sum(map(len, video)))
            yield from video

    if not store.keys("fingerprints"):
        by_video: dict[int, list[Frame]] = {}
        for frame in encoded(pieces()):
            by_video.setdefault(bisect(ends, round(frame.time_s * RATE)), []).append(frame)
        for number, frames in by_video.items():
            store_frames(store, str(number), frames)


def measure_episodes(store: Store) -> None:
    """Real titles and credits, which are 30% of each episode, around seven synthetic shots."""
    titles, credits = (real_frames(footage()["bunny"], *span) for span in ((26, 2), (500, 1)))
    stories = islice(batched(shots(), 7, strict=True), EPISODES)
    store_each(store, ([titles, *story, credits] for story in stories))
    twins_of(store)
    pairs = list(combinations(store.keys("sketches")[:10], 2))
    print(f"As named versions: {sum(search.share_footage(store, *pair) for pair in pairs)} of {len(pairs)} pairs")


def measure_short(store: Store) -> None:
    """The films of `benchmarks.many_films`."""
    store_each(store, islice(film_shots(), FILMS))
    twins_of(store)


def measure_long(store: Store) -> None:
    """A synthetic two-hour film and a cropped re-edit of it, among films that have only a synthetic sketch."""
    if not store.keys("sketches"):
        random = np.random.default_rng(0)
        lengths = np.ceil(FINGERPRINT_RATE * random.lognormal(1.2, 0.7, 1700)).astype(int)
        film = list(map(_slowed, shots(), lengths, strict=False))
        scenes = list(batched(film, 10, strict=True))
        edit = [shot for scene in random.permutation(len(scenes))[20:] for shot in scenes[scene]]
        store_grey(store, "film", np.concatenate(film))
        store_grey(store, "re-edit", np.concatenate(edit)[..., np.linspace(6, 41, 48).round().astype(int)])
        # Random bits would spread over the index more evenly than pictures do. So each hash is a vote among three
        # of the film's. A quarter of the films open with the same few minutes.
        pool = np.concatenate([Sketch.of(Signature(np.concatenate(each))).probes for each in scenes])
        for number in range(FILMS - 2):
            first, second, third = pool[random.integers(len(pool), size=(3, 512))]
            hashes = first & second | third & (first | second)
            if number % 4 == 0:
                hashes[:16] = pool[:16]
            write_sketch(store, str(number), Sketch(7200, hashes[:, 0], hashes[::16]), {})
    twins_of(store, {"re-edit"})
    twins_of(store)


def _slowed(shot: np.ndarray, length: int) -> np.ndarray:
    grey = [Image.fromarray(frame[..., 1]).resize(fingerprints.SHAPE[::-1]) for frame in shot]
    return np.array(grey)[np.arange(length) * len(shot) // length]


if __name__ == "__main__":
    parts = {"edits": measure_edits, "episodes": measure_episodes, "short": measure_short, "long": measure_long}
    for part in sys.argv[2:] or parts:
        with (store := Store(Path(sys.argv[1], part))).writing():
            print(f"\n{part}")
            parts[part](store)
