"""Time, memory and store size for a two-hour film, beside a ten-minute one.

    python -m benchmarks.long_film WORK_DIR

The long film is Big Buck Bunny, and then eleven times a copy that is upside down and in other colours.
"""

import multiprocessing
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import ffmpeg, footage, timed
from benchmarks.ingest import ingest
from benchmarks.random_weights import write_panns_checkpoint
from movielights.storage.store import Store
from movielights.tasks.ingest.ingester import Ingester
from movielights.tasks.settings import Settings


def make_long_film(work: Path) -> Path:
    if not (film := work / "two hours.ts").exists():
        bunny = footage()["bunny"]
        ffmpeg("-i", bunny, "-c", "copy", work / "plain.ts")
        varied = "-vf vflip,hue=h=120 -c:v libx264 -preset superfast -b:v 680k -c:a copy"
        ffmpeg("-i", bunny, *varied.split(), work / "varied.ts")
        (work / "parts.txt").write_text("file plain.ts\n" + "file varied.ts\n" * 11)
        ffmpeg("-f", "concat", "-i", work / "parts.txt", "-c", "copy", film)
    return film


def measure(film: Path, work: Path) -> str:
    """To be run in a new process. Memory is that process's and its ffmpeg's together, sampled from the start."""
    totals, process = [], psutil.Process()

    def watch() -> None:
        while True:
            with suppress(psutil.NoSuchProcess):
                decoders = [each for each in process.children() if "ffmpeg" in each.name()]
                totals.append(sum(each.memory_info().rss for each in (process, *decoders)))
            time.sleep(0.2)

    threading.Thread(target=watch, daemon=True).start()
    settings, store = Settings(panns_weights=work / "panns.pth"), Store(work / "long-store")
    ingester = Ingester(settings)
    seconds, key = timed(ingest, film, store, ingester, settings)
    peak_gb = max(totals) / 1e9
    hours = store.read("videos", key)["duration_s"][0].as_py() / 3600
    size_mb = sum(file.stat().st_size for file in store.path.glob(f"*/{key}.parquet")) / 1e6
    return f"| {60 * hours:.0f} | {seconds:.0f} | {seconds / hours:.0f} | {peak_gb:.2f} | {size_mb:.0f} |"


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(exist_ok=True)
    write_panns_checkpoint(folder / "panns.pth")
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"), max_tasks_per_child=1) as pool:
        films = [footage()["bunny"], make_long_film(folder)]
        print("| film, min | ingest, s | s per hour of film | peak memory, GB | store, MB |\n" + "| --- " * 5 + "|")
        for each in films:
            print(pool.submit(measure, each, folder).result(), flush=True)
