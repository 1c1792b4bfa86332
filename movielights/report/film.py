"""What a film's page shows, as JSON for its scripts. Lists with a value per shot have null where it is unknown."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from movielights.clc_model.video import UNRATED
from movielights.report.pictures import SHOTS_PER_CHUNK, Jpegs, match_jpegs, stored_jpegs
from movielights.storage.models import current_model
from movielights.storage.store import Store
from movielights.tasks.highlights.moments import Moment, Wanted, choose_moments
from movielights.tasks.highlights.prediction import IngestedVideo, Prediction, stored_shots
from movielights.tasks.labelling.labels import trailer_labels
from movielights.tasks.labelling.people import people_labels

Page = dict[str, Any]

_MOST_TAGS = 8
_MATCH_COLUMNS = ("trailer_shot", "trailer_start_s", "trailer_end_s", "movie_start_s", "movie_end_s", "score")


class FilmPages:
    """Reads once what all the pages need. `movies` are the rows of those that have shots, in order of title."""

    def __init__(self, store: Store) -> None:
        self._store = store
        rows = store.read_all("videos").sort_by([("title", "ascending"), ("path", "ascending")]).to_pylist()
        self.videos = {row["video_id"]: row for row in rows if row["in_library"]}
        self.movies = {
            key: row for key, row in self.videos.items() if row["kind"] == "movie" and store.has("visual_features", key)
        }
        self._roles = {row["film_id"]: row["role"] for row in store.read_all("splits").to_pylist()}
        self._trailers: dict[str, list[str]] = defaultdict(list)
        for trailer in filter(self.videos.__contains__, store.keys("matches")):
            for movie in store.movies_matched_by(trailer):
                self._trailers[movie].append(trailer)
        self._model = current_model(store)

    def of_stored(self, key: str, skip_ending: float) -> tuple[Page, Jpegs]:
        shots, scores, moments = stored_shots(self._store, key), None, []
        if self._store.has("predictions", key):
            scores = self._store.read("predictions", key, ["score"])["score"].to_numpy()
            wanted = Wanted.of(skip_ending=skip_ending)
            moments = choose_moments(shots.edges_s, scores, shots.content == "footage", shots.scene, wanted)
        return self._page(shots, scores, moments, skip_ending)

    def of_prediction(self, prediction: Prediction) -> tuple[Page, Jpegs]:
        return self._page(prediction, prediction.scores, prediction.moments, prediction.skip_ending)

    def _page(
        self, shots: IngestedVideo, scores: np.ndarray | None, moments: list[Moment], skip_ending: float
    ) -> tuple[Page, Jpegs]:
        key, is_stored = shots.video_id, shots.jpegs is None and shots.video_id in self.movies
        jpegs = {key: shots.jpegs or stored_jpegs(self._store, key)}
        page = {
            "video_id": key,
            "title": shots.title,
            "file": shots.path.name if shots.path.is_absolute() else None,
            "source": _source(shots.path),
            "edges_s": shots.edges_s.round(6).tolist(),
            "content": shots.content.tolist(),
            "scene": shots.scene.tolist(),
            "scores": None if scores is None else _rounded(scores),
            "moments": [vars(moment) for moment in moments],
            "skip_ending": skip_ending,
            "is_stored": is_stored,
        }
        page |= dict.fromkeys(["role", "seen_by_model", "labels", "people", "quality"]) | {"trailers": [], "tags": []}
        if is_stored:
            page |= self._learning(key, shots.edges_s)
            for trailer in page["trailers"]:
                jpegs[trailer["video_id"]] = match_jpegs(self._store, trailer["video_id"], trailer["matches"])
        pictured = [key for key, each in jpegs.items() if each]
        return page | {"pictured": pictured, "shots_per_chunk": SHOTS_PER_CHUNK}, jpegs

    def _learning(self, key: str, edges_s: np.ndarray) -> Page:
        store, film_id = self._store, self.movies[key]["film_id"]
        quality = store.read("predictions", key)["label_quality"].to_numpy() if store.has("predictions", key) else None
        return {
            "role": self._roles.get(film_id),
            "seen_by_model": bool(self._model and self._model.has_seen(film_id)),
            "labels": _labels(trailer_labels(store, key)),
            "people": _labels(people_labels(store, key)),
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


def summary_of(film: Page, link: str, poster: str | None) -> Page:
    """A film's row in a list. It says nothing of where the highlights are, so that a review can still be blind."""
    return {name: film[name] for name in ("title", "file", "role", "is_stored")} | {
        "link": link,
        "poster": poster,
        "duration_s": film["edges_s"][-1],
        "shots": len(film["scene"]),
        "scenes": film["scene"][-1] + 1,
        "trailer_shots": sum(trailer["shots"] for trailer in film["trailers"]),
        "matched": sum(trailer["found"] for trailer in film["trailers"]),
        "positive": film["labels"] and float(np.mean(film["labels"])),
        "rated": film["people"] and float(np.mean([each is not None for each in film["people"]])),
    }


def _source(path: Path) -> str | None:
    return path.as_uri() if path.is_absolute() and path.is_file() else None


def _rounded(values: np.ndarray) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.astype(float).round(3).tolist()]


def _labels(labels: np.ndarray | None) -> list[int | None] | None:
    return None if labels is None else [None if label == UNRATED else label for label in labels.tolist()]
