"""The trained models in a store: highlight detectors and tag models alike."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import safetensors

from movielights.storage.errors import MovieLightsError, UsageError
from movielights.storage.kinship import read_kinship
from movielights.storage.location import Location
from movielights.storage.schemas import Role
from movielights.storage.store import Store


@dataclass(frozen=True)
class ModelKind:
    """`prefix` starts the names of its folder and its manifest fields. The model in use `writes` a table of scores."""

    name: str
    command: str
    needs: str
    prefix: str
    reads: tuple[str, ...]
    writes: tuple[str]


_FEATURES = ("visual_features", "audio_features")
HIGHLIGHTS = ModelKind(
    "model", "movielights", "films that have a trailer", "", (*_FEATURES, "labels", "annotations"), ("predictions",)
)
TAGS = ModelKind("tag model", "movielights tag", "films that have a tags.csv", "tag_", _FEATURES, ("tags",))


class StoredModel:
    """A folder with the weights, and JSON files about them. The last to be written is the `card`, model.json."""

    def __init__(self, store: Store, model_id: str, kind: ModelKind = HIGHLIGHTS) -> None:
        self.store, self.model_id, self.kind = store, model_id, kind
        self._folder = store.root / f"{kind.prefix}models/{model_id}"
        self.folder, self.weights = Path(self._folder), self._folder / "weights.safetensors"

    def exists(self) -> bool:
        return (self._folder / "model.json").exists()

    def damage(self) -> str | None:
        """What is wrong with its files, if anything, and the way on."""
        files = [self._folder / f"{name}.json" for name in ("model", "metrics", "labels")]
        if not (lost := [Path(file).name for file in (self.weights, *files) if not _is_whole(file)]):
            return None
        return (
            f"{' and '.join(lost)} of this {self.kind.name} cannot be read. Restore the folder from a backup, or run "
            f"`{self.kind.command} train`, which makes this one again if its films and settings are unchanged"
        )

    def checked(self) -> StoredModel:
        if damage := self.damage():
            raise MovieLightsError(f"{self.folder}: {damage}.")
        return self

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
        """Whether it was trained or selected on footage of today's film; or only as a video of this `role`."""
        return any(film_id in films for had, films in self._seen.items() if role in (None, had))

    @cached_property
    def _seen(self) -> dict[Role, set[str]]:
        """A film's id is that of one of its videos. Videos that share footage count, whichever film they are in."""
        seen: dict[Role, set[str]] = {}
        videos, sharing = self.store.videos(), read_kinship(self.store).sharing()
        for movie in self.card["movies"]:
            seen.setdefault(movie["role"], set()).update([movie["video_id"], movie["film_id"]])
        for keys in seen.values():
            keys |= {key for pair in sharing if not keys.isdisjoint(pair) for key in pair}
            keys |= {videos[key]["film_id"] for key in keys & videos.keys()}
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
        use = {"in_use": self.is_in_use, "pinned": self.is_pinned}
        if damage := self.damage():
            return {"model_id": self.model_id, "damage": damage} | use
        metrics, config = self.read("metrics"), self.card.get("config") or self.card["members"][0]
        chosen = metrics["curves"][metrics.get("chosen_epoch", 0) - 1].get("validation_map")
        return {
            "model_id": self.model_id,
            "trained": self.weights.info().mtime.isoformat(timespec="seconds"),
            "films": len({movie["film_id"] for movie in self.card["movies"] if movie["role"] == "train"}),
            "epochs": config["epochs"],
            "seed": config["seed"],
            "validation_map": chosen and 100 * chosen,
        } | use


def _is_whole(file: Location) -> bool:
    """A document can be large, so only its end is read."""
    try:
        if file.name.endswith(".safetensors"):
            return bool(safetensors.safe_open(file, "numpy"))
        with file.open() as opened:
            return opened.read_at(3, max(0, opened.size() - 3)) == b"\n}\n"
    except FileNotFoundError, safetensors.SafetensorError:
        return False


def stored_models(store: Store, kind: ModelKind = HIGHLIGHTS) -> list[StoredModel]:
    """Oldest first."""
    models = (StoredModel(store, name, kind) for name in (store.root / f"{kind.prefix}models").listing())
    return sorted(
        (model for model in models if model.exists() or model.is_in_use),
        key=lambda model: model.weights.info().mtime_ns or 0,
    )


def model_named(store: Store, start: str, kind: ModelKind = HIGHLIGHTS) -> StoredModel:
    found = [model for model in stored_models(store, kind) if model.model_id.startswith(start.lower())]
    if len(found) != 1:
        raise UsageError(
            f"{len(found) or 'No'} models have an id that starts {start!r}. `{kind.command} models` lists them."
        )
    return found[0].checked()


def current_model(store: Store, kind: ModelKind = HIGHLIGHTS) -> StoredModel | None:
    model_id = getattr(store.manifest(), f"{kind.prefix}model_id")
    return StoredModel(store, model_id, kind) if model_id else None


def model_in_use(store: Store, kind: ModelKind = HIGHLIGHTS) -> StoredModel:
    """For work that cannot go on without one."""
    if not (model := current_model(store, kind)):
        raise MovieLightsError(
            f"{store.path} has no {kind.name} yet. `{kind.command} train` makes one from {kind.needs}."
        )
    return model.checked()
