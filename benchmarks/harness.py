"""What the benchmarks share: the test data, and a way to build a store."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from imageio_ffmpeg import get_ffmpeg_exe

from movielights.storage.store import Store
from movielights.tasks.plan.steps import writing


def test_data() -> Path:
    if "TEST_DATA_DIR" not in os.environ:
        sys.exit("Set TEST_DATA_DIR to the folder of test data that docs/development.md describes.")
    return Path(os.environ["TEST_DATA_DIR"])


def footage() -> dict[str, Path]:
    """The real videos, by short name."""
    bunny, steel = (test_data() / "films" / title for title in ("Big Buck Bunny (2008)", "Tears of Steel (2012)"))
    return {
        "bunny": bunny / "Big Buck Bunny (2008).mp4",
        "bunny trailer": bunny / "trailers" / "official.webm",
        "steel": steel / "Tears of Steel (2012).webm",
        "steel trailer": steel / "trailers" / "teaser.mp4",
        "sintel trailer": test_data() / "data" / "sintel-trailer.mp4",
    }


def ffmpeg(*arguments: object) -> bytes:
    command = [get_ffmpeg_exe(), "-nostdin", "-y", "-loglevel", "error", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def build(library: Path, store: Path, *options: str) -> Store:
    """Build as a user would. Stored features are used again, and matches always made afresh."""
    if (stored := Store(store)).exists():
        with writing(stored):
            for trailer in stored.keys("matches"):
                stored.remove("matches", trailer)
    command = ["build", str(library), "--store", str(store), "--audio-encoder", "logmel", "--no-train", "--yes"]
    subprocess.run([sys.executable, "-m", "movielights", *command, *options], check=True, stdout=sys.stderr)
    return Store(store)


def ids_by_path(store: Store) -> dict[Path, str]:
    return {Path(row["path"]).resolve(): row["video_id"] for row in store.read_all("videos").to_pylist()}
