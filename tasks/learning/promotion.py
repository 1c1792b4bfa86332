"""Comparing models, and deciding which is in use."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from movielights.clc_model.metrics import average_precision
from movielights.storage.errors import UsageError
from movielights.storage.models import HIGHLIGHTS, StoredModel, current_model
from movielights.storage.store import Store
from movielights.storage.wording import counted
from movielights.tasks.learning.corpus import judging_labels, load_video, stored_movies, usable_movies
from movielights.tasks.learning.detector import load_detector
from movielights.tasks.learning.evaluation import can_be_ranked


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
    if any(model.kind != HIGHLIGHTS for model in models):
        raise IncomparableError("tag models have no validation films")
    if not all(model.fits(store.manifest().encoders) for model in models):
        raise IncomparableError("one of them needs features from other encoders than the store's")
    detectors = [load_detector(model, device) for model in models]
    films: dict[str, list[np.ndarray]] = {}
    titles: dict[str, str] = {}
    for movie in usable_movies(store):
        if movie.role == "validation" and not any(model.has_seen(movie.film_id, "train") for model in models):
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


def promote(model: StoredModel, device: str) -> Decision:
    """Put a model in use if it is no worse than the one that is, or if the two cannot be compared."""
    decision = _decide(model, current_model(model.store, model.kind), device)
    model.write("decision", asdict(decision))
    if decision.taken:
        model.put_in_use()
    return decision


def is_settled(model: StoredModel) -> bool:
    """Whether a model is in use, or has been passed over for the one that is."""
    old, decision = current_model(model.store, model.kind), model.read("decision")
    if model.damage() or (old and old.damage()):
        return False
    if model.is_in_use or not (old and decision):
        return model.is_in_use
    return old.is_pinned or (decision["outscored"] and decision["against"] == old.model_id and not _seen_test_film(old))


def _decide(model: StoredModel, old: StoredModel | None, device: str) -> Decision:
    if not old:
        return Decision(True, None, "it is the first")
    name = old.model_id
    if old.damage():
        return Decision(True, name, f"{name} is damaged")
    if old.is_pinned:
        return Decision(False, name, f"{name} is pinned; `{old.kind.command} models unpin` lets it be replaced")
    if title := _seen_test_film(old):
        return Decision(True, name, f"{name} was trained or selected on {title}, which is now a test film")
    try:
        scores = compare(model.store, [model, old], device)
    except IncomparableError as error:
        return Decision(True, name, f"it cannot be compared with {name}, as {error}")
    new_map, old_map = np.mean(list(scores.values()), axis=0).tolist()
    films = counted(len(scores), "validation film")
    because = f"its mAP on {films} is {new_map:.1f}, and that of {name} is {old_map:.1f}"
    return Decision(new_map >= old_map, name, because, outscored=new_map < old_map)


def _seen_test_film(model: StoredModel) -> str | None:
    """The title of a test film that the model cannot be scored on."""
    tests = (movie for movie in stored_movies(model.store) if movie.role == "test")
    return next((movie.title for movie in tests if model.has_seen(movie.film_id)), None)
