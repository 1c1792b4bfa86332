"""The movies that have a tags.csv: their tags, their roles, and a label for each shot."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from movielights.clc_model.video import UNRATED
from movielights.storage.errors import BadFileError
from movielights.storage.schemas import ROLES, Role
from movielights.storage.shots import shot_edges_s
from movielights.storage.store import Store
from movielights.storage.tags import Tags, read_tags
from movielights.storage.timebase import Timebase
from movielights.tasks.catalogue.scan import take_catalogue
from movielights.tasks.labelling.people import verdicts_by_annotator
from movielights.tasks.labelling.splits import assign_roles
from movielights.tasks.learning.corpus import Movie, usable_movies
from movielights.tasks.project import Project


@dataclass(frozen=True)
class TaggedMovie:
    movie: Movie
    tags: Tags

    @property
    def timed(self) -> list[str]:
        return [tag for tag, intervals in self.tags.items() if intervals]


@dataclass
class TaggedLibrary:
    """`roles` is keyed by `film_id`. `left_out` and `failed` map each unused tags.csv to the reason."""

    movies: list[TaggedMovie] = field(default_factory=list)
    roles: dict[str, Role] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    def for_testing(self) -> list[TaggedMovie]:
        return [each for each in self.movies if self.roles.get(each.movie.film_id) == "test"]

    def for_training(self) -> list[TaggedMovie]:
        return [each for each in self.movies if self.roles.get(each.movie.film_id) != "test"]


def read_tagged(project: Project) -> TaggedLibrary:
    """Read every tags.csv in the library. Nothing is written."""
    store, catalogue, library = project.store, take_catalogue(project), TaggedLibrary()
    stored = {movie.video_id: movie for movie in usable_movies(store)}
    for entry in sorted(catalogue.of_kind("movie"), key=lambda each: each.video_id):
        if entry.tags and entry.video_id not in stored:
            library.left_out[str(entry.tags)] = "its film has no features yet; `movielights build` makes them"
        elif entry.tags:
            timebase = Timebase.of(catalogue.stored[entry.video_id])
            try:
                library.movies.append(TaggedMovie(stored[entry.video_id], read_tags(entry.tags, timebase)))
            except BadFileError as error:
                library.failed[str(entry.tags)] = str(error)
    for ours, theirs in ((library.left_out, catalogue.skipped), (library.failed, catalogue.failed)):
        ours |= {str(path): reason for path, reason in theirs.items() if path.name.lower().endswith("tags.csv")}
    library.roles = _roles(project, library.movies)
    return library


def _roles(project: Project, movies: list[TaggedMovie]) -> dict[str, Role]:
    """Precedence: the settings, then a stored role ("test" wins a conflict), then a new role if it has timed tags."""
    videos, rows = project.store.videos(), project.store.read_all("tag_splits").to_pylist()
    own = [(videos.get(row["video_id"], row)["film_id"], row["role"]) for row in rows]  # by today's films
    roles = dict(sorted([*project.store.roles().items(), *own], key=lambda pair: pair[1] == "test"))
    asked = [(each.movie.film_id, role) for each in movies if (role := project.settings.role(each.movie.title))]
    roles |= dict(sorted(asked, key=lambda pair: ROLES.index(pair[1])))
    return roles | assign_roles(roles, {each.movie.film_id for each in movies if each.timed})


def store_roles(store: Store, library: TaggedLibrary) -> None:
    """Save the roles that are not in `splits`, so that adding films later does not change them."""
    for movie in (each.movie for each in library.movies if each.timed and each.movie.role is None):
        row = {"video_id": movie.video_id, "film_id": movie.film_id, "role": library.roles[movie.film_id]}
        if store.recipe("tag_splits", movie.video_id) != row:
            store.write_rows("tag_splits", movie.video_id, [row], row)


def shot_labels(store: Store, tagged: TaggedMovie, tags: list[str]) -> np.ndarray:
    """(shots, tags) int8. A tag with times is 1 inside its intervals and 0 elsewhere; other tags are `UNRATED`.

    An interval marks each shot that it covers at least half of, and always the shot at its midpoint.
    """
    edges_s = shot_edges_s(store, tagged.movie.video_id)
    labels = np.full((len(edges_s) - 1, len(tags)), UNRATED, np.int8)
    for column, tag in enumerate(tags):
        if intervals := tagged.tags.get(tag):
            verdicts = [(0.0, edges_s[-1], False), *((*interval, True) for interval in intervals)]
            rows = [{"annotator": tag, "start_s": a, "end_s": b, "highlight": yes} for a, b, yes in verdicts]
            [labels[:, column]] = verdicts_by_annotator(pa.Table.from_pylist(rows), edges_s)
            labels[np.searchsorted(edges_s[1:-1], np.mean(intervals, axis=1), side="right"), column] = 1
    return labels
