"""Bringing the store's `videos` into line with the library. Nothing here decodes."""

from dataclasses import replace

from movielights.storage.store import Store
from movielights.tasks.catalogue.identity import unite_films
from movielights.tasks.catalogue.scan import Catalogue, Entry
lazy from movielights.tasks.media.probe import Probe


def register_videos(store: Store, catalogue: Catalogue) -> None:
    """Record which videos moved, left, came back or are one film.

    Only a trailer that left a film still there loses its matches.
    """
    catalogue.stored = store.videos()
    renamed = unite_films(store, catalogue)
    failed = tuple(str(path) for path in catalogue.failed)
    for key, row in catalogue.stored.items():
        if entry := catalogue.entries.get(key):
            place = _place_of(_with_found_film(store, entry, catalogue))
        else:
            place = {"in_library": False, "film_id": renamed.get(row["film_id"], row["film_id"])}
            out_of_reach = row["path"].startswith(failed)
            if store.has("matches", key) and not out_of_reach:
                movies = store.movies_matched_by(key)
                if not movies or any(movie in catalogue.entries for movie in movies):
                    store.remove("matches", key)
        if row | place != row:
            row |= place
            store.write_rows("videos", key, [row], {"video_id": key})


def write_video_row(store: Store, entry: Entry, video: Probe, duration_s: float) -> None:
    row = _place_of(entry) | {
        "video_id": entry.video_id,
        "duration_s": duration_s,
        "frame_rate": f"{video.frame_rate.numerator}/{video.frame_rate.denominator}",
        "start_timecode": video.start_timecode,
        "has_audio": video.sound is not None,
        "audio_track": video.sound and video.sound.track,
        "aspect_ratio": video.aspect_ratio,
    }
    store.write_rows("videos", entry.video_id, [row], {"video_id": entry.video_id})


def _place_of(entry: Entry) -> dict[str, object]:
    """The columns of `videos` that say where a video is, as opposed to what it holds."""
    where = {"path": str(entry.path), "in_library": True}
    return {"film_id": entry.film_id, "kind": entry.kind, "title": entry.title} | where


def _with_found_film(store: Store, entry: Entry, catalogue: Catalogue) -> Entry:
    """An inbox trailer takes the title of the film that it was found to show."""
    if entry.in_inbox and store.has("matches", entry.video_id):
        for movie in sorted(each for each in store.movies_matched_by(entry.video_id) if each in catalogue.entries):
            return replace(entry, title=catalogue.entries[movie].title, film_id=catalogue.entries[movie].film_id)
    return entry
