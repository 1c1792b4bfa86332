"""The store: one Parquet file per video per table, each with the recipe that it was made from."""

import hashlib
import json
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from movielights.storage.errors import DamagedStoreError, MovieLightsError, UsageError
from movielights.storage.inventory import Inventory
from movielights.storage.location import STAGING, Location
from movielights.storage.manifest import FORMAT_VERSION, MANIFEST_FILES, Manifest
from movielights.storage.paths import refuse_url
from movielights.storage.schemas import SCHEMAS

_RECIPE_KEY = b"made_from"

Recipe = dict[str, Any]
"""What a file is made from, as JSON: input content, settings, weights and the step's version."""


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
    """A file's key is its `video_id`, or its `film_id` in `splits`. Anyone may read; a writer must be `writing()`."""

    def __init__(self, path: Path | str) -> None:
        refuse_url(path, "the store")
        self.path = Path(path).expanduser().absolute()
        self.root = Location(str(self.path))
        #: For each table, those that are made from it and so are removed before it. `plan.steps.writing` sets it.
        self.dependants: Mapping[str, Sequence[str]] = {}
        self._changing = threading.RLock()
        self._matched: dict[str, set[str]] | None = None
        self._recipes: dict[tuple[str, str], tuple[object, Recipe | None]] = {}
        self._inventory = Inventory(self.root / "inventory.json")
        #: Stands in for a manifest that is lost together with its backup, until `remember` writes it.
        self.assumed: Manifest | None = None

    def __reduce__(self) -> tuple[type[Store], tuple[Path]]:
        return Store, (self.path,)

    @classmethod
    def open(cls, path: Path | str) -> Store:
        """A store that must exist already."""
        if not (store := cls(path)).exists():
            raise UsageError(
                f"There is no store at {store.path}. Make one with `movielights build LIBRARY`, "
                "or name another with --store."
            )
        store.manifest()
        return store

    def exists(self) -> bool:
        """A store that has lost its manifest is still a store."""
        names = self.root.listing().keys() if self.path.is_dir() else set()
        return bool(names & set(MANIFEST_FILES)) or {"videos", "shots", "fingerprints"} <= names

    def manifest(self) -> Manifest:
        """From store.json, or else from its backup."""
        for name in MANIFEST_FILES:
            with suppress(DamagedStoreError):
                if (found := (content := self.read_json(name)).get("format_version", 0)) > FORMAT_VERSION:
                    raise MovieLightsError(
                        f"{self.path} has store format {found}, and this MovieLights reads up to {FORMAT_VERSION}. "
                        "Upgrade MovieLights."
                    )
                if found:
                    return Manifest(**content)
        if not self.assumed and self.exists():
            raise DamagedStoreError(self.root / MANIFEST_FILES[0], "missing or damaged")
        return self.assumed or Manifest()

    def remember(self, **facts: Any) -> None:
        """Change some of the manifest's fields."""
        manifest = self.manifest().model_copy(update=facts | {"format_version": FORMAT_VERSION})
        for name in MANIFEST_FILES:
            self.write_json(name, manifest.model_dump(mode="json"))

    def read_json(self, name: str) -> dict[str, Any]:
        """A file that is missing reads as empty."""
        try:
            return dict(json.loads(file.read_bytes())) if (file := self.root / name).exists() else {}
        except (ValueError, TypeError) as error:
            raise DamagedStoreError(file) from error

    def write_json(self, name: str, content: Mapping[str, Any]) -> None:
        """A file that has this content already is left alone."""
        file, text = self.root / name, f"{json.dumps(content, indent=2)}\n".encode()
        if not file.exists() or file.read_bytes() != text:
            file.write_bytes(text)

    @contextmanager
    def writing(self, on_wait: Callable[[str], None] | None = print) -> Iterator[None]:
        """Be the only writer: wait for any other, or with no `on_wait` raise TimeoutError. A kill frees the lock."""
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
            shutil.rmtree(self.path / STAGING, ignore_errors=True)
            self._inventory.reload()
            yield
        finally:
            self._matched = None
            with ExitStack() as ending, suppress(OSError):  # a full disk must not hide the error that it caused
                ending.callback(lock.release)
                self._inventory.save({table: self._listing(table) for table in self.tables()})

    def tables(self) -> list[str]:
        return sorted({*SCHEMAS, *self.dependants})

    def file(self, table: str, key: str) -> Location:
        return self.root / f"{table}/{key}.parquet"

    def has(self, table: str, key: str) -> bool:
        """Like all that read, it raises an error for a file that someone else has deleted."""
        if not (found := self.file(table, key).exists()) and key in self._inventory.expected(table):
            self._inventory.reload()  # a writer may have removed the file since
            if key in self._inventory.expected(table) and not self.file(table, key).exists():
                raise DamagedStoreError(self.file(table, key), "missing")
        return found

    def keys(self, table: str) -> list[str]:
        return list(self._checked_listing(table))

    def damaged(self, table: str) -> list[str]:
        """The keys of the files that have been deleted, or whose footer cannot be read."""
        listing = self._listing(table)
        keys = sorted(self._inventory.expected(table) - listing.keys())
        for key, info in listing.items():
            try:
                self._cached_recipe(table, key, info)
            except DamagedStoreError:
                keys.append(key)
        return keys

    @contextmanager
    def parquet(self, table: str, key: str) -> Iterator[pq.ParquetFile]:
        try:
            with self.file(table, key).open() as file:
                yield pq.ParquetFile(file)
        except FileNotFoundError:
            self.has(table, key)
            raise
        except (OSError, pa.ArrowInvalid) as error:
            if getattr(error, "errno", None):  # the disk's fault, where pyarrow's own errors have no number
                raise
            raise DamagedStoreError(self.file(table, key), "damaged, and can be deleted") from error

    def read(self, table: str, key: str, columns: Sequence[str] | None = None) -> pa.Table:
        with self.parquet(table, key) as file:
            return file.read(columns, use_threads=False)

    def read_all(self, table: str, columns: Sequence[str] | None = None) -> pa.Table:
        """The whole table, less any file that a writer removes meanwhile."""
        parts = []
        for key in self.keys(table):
            with suppress(FileNotFoundError):
                parts.append(self.read(table, key, columns))
        return pa.concat_tables(parts or [SCHEMAS[table].empty_table().select(columns or SCHEMAS[table].names)])

    def videos(self) -> dict[str, dict[str, Any]]:
        """The rows of `videos` by id, in order of title and path."""
        rows = self.read_all("videos").sort_by([("title", "ascending"), ("path", "ascending")])
        return {row["video_id"]: row for row in rows.to_pylist()}

    def roles(self) -> dict[str, Any]:
        """The role in `splits` of each film."""
        return {row["film_id"]: row["role"] for row in self.read_all("splits").to_pylist()}

    def recipe(self, table: str, key: str) -> Recipe | None:
        """What the file was made from, or None if there is no such file."""
        with suppress(FileNotFoundError), self.parquet(table, key) as file:
            if _RECIPE_KEY not in (metadata := file.metadata.metadata or {}):
                raise DamagedStoreError(self.file(table, key), "not from MovieLights")
            return json.loads(metadata[_RECIPE_KEY])
        return None

    def recipes(self, table: str) -> dict[str, Recipe]:
        """By key, for the whole table. After the first call, only the files that have changed are opened."""
        found = ((key, self._cached_recipe(table, key, info)) for key, info in self._checked_listing(table).items())
        return {key: recipe for key, recipe in found if recipe is not None}

    def write(self, table: str, key: str, columns: Mapping[str, Any] | pa.Table, recipe: Recipe) -> None:
        """Put a file in place, having first removed all that was made from the file it replaces."""
        schema = SCHEMAS.get(table) or pa.table(columns).schema
        schema = schema.with_metadata({_RECIPE_KEY: json.dumps(recipe)})
        rows, content = pa.table({name: columns[name] for name in schema.names}, schema=schema), pa.BufferOutputStream()
        # A fingerprint row is a block of frames, which a reader may want without the others.
        group = 1 if table == "fingerprints" else None
        pq.write_table(rows, content, compression="zstd", use_dictionary=False, row_group_size=group)

        def clear_the_way() -> None:
            self._remove_dependants(table, key)
            for movie in _movies_in(rows) if table == "matches" else ():
                self.remove("labels", movie)
                if self._matched is not None:
                    self._matched.setdefault(movie, set()).add(key)

        with self._changing:
            self._recipes.pop((table, key), None)
            self.file(table, key).write_bytes(content.getvalue(), clear_the_way)

    def write_rows(self, table: str, key: str, rows: Sequence[Mapping[str, Any]], recipe: Recipe) -> None:
        self.write(table, key, pa.Table.from_pylist(list(rows), SCHEMAS.get(table)), recipe)

    def remove(self, table: str, key: str) -> None:
        """Remove a file, if it is there, and before it all that was made from it."""
        with self._changing:
            self._remove_dependants(table, key)
            self.discard(table, key)

    def discard(self, table: str, key: str) -> None:
        """Remove one file alone."""
        self._inventory.forget(table, key)
        self.file(table, key).remove()

    def movies_matched_by(self, trailer_id: str) -> set[str]:
        """The movies that a trailer has rows for in `matches`, accepted or not."""
        if not self.has("matches", trailer_id):
            return set()
        return _movies_in(self.read("matches", trailer_id, ["movie_id"]))

    def _listing(self, table: str) -> dict[str, Any]:
        files = (self.root / table).listing().items()
        return {name.removesuffix(".parquet"): info for name, info in files if name.endswith(".parquet")}

    def _checked_listing(self, table: str) -> dict[str, Any]:
        listing = self._listing(table)
        for key in self._inventory.expected(table) - listing.keys():
            self.has(table, key)
        return listing

    def _cached_recipe(self, table: str, key: str, info: Any) -> Recipe | None:
        if self._recipes.get((table, key), [None])[0] != (stamp := (info.size, info.mtime_ns)):
            self._recipes[table, key] = stamp, self.recipe(table, key)
        return self._recipes[table, key][1]

    def _trailers_matched_to(self, movie_id: str) -> set[str]:
        """From an index that a writer builds once, since reading all of `matches` for each movie would not scale."""
        if self._matched is None:
            self._matched = {}
            for trailer in self.keys("matches"):
                for movie in self.movies_matched_by(trailer):
                    self._matched.setdefault(movie, set()).add(trailer)
        return {each for each in self._matched.get(movie_id, ()) if movie_id in self.movies_matched_by(each)}

    def _remove_dependants(self, table: str, key: str) -> None:
        """`matches` is the one table whose files are about several videos: a trailer and its movies."""
        for dependant in self.dependants.get(table, ()):
            keys = {key} | (self.movies_matched_by(key) if table == "matches" else set())
            for each in keys | (self._trailers_matched_to(key) if dependant == "matches" else set()):
                self.remove(dependant, each)


def _movies_in(matches: pa.Table) -> set[str]:
    return set(matches["movie_id"].drop_null().unique().to_pylist())
