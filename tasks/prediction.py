"""Scoring any video with the model in use. The store is only read."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from clc_model.video import UNRATED, Video
from storage.errors import BadFileError, UsageError
from storage.models import model_in_use
from storage.store import Store
from storage.video_id import video_id
from tasks.corpus import encoders_of, load_video
from tasks.features import shot_edges_s
from tasks.media.probe import probe
from tasks.settings import Settings
from tasks.training import load_detector
from tasks.weights import audio_encoder_id, visual_encoder_id

if TYPE_CHECKING:
    from tasks.ingest import Ingester


@dataclass(frozen=True)
class Prediction:
    """A score from 0 to 1 for each shot; higher is more of a highlight."""

    path: Path
    video_id: str
    model_id: str
    start_s: np.ndarray
    end_s: np.ndarray
    scores: np.ndarray

    def as_json(self) -> dict[str, object]:
        columns = zip(self.start_s.tolist(), self.end_s.tolist(), self.scores.tolist(), strict=True)
        shots = [
            {"shot": shot, "start_s": start_s, "end_s": end_s, "score": round(score, 6)}
            for shot, (start_s, end_s, score) in enumerate(columns)
        ]
        return {"path": str(self.path), "video_id": self.video_id, "model_id": self.model_id, "shots": shots}


class Predictor:
    """Uses a video's stored features if the model's encoders made them, and otherwise decodes it."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._model = model_in_use(store)
        self._card = self._model.card

    def predict(self, path: Path, on_progress: Callable[[float], None] = lambda share: None) -> Prediction:
        try:
            key = video_id(path)
            if encoders_of(self._store, key) == self._card["encoders"]:
                edges_s, video = shot_edges_s(self._store, key), load_video(self._store, key)
            else:
                edges_s, video = self._ingest(path, on_progress)
        except BadFileError as error:
            raise BadFileError(f"{path}: {error}") from error
        scores = load_detector(self._model, self._settings.device).score(video)
        return Prediction(path, key, self._model.model_id, edges_s[:-1], edges_s[1:], scores)

    def _ingest(self, path: Path, on_progress: Callable[[float], None]) -> tuple[np.ndarray, Video]:
        file = probe(path, self._settings.audio_track(None, path))
        shots = self._ingester.pictures(
            file,
            accept_short=self._settings.accepts_short(None, path),
            on_progress=on_progress,
        ).shots
        edges_s = np.array([0.0, *(shot.end_s for shot in shots)])
        sounds = self._ingester.sound(file, edges_s).embeddings
        silence = next((np.zeros_like(each) for each in sounds if each is not None), np.zeros(0, np.float32))
        return edges_s, Video(
            visual=np.array([shot.embedding for shot in shots]),
            audio=np.array([silence if each is None else each for each in sounds]),
            has_audio=np.array([each is not None for each in sounds]),
            labels=np.full(len(shots), UNRATED, np.int8),
        )

    @cached_property
    def _ingester(self) -> "Ingester":
        from tasks.ingest import Ingester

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
