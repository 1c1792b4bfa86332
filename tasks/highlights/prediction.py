"""Scoring any video with the model in use, and choosing its moments. The store is only read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from movielights.storage.errors import BadFileError, UsageError
from movielights.storage.shots import scene_of_shots, shot_edges_s, shot_embeddings
from movielights.storage.store import Store
from movielights.storage.timecode import Clock
from movielights.storage.video_id import video_id
from movielights.tasks.catalogue.entries import Catalogue, Entry
from movielights.tasks.catalogue.repairs import is_as_stored
from movielights.tasks.highlights.moments import Moment, Wanted, choose_moments
from movielights.tasks.labelling.scenes import find_scenes
from movielights.tasks.learning.corpus import encoders_of, load_video
from movielights.tasks.learning.detector import detector_in_use, load_detector
from movielights.tasks.progress import OnProgress, ignore
from movielights.tasks.project import Project
from movielights.tasks.settings import Settings
lazy from movielights.clc_model.detector import Detector
lazy from movielights.tasks.ingest.features import Ingest
lazy from movielights.tasks.ingest.ingester import Ingester
lazy from movielights.tasks.plan.plan import Plan
lazy from movielights.tasks.plan.steps import STEPS


@dataclass(frozen=True, eq=False)
class IngestedVideo:
    """A video as ingest saw it. `edges_s` is (shots + 1,); `content` and `scene` have a row per shot.

    `jpegs` are the thumbnails of a video that was decoded just now. A stored video's are in the store.
    """

    path: Path
    video_id: str
    title: str
    clock: Clock
    edges_s: np.ndarray = field(repr=False)
    content: np.ndarray = field(repr=False)
    scene: np.ndarray = field(repr=False)
    jpegs: list[bytes] | None = field(default=None, repr=False)

    @property
    def start_s(self) -> np.ndarray:
        return self.edges_s[:-1]

    @property
    def end_s(self) -> np.ndarray:
        return self.edges_s[1:]


@dataclass(frozen=True, eq=False, kw_only=True)
class Prediction(IngestedVideo):
    """A score from 0 to 1 for each shot, higher being more of a highlight, and the moments, best first."""

    store: Path
    model_id: str
    scores: np.ndarray = field(repr=False)
    moments: list[Moment]
    skip_ending: float = 0.0
    audio_track: int | None = None
    """The track that the settings choose, if they choose one."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put a file's path before what is found wrong with it."""
    try:
        yield
    except BadFileError as error:
        raise BadFileError(f"{path}: {error}") from error


def stored_shots(store: Store, key: str) -> IngestedVideo:
    """A video whose scenes are not stored, as a trailer's never are, gets them now."""
    [row], edges_s = store.read("videos", key).to_pylist(), shot_edges_s(store, key)
    if store.has("scenes", key):
        scene = scene_of_shots(store, key)
    else:
        firsts = find_scenes(shot_embeddings(store, key), np.diff(edges_s))
        scene = np.searchsorted(firsts, np.arange(len(edges_s) - 1), side="right") - 1
    return IngestedVideo(
        path=Path(row["path"]),
        video_id=key,
        title=row["title"] if row["kind"] == "movie" else Path(row["path"]).stem,
        clock=Clock(Fraction(row["frame_rate"]), row["start_timecode"]),
        edges_s=edges_s,
        content=np.array(store.read("shots", key, ["content"])["content"].to_pylist()),
        scene=scene,
    )


class Predictor:
    """Uses a video's stored scores, or else its stored features, or else decodes it with the model's encoders."""

    def __init__(self, store: Store, settings: Settings, wanted: Wanted) -> None:
        self._store, self._wanted, self._model = store, wanted, detector_in_use(store)
        encoders = {name: self._model.card.get(name, "clip") for name in ("visual_encoder", "audio_encoder")}
        self._settings = settings.model_copy(update=encoders)

    def predict(self, path: Path, on_progress: OnProgress = ignore) -> Prediction:
        with naming(path):
            if self._has_features(key := video_id(path)) and is_as_stored(
                self._store.recipe("videos", key) or {}, path
            ):
                return self._prediction(self._store, key, path=path)
            with TemporaryDirectory() as folder:
                self._ingest(Entry(key, path, "movie", path.stem, key), scratch := Store(folder), on_progress)
                return self._prediction(scratch, key, jpegs=scratch.read("thumbnails", key)["jpeg"].to_pylist())

    def predict_stored(self, key: str, on_progress: OnProgress = ignore) -> Prediction:
        """The video's file is needed only if its features are not from the model's encoders."""
        if self._has_features(key):
            return self._prediction(self._store, key)
        return self.predict(stored_shots(self._store, key).path, on_progress)

    def _has_features(self, key: str) -> bool:
        recipes = (self._store.recipe(table, key) for table in ("visual_features", "audio_features"))
        return self._model.fits(encoders_of(*recipes))

    def _prediction(self, store: Store, key: str, **changes: Any) -> Prediction:
        video = replace(stored_shots(store, key), **changes)
        if (store.recipe("predictions", key) or {}).get("model_id") == self._model.model_id:
            scores = store.read("predictions", key, ["score"])["score"].to_numpy()
        else:
            scores = self._detector.score(load_video(store, key))
        return Prediction(
            **vars(video),
            store=self._store.path,
            model_id=self._model.model_id,
            scores=scores,
            moments=choose_moments(video.edges_s, scores, video.content == "footage", video.scene, self._wanted),
            skip_ending=self._wanted.skip_ending,
            audio_track=self._settings.audio_track(video.title, video.path),
        )

    def _ingest(self, entry: Entry, scratch: Store, on_progress: OnProgress) -> None:
        """By the steps that decode for `build`."""
        project = Project(entry.path.parent, None, scratch, self._settings)
        plan = Plan(project, Catalogue({}, {entry.video_id: entry}), [step for step in STEPS if step.decodes])
        if not self._model.fits(plan.encoders):
            theirs, ours = (" and ".join(each.values()) for each in (self._model.card["encoders"], plan.encoders))
            raise UsageError(
                f"The model was trained on features from {theirs}, and the settings give {ours}. "
                "Set `clip_weights` and `panns_weights` as they were."
            )
        decoder = Ingester(self._settings)
        for step in plan.steps:
            for job in plan.jobs[step.name]:
                show = on_progress if step.decodes == "picture" else ignore
                step.run(replace(job, ingest=Ingest(scratch, entry, self._settings, decoder, show)))
            plan.revise()

    @cached_property
    def _detector(self) -> Detector:
        return load_detector(self._model, self._settings.device)
