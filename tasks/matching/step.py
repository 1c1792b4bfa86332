"""The matching step: a trailer's rows in `matches`."""

from dataclasses import asdict

from storage.store import Store
from tasks.matching.footage import Footage
from tasks.matching.verdict import Verdict, match_shots, may_show, unmatched
from tasks.plan import Job, Plan

_FEWEST_SHOTS = 2
TOO_FEW = "the trailer matches fewer than two shots of this film"


def store_matches(plan: Plan, job: Job, gpu: int | None = None) -> None:
    store, key, recipe = plan.store, job.entry.video_id, job.recipe
    trailer = Footage(store, key)
    if recipe["searching"] and (film_id := _find_film(plan, job, trailer, gpu)):
        recipe = plan.match_recipe(job.entry, plan.movies_of(film_id))
    verdicts: dict[str, list[Verdict]] | dict[None, list[Verdict]]
    if recipe["searching"]:
        verdicts = {None: unmatched(trailer)}
    else:
        verdicts = _match_film(store, trailer, list(recipe["movies"]), recipe["vetoes_s"], gpu)
    rows = [
        asdict(verdict)
        | {"trailer_id": key, "trailer_shot": shot, "movie_id": movie_id}
        | {"trailer_start_s": trailer.edges_s[shot], "trailer_end_s": trailer.edges_s[shot + 1]}
        for movie_id, each in verdicts.items()
        for shot, verdict in enumerate(each)
    ]
    store.write_rows("matches", key, rows, recipe)


def _match_film(
    store: Store, trailer: Footage, movies: list[str], vetoes_s: list[float | None], gpu: int | None
) -> dict[str, list[Verdict]]:
    """Match the parts, versions or episodes of one film. The trailer must show two of its shots to count."""
    vetoed = (
        range(len(trailer.content)) if None in vetoes_s else [trailer.shot_at(each or 0) for each in vetoes_s]
    )
    verdicts = {movie: match_shots(trailer, Footage(store, movie), gpu) for movie in movies}
    verdicts = {
        movie: _reject(each, set(map(int, vetoed)), "vetoed in the settings")
        for movie, each in verdicts.items()
    }
    if _shots_shown(verdicts) < _FEWEST_SHOTS:
        verdicts = {movie: _reject(each, set(range(len(each))), TOO_FEW) for movie, each in verdicts.items()}
    return verdicts


def _reject(verdicts: list[Verdict], shots: set[int], reason: str) -> list[Verdict]:
    return [
        Verdict(reason, verdict.score) if shot in shots and verdict.rejected_because is None else verdict
        for shot, verdict in enumerate(verdicts)
    ]


def _shots_shown(verdicts: dict[str, list[Verdict]]) -> int:
    """How many different film shots are matched. One shot in two versions of a film is one shot."""
    shown = set()
    for of_one_shot in zip(*verdicts.values(), strict=True):
        movie, best = max(enumerate(of_one_shot), key=lambda each: len(each[1].movie_shots))
        shown |= {(movie, shot) for shot in best.movie_shots}
    return len(shown)


def _find_film(plan: Plan, job: Job, trailer: Footage, gpu: int | None) -> str | None:
    """The film of which an inbox trailer shows most, among those that it has not been tried against."""
    store, before = plan.store, plan.store.recipe("matches", job.entry.video_id) or {}
    same_search = before | {"movies": None} == job.recipe | {"movies": None}
    untried = dict(job.recipe["movies"].items() - (before["movies"].items() if same_search else set()))
    films = {
        plan.catalogue.entries[movie].film_id for movie in untried if may_show(trailer, Footage(store, movie))
    }
    shown = {
        film: _shots_shown(
            _match_film(
                store,
                trailer,
                list(plan.match_recipe(job.entry, plan.movies_of(film))["movies"]),
                job.recipe["vetoes_s"],
                gpu,
            )
        )
        for film in sorted(filter(None, films))
    }
    return max((film for film in shown if shown[film]), key=shown.__getitem__, default=None)
