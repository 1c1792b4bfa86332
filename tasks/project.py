"""A library, its store and its settings, checked against each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from movielights.storage.errors import UsageError
from movielights.storage.store import Store
from movielights.tasks.settings import AudioEncoderName, Settings, load_settings


@dataclass(frozen=True)
class Project:
    library: Path
    overlay: Path | None
    store: Store
    settings: Settings
    audio_encoder: AudioEncoderName


def library_of(store: Store) -> Path:
    if not (library := store.manifest().get("library")):
        raise UsageError(f"{store.path} is an exported data set, which has no library.")
    return Path(library)


def open_project(
    library: Path, store_path: Path, overlay: Path | None = None, *, moved: bool = False, **options: Any
) -> Project:
    """Check that this store may be built from this library. Nothing is written."""
    store, library = Store(store_path), library.expanduser().resolve()
    remembered = store.manifest()
    if not remembered and store.path.exists() and (store.path.is_file() or any(store.path.glob("[!.]*"))):
        raise UsageError(f"{store.path} holds other things than a store. Name a new or empty folder with --store.")
    if remembered and library_of(store) != library and not moved:
        raise UsageError(
            f"{store.path} was built from {remembered['library']}, not {library}. "
            "If that library has moved here, run `build` with --moved. For another library, name another --store."
        )
    if chosen := overlay or remembered.get("overlay"):
        overlay = Path(chosen).expanduser().resolve()
    for folder in filter(None, [library, overlay]):
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder. If it is on another disk, check that it is mounted.")
    settings = load_settings(library, overlay, **options)
    return Project(
        library, overlay, store, settings, settings.audio_encoder or remembered.get("audio_encoder", "panns")
    )


def project_of(store: Store, **options: Any) -> Project:
    """The library that the store was built from, with its settings."""
    return open_project(library_of(store), store.path, **options)
