"""Which of today's videos are one film. Names propose, content confirms, and the settings overrule both.

Nothing here depends on what the library held before, so any history ends in the films of a fresh build.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, pairwise

lazy from scipy.cluster.hierarchy import DisjointSet

from movielights.storage.errors import UsageError
from movielights.storage.kinship import Kinship
from movielights.storage.naming import folded
from movielights.tasks.catalogue.entries import Catalogue, Entry
from movielights.tasks.settings import Settings, names

Link = tuple[str, str, str]
"""The ids of two videos, and why they are one film."""
Sides = dict[str, dict[int, str]]
"""By movie, the pattern that names it in each group of `different_films`. A lone pattern parts all that it names."""

_MOST_VERSIONS = 12  # more videos under one title are a collection, whose twins are found without comparing every pair
_ASKED = "`same_film` names them"
_PIECES = "they are parts or episodes of one title"


def group_films(catalogue: Catalogue, settings: Settings, kinship: Kinship) -> None:
    """Give each entry its `film_id`, which is the least `video_id` among the film's stored movies."""
    movies = {movie.video_id: movie for movie in catalogue.of_kind("movie")}
    sides: Sides = {key: {} for key in movies}
    for number, group in enumerate(settings.different_films):
        named = {pattern: _named_by(pattern, movies.values()) for pattern in group}
        for pattern in sorted(group, key=lambda each: len(named[each])):  # of two that name a video, the narrower
            for key in named[pattern]:
                sides[key].setdefault(number, pattern if len(group) > 1 else key)
    # A video that is not decoded yet joins a stored one only when its footage can be compared.
    links = [
        link
        for link in _links(catalogue, settings, kinship, sides)
        if {*link[:2]} <= movies.keys() and (link[0] in catalogue.stored) == (link[1] in catalogue.stored)
    ]
    films, used = _join(movies, links, sides) if links else ({}, [])
    for key, entry in catalogue.entries.items():
        if entry.kind == "movie" or entry.movies:
            first = min(entry.movies, default=key)
            catalogue.entries[key] = replace(entry, film_id=films.get(first, first))
    catalogue.same_film = {}
    for first, second, why in used:
        reason = why if why == _PIECES else f"{movies[first].name} and {movies[second].name}: {why}"
        if reason not in (reasons := catalogue.same_film.setdefault(films[first], [])):
            reasons.append(reason)


def proposed_versions(catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    """The sorted pairs that only their title joins. A movie that has left counts, as another may have replaced it."""
    titles = defaultdict(dict, {title: dict(movies) for title, movies in catalogue.titles.items()})
    for key, row in catalogue.stored.items():
        if row["kind"] == "movie" and key not in catalogue.entries:
            titles[folded(row["title"])][key] = False
    for title, movies in titles.items():
        if len(catalogue.titles.get(title, movies)) <= _MOST_VERSIONS:
            pairs = combinations(sorted(movies), 2)
            yield from ((first, second) for first, second in pairs if not (movies[first] and movies[second]))


def _links(catalogue: Catalogue, settings: Settings, kinship: Kinship, sides: Sides) -> Iterator[Link]:
    """The surest first, as a later one is dropped if it would join what `different_films` parts."""

    def chain(keys: Iterable[str], why: str) -> Iterator[Link]:
        """Videos that may be joined are next to each other, so that a dropped link does not part them."""
        joinable = sorted(
            set(keys) & sides.keys(), key=lambda key: (key in catalogue.stored, [*sides[key].items()], key)
        )
        return ((first, second, why) for first, second in pairwise(joinable))

    for group in settings.same_film:
        yield from chain((key for pattern in group for key in _named_by(pattern, catalogue.of_kind("movie"))), _ASKED)
    for movies in catalogue.titles.values():
        yield from chain((key for key, is_piece in movies.items() if is_piece), _PIECES)
    apart = {(first, second) for first, second, shares in kinship.versions if not shares}
    for first, second in sorted(set(proposed_versions(catalogue)) - apart):
        yield first, second, "they have one title and share footage"
    yield from ((first, second, "they share much of their footage") for first, second in sorted(kinship.twins))


def _join(movies: dict[str, Entry], links: list[Link], sides: Sides) -> tuple[dict[str, str], list[Link]]:
    """Each movie's film, and the links that were needed."""
    groups, used = DisjointSet(movies), []
    for link in links:
        ours, theirs = sides[groups[link[0]]], sides[groups[link[1]]]
        if any(theirs.get(number, side) != side for number, side in ours.items()):
            if link[2] == _ASKED:
                raise UsageError(
                    f"`same_film` joins {movies[link[0]].name} and {movies[link[1]].name}, and `different_films` "
                    "parts them. Take them out of one."
                )
        elif groups.merge(*link[:2]):
            sides[groups[link[0]]] = ours | theirs
            used.append(link)
    return {key: film for group in groups.subsets() if (film := min(group)) for key in group}, used


def _named_by(pattern: str, movies: Iterable[Entry]) -> list[str]:
    return [movie.video_id for movie in movies if names(pattern, title=movie.title, path=movie.path)]
