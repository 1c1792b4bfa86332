"""The training step, and the predictions of the model in use."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np

from movielights.clc_model.config import PRESETS, Config
from movielights.storage.errors import MovieLightsError
from movielights.storage.models import StoredModel
from movielights.storage.schemas import Role
from movielights.storage.store import Recipe, Store, digest
from movielights.tasks.labelling.labels import trailer_labels
from movielights.tasks.labelling.people import people_labels
from movielights.tasks.learning.corpus import (
    LabelsOf,
    Movie,
    StoredVideos,
    best_labels,
    features_digest,
    judging_labels,
    load_video,
    stored_movies,
)
from movielights.tasks.settings import Settings
lazy from movielights.clc_model.detector import Detector
lazy from movielights.clc_model.training import train
lazy from movielights.tasks.encoders.compute import choose_devices, training_on

_VERSION = 1
_LABELS_OF: dict[Role | None, LabelsOf] = {"train": best_labels, "validation": judging_labels}


class NothingToTrainOnError(MovieLightsError):
    """No film has both labels and the role of a training film."""


def training_recipe(store: Store, settings: Settings) -> Recipe:
    """All that decides the model: its settings, and the features and labels of the movies it learns from."""
    config = PRESETS[settings.preset]
    encoders = store.manifest()["encoders"]
    movies: list[Recipe] = [
        {"role": movie.role, "video_id": movie.video_id, "film_id": movie.film_id} | inputs
        for movie in sorted(stored_movies(store), key=lambda each: each.video_id)
        if movie.role in _LABELS_OF and movie.encoders == encoders
        if (inputs := inputs_of(store, movie, _LABELS_OF[movie.role]))["labels"]
    ]
    if not any(movie["role"] == "train" for movie in movies):
        raise NothingToTrainOnError(
            "There is no film to train on. A film needs a trailer that matches two or more of its shots, "
            "and one with a highlights.csv is kept for testing unless `splits` says otherwise."
        )
    training = [movie["video_id"] for movie in movies if movie["role"] == "train"]
    sets = _clean_and_noisy(store, training) if settings.noise_learning else {}
    config = replace(config, seed=settings.seed, epochs=settings.epochs or config.epochs, noise_learning=bool(sets))
    return {"version": _VERSION, "config": asdict(config), "encoders": encoders, "movies": movies} | sets


def _clean_and_noisy(store: Store, keys: list[str]) -> Recipe:
    """Noise learning's two sets, as digests of labels by movie. Empty unless there are both."""
    sets = {
        name: {key: _hash(labels) for key in keys if (labels := labels_of(store, key)) is not None}
        for name, labels_of in (("clean", people_labels), ("noisy", trailer_labels))
    }
    return sets if all(sets.values()) else {}


def _hash(labels: np.ndarray) -> str:
    return hashlib.sha256(labels.tobytes()).hexdigest()[:16]


def inputs_of(store: Store, movie: Movie, labels_of: LabelsOf = best_labels) -> Recipe:
    """Digests of a movie's features and of its labels."""
    labels = labels_of(store, movie.video_id)
    return {
        "features": features_digest(store, movie.video_id),
        "labels": None if labels is None else _hash(labels),
    }


def train_model(store: Store, recipe: Recipe, device: str, on_epoch: Callable[..., None]) -> StoredModel:
    """Train and store the model of a recipe, going on from the last whole epoch if a run was stopped."""
    model = StoredModel(store, digest(recipe))
    training, validation = (
        [movie["video_id"] for movie in recipe["movies"] if movie["role"] == role] for role in ("train", "validation")
    )
    checkpoint = store.path / ".training-checkpoint"
    config = Config(**recipe["config"])
    noisy = StoredVideos(store, list(recipe.get("noisy", ())), trailer_labels)
    with training_on(device, config) as chosen:
        trained = train(
            noisy if config.noise_learning else StoredVideos(store, training),
            StoredVideos(store, validation, judging_labels),
            config,
            clean=StoredVideos(store, list(recipe.get("clean", ())), people_labels),
            device=chosen,
            checkpoint=checkpoint,
            on_epoch=on_epoch,
        )
    labels = {
        movie["video_id"]: np.asarray(_LABELS_OF[movie["role"]](store, movie["video_id"])).tolist()
        for movie in recipe["movies"]
    }
    model.create(
        trained.detector.save,
        model=recipe | {"audio_encoder": store.manifest()["audio_encoder"]},
        metrics={"chosen_epoch": trained.epoch, "curves": trained.curves},
        labels=labels,
    )
    checkpoint.unlink(missing_ok=True)
    return model


def load_detector(model: StoredModel, device: str) -> Detector:
    return Detector.load(model.weights, str(choose_devices(device)[0]))


def predictions_left(store: Store, model: StoredModel) -> dict[str, Recipe]:
    """The recipe of each movie that the model can score and has not."""
    card, seen = model.card, model.seen("train")
    recipes = {
        movie.video_id: {"model_id": model.model_id, "in_training": movie.film_id in seen} | inputs_of(store, movie)
        for movie in stored_movies(store)
        if movie.encoders == card["encoders"]
    }
    return {key: recipe for key, recipe in recipes.items() if store.recipe("predictions", key) != recipe}


def store_predictions(store: Store, model: StoredModel, recipes: dict[str, Recipe], device: str) -> None:
    detector = load_detector(model, device)
    for key, recipe in recipes.items():
        video = load_video(store, key)
        rows = [
            recipe
            | {
                "video_id": key,
                "shot": shot,
                "score": score,
                "label_quality": None if np.isnan(quality) else quality,
            }
            for shot, (score, quality) in enumerate(
                zip(detector.score(video), detector.label_quality(video), strict=True)
            )
        ]
        store.write_rows("predictions", key, rows, recipe)
