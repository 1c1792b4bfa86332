"""The matching step: a trailer's rows in `matches`."""

from collections.abc import Mapping
from typing import Any

from movielights.storage.footage import Footage
from movielights.storage.store import Recipe, Store
from movielights.tasks.matching.verdict import Verdict, match_shots, may_show, unmatched
from movielights.tasks.plan.plan import Job, Plan

Verdicts = dict[str, list[Verdict]]
"""A trailer's, by the `video_id` of each movie."""

_FEWEST_SHOTS = 2
_TOO_FEW = "the trailer matches fewer than two shots of this film"


def store_matches(plan: Plan, job: Job) -> None:
    store, key, recipe = plan.store, job.entry.video_id, job.recipe
    trailer, gpu = Footage(store, key), _gpu_of(plan.project.settings.device)
    verdicts: Mapping[Any, list[Verdict]]
    if not recipe["searching"]:
        verdicts = _match_film(store, trailer, recipe, gpu)
    elif found := _find_film(plan, job, trailer, gpu):
        recipe, verdicts = found
    else:
        verdicts = {None: unmatched(trailer)}
    rows = [
        vars(verdict)
        | {"trailer_id": key, "trailer_shot": verdict.span.shot, "movie_id": movie_id}
        | {"trailer_start_s": verdict.span.start_s, "trailer_end_s": verdict.span.end_s}
        for movie_id, each in verdicts.items()
        for verdict in each
    ]
    store.write_rows("matches", key, rows, recipe)


def _gpu_of(device: str) -> int | None:
    """The GPU for Faiss to use if it finds it there."""
    return None if device == "cpu" else int(device.partition(":")[2] or 0)


def _match_film(store: Store, trailer: Footage, recipe: Recipe, gpu: int | None) -> Verdicts:
    """Match the parts, versions or episodes of one film. The trailer must show two of its shots to count."""
    verdicts = {movie: match_shots(trailer, Footage(store, movie), gpu) for movie in recipe["movies"]}
    for at_s in recipe["vetoes_s"]:
        verdicts = _reject(verdicts, "vetoed in the settings", at_s)
    return verdicts if _shots_shown(verdicts) >= _FEWEST_SHOTS else _reject(verdicts, _TOO_FEW)


def _reject(verdicts: Verdicts, reason: str, at_s: float | None = None) -> Verdicts:
    """Overrule the match that is showing at `at_s`, or every match."""

    def overruled(verdict: Verdict) -> Verdict:
        showing = at_s is None or verdict.span.start_s <= at_s < verdict.span.end_s
        return Verdict(verdict.span, reason, verdict.score) if showing and verdict.movie_shots else verdict

    return {movie: [overruled(verdict) for verdict in each] for movie, each in verdicts.items()}


def _shots_shown(verdicts: Verdicts) -> int:
    """How many different film shots are matched. A trailer shot found in two versions of a film counts once."""
    shown, counted = set(), set()
    for movie, each in verdicts.items():
        new = [verdict for verdict in each if verdict.movie_shots and verdict.span.shot not in counted]
        shown |= {(movie, shot) for verdict in new for shot in verdict.movie_shots}
        counted |= {verdict.span.shot for verdict in new}
    return len(shown)


def _find_film(plan: Plan, job: Job, trailer: Footage, gpu: int | None) -> tuple[Recipe, Verdicts] | None:
    """The match with the film of which an inbox trailer shows most, among those that it has not been tried against."""
    store, before = plan.store, plan.store.recipe("matches", job.entry.video_id) or {}
    same_search = before | {"movies": None} == job.recipe | {"movies": None}
    untried = dict(job.recipe["movies"].items() - (before["movies"].items() if same_search else set()))
    films = {plan.catalogue.entries[movie].film_id for movie in untried if may_show(trailer, Footage(store, movie))}
    recipes = [plan.match_recipe(job.entry, plan.movies_of(film)) for film in sorted(filter(None, films))]
    tried = [(recipe, _match_film(store, trailer, recipe, gpu)) for recipe in recipes]
    return max((each for each in tried if _shots_shown(each[1])), key=lambda each: _shots_shown(each[1]), default=None)
