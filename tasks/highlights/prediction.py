"""Scoring any video with the model in use, and choosing its moments. The store is only read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from movielights.clc_model.video import UNRATED, Video
from movielights.storage.errors import BadFileError, UsageError
from movielights.storage.models import model_in_use
from movielights.storage.shots import scene_of_shots, shot_edges_s, shot_embeddings
from movielights.storage.store import Store
from movielights.storage.timecode import Clock
from movielights.storage.video_id import video_id
from movielights.tasks.encoders.weights import audio_encoder_id, visual_encoder_id
from movielights.tasks.highlights.moments import Moment, Wanted, choose_moments
from movielights.tasks.labelling.scenes import find_scenes
from movielights.tasks.learning.corpus import encoders_of, load_video
from movielights.tasks.learning.training import load_detector
from movielights.tasks.media.probe import probe
from movielights.tasks.settings import Settings
lazy from movielights.clc_model.detector import Detector
lazy from movielights.tasks.ingest.ingester import Ingester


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
    [row], edges_s = store.read("videos", key).to_pylist(), shot_edges_s(store, key)
    scene = scene_of_shots(store, key) if store.has("scenes", key) else _scenes(shot_embeddings(store, key), edges_s)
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
        self._store, self._settings, self._wanted = store, settings, wanted
        self._model = model_in_use(store)
        self._card = self._model.card

    def predict(self, path: Path, on_progress: Callable[[float], None] = lambda share: None) -> Prediction:
        with naming(path):
            if self._has_features(key := video_id(path)):
                return self._prediction(vars(stored_shots(self._store, key)) | {"path": path}, self._scores(key))
            shots, video = self._ingest(path, key, on_progress)
        return self._prediction(vars(shots), self._detector.score(video))

    def predict_stored(self, key: str, on_progress: Callable[[float], None] = lambda share: None) -> Prediction:
        """The video's file is needed only if its features are not from the model's encoders."""
        shots = stored_shots(self._store, key)
        if self._has_features(key):
            return self._prediction(vars(shots), self._scores(key))
        return self.predict(shots.path, on_progress)

    def _has_features(self, key: str) -> bool:
        return bool(encoders_of(self._store, key) == self._card["encoders"])

    def _scores(self, key: str) -> np.ndarray:
        if (self._store.recipe("predictions", key) or {}).get("model_id") == self._model.model_id:
            return self._store.read("predictions", key, ["score"])["score"].to_numpy()
        return self._detector.score(load_video(self._store, key))

    def _prediction(self, shots: dict[str, Any], scores: np.ndarray) -> Prediction:
        return Prediction(
            **shots,
            store=self._store.path,
            model_id=self._model.model_id,
            scores=scores,
            moments=choose_moments(
                shots["edges_s"], scores, shots["content"] == "footage", shots["scene"], self._wanted
            ),
            skip_ending=self._wanted.skip_ending,
            audio_track=self._settings.audio_track(shots["title"], shots["path"]),
        )

    def _ingest(self, path: Path, key: str, on_progress: Callable[[float], None]) -> tuple[IngestedVideo, Video]:
        file = probe(path, self._settings.audio_track(path.stem, path))
        accept_short = self._settings.accepts_short(path.stem, path)
        pictures = self._ingester.pictures(file, accept_short=accept_short, on_progress=on_progress).shots
        edges_s = np.array([0.0, *(shot.end_s for shot in pictures)])
        sounds = self._ingester.sound(file, edges_s).embeddings
        silence = next((np.zeros_like(each) for each in sounds if each is not None), np.zeros(0, np.float32))
        video = Video(
            visual=np.array([shot.embedding for shot in pictures]),
            audio=np.array([silence if each is None else each for each in sounds]),
            has_audio=np.array([each is not None for each in sounds]),
            labels=np.full(len(pictures), UNRATED, np.int8),
        )
        shots = IngestedVideo(
            path=path,
            video_id=key,
            title=path.stem,
            clock=Clock(file.frame_rate, file.start_timecode),
            edges_s=edges_s,
            content=np.array([shot.content for shot in pictures]),
            scene=_scenes(video.visual, edges_s),
            jpegs=[shot.jpeg for shot in pictures],
        )
        return shots, video

    @cached_property
    def _detector(self) -> Detector:
        return load_detector(self._model, self._settings.device)

    @cached_property
    def _ingester(self) -> Ingester:
        audio = self._card["audio_encoder"]
        at_hand = {
            "visual": visual_encoder_id(self._settings),
            "audio": audio_encoder_id(audio, self._settings),
        }
        if at_hand != self._card["encoders"]:
            raise UsageError(
                f"The model was trained on features from {' and '.join(self._card['encoders'].values())}, and the "
                f"settings give {' and '.join(at_hand.values())}. Set `clip_weights` and `panns_weights` as they were."
            )
        ingester = Ingester(self._settings)
        ingester.load_audio_encoder(audio)
        ingester.load_picture_networks()
        return ingester


def _scenes(visual: np.ndarray, edges_s: np.ndarray) -> np.ndarray:
    """(shots,): the number of the scene that each shot is in."""
    return np.searchsorted(find_scenes(visual, np.diff(edges_s)), np.arange(len(visual)), side="right") - 1
