"""Bringing the store's `videos` and `annotations` into line with the library. Nothing here decodes."""

import hashlib
from dataclasses import asdict, replace
from fractions import Fraction

from storage.annotations import Timebase, read_annotations
from storage.errors import BadFileError
from storage.store import Store
from tasks.catalogue import Catalogue, Entry
from tasks.features import place_of


def register_videos(store: Store, catalogue: Catalogue) -> None:
    """Record which videos moved, left or came back. Only a trailer that left a film still there loses its matches."""
    failed = [str(path) for path in catalogue.failed]
    for key, row in catalogue.stored.items():
        if entry := catalogue.entries.get(key):
            place = place_of(_with_found_film(store, entry, catalogue))
        else:
            place = {"in_library": False}
            out_of_reach = any(row["path"].startswith(path) for path in failed)
            if store.has("matches", key) and not out_of_reach:
                movies = store.movies_matched_by(key)
                if not movies or movies & catalogue.entries.keys():
                    store.remove("matches", key)
        if row | place != row:
            row |= place
            store.write_rows("videos", key, [row], {"video_id": key})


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


def _with_found_film(store: Store, entry: Entry, catalogue: Catalogue) -> Entry:
    """An inbox trailer takes the title of the film that it was found to show."""
    if entry.in_inbox and store.has("matches", entry.video_id):
        for movie in store.movies_matched_by(entry.video_id) & catalogue.entries.keys():
            return replace(entry, title=catalogue.entries[movie].title, film_id=catalogue.entries[movie].film_id)
    return entry
