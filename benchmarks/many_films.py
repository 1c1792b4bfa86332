"""Whether a build takes time and memory in proportion to the number of films, and how long `status` then takes.

    python -m benchmarks.many_films WORK_DIR 200 2000

The films are synthetic, all different, and one second long. Every twentieth has two shots and a trailer.
What is already in WORK_DIR is not made again, so a second run measures only the commands that find nothing new.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from imageio_ffmpeg import get_ffmpeg_exe

from movielights.demo.footage import HEIGHT, RATE, WIDTH, make_scene
from movielights.storage.store import Store

TRAILER_EVERY = 20  # enough to run matching and labelling, without their taking most of the time


def shots() -> Iterator[np.ndarray]:
    """One-second shots. Several in a row are of one place, so that each film has others that look like it."""
    for seed in count():
        yield from (clip.frames[:RATE] for clip in make_scene(np.random.default_rng(seed), on_fire=seed % 3 == 0))


def film_shots() -> Iterator[list[np.ndarray]]:
    """The shots of each film in turn."""
    mirrored = (frames[:, :, ::-1] for frames in shots())
    for number, shot in enumerate(shots()):
        yield [shot] if number % TRAILER_EVERY else [shot, next(mirrored)]


def make_library(library: Path, films: int) -> None:
    """One ffmpeg run encodes all the videos as one, and cuts that into files."""
    videos: dict[Path, int] = {}
    for number in range(films):
        (folder := library / f"Film {number} (synthetic)").mkdir(parents=True)
        names = ["film.mkv"] if number % TRAILER_EVERY else ["film.mkv", "trailer.mkv"]
        videos |= dict.fromkeys((folder / name for name in names), len(names))
    ends = np.cumsum(list(videos.values())) * RATE
    options = (
        f"-v error -f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {RATE} -i - -f lavfi -i anoisesrc=r=16000:seed=1 "
        f"-shortest -pix_fmt yuv420p -preset ultrafast -g {RATE} -c:a pcm_s16le -f segment -reset_timestamps 1 "
        f"-segment_frames {','.join(map(str, ends))}"
    )
    source = film_shots()
    with subprocess.Popen([get_ffmpeg_exe(), *options.split(), library / "%d.mkv"], stdin=subprocess.PIPE) as encoder:
        for path in videos:
            if path.stem == "film":
                film = next(source)
            encoder.stdin.write(np.concatenate(film if path.stem == "film" else film[::-1]).tobytes())
    for number, path in enumerate(videos):
        (library / f"{number}.mkv").rename(path)


def measure(*arguments: object) -> tuple[float, float, float]:
    """Seconds, processor seconds and peak gigabytes of a command with its decoders and its Prefect server."""
    command = [sys.executable, "-m", "movielights", *map(str, arguments)]
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=sys.stderr)
    before = os.times()
    while psutil.wait_procs([process], timeout=0.5)[1]:
        try:
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
        except psutil.Error:  # a decoder ended meanwhile
            continue
    used_s = sum(os.times()[2:4]) - sum(before[2:4])
    if process.returncode:
        sys.exit(f"{command} failed")
    return time.perf_counter() - started, used_s, peak / 1e9


def main(work: Path, sizes: list[int]) -> None:
    print("| films | command | seconds | processor seconds | peak GB |")
    for films in sizes:
        library, store = work / f"library-{films}", Store(work / f"store-{films}")
        if not library.exists():
            make_library(library, films)
        build = ("build", library, "--store", store.path, "--audio-encoder", "logmel", "--no-train")
        figures = {} if store.manifest() else {"first build": measure(*build)}
        figures["build with nothing new"] = measure(*build)
        runs = [measure("status", "--json", "--store", store.path) for _ in range(3)]
        figures["status"] = tuple(map(median, zip(*runs, strict=True)))
        for label, (seconds, used_s, peak_gb) in figures.items():
            print(f"| {films} | {label} | {seconds:.1f} | {used_s:.1f} | {peak_gb:.2f} |", flush=True)
        found = {row["film_id"] for row in store.read_all("videos").to_pylist()}
        print(f"{len(found)} films were told apart, and {len(store.keys('splits'))} have labels.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), [int(each) for each in sys.argv[2:]])
