"""The store on disk: one Parquet file per video per table, each with a record of what it was made from."""

import hashlib
import json
import os
import shutil
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from movielights.storage.errors import MovieLightsError, UsageError
from movielights.storage.schemas import DEPENDANTS, FORMAT_VERSION, SCHEMAS, Table

Recipe = dict[str, Any]
"""What a file is made from, as JSON: input content, settings, weights and the step's version."""

_MANIFEST = "store.json"
_RECIPE_KEY = b"made_from"


def digest(recipe: Any) -> str:
    """A short name for a recipe, by which later steps refer to it."""
    return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:16]


def as_matrix(embeddings: pa.ChunkedArray) -> np.ndarray:
    """A column of equally long lists as a (rows, width) float32 array, with zeros for the nulls."""
    lists = embeddings.combine_chunks()
    present = lists.is_valid().to_numpy(zero_copy_only=False)
    values = lists.flatten().to_numpy()
    width = len(values) // max(1, present.sum())
    matrix = np.zeros((len(lists), width), np.float32)
    matrix[present] = values.reshape(present.sum(), width)
    return matrix


class Store:
    """Reads and writes a store. A file's key is its `video_id`, or its `film_id` in `splits`.

    Anyone may read at any time. Whoever writes must be inside `writing()`.
    """

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).absolute()
        self._staging = self.path / ".staging"
        self._changing = threading.RLock()
        self._matched: dict[str, set[str]] | None = None
        if (found := self.manifest().get("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
            raise MovieLightsError(
                f"{self.path} has store format {found}, and this MovieLights reads up to {FORMAT_VERSION}. "
                "Upgrade MovieLights."
            )

    def __reduce__(self) -> tuple[type[Store], tuple[Path]]:
        return Store, (self.path,)

    @classmethod
    def open(cls, path: Path | str) -> Store:
        """A store that must exist already."""
        store = cls(path)
        if not store.manifest():
            raise UsageError(
                f"There is no store at {store.path}. Make one with `movielights build LIBRARY`, "
                "or name another with --store."
            )
        return store

    def manifest(self) -> dict[str, Any]:
        """What the store remembers about itself; empty for a store that is yet to be made."""
        file = self.path / _MANIFEST
        return json.loads(file.read_bytes()) if file.is_file() else {}

    def remember(self, **facts: Any) -> None:
        """Add facts to the manifest."""
        before = self.manifest()
        if (manifest := {"format_version": FORMAT_VERSION} | before | facts) != before:
            self.write_json(self.path / _MANIFEST, manifest)

    @contextmanager
    def writing(self, on_wait: Callable[[str], None] | None = print) -> Iterator[None]:
        """Be the only writer, waiting for any other, or with no `on_wait` raising TimeoutError.

        The lock dies with its process.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if on_wait is None:
                raise
            on_wait(f"Another run is writing to {self.path}. Waiting for it to finish.")
            lock.acquire()
        try:
            shutil.rmtree(self._staging, ignore_errors=True)
            self._staging.mkdir()
            yield
        finally:
            self._matched = None
            lock.release()

    def file(self, table: Table, key: str) -> Path:
        return self.path / table / f"{key}.parquet"

    def has(self, table: Table, key: str) -> bool:
        return self.file(table, key).exists()

    def keys(self, table: Table) -> list[str]:
        return sorted(file.stem for file in (self.path / table).glob("*.parquet"))

    def read(self, table: Table, key: str, columns: Sequence[str] | None = None) -> pa.Table:
        with pq.ParquetFile(self.file(table, key)) as file:
            return file.read(columns, use_threads=False)

    def read_all(self, table: Table, columns: Sequence[str] | None = None) -> pa.Table:
        """The whole table, less any file that a writer removes meanwhile."""
        parts = [SCHEMAS[table].empty_table().select(columns or SCHEMAS[table].names)]
        for key in self.keys(table):
            try:
                parts.append(self.read(table, key, columns))
            except FileNotFoundError:
                continue
        return pa.concat_tables(parts)

    def recipe(self, table: Table, key: str) -> Recipe | None:
        """What the file was made from, or None if there is no such file."""
        try:
            return json.loads(pq.read_metadata(self.file(table, key)).metadata[_RECIPE_KEY])
        except FileNotFoundError:
            return None

    def write(self, table: Table, key: str, columns: Mapping[str, Any] | pa.Table, recipe: Recipe) -> None:
        """Put a file in place, having first removed all that was made from the file it replaces."""
        schema = SCHEMAS[table].with_metadata({_RECIPE_KEY: json.dumps(recipe)})
        rows = pa.table({name: columns[name] for name in schema.names}, schema=schema)
        with self._changing, self.staged(self.file(table, key)) as staged:
            # A fingerprint row is a block of frames, which a reader may want without the others.
            group = 1 if table == "fingerprints" else None
            pq.write_table(rows, staged, compression="zstd", use_dictionary=False, row_group_size=group)
            self._remove_dependants(table, key)
            if table == "matches":
                for movie_id in _movies_in(rows):
                    self.remove("labels", movie_id)
                    if self._matched is not None:
                        self._matched.setdefault(movie_id, set()).add(key)

    def write_rows(self, table: Table, key: str, rows: Sequence[Mapping[str, Any]], recipe: Recipe) -> None:
        self.write(table, key, pa.Table.from_pylist(list(rows), SCHEMAS[table]), recipe)

    def write_json(self, target: Path, content: Any) -> None:
        with self.staged(target) as staged:
            staged.write_text(json.dumps(content, indent=2) + "\n")

    def remove(self, table: Table, key: str) -> None:
        """Remove a file, if it is there, and before it all that was made from it."""
        with self._changing:
            self._remove_dependants(table, key)
            self.file(table, key).unlink(missing_ok=True)

    @contextmanager
    def staged(self, target: Path) -> Iterator[Path]:
        """A path to write a file or folder to, which becomes `target` in one step if all goes well."""
        staged = self._staging / uuid.uuid4().hex
        yield staged
        for file in staged.iterdir() if staged.is_dir() else [staged]:
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        target.parent.mkdir(exist_ok=True)
        staged.replace(target)

    def movies_matched_by(self, trailer_id: str) -> set[str]:
        """The movies that a trailer has rows for in `matches`, accepted or not."""
        return _movies_in(self.read("matches", trailer_id, ["movie_id"]))

    def _trailers_matched_to(self, movie_id: str) -> set[str]:
        """From an index that one writer builds once, since reading all of `matches` for each movie would not scale."""
        if self._matched is None:
            self._matched = {}
            for trailer in self.keys("matches"):
                for movie in self.movies_matched_by(trailer):
                    self._matched.setdefault(movie, set()).add(trailer)
        trailers = (each for each in self._matched.get(movie_id, ()) if self.has("matches", each))
        return {trailer for trailer in trailers if movie_id in self.movies_matched_by(trailer)}

    def _remove_dependants(self, table: Table, key: str) -> None:
        if not self.has(table, key):
            return
        for dependant in DEPENDANTS.get(table, ()):
            if table == "matches":
                keys = self.movies_matched_by(key)
            elif dependant == "matches":
                keys = {key} | self._trailers_matched_to(key)
            else:
                keys = {key}
            for each in keys:
                self.remove(dependant, each)


def _movies_in(matches: pa.Table) -> set[str]:
    return set(matches["movie_id"].drop_null().unique().to_pylist())


def made_from(table: Table) -> set[Table]:
    """A table, and all that are made from it, directly or not."""
    return {table}.union(*map(made_from, DEPENDANTS.get(table, ())))
