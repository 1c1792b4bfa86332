"""The trained models in a store. Each is a folder, `models/<model_id>/`, that appears whole or not at all."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from storage.errors import MovieLightsError
from storage.store import Store

_WEIGHTS = "weights.safetensors"


class StoredModel:
    """`card` says what the model was trained on: its settings, encoders, films and labels."""

    def __init__(self, store: Store, model_id: str) -> None:
        self.model_id = model_id
        self.folder = store.path / "models" / model_id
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
        self._store.write_json(self.folder / f"{name}.json", content)

    def create(self, save_weights: Callable[[Path], None], **documents: dict[str, Any]) -> None:
        with self._store.staged(self.folder) as staged:
            staged.mkdir()
            save_weights(staged / _WEIGHTS)
            for name, content in documents.items():
                (staged / f"{name}.json").write_text(json.dumps(content, indent=2) + "\n")

    def put_in_use(self) -> None:
        """The predictions of the model before it go first."""
        if self._store.manifest().get("model_id") != self.model_id:
            for key in self._store.keys("predictions"):
                self._store.remove("predictions", key)
            self._store.remember(model_id=self.model_id)


def model_in_use(store: Store) -> StoredModel:
    if not (model_id := store.manifest().get("model_id")):
        raise MovieLightsError(f"{store.path} has no trained model yet. Run `movielights train`.")
    return StoredModel(store, model_id)
