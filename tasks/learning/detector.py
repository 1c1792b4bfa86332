"""The highlight detector: what it is trained on, training it, and its rows in `predictions`."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pyarrow as pa

from movielights.clc_model.config import PRESETS, Config
from movielights.storage.errors import MovieLightsError
from movielights.storage.models import StoredModel, current_model, model_in_use
from movielights.storage.schemas import Role
from movielights.storage.store import Recipe, Store
from movielights.tasks.labelling.labels import trailer_labels
from movielights.tasks.labelling.people import people_labels
from movielights.tasks.learning import corpus
from movielights.tasks.learning.corpus import StoredVideos, labels_digest
from movielights.tasks.progress import OnProgress, ignore
from movielights.tasks.settings import Settings, settings_of
lazy from movielights.clc_model.detector import Detector
lazy from movielights.clc_model.loop import Checkpoint
lazy from movielights.clc_model.training import train
lazy from movielights.tasks.encoders.compute import choose_devices, training_on

_VERSION = 1
_LABELS_OF: dict[Role | None, corpus.LabelsOf] = {"train": corpus.best_labels, "validation": corpus.judging_labels}


class NothingToTrainOnError(MovieLightsError):
    """No film has both labels and the role of a training film."""


def training_recipe(store: Store, settings: Settings) -> Recipe:
    """All that decides the model: its settings, and the features and labels of the movies it learns from."""
    movies: list[Recipe] = [
        {name: getattr(movie, name) for name in ("role", "video_id", "film_id", "features")} | {"labels": labels}
        for movie in sorted(corpus.usable_movies(store), key=lambda each: each.video_id)
        if movie.role in _LABELS_OF and (labels := labels_digest(_LABELS_OF[movie.role](store, movie.video_id)))
    ]
    if not (training := [movie["video_id"] for movie in movies if movie["role"] == "train"]):
        raise NothingToTrainOnError(
            "There is no film to train on. A film needs a trailer that matches two or more of its shots, "
            "and one with a highlights.csv is kept for testing unless `splits` says otherwise. "
            "Add such a film or trailer to the library, and run `movielights build`."
        )
    config, sets = PRESETS[settings.preset], _clean_and_noisy(store, training) if settings.noise_learning else {}
    config = replace(config, seed=settings.seed, epochs=settings.epochs or config.epochs, noise_learning=bool(sets))
    return sets | {
        "version": _VERSION,
        "config": asdict(config),
        "encoders": store.manifest().encoders,
        "movies": movies,
    }


def detector_in_use(store: Store) -> StoredModel:
    """With none, the error advises `train` only if there is a film to train on."""
    if not current_model(store):
        try:
            training_recipe(store, settings_of(store))
        except NothingToTrainOnError as error:
            raise MovieLightsError(f"{store.path} has no model yet. {error}") from error
    return model_in_use(store)


def _clean_and_noisy(store: Store, keys: list[str]) -> Recipe:
    """Noise learning's two sets, as digests of labels by movie. Empty unless there are both."""
    sets = {
        name: {key: labels for key in keys if (labels := labels_digest(labels_of(store, key)))}
        for name, labels_of in (("clean", people_labels), ("noisy", trailer_labels))
    }
    return sets if all(sets.values()) else {}


def train_detector(
    store: Store, recipe: Recipe, device: str, checkpoint: Checkpoint | None = None, advance: OnProgress = ignore
) -> tuple[bytes, dict[str, Any]]:
    """The weights, and the documents to keep with them. A stopped run goes on from its last whole epoch."""
    config, movies = Config(**recipe["config"]), {movie["video_id"]: movie["role"] for movie in recipe["movies"]}
    training, validation = ([key for key in movies if movies[key] == role] for role in ("train", "validation"))
    noisy = StoredVideos(store, list(recipe.get("noisy", ())), trailer_labels)
    with training_on(device, config) as chosen:
        trained = train(
            noisy if config.noise_learning else StoredVideos(store, training),
            StoredVideos(store, validation, corpus.judging_labels),
            config,
            clean=StoredVideos(store, list(recipe.get("clean", ())), people_labels),
            device=chosen,
            checkpoint=checkpoint,
            on_epoch=lambda _: advance(1 / config.epochs),
        )
    return trained.detector.to_bytes(), {
        "metrics": {"chosen_epoch": trained.epoch, "curves": trained.curves},
        "labels": {key: np.asarray(_LABELS_OF[role](store, key)).tolist() for key, role in movies.items()},
    }


def load_detector(model: StoredModel, device: str) -> Detector:
    return Detector.load(model.weights, str(choose_devices(device)[0]))


def shot_scorer(model: StoredModel, device: str) -> Callable[[str], dict[str, Any]]:
    """A function from a movie's id to its columns in `predictions`."""
    detector = load_detector(model, device)

    def columns(key: str) -> dict[str, Any]:
        video = corpus.load_video(model.store, key)
        quality = pa.array(detector.label_quality(video), from_pandas=True)  # which turns NaN into null
        return {"shot": range(len(video)), "score": detector.score(video), "label_quality": quality}

    return columns
