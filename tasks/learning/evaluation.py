"""The evaluation step: scores on test films that the model has not seen, beside baselines."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from movielights.clc_model.metrics import average_precision, bootstrap_interval, chance_average_precision
from movielights.clc_model.video import UNRATED
from movielights.storage.models import StoredModel
from movielights.storage.shots import scene_of_shots, shot_edges_s
from movielights.storage.store import Store
from movielights.tasks.labelling.labels import trailer_labels
from movielights.tasks.labelling.people import agreements, annotations_of, people_labels
from movielights.tasks.learning.corpus import LabelsOf, Movie, stored_movies, why_not_scored

_TOP_MOMENTS = 10  # as many as `predict` gives by default
_CUT_RATE_WINDOW_S = 30.0  # about a scene


class Figures(BaseModel):
    """In percent: the average precision of three baselines, and the precision of the model's top ten scenes."""

    chance: float
    loudness: float
    cut_rate: float
    top_ten_precision: float


class FilmScore(Figures):
    title: str
    film_id: str
    ap: float


class Score(Figures):
    """Means over the films. One film gives no interval."""

    films: int
    map: float
    interval_95: tuple[float, float] | None
    per_film: list[FilmScore]


class Evaluation(BaseModel):
    """`left_out` says why a test film was not scored, and `set_aside` why a file of labels was not used."""

    model_id: str
    people: Score | None
    trailers: Score | None
    annotator_kappa: float | None
    left_out: dict[str, str]
    set_aside: dict[str, str]
    no_score_because: str | None
    synthetic: bool


@dataclass(frozen=True)
class _ScoredShots:
    """One film's shots, over all its videos."""

    labels: np.ndarray
    scores: np.ndarray
    loudness_db: np.ndarray
    cut_rate: np.ndarray
    duration_s: np.ndarray
    scene: np.ndarray


def evaluate(store: Store, model: StoredModel, set_aside: Mapping[Path, str] | None = None) -> Evaluation:
    """Score the model's stored predictions."""
    movies = stored_movies(store)
    tests = [movie for movie in movies if movie.role == "test"]
    films: dict[str, list[Movie]] = {}
    left_out = {}
    for movie in tests:
        if reason := why_not_scored(model, movie):
            left_out[movie.title] = reason
        elif store.has("scenes", movie.video_id):
            films.setdefault(movie.film_id, []).append(movie)

    people = _score(store, films, partial(people_labels, purpose="test"))
    trailers = _score(store, films, trailer_labels)
    scored = {film.film_id for score in (people, trailers) if score for film in score.per_film}
    rated = {film for film, parts in films.items() if any(annotations_of(store, at.video_id, "test") for at in parts)}
    for film in rated - {each.film_id for each in (people.per_film if people else [])}:
        left_out[films[film][0].title] = "people's labels must rate both a highlight and a shot that is none"
    left_out = {films[film][0].title: "it has no labels to rank" for film in films.keys() - scored} | left_out
    labelled = len({movie.film_id for movie in movies if movie.role})
    if labelled < 3 and not tests:
        reason = f"it takes three labelled films to hold one out for testing, and the store has {labelled}"
    else:
        reason = "every test film is left out" if tests else "there is no test film"
    return Evaluation(
        model_id=model.model_id,
        people=people,
        trailers=trailers,
        annotator_kappa=_agreement(store, movies),
        left_out=left_out,
        set_aside={str(path): cause for path, cause in (set_aside or {}).items()},
        no_score_because=None if scored else reason,
        synthetic=store.manifest().synthetic,
    )


def can_be_ranked(labels: Iterable[np.ndarray]) -> bool:
    """Whether a film's videos have both classes. With only highlights, any order would score 100."""
    return {0, 1} <= {label for each in labels for label in np.unique(each).tolist()}


def _score(store: Store, films: dict[str, list[Movie]], labels_of: LabelsOf) -> Score | None:
    per_film = []
    for film_id, movies in films.items():
        labelled = {
            movie.video_id: labels for movie in movies if (labels := labels_of(store, movie.video_id)) is not None
        }
        if can_be_ranked(labelled.values()):
            shots = _read_shots(store, labelled)
            per_film.append(
                FilmScore(
                    title=movies[0].title,
                    film_id=film_id,
                    ap=100 * average_precision(shots.scores, shots.labels),
                    chance=100 * chance_average_precision(shots.labels),
                    loudness=100 * average_precision(shots.loudness_db, shots.labels),
                    cut_rate=100 * average_precision(shots.cut_rate, shots.labels),
                    top_ten_precision=100 * _top_precision(shots),
                )
            )
    if not per_film:
        return None
    means = {name: float(np.mean([getattr(film, name) for film in per_film])) for name in ("ap", *Figures.model_fields)}
    interval = bootstrap_interval([film.ap for film in per_film]) if len(per_film) > 1 else None
    return Score(films=len(per_film), map=means.pop("ap"), interval_95=interval, per_film=per_film, **means)


def _read_shots(store: Store, labelled: dict[str, np.ndarray]) -> _ScoredShots:
    parts, scenes_before = [], 0
    for key, labels in labelled.items():
        edges_s, scene = shot_edges_s(store, key), scene_of_shots(store, key)
        scores = store.read("predictions", key)["score"].to_numpy()
        loudness_db = store.read("audio_features", key, ["loudness_db"])["loudness_db"].fill_null(-100).to_numpy()
        parts.append((labels, scores, loudness_db, _cut_rate(edges_s), np.diff(edges_s), scene + scenes_before))
        scenes_before += scene[-1] + 1
    return _ScoredShots(*map(np.concatenate, zip(*parts, strict=True)))


def _cut_rate(edges_s: np.ndarray) -> np.ndarray:
    """Shots per second in the half minute around each shot."""
    middles_s = (edges_s[:-1] + edges_s[1:]) / 2
    window_s = np.clip(middles_s + np.array([[-0.5], [0.5]]) * _CUT_RATE_WINDOW_S, 0, edges_s[-1])
    shots = np.interp(window_s, edges_s, np.arange(len(edges_s)))
    return (shots[1] - shots[0]) / (window_s[1] - window_s[0])


def _top_precision(shots: _ScoredShots) -> float:
    """Of the ten rated scenes with the best mean score, the share that are mostly highlight."""
    rated_s = shots.duration_s * (shots.labels != UNRATED)
    total_s, scores, highlight_s = (
        np.bincount(shots.scene, rated_s * each) for each in (1, shots.scores, shots.labels)
    )
    rated = np.flatnonzero(total_s)
    top = rated[np.argsort(-scores[rated] / total_s[rated], kind="stable")[:_TOP_MOMENTS]]
    return float(np.mean(2 * highlight_s[top] >= total_s[top]))


def _agreement(store: Store, movies: list[Movie]) -> float | None:
    """Cohen's kappa, averaged over pairs of annotators and over videos."""
    rated = (movie.video_id for movie in movies if store.has("annotations", movie.video_id))
    kappas = [kappa for key in rated for kappa in agreements(store, key)]
    return float(np.mean(kappas)) if kappas else None
