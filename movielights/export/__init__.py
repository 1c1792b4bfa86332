"""A data set to share: a store with features, labels and splits, and no picture, sound, path or person's name."""

import os
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from movielights.destination import check_destination
from movielights.export.card import write_card
from movielights.storage.errors import MovieLightsError, UsageError
from movielights.storage.manifest import MANIFEST_FILES
from movielights.storage.store import Store
from movielights.tasks.learning.corpus import usable_movies
from movielights.tasks.progress import console, progress_bar

#: Named one by one, so that a table that is added to the store is not shared by accident.
_OF_MOVIES = ("shots", "visual_features", "audio_features", "scenes", "labels")
_FACTS = {"visual_encoder", "audio_encoder", "encoders", "synthetic"}


def export(store: Store, out: Path) -> int:
    """Write the movies that the library still has, and give their number. store.json is the last file to appear."""
    check_destination(out, store)
    if out.exists() and (out.is_file() or any(out.glob("[!.]*"))):
        raise UsageError(f"{out} is there already. Name a new or empty folder.")
    # The lock keeps a build from changing one table after another has been copied.
    unchanging = store.writing(console.print) if os.access(store.path, os.W_OK) else nullcontext()
    (out := out.resolve()).mkdir(parents=True, exist_ok=True)
    with unchanging, TemporaryDirectory(prefix=".unfinished-", dir=out) as folder:
        movies = _copy(store, copy := Store(folder))
        write_card(copy)
        for name in sorted(copy.root.listing(), key=lambda name: name in MANIFEST_FILES):
            (copy.path / name).rename(out / name)
    return movies


def _copy(store: Store, copy: Store) -> int:
    movies = {movie.video_id: movie for movie in usable_movies(store)}
    if not movies:
        raise MovieLightsError(f"{store.path} has no film with features to export. Run `movielights build` first.")
    trailers = [key for key in store.keys("matches") if store.movies_matched_by(key) & movies.keys()]
    annotators: dict[str, str] = {}
    with progress_bar(len(movies)) as advance:
        for key in trailers:
            _copy_video(store, copy, key, ("shots",))
            rows = [row for row in store.read("matches", key).to_pylist() if row["movie_id"] in movies]
            copy.write_rows("matches", key, rows, store.recipe("matches", key) or {})
        for key, movie in movies.items():
            _copy_video(store, copy, key, _OF_MOVIES)
            _copy_file(store, copy, "splits", movie.film_id)
            if store.has("annotations", key):
                rows = [_unnamed(row, annotators) for row in store.read("annotations", key).to_pylist()]
                copy.write_rows("annotations", key, rows, {"video_id": key})
            advance(1)
    copy.remember(**store.manifest().model_dump(include=_FACTS))
    return len(movies)


def _copy_video(store: Store, copy: Store, key: str, tables: tuple[str, ...]) -> None:
    copy.write_rows(
        "videos", key, [row | {"path": key} for row in store.read("videos", key).to_pylist()], {"video_id": key}
    )
    for table in tables:
        _copy_file(store, copy, table, key)


def _copy_file(store: Store, copy: Store, table: str, key: str) -> None:
    """With its record of what it was made from, so that the same settings train the same model."""
    if store.has(table, key):
        copy.file(table, key).write_bytes(store.file(table, key).read_bytes())


def _unnamed(row: dict[str, Any], annotators: dict[str, str]) -> dict[str, Any]:
    return row | {"annotator": annotators.setdefault(row["annotator"], f"annotator {len(annotators) + 1}")}
