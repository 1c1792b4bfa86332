"""What a film's page shows, as JSON for its scripts. Lists with a value per shot have null where it is unknown."""

import shlex
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from movielights.clc_model.video import UNRATED
from movielights.report.pictures import SHOTS_PER_CHUNK
from movielights.report.reviewers import reviews_of
from movielights.storage.models import current_model
from movielights.storage.store import Store
from movielights.tasks.highlights.moments import Moment, Wanted, choose_moments
from movielights.tasks.highlights.prediction import IngestedVideo, Prediction, stored_shots
from movielights.tasks.labelling.labels import trailer_labels
from movielights.tasks.labelling.people import people_labels
from movielights.tasks.settings import settings_of

Page = dict[str, Any]

_MOST_TAGS = 8  # lanes, so that the timeline fits on a screen
_MATCH_COLUMNS = ("trailer_shot", "trailer_start_s", "trailer_end_s", "movie_start_s", "movie_end_s", "score")


class FilmPages:
    """Reads once what all the pages need. `movies` are the rows of those that have shots, in order of title."""

    def __init__(self, store: Store) -> None:
        self._store, self._settings, manifest = store, settings_of(store), store.manifest()
        self.videos = {key: row for key, row in store.videos().items() if row["in_library"]}
        self.movies = {
            key: row for key, row in self.videos.items() if row["kind"] == "movie" and store.has("visual_features", key)
        }
        self._roles = store.roles()
        self._trailers: dict[str, list[str]] = defaultdict(list)
        for trailer in filter(self.videos.__contains__, store.keys("matches")):
            for movie in store.movies_matched_by(trailer):
                self._trailers[movie].append(trailer)
        self._model = current_model(store)
        self.commands = _commands(store, manifest.library)

    def of_stored(self, key: str) -> Page:
        shots, scores, moments, skip_ending = stored_shots(self._store, key), None, [], self._settings.skip_ending
        if self._store.has("predictions", key):
            scores = self._store.read("predictions", key, ["score"])["score"].to_numpy()
            wanted = Wanted.of(skip_ending=skip_ending)
            moments = choose_moments(shots.edges_s, scores, shots.content == "footage", shots.scene, wanted)
        return self._page(shots, scores, moments, skip_ending)

    def of_prediction(self, prediction: Prediction) -> Page:
        return self._page(prediction, prediction.scores, prediction.moments, prediction.skip_ending)

    def _page(self, shots: IngestedVideo, scores: np.ndarray | None, moments: list[Moment], skip_ending: float) -> Page:
        key, is_stored = shots.video_id, shots.jpegs is None and shots.video_id in self.movies
        is_pictured = bool(shots.jpegs) or self._store.has("thumbnails", key)
        page = {
            "video_id": key,
            "title": shots.title,
            "file": shots.path.name if shots.path.is_absolute() else None,
            "source": _source(shots.path),
            "frame_s": float(1 / shots.clock.rate),
            "edges_s": shots.edges_s.round(6).tolist(),
            "content": shots.content.tolist(),
            "scene": shots.scene.tolist(),
            "scores": None if scores is None else _rounded(scores),
            "moments": [vars(moment) for moment in moments],
            "skip_ending": skip_ending,
            "is_pictured": is_pictured,
            "shots_per_chunk": SHOTS_PER_CHUNK,
            "can_be_reviewed": is_stored and is_pictured,
            "trailers": [],
            "tags": [],
        }
        page |= dict.fromkeys(["role", "set_role", "seen_by_model", "labels", "people", "reviews", "quality"])
        return page | self._learning(shots) if is_stored else page

    def _learning(self, shots: IngestedVideo) -> Page:
        store, key, edges_s = self._store, shots.video_id, shots.edges_s
        film_id = self.movies[key]["film_id"]
        is_seen = bool(self._model and self._model.has_seen(film_id))
        quality = store.read("predictions", key)["label_quality"].to_numpy() if store.has("predictions", key) else None
        return {
            "role": self._roles.get(film_id),
            "set_role": self._settings.role(shots.title),
            "seen_by_model": is_seen,
            "commands": self.commands,
            "can_be_scored": store.has("predictions", key) and not is_seen,
            "labels": _labels(trailer_labels(store, key)),
            "people": _labels(people_labels(store, key)),
            "reviews": reviews_of(store, key, edges_s, shots.scene),
            "quality": None if quality is None or np.isnan(quality).all() else _rounded(quality),
            "trailers": [self._trailer(trailer, key) for trailer in self._trailers[key]],
            "tags": self._tags(key, edges_s) if store.has("tags", key) else [],
        }

    def _trailer(self, trailer: str, movie: str) -> Page:
        rows = self._store.read("matches", trailer).filter(pc.field("movie_id") == movie)
        path = Path(self.videos[trailer]["path"])
        found = rows.filter(pc.field("rejected_because").is_null())
        return {
            "video_id": trailer,
            "shots": len(rows["trailer_shot"].unique()),
            "found": len(found["trailer_shot"].unique()),
            "name": path.name,
            "source": _source(path),
            "matches": rows.select([*_MATCH_COLUMNS, "rejected_because"]).to_pylist(),
        }

    def _tags(self, key: str, edges_s: np.ndarray) -> list[Page]:
        """The tags with the highest scores anywhere in the film."""
        rows, tags = self._store.read("tags", key), []
        peaks = rows.group_by("tag").aggregate([("score", "max")])
        for tag in peaks.sort_by([("score_max", "descending"), ("tag", "ascending")])["tag"][:_MOST_TAGS].to_pylist():
            own, scores = rows.filter(pc.field("tag") == tag), np.full(len(edges_s) - 1, np.nan)
            middles_s = (own["start_s"].to_numpy() + own["end_s"].to_numpy()) / 2
            scores[np.searchsorted(edges_s[1:-1], middles_s)] = own["score"].to_numpy()
            tags.append({"name": tag, "scores": _rounded(scores)})
        return tags


def summary_of(film: Page, folder: str) -> Page:
    """A film's row in a list. It says nothing of where the highlights are, so that a review can still be blind."""
    return {name: film[name] for name in ("title", "file", "role", "can_be_reviewed", "reviews")} | {
        "link": f"{folder}/{film['video_id']}.html",
        "poster": f"{folder}/{film['video_id']}.jpg" if film["is_pictured"] else None,
        "duration_s": film["edges_s"][-1],
        "shots": len(film["scene"]),
        "scenes": film["scene"][-1] + 1,
        "trailer_shots": sum(trailer["shots"] for trailer in film["trailers"]),
        "matched": sum(trailer["found"] for trailer in film["trailers"]),
        "positive": film["labels"] and float(np.mean(film["labels"])),
        "rated": film["people"] and float(np.mean([each is not None for each in film["people"]])),
    }


def _commands(store: Store, library: Path | None) -> dict[str, str]:
    """Those that the pages advise, as they can be run from any folder. An exported data set has no library."""
    words = {name: [name] for name in ("train", "evaluate")} | ({"build": ["build", str(library)]} if library else {})
    return {
        name: shlex.join(["movielights", *each, "--store", str(store.path.absolute())]) for name, each in words.items()
    }


def _source(path: Path) -> str | None:
    return path.as_uri() if path.is_absolute() and path.is_file() else None


def _rounded(values: np.ndarray) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.astype(float).round(3).tolist()]


def _labels(labels: np.ndarray | None) -> list[int | None] | None:
    return None if labels is None else [None if label == UNRATED else label for label in labels.tolist()]
