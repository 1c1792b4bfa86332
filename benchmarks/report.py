"""What the report costs to write, with and without seeking for stills, and how long a 2,000-shot film's page takes
to open in headless Chromium, beside that of the film it repeats.

python -m benchmarks.report STORE
"""

import os
import shutil
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

from benchmarks.harness import timed
from movielights.report import write_report
from movielights.storage.store import Store
from movielights.tasks.learning.corpus import stored_movies

SHOTS, SHOT_S, SCENE_SHOTS = 2000, 3.6, 9
_RUNS = 5
_SHOWN = """() => document.getElementById("timeline").dataset.end &&
    [...document.querySelectorAll("#player img, .moment img")].every((image) => image.naturalWidth)"""


def add_long_film(store: Store, source: str) -> str:
    """Add a synthetic two-hour film that repeats a stored movie's shots, and give its id."""
    key = "0" * 16
    [video] = store.read("videos", source).to_pylist()
    times = [{"shot": shot, "start_s": shot * SHOT_S, "end_s": (shot + 1) * SHOT_S} for shot in range(SHOTS)]
    scenes = [
        {"video_id": key, "scene": scene, "start_s": shot * SHOT_S, "end_s": min(shot + SCENE_SHOTS, SHOTS) * SHOT_S}
        for scene, shot in enumerate(range(0, SHOTS, SCENE_SHOTS))
    ]
    with store.writing():
        row = video | {
            "video_id": key,
            "film_id": key,
            "title": "A long film (synthetic)",
            "duration_s": SHOTS * SHOT_S,
        }
        store.write_rows("videos", key, [row], {})
        for table in ("shots", "visual_features", "audio_features", "thumbnails", "labels", "predictions"):
            rows = store.read(table, source).to_pylist()
            repeated = [rows[shot % len(rows)] | times[shot] | {"video_id": key} for shot in range(SHOTS)]
            store.write_rows(table, key, repeated, store.recipe(table, source) or {})
            if table == "visual_features":
                store.write_rows("scenes", key, scenes, {})
    return key


def opening_s(browser: Browser, html: Path) -> float:
    """Until the timeline is drawn and the moments have their pictures, with nothing cached."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page, started = context.new_page(), time.perf_counter()
        page.goto(html.as_uri())
        page.wait_for_function(_SHOWN)
        return time.perf_counter() - started


def cpu_s() -> float:
    """Of this process and of the ffmpeg processes that it has run."""
    return sum(os.times()[:4])


def main() -> None:
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        store = Store(shutil.copytree(sys.argv[1], Path(folder, "store")))
        source = stored_movies(store)[0].video_id
        for frames in ("read from the videos", "kept from the last report"):
            before_s = cpu_s()
            writing_s, index = timed(write_report, store, Path(folder, "report"))
            count = len(list(index.parent.glob("films/stills/*ms.jpg")))
            print(f"the report, with {count} frames {frames}: {writing_s:.2f} s, {cpu_s() - before_s:.2f} s of CPU")
        key = add_long_film(store, source)
        write_report(store, index.parent)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for each in (source, key):
            html = index.parent / "films" / f"{each}.html"
            times_s = [opening_s(browser, html) for _ in range(_RUNS)]
            pictures_mb = sum(file.stat().st_size for file in html.with_suffix("").iterdir()) / 1e6
            print(
                f"{store.read('shots', each).num_rows:>5} shots: median {median(times_s):.2f} s, "
                f"worst {max(times_s):.2f} s; page {html.stat().st_size / 1e3:.0f} kB, thumbnails {pictures_mb:.1f} MB"
            )


if __name__ == "__main__":
    main()
