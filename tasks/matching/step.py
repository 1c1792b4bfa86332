"""The matching step: a trailer's rows in `matches`."""

from collections.abc import Mapping
from typing import Any

from movielights.storage.footage import Footage
from movielights.storage.store import Recipe, Store, digest
from movielights.tasks.matching.panes import Panes
from movielights.tasks.matching.verdict import Verdict, match_shots, may_show, unmatched

Verdicts = dict[str, list[Verdict]]
"""A trailer's, by the `video_id` of each movie."""

_FEWEST_SHOTS = 2  # one shot in common may be a logo or stock footage
_TOO_FEW = "the trailer matches fewer than two shots of this film"


def store_matches(store: Store, key: str, recipe: Recipe, device: str) -> None:
    """The recipe has the trailer's `movies`. For one in the inbox, it has the `films` to search instead."""
    trailer, gpu = Footage(store, key), None if device == "cpu" else int(device.partition(":")[2] or 0)

    def match(movies: Mapping[str, str]) -> Verdicts:
        return _match_film(store, trailer, movies, recipe["vetoes_s"], gpu)

    verdicts: Mapping[Any, list[Verdict]]
    if "films" in recipe:
        before = store.recipe("matches", key) or {}
        tried = [(movies, match(movies)) for movies in _candidates(store, trailer, recipe, before)]
        nothing: tuple[Mapping[str, str], Any] = ({}, {None: unmatched(trailer)})
        movies, verdicts = max([nothing, *tried], key=lambda each: _shots_shown(each[1]))
        recipe = recipe | {"movies": movies}
    else:
        verdicts = match(recipe["movies"])
    rows = [
        vars(verdict)
        | {"trailer_id": key, "trailer_shot": verdict.span.shot, "movie_id": movie_id}
        | {"trailer_start_s": verdict.span.start_s, "trailer_end_s": verdict.span.end_s}
        for movie_id, each in verdicts.items()
        for verdict in each
    ]
    store.write_rows("matches", key, rows, recipe)


def _candidates(store: Store, trailer: Footage, recipe: Recipe, before: Recipe) -> list[dict[str, str]]:
    """The films that an inbox trailer may show, less those that lost its last search to a film that is still there."""
    same_search = before | {"films": None, "movies": None} == recipe | {"films": None, "movies": None}
    stands = same_search and "films" in before and before["movies"] in [{}, *recipe["films"]]
    lost = {digest(film) for film in before["films"] if film != before["movies"]} if stands else set()
    films = (film for film in recipe["films"] if digest(film) not in lost)
    panes = Panes(trailer)
    return [film for film in films if any(may_show(trailer, Footage(store, movie), panes) for movie in film)]


def _match_film(
    store: Store, trailer: Footage, movies: Mapping[str, str], vetoes_s: list[float | None], gpu: int | None
) -> Verdicts:
    """Match the parts, versions or episodes of one film. The trailer must show two of its shots to count."""
    verdicts = {movie: match_shots(trailer, Footage(store, movie), gpu) for movie in sorted(movies)}
    for at_s in vetoes_s:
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
