"""The trained models in a store. Each is a folder that appears whole or not at all."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from movielights.storage.errors import MovieLightsError, UsageError
from movielights.storage.schemas import Role
from movielights.storage.store import Store

_WEIGHTS = "weights.safetensors"


class _ModelFolder:
    """`card` says what the model was trained on: its settings, encoders, films and labels."""

    _PARENT: str

    def __init__(self, store: Store, model_id: str) -> None:
        self.model_id = model_id
        self.folder = store.path / self._PARENT / model_id
        self.weights = self.folder / _WEIGHTS
        self._store = store

    def exists(self) -> bool:
        return self.folder.is_dir()

    @property
    def card(self) -> dict[str, Any]:
        return self.read("model")

    def read(self, name: str) -> dict[str, Any]:
        """One of the folder's JSON files, or an empty mapping."""
        file = self.folder / f"{name}.json"
        return json.loads(file.read_bytes()) if file.exists() else {}

    def write(self, name: str, content: dict[str, Any]) -> None:
        if content != self.read(name):
            self._store.write_json(self.folder / f"{name}.json", content)

    def create(self, save_weights: Callable[[Path], None], **documents: dict[str, Any]) -> None:
        with self._store.staged(self.folder) as staged:
            staged.mkdir()
            save_weights(staged / _WEIGHTS)
            for name, content in documents.items():
                (staged / f"{name}.json").write_text(json.dumps(content, indent=2) + "\n")

    def seen(self, role: Role | None = None) -> set[str]:
        """The ids of the videos and films that it was trained or selected on, or that had one `role` in that.

        They include those videos' films today, since two films become one when they prove to be the same.
        """
        movies = [movie for movie in self.card["movies"] if role in (None, movie["role"])]
        seen = {movie[name] for movie in movies for name in ("film_id", "video_id")}
        videos = self._store.read_all("videos", ["video_id", "film_id"]).to_pylist()
        return seen | {row["film_id"] for row in videos if row["video_id"] in seen}


class StoredTagModel(_ModelFolder):
    _PARENT = "tag_models"

    def put_in_use(self) -> None:
        """The rows in `tags` of the model before it go first."""
        if self._store.manifest().get("tag_model_id") != self.model_id:
            for key in self._store.keys("tags"):
                self._store.remove("tags", key)
            self._store.remember(tag_model_id=self.model_id)


class StoredModel(_ModelFolder):
    """A highlight detector."""

    _PARENT = "models"

    def put_in_use(self, *, pinned: bool = False) -> None:
        """The predictions of the model before it go first."""
        if self._store.manifest().get("model_id") != self.model_id:
            for key in self._store.keys("predictions"):
                self._store.remove("predictions", key)
        self._store.remember(model_id=self.model_id, pinned=pinned)

    def summary(self) -> dict[str, Any]:
        """`validation_map` is in percent, on the validation films and labels of its own day."""
        card, metrics, manifest = self.card, self.read("metrics"), self._store.manifest()
        kept = next(each for each in metrics["curves"] if each["epoch"] == metrics["chosen_epoch"])
        in_use = manifest.get("model_id") == self.model_id
        return {
            "model_id": self.model_id,
            "trained": datetime.fromtimestamp(self.weights.stat().st_mtime, UTC).isoformat(timespec="seconds"),
            "films": len({movie["film_id"] for movie in card["movies"] if movie["role"] == "train"}),
            "epochs": card["config"]["epochs"],
            "seed": card["config"]["seed"],
            "validation_map": kept["validation_map"] and 100 * kept["validation_map"],
            "in_use": in_use,
            "pinned": in_use and manifest.get("pinned", False),
        }


def stored_models(store: Store) -> list[StoredModel]:
    """Oldest first."""
    models = [StoredModel(store, file.parent.name) for file in store.path.glob(f"models/*/{_WEIGHTS}")]
    return sorted(models, key=lambda model: model.weights.stat().st_mtime)


def model_named(store: Store, start: str) -> StoredModel:
    found = [model for model in stored_models(store) if model.model_id.startswith(start.lower())]
    if len(found) != 1:
        raise UsageError(
            f"{len(found) or 'No'} models have an id that starts {start!r}. `movielights models` lists them."
        )
    return found[0]


def model_in_use(store: Store) -> StoredModel:
    if not (model_id := store.manifest().get("model_id")):
        raise MovieLightsError(f"{store.path} has no trained model yet. Run `movielights train`.")
    return StoredModel(store, model_id)


def tag_model_in_use(store: Store) -> StoredTagModel:
    if not (model_id := store.manifest().get("tag_model_id")):
        raise MovieLightsError(f"{store.path} has no tag model yet. Run `movielights tag train`.")
    return StoredTagModel(store, model_id)
