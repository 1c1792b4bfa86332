"""Comparing models, and deciding which is in use."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from movielights.clc_model.metrics import average_precision
from movielights.storage.errors import UsageError
from movielights.storage.models import StoredModel
from movielights.storage.store import Store
from movielights.storage.wording import counted
from movielights.tasks.learning.corpus import judging_labels, load_video, stored_movies
from movielights.tasks.learning.evaluation import can_be_ranked
from movielights.tasks.learning.training import load_detector


class IncomparableError(UsageError):
    """There is nothing on which the models can be scored side by side."""


@dataclass(frozen=True)
class Decision:
    """Whether a model was `taken` in place of the model `against`, and why."""

    taken: bool
    against: str | None
    because: str
    outscored: bool = False


def compare(store: Store, models: Sequence[StoredModel], device: str) -> dict[str, list[float]]:
    """By title, each model's AP in percent on today's labels of the validation films that none of them trained on."""
    cards = [model.card for model in models]
    if any(card["encoders"] != store.manifest()["encoders"] for card in cards):
        raise IncomparableError("one of them needs features from other encoders than the store's")
    trained_on = set().union(*(model.seen("train") for model in models))
    movies = [movie for movie in stored_movies(store) if movie.role == "validation"]
    detectors = [load_detector(model, device) for model in models]

    films: dict[str, list[np.ndarray]] = {}
    titles: dict[str, str] = {}
    for movie in movies:
        if movie.film_id not in trained_on and movie.encoders == cards[0]["encoders"]:
            video = load_video(store, movie.video_id, judging_labels)
            rows = np.stack([video.labels, *(detector.score(video) for detector in detectors)])
            films.setdefault(titles.setdefault(movie.film_id, movie.title), []).append(rows)
    scores = {}
    for title, parts in films.items():
        labels, *predictions = np.concatenate(parts, axis=1)
        if can_be_ranked([labels]):
            scores[title] = [100 * average_precision(each, labels.astype(np.int8)) for each in predictions]
    if not scores:
        raise IncomparableError("there is no labelled validation film that neither was trained on")
    return scores


def promote(store: Store, model: StoredModel, device: str) -> Decision:
    """Put a model in use if it is no worse than the one that is, or if the two cannot be compared."""
    decision = _decide(store, model, device)
    model.write("decision", asdict(decision))
    if decision.taken:
        model.put_in_use()
    return decision


def is_settled(store: Store, model: StoredModel) -> bool:
    """Whether a model is in use, or has been passed over for the one that is."""
    manifest, decision = store.manifest(), model.read("decision")
    if not decision or manifest.get("model_id") == model.model_id:
        return manifest.get("model_id") == model.model_id
    outscored = decision["outscored"] and decision["against"] == manifest["model_id"]
    return manifest.get("pinned") or (outscored and not _seen_test_film(store))


def _decide(store: Store, model: StoredModel, device: str) -> Decision:
    manifest = store.manifest()
    if not (old := manifest.get("model_id")):
        return Decision(True, None, "it is the first")
    if manifest.get("pinned"):
        return Decision(False, old, f"{old} is pinned; `movielights models unpin` lets it be replaced")
    if title := _seen_test_film(store):
        return Decision(True, old, f"{old} was trained or selected on {title}, which is now a test film")
    try:
        scores = compare(store, [model, StoredModel(store, old)], device)
    except IncomparableError as error:
        return Decision(True, old, f"it cannot be compared with {old}, as {error}")
    new_map, old_map = np.mean(list(scores.values()), axis=0).tolist()
    films = counted(len(scores), "validation film")
    because = f"its mAP on {films} is {new_map:.1f}, and that of {old} is {old_map:.1f}"
    return Decision(new_map >= old_map, old, because, outscored=new_map < old_map)


def _seen_test_film(store: Store) -> str | None:
    """The title of a test film that the model in use cannot be scored on."""
    seen = StoredModel(store, store.manifest()["model_id"]).seen()
    tests = (movie for movie in stored_movies(store) if movie.role == "test")
    return next((movie.title for movie in tests if seen & {movie.film_id, movie.video_id}), None)
