"""The trained models in a store: highlight detectors and tag models alike."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from movielights.storage.errors import MovieLightsError, UsageError
from movielights.storage.schemas import Role
from movielights.storage.store import Store


@dataclass(frozen=True)
class ModelKind:
    """`prefix` starts the names of its folder and its manifest fields. The model in use `writes` a table of scores."""

    name: str
    command: str
    prefix: str
    reads: tuple[str, ...]
    writes: tuple[str]


HIGHLIGHTS = ModelKind("model", "movielights", "", ("visual_features", "audio_features", "labels"), ("predictions",))
TAGS = ModelKind("tag model", "movielights tag", "tag_", ("visual_features", "audio_features"), ("tags",))


class StoredModel:
    """A folder with the weights, and JSON files about them. The last to be written is the `card`, model.json."""

    def __init__(self, store: Store, model_id: str, kind: ModelKind = HIGHLIGHTS) -> None:
        self.store, self.model_id, self.kind = store, model_id, kind
        self._folder = store.root / f"{kind.prefix}models/{model_id}"
        self.folder, self.weights = Path(self._folder), self._folder / "weights.safetensors"

    def exists(self) -> bool:
        return (self._folder / "model.json").exists()

    @cached_property
    def card(self) -> dict[str, Any]:
        """What it was trained on: its settings, encoders, films and labels."""
        return self.read("model")

    def read(self, name: str) -> dict[str, Any]:
        return self.store.read_json(f"{self._folder.name}/{name}.json")

    def write(self, name: str, content: dict[str, Any]) -> None:
        self.store.write_json(f"{self._folder.name}/{name}.json", content)

    def fits(self, encoders: dict[str, str] | None) -> bool:
        """Whether it can read features from these encoders."""
        return bool(self.card["encoders"] == encoders)

    def has_seen(self, film_id: str, role: Role | None = None) -> bool:
        """Whether it was trained or selected on any video of today's film, or on one that had this `role`."""
        return any(film_id in films for had, films in self._seen.items() if role in (None, had))

    @cached_property
    def _seen(self) -> dict[Role, set[str]]:
        seen: dict[Role, set[str]] = {}
        videos = self.store.videos()
        for movie in self.card["movies"]:
            today = videos.get(movie["video_id"], movie)
            seen.setdefault(movie["role"], set()).update([movie["video_id"], movie["film_id"], today["film_id"]])
        return seen

    @property
    def is_in_use(self) -> bool:
        return self.model_id == getattr(self.store.manifest(), f"{self.kind.prefix}model_id")

    @property
    def is_pinned(self) -> bool:
        return self.is_in_use and getattr(self.store.manifest(), f"{self.kind.prefix}pinned")

    def put_in_use(self, *, pinned: bool = False) -> None:
        """The scores of the model before it go first."""
        [table] = self.kind.writes
        for key in [] if self.is_in_use else self.store.keys(table):
            self.store.remove(table, key)
        self.store.remember(**{f"{self.kind.prefix}model_id": self.model_id, f"{self.kind.prefix}pinned": pinned})

    def summary(self) -> dict[str, Any]:
        """`validation_map` is in percent, on the validation films and labels of the day it was trained."""
        metrics, config = self.read("metrics"), self.card.get("config") or self.card["members"][0]
        chosen = metrics["curves"][metrics.get("chosen_epoch", 0) - 1].get("validation_map")
        return {
            "model_id": self.model_id,
            "trained": self.weights.info().mtime.isoformat(timespec="seconds"),
            "films": len({movie["film_id"] for movie in self.card["movies"] if movie["role"] == "train"}),
            "epochs": config["epochs"],
            "seed": config["seed"],
            "validation_map": chosen and 100 * chosen,
            "in_use": self.is_in_use,
            "pinned": self.is_pinned,
        }


def stored_models(store: Store, kind: ModelKind = HIGHLIGHTS) -> list[StoredModel]:
    """Oldest first."""
    models = (StoredModel(store, name, kind) for name in (store.root / f"{kind.prefix}models").listing())
    return sorted(filter(StoredModel.exists, models), key=lambda model: model.weights.info().mtime_ns or 0)


def model_named(store: Store, start: str, kind: ModelKind = HIGHLIGHTS) -> StoredModel:
    found = [model for model in stored_models(store, kind) if model.model_id.startswith(start.lower())]
    if len(found) != 1:
        raise UsageError(
            f"{len(found) or 'No'} models have an id that starts {start!r}. `{kind.command} models` lists them."
        )
    return found[0]


def current_model(store: Store, kind: ModelKind = HIGHLIGHTS) -> StoredModel | None:
    model_id = getattr(store.manifest(), f"{kind.prefix}model_id")
    return StoredModel(store, model_id, kind) if model_id else None


def model_in_use(store: Store, kind: ModelKind = HIGHLIGHTS) -> StoredModel:
    """For work that cannot go on without one."""
    if not (model := current_model(store, kind)):
        raise MovieLightsError(f"{store.path} has no {kind.name} yet. Run `{kind.command} train`.")
    return model
