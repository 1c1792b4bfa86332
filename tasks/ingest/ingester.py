"""Running the pictures and sound steps on video files, with networks that are loaded once per device."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from movielights.storage.errors import BadFileError
from movielights.tasks.encoders.clip import Clip
from movielights.tasks.encoders.compute import Compute, choose_devices, usable_cores
from movielights.tasks.encoders.logmel import LogMel
from movielights.tasks.encoders.panns import Panns
from movielights.tasks.encoders.transnet import TransNet
from movielights.tasks.encoders.weights import audio_encoder_id, clip_weights, panns_weights, visual_encoder_id
from movielights.tasks.ingest.pictures import Pictures, analyse_pictures
from movielights.tasks.ingest.sound import AudioEncoder, ShotSounds, embed_sound
from movielights.tasks.media.decode import Frame, decode_picture
from movielights.tasks.media.probe import Probe
from movielights.tasks.settings import AudioEncoderName, Settings

Pace = Literal["reading", "decoding", "the models"]
OnProgress = Callable[[float], None]
"""Is told the share of a video that is done."""

_LEAST_SHARE_DECODED = 0.95
_SLACK_S = 0.5  # so that a very short video is not refused over a frame or two


# A process loads each network once per device. Weights are known by their hash as well as their path.
_compute = cache(Compute)
_transnet = cache(TransNet)


@cache
def _network(kind: type[Clip] | type[Panns], weights: Path, encoder_id: str, compute: Compute) -> Any:
    return kind(weights, compute)


class _Worker:
    """The networks on one device."""

    def __init__(self, compute: Compute) -> None:
        self.compute = compute
        self.videos_in_hand = 0
        self.transnet: TransNet
        self.clip: Clip
        self.audio_encoder: AudioEncoder


class Ingester:
    """Any number of threads may use it at once. Each video goes to the device that has the fewest."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._workers = [_Worker(_compute(device, settings.precision)) for device in choose_devices(settings.device)]
        self._lock = threading.Lock()
        self._working_s = self._waiting_s = 0.0
        self._decoders_started_s = _children_cpu_s()
        #: How many videos to work on at once. One decoder keeps about three cores busy.
        self.readers = settings.readers or min(16, max(2, 2 * len(self._workers), usable_cores() // 3))

    def load_picture_networks(self) -> None:
        weights, encoder_id = clip_weights(self._settings), visual_encoder_id(self._settings)
        for worker in self._workers:
            worker.transnet = _transnet(worker.compute)
            worker.clip = _network(Clip, weights, encoder_id, worker.compute)

    def load_audio_encoder(self, name: AudioEncoderName) -> None:
        weights = panns_weights(self._settings) if name == "panns" else None
        encoder_id = audio_encoder_id(name, self._settings)
        for worker in self._workers:
            worker.audio_encoder = _network(Panns, weights, encoder_id, worker.compute) if weights else LogMel()

    def pictures(
        self,
        video: Probe,
        *,
        dense: bool = False,
        accept_short: bool = False,
        on_progress: OnProgress = lambda _: None,
    ) -> Pictures:
        lost_s: list[float] = []
        with (
            self._worker() as worker,
            closing(decode_picture(video, worker.compute.device.index, lost_s.append)) as frames,
        ):
            pictures = analyse_pictures(
                self._timed(frames),
                worker.transnet,
                worker.clip,
                worker.compute,
                frame_duration_s=float(1 / video.frame_rate),
                threshold=self._settings.shot_threshold,
                dense=dense,
                on_progress=lambda done_s: on_progress(done_s / (video.stated_duration_s or np.inf)),
            )
        decoded_s, stated_s = pictures.shots[-1].end_s - sum(lost_s), video.stated_duration_s or 0
        if decoded_s < _LEAST_SHARE_DECODED * stated_s - _SLACK_S and not accept_short:
            raise BadFileError(
                f"it is {'damaged' if sum(lost_s) else 'cut short'}: {decoded_s:.1f} s decode, and its header states "
                f"{stated_s:.1f} s. To use what there is, list it under `accept_short` in the settings"
            )
        return pictures

    def sound(self, video: Probe, edges_s: np.ndarray, on_progress: OnProgress = lambda _: None) -> ShotSounds:
        with self._worker() as worker:
            return embed_sound(
                video,
                edges_s,
                worker.audio_encoder,
                worker.compute,
                lambda done_s: on_progress(done_s / edges_s[-1]),
            )

    def pace(self) -> Pace:
        """What held the work up most. A decoder that is waited for but uses no processor is reading."""
        if self._waiting_s < self._working_s / 2:
            return "the models"
        return "reading" if _children_cpu_s() - self._decoders_started_s < self._waiting_s / 4 else "decoding"

    @contextmanager
    def _worker(self) -> Iterator[_Worker]:
        with self._lock:
            worker = min(self._workers, key=lambda each: each.videos_in_hand)
            worker.videos_in_hand += 1
        started = time.perf_counter()
        try:
            yield worker
        finally:
            with self._lock:
                worker.videos_in_hand -= 1
                self._working_s += time.perf_counter() - started

    def _timed(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        waiting_s, asked = 0.0, time.perf_counter()
        for frame in frames:
            waiting_s += time.perf_counter() - asked
            yield frame
            asked = time.perf_counter()
        with self._lock:
            self._waiting_s += waiting_s


def _children_cpu_s() -> float:
    return os.times().children_user + os.times().children_system
