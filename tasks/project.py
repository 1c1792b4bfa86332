"""A library, its store and its settings, checked against each other."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from movielights.storage.errors import DamagedStoreError, UsageError
from movielights.storage.manifest import Manifest
from movielights.storage.paths import refuse_url
from movielights.storage.store import Recipe, Store
from movielights.tasks.settings import Settings, settings_of

_MODELS = {"model_id": "predictions", "tag_model_id": "tags"}


@dataclass(frozen=True)
class Project:
    library: Path
    overlay: Path | None
    store: Store
    settings: Settings
    drops_overlay: bool = False


def library_of(store: Store) -> Path:
    if not (library := store.manifest().library):
        raise UsageError(f"{store.path} is an exported data set, which has no library.")
    return library


def open_project(
    library: Path,
    store: Store,
    overlay: Path | None = None,
    *,
    moved: bool = False,
    no_overlay: bool = False,
    **options: Any,
) -> Project:
    """Check that this store may be built from this library. Nothing is written."""
    for name, folder in {"the library": library, "the overlay": overlay or ""}.items():
        refuse_url(folder, name)
    if overlay and no_overlay:
        raise UsageError("Give either --overlay or --no-overlay. MOVIELIGHTS_OVERLAY counts as --overlay.")
    library = library.expanduser().resolve()
    try:
        store.manifest()
    except DamagedStoreError:
        store.assumed = _guess_manifest(store, library)
    if not store.exists() and (store.path.is_file() or store.root.listing()):
        raise UsageError(f"{store.path} holds other things than a store. Name a new or empty folder with --store.")
    if store.exists() and library_of(store) != library and not moved:
        raise UsageError(
            f"{store.path} was built from {library_of(store)}, not {library}. "
            "If that library has moved here, run `build` with --moved. For another library, name another --store."
        )
    overlay = overlay.expanduser().resolve() if overlay else None if no_overlay else store.manifest().overlay
    for folder in filter(None, [library, overlay]):
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder. If it is on another disk, check that it is mounted.")
    return Project(library, overlay, store, settings_of(store, [library, overlay], **options), no_overlay)


def _guess_manifest(store: Store, library: Path) -> Manifest:
    """From the tables' recipes. An encoder's id starts with its name."""
    recipes: dict[str, Recipe] = {}
    for table in ("visual_features", "audio_features", "predictions", "tags"):
        with suppress(DamagedStoreError):
            recipes[table] = next(iter(store.recipes(table).values()), {})
    facts: Recipe = {name: recipes.get(table, {}).get("model_id") for name, table in _MODELS.items()}
    for modality in ("visual", "audio"):
        if encoder := recipes.get(f"{modality}_features", {}).get("encoder"):
            facts[f"{modality}_encoder"] = re.split("[-@]", encoder)[0]
    return Manifest(library=library, **facts)


def project_of(store: Store, **options: Any) -> Project:
    """The library that the store was built from, with its settings."""
    return open_project(library_of(store), store, **options)
