"""Bringing the store's `annotations` into line with the library's highlights.csv files."""

import hashlib
from dataclasses import asdict
from fractions import Fraction

from storage.annotations import read_annotations
from storage.errors import BadFileError
from storage.store import Store
from storage.timebase import Timebase
from tasks.catalogue import Catalogue, Entry


def register_annotations(store: Store, catalogue: Catalogue) -> None:
    """Read each highlights.csv that changed. One that cannot be read is reported, and its old rows go."""
    for entry in catalogue.of_kind("movie"):
        key = entry.video_id
        if not entry.highlights or key not in catalogue.stored:
            store.remove("annotations", key)
            continue
        try:
            _register_highlights(store, entry, catalogue)
        except (BadFileError, OSError) as error:
            catalogue.failed[entry.highlights] = str(error)
            store.remove("annotations", key)


def _register_highlights(store: Store, entry: Entry, catalogue: Catalogue) -> None:
    assert entry.highlights is not None
    key, video = entry.video_id, catalogue.stored[entry.video_id]
    with entry.highlights.open("rb") as file:
        recipe = {"version": 1, "video_id": key, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}
    if store.recipe("annotations", key) != recipe:
        timebase = Timebase(video["duration_s"], Fraction(video["frame_rate"]), video["start_timecode"])
        rows = [asdict(each) | {"video_id": key} for each in read_annotations(entry.highlights, timebase)]
        store.write_rows("annotations", key, rows, recipe)
