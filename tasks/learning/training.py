"""Training a model, putting it in use and storing its scores: one way for highlights and for tags."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from movielights.storage.models import HIGHLIGHTS, TAGS, ModelKind, StoredModel, model_in_use
from movielights.storage.store import Recipe, Store, digest
from movielights.storage.wording import counted
from movielights.tasks.learning.corpus import best_labels, labels_digest, stored_movies
from movielights.tasks.learning.detector import shot_scorer
from movielights.tasks.learning.promotion import Decision, promote
from movielights.tasks.learning.tags.tagger import segment_scorer
from movielights.tasks.progress import OnProgress, Runner

Train = Callable[[OnProgress], tuple[bytes, dict[str, Any]]]
"""Advances a progress bar from 0 to 1, and gives the weights and the JSON documents to keep with them."""

_SCORERS = {HIGHLIGHTS: shot_scorer, TAGS: segment_scorer}


@dataclass(frozen=True)
class TrainReport:
    """`trained` is false if the store had this very model already, and `decision` None if it was in use too."""

    model: StoredModel
    trained: bool
    decision: Decision | None

    def __str__(self) -> str:
        made = "Trained" if self.trained else "These films, labels and settings already gave"
        made += f" {self.model.kind.name} {self.model.model_id}"
        if not self.decision:
            return f"{made}, which is in use."
        return f"{made}, which {'is now' if self.decision.taken else 'is not put'} in use: {self.decision.because}."


def learn(store: Store, kind: ModelKind, recipe: Recipe, train: Train, device: str, runner: Runner) -> TrainReport:
    """Train the model of a recipe unless the store has it, decide whether to use it, and score every film."""
    model = StoredModel(store, digest(recipe), kind)
    if is_new := bool(model.damage()):
        videos = sum(movie["role"] == "train" for movie in recipe["movies"])
        runner.say(heading := f"Training the {kind.name}: {counted(videos, 'video')}")
        with runner.progress(heading, 1) as advance:
            weights, documents = runner.call("train", None, lambda: train(advance))
        model.weights.write_bytes(weights)
        encoders = store.manifest().model_dump(include={"visual_encoder", "audio_encoder"})
        for name, content in (documents | {"model": recipe | encoders}).items():
            model.write(name, content)
    report = TrainReport(model, is_new, None if model.is_in_use else promote(model, device))
    runner.say(str(report))
    store_scores(model_in_use(store, kind), device, runner)
    return report


def scores_left(model: StoredModel) -> dict[str, Recipe]:
    """The recipe of the scores of each movie that the model can score and has not."""
    store, recipes = model.store, {}
    for movie in stored_movies(store):
        if model.fits(movie.encoders):
            recipe = {"model_id": model.model_id, "in_training": model.has_seen(movie.film_id, "train")}
            if "labels" in model.kind.reads:
                recipe["labels"] = labels_digest(best_labels(store, movie.video_id))
            recipes[movie.video_id] = recipe | {"features": movie.features}
    stored = store.recipes(*model.kind.writes)
    return {key: recipe for key, recipe in recipes.items() if stored.get(key) != recipe}


def store_scores(model: StoredModel, device: str, runner: Runner) -> None:
    def score() -> None:
        scorer = _SCORERS[model.kind](model, device)
        for key, recipe in recipes.items():
            columns = scorer(key)
            shared = {name: [value] * len(columns["score"]) for name, value in (recipe | {"video_id": key}).items()}
            model.store.write(*model.kind.writes, key, shared | columns, recipe)

    if recipes := scores_left(model):
        runner.call("predict", None, score)
