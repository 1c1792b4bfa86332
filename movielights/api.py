"""Reading a store, and scoring videos, from Python."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from movielights.clc_model.video import UNRATED
from movielights.storage.errors import UsageError
from movielights.storage.schemas import ROLES, SCHEMAS, Role
from movielights.storage.shots import shot_edges_s
from movielights.storage.store import Store
from movielights.tasks.highlights.moments import Wanted
from movielights.tasks.highlights.prediction import Prediction, Predictor
from movielights.tasks.labelling.labels import trailer_labels
from movielights.tasks.labelling.people import people_labels
from movielights.tasks.learning.corpus import Movie, load_video, usable_movies
from movielights.tasks.settings import settings_of
lazy from movielights.outputs import Output

DEFAULT_STORE = "movielights-store"


@dataclass(frozen=True, eq=False)
class Film:
    """One video of a film, with a row per shot in every array.

    Labels are 1, 0, or -1 for unknown. `labels` are people's where they rated a shot and the trailers' elsewhere.
    `audio` is zero where `has_audio` is false.
    """

    video_id: str
    film_id: str
    title: str
    split: Role | None
    start_s: np.ndarray
    end_s: np.ndarray
    visual: np.ndarray
    audio: np.ndarray
    has_audio: np.ndarray
    labels: np.ndarray
    trailer_labels: np.ndarray
    people_labels: np.ndarray


class FeatureStore:
    """A store that `movielights build` made, for reading. It lists its films once, when it is opened."""

    def __init__(self, path: Path | str = DEFAULT_STORE) -> None:
        self._store = Store.open(path)
        self.path = self._store.path
        self._movies = {movie.video_id: movie for movie in usable_movies(self._store)}

    def __reduce__(self) -> tuple[type[FeatureStore], tuple[Path]]:
        return FeatureStore, (self.path,)

    def __fspath__(self) -> str:
        return str(self.path)

    def films(self, split: Role | None = None) -> list[Movie]:
        """The `video_id`, `film_id`, `title` and `role` of each movie, or of those in one split."""
        if split not in (None, *ROLES):
            raise UsageError(f"There is no split {split!r}. Choose from: {', '.join(ROLES)}.")
        return [movie for movie in self._movies.values() if split in (None, movie.role)]

    def film(self, name: str) -> Film:
        """Load a movie by its title or its `video_id`."""
        movie = self._movies.get(name) or self._by_title(name)
        video, edges_s = load_video(self._store, movie.video_id), shot_edges_s(self._store, movie.video_id)
        both = trailer_labels(self._store, movie.video_id), people_labels(self._store, movie.video_id)
        trailers, people = (np.full(len(video), UNRATED, np.int8) if labels is None else labels for labels in both)
        return Film(
            video_id=movie.video_id,
            film_id=movie.film_id,
            title=movie.title,
            split=movie.role,
            start_s=edges_s[:-1],
            end_s=edges_s[1:],
            **vars(video),
            trailer_labels=trailers,
            people_labels=people,
        )

    def table(self, name: str) -> pa.Table:
        """A whole table."""
        if name not in SCHEMAS:
            raise UsageError(f"There is no table {name!r}. Choose from: {', '.join(SCHEMAS)}.")
        return self._store.read_all(name)

    def _by_title(self, title: str) -> Movie:
        found = [movie for movie in self._movies.values() if movie.title.casefold() == title.casefold()]
        if len(found) > 1:
            raise UsageError(f"{title!r} has several videos. Name one: {', '.join(each.video_id for each in found)}.")
        if not found:
            titles = {movie.title.casefold(): movie.title for movie in self._movies.values()}
            nearest = [titles[each] for each in difflib.get_close_matches(title.casefold(), titles, 1, 0)]
            raise UsageError(
                f"The store has no film {title!r}." + "".join(f" The nearest is {each!r}." for each in nearest)
            )
        return found[0]


def predict(
    video: Path | str,
    store: FeatureStore | Path | str = DEFAULT_STORE,
    *,
    count: int | None = None,
    length_s: float | None = None,
    min_clip_s: float | None = None,
    max_clip_s: float | None = None,
    skip_ending: float | None = None,
    device: str | None = None,
) -> Prediction:
    """Score each shot of any video with the store's model, and choose its best moments. The store is not changed.

    `video` is a file, or the `video_id` of a stored video, whose file is then not needed. There are at most `count`
    moments, which last at most `length_s` together; with neither, at most ten.
    """
    opened = Store.open(Path(store))
    settings = settings_of(opened, device=device, skip_ending=skip_ending)
    wanted = Wanted.of(count, length_s, min_clip_s, max_clip_s, skip_ending=settings.skip_ending)
    predictor = Predictor(opened, settings, wanted)
    if isinstance(video, str) and video in opened.keys("visual_features"):
        return predictor.predict_stored(video)
    return predictor.predict(Path(video).expanduser().absolute())


def write(predictions: Prediction | Iterable[Prediction], out: Path | str) -> None:
    """Write predictions as `out` ends: .json, .csv, .otio, .edl, .mp4 or .html, or else to a folder of clips."""
    chosen = [predictions] if isinstance(predictions, Prediction) else list(predictions)
    if not chosen:
        raise UsageError("There is no prediction to write.")
    output = Output.at(out, Store.open(chosen[0].store), [each.path for each in chosen])
    for prediction in chosen:
        output.check(prediction)
    output.write(chosen)
