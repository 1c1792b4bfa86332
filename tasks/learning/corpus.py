"""The store's movies as arrays for the models, read only when asked for."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from movielights.clc_model.video import UNRATED, Video
from movielights.storage.annotations import Purpose
from movielights.storage.models import StoredModel
from movielights.storage.schemas import Role
from movielights.storage.shots import shot_embeddings
from movielights.storage.store import Recipe, Store, as_matrix, digest
from movielights.tasks.labelling.labels import trailer_labels
from movielights.tasks.labelling.people import people_labels
from movielights.tasks.settings import names

LabelsOf = Callable[[Store, str], np.ndarray | None]


@dataclass(frozen=True)
class Movie:
    """A movie whose features are all stored. `encoders` names the visual and the audio encoder."""

    video_id: str
    film_id: str
    title: str
    role: Role | None
    encoders: dict[str, str]
    #: A digest of what its features are made from.
    features: str = field(repr=False)


def stored_movies(store: Store) -> list[Movie]:
    """Those that the library still has, in order of title."""
    roles, visual, audio = store.roles(), store.recipes("visual_features"), store.recipes("audio_features")
    return [
        # The recipe of the sound holds that of the shots, and a model's recipe names both encoders.
        Movie(key, row["film_id"], row["title"], roles.get(row["film_id"]), encoders, digest(audio[key]))
        for key, row in store.videos().items()
        if row["kind"] == "movie" and row["in_library"] and (encoders := encoders_of(visual.get(key), audio.get(key)))
    ]


def usable_movies(store: Store) -> list[Movie]:
    """Those whose features are from the store's present encoders."""
    encoders = store.manifest().encoders
    return [movie for movie in stored_movies(store) if movie.encoders == encoders]


def movies_named(store: Store, pattern: str) -> list[str]:
    """The ids of the stored movies that have this id, or a title that fits the pattern."""
    movies = stored_movies(store)
    return [each.video_id for each in movies if pattern == each.video_id or names(pattern, title=each.title)]


def encoders_of(visual: Recipe | None, audio: Recipe | None) -> dict[str, str] | None:
    """From the recipes of a video's features."""
    return {"visual": visual["encoder"], "audio": audio["encoder"]} if visual and audio else None


def why_not_scored(model: StoredModel, movie: Movie) -> str | None:
    """The reason, if any, why a test film cannot count towards a model's score."""
    if model.has_seen(movie.film_id):
        unpin = f"`{model.kind.command} models unpin`, and then " * model.is_pinned
        way_on = f"once no training film has that footage, {unpin}`{model.kind.command} train` replaces the model"
        return f"the model was trained or selected on its footage; {way_on}"
    return None if model.fits(movie.encoders) else "its features are from other encoders than the model's"


def labels_digest(labels: np.ndarray | None) -> str | None:
    return None if labels is None else hashlib.sha256(labels.tobytes()).hexdigest()[:16]


def best_labels(store: Store, key: str, purpose: Purpose | None = None) -> np.ndarray | None:
    return merged_labels(trailer_labels(store, key), people_labels(store, key, purpose))


def merged_labels(trailers: np.ndarray | None, people: np.ndarray | None) -> np.ndarray | None:
    """People's labels where they rated a shot, and the trailers' elsewhere."""
    if people is None or trailers is None:
        return trailers if people is None else people
    return np.where(people == UNRATED, trailers, people)


def judging_labels(store: Store, key: str) -> np.ndarray | None:
    """Those that may choose between models: none that were made with a model's scores in sight."""
    return best_labels(store, key, "test")


def load_video(store: Store, key: str, labels_of: LabelsOf = best_labels) -> Video:
    labels = labels_of(store, key)
    visual = shot_embeddings(store, key)
    audio = store.read("audio_features", key, ["embedding"])["embedding"]
    unrated = np.full(len(visual), UNRATED, np.int8)
    return Video(visual, as_matrix(audio), audio.is_valid().to_numpy(), unrated if labels is None else labels)


@dataclass(frozen=True)
class StoredVideos(Sequence[Video]):
    store: Store
    keys: Sequence[str]
    labels_of: LabelsOf = best_labels

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, index: Any) -> Any:
        return load_video(self.store, self.keys[index], self.labels_of)
