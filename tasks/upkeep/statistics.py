"""The data set in figures, as in Table 1 of the CLC paper."""

from collections import Counter

import numpy as np

from movielights.clc_model.video import UNRATED
from movielights.storage.schemas import ROLES
from movielights.storage.shots import shot_edges_s
from movielights.storage.store import Store
from movielights.tasks.learning.corpus import best_labels, stored_movies

_NO_ROLE = "no split"


def table_one(store: Store) -> dict[str, dict[str, float | None]]:
    """For each split, and for all films, a figure under each row's name. None stands where there is nothing to count.

    Films that have no role, if there are any, get a column too, so that the columns add up to the last.
    A film's parts and episodes are added up. Labels are people's where they rated a shot, and the trailers' elsewhere.
    """
    totals: dict[str, Counter[str]] = {name: Counter() for name in (*ROLES, _NO_ROLE, "all")}
    films: dict[str, set[str]] = {name: set() for name in totals}
    for movie in stored_movies(store):
        key, labels = movie.video_id, best_labels(store, movie.video_id)
        edges_s = shot_edges_s(store, key)
        counts = {
            "seconds": edges_s[-1],
            "shots": len(edges_s) - 1,
            "scenes": len(store.read("scenes", key, ["scene"])) if store.has("scenes", key) else 0,
            "rated": 0 if labels is None else np.count_nonzero(labels != UNRATED),
            "positive": np.count_nonzero(labels == 1),
        }
        for name in (movie.role or _NO_ROLE, "all"):
            totals[name].update(counts)
            films[name].add(movie.film_id)
    return {name: _column(len(films[name]), total) for name, total in totals.items() if films[name] or name != _NO_ROLE}


def _column(films: int, total: Counter[str]) -> dict[str, float | None]:
    def ratio(amount: float, count: int, digits: int | None) -> float | None:
        return round(float(amount / count), digits) if count else None

    return {
        "Films": films,
        "Minutes per film": ratio(total["seconds"] / 60, films, 1),
        "Shots per film": ratio(total["shots"], films, None),
        "Scenes per film": ratio(total["scenes"], films, None),
        "Positive shots, %": ratio(100 * total["positive"], total["rated"], 1),
    }
