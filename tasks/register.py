"""Bringing the store's `videos` into line with the library. Nothing here decodes."""

from dataclasses import replace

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


def _with_found_film(store: Store, entry: Entry, catalogue: Catalogue) -> Entry:
    """An inbox trailer takes the title of the film that it was found to show."""
    if entry.in_inbox and store.has("matches", entry.video_id):
        for movie in store.movies_matched_by(entry.video_id) & catalogue.entries.keys():
            return replace(entry, title=catalogue.entries[movie].title, film_id=catalogue.entries[movie].film_id)
    return entry
