"""Finds YouTube Highlights for the benchmarks beside this file."""

import atexit
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path


def youtube_highlights() -> Path:
    """The folder named on the command line, or else the archive under TEST_DATA_DIR, unpacked for this run."""
    if len(sys.argv) > 1:
        return Path(sys.argv[1])
    data = os.environ.get("TEST_DATA_DIR")
    if not data:
        print("Skipped: name the folder that holds YouTube Highlights, or set TEST_DATA_DIR.")
        sys.exit(0)
    folder = Path(tempfile.mkdtemp(prefix="youtube-highlights-"))
    atexit.register(shutil.rmtree, folder)
    with tarfile.open(Path(data) / "data" / "youtube-highlights.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder
