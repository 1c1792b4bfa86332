"""A library, its store and its settings, checked against each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from movielights.storage.errors import UsageError
from movielights.storage.store import Store
from movielights.tasks.settings import Settings, settings_of


@dataclass(frozen=True)
class Project:
    library: Path
    overlay: Path | None
    store: Store
    settings: Settings


def library_of(store: Store) -> Path:
    if not (library := store.manifest().library):
        raise UsageError(f"{store.path} is an exported data set, which has no library.")
    return library


def open_project(
    library: Path, store: Store, overlay: Path | None = None, *, moved: bool = False, **options: Any
) -> Project:
    """Check that this store may be built from this library. Nothing is written."""
    library = library.expanduser().resolve()
    if not store.exists() and (store.path.is_file() or store.root.listing()):
        raise UsageError(f"{store.path} holds other things than a store. Name a new or empty folder with --store.")
    if store.exists() and library_of(store) != library and not moved:
        raise UsageError(
            f"{store.path} was built from {library_of(store)}, not {library}. "
            "If that library has moved here, run `build` with --moved. For another library, name another --store."
        )
    overlay = overlay.expanduser().resolve() if overlay else store.manifest().overlay
    for folder in filter(None, [library, overlay]):
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder. If it is on another disk, check that it is mounted.")
    return Project(library, overlay, store, settings_of(store, [library, overlay], **options))


def project_of(store: Store, **options: Any) -> Project:
    """The library that the store was built from, with its settings."""
    return open_project(library_of(store), store, **options)
