"""Decoding video files and running the networks on them."""

import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np
from joblib import cpu_count

from movielights.storage.errors import BadFileError
from movielights.storage.video_id import checksum
from movielights.tasks.encoders import registry
from movielights.tasks.encoders.clip import Clip
from movielights.tasks.encoders.compute import Compute, choose_devices
from movielights.tasks.encoders.transnet import TransNet
from movielights.tasks.ingest.content import OpeningTitles, settled
from movielights.tasks.ingest.pictures import Pictures, describe_shots, find_shots
from movielights.tasks.ingest.shots import ShotCutter
from movielights.tasks.ingest.sound import ShotSounds, embed_sound
from movielights.tasks.media.decode import Frame, decode_picture
from movielights.tasks.media.probe import Probe
from movielights.tasks.progress import OnProgress, ignore
from movielights.tasks.settings import Settings

_LEAST_SHARE_DECODED = 0.95  # headers overstate a little, as when the sound runs on past the picture
_SLACK_S = 0.5  # so that a very short video is not refused over a frame or two
_compute, _transnet = cache(Compute), cache(TransNet)


class Ingester:
    """Loads its networks at once, so that missing weights stop a run before any decoding.

    Any number of threads may use it. Each video goes to the device that has the fewest.
    """

    def __init__(self, settings: Settings, *, sound_only: bool = False) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._load = Counter({_compute(device, settings.precision): 0 for device in choose_devices(settings.device)})
        self._audio = {on: registry.load(registry.chosen(settings, "audio"), settings, on) for on in self._load}
        visual, clip = registry.chosen(settings, "visual"), registry.ENCODERS["clip"]
        self._visual = {
            on: (_transnet(on), registry.load(visual, settings, on), registry.load(clip, settings, on))
            for on in (() if sound_only else self._load)
        }
        self._working_s = self._waiting_s = 0.0
        self._decoders_started_s = _children_cpu_s()
        #: How many videos to work on at once. One decoder keeps about three cores busy.
        self.readers = settings.readers or min(16, max(2, 2 * len(self._load), cpu_count() // 3))

    def pictures(
        self,
        video: Probe,
        edges_s: np.ndarray | None = None,
        *,
        dense: bool = False,
        accept_short: bool = False,
        on_progress: OnProgress = ignore,
    ) -> Pictures:
        """Given `edges_s`, those are the shots, and there are no fingerprints."""
        lost_s: list[float] = []
        blocks: list[tuple[np.ndarray, bytes]] = []
        with self._device() as compute, closing(decode_picture(video, compute.device.index, lost_s.append)) as decoded:
            transnet, encoder, clip = self._visual[compute]
            frames = self._timed(decoded, lambda done_s: on_progress(done_s / (video.stated_duration_s or np.inf)))
            frames = (opening := OpeningTitles(video.stated_duration_s, cast(Clip, clip), compute)).watch(frames)
            if edges_s is None:
                frame_s, threshold = float(1 / video.frame_rate), self._settings.shot_threshold
                shots = find_shots(frames, transnet, compute, blocks, frame_s=frame_s, threshold=threshold, dense=dense)
            else:
                shots = ShotCutter().cut_at(edges_s[1:].tolist(), frames)
            described = describe_shots(shots, encoder, cast(Clip, clip), compute)
            contents = settled([at.content for at in described], [at.start_s for at in described], opening.times_s())
        described = [replace(shot, content=content) for shot, content in zip(described, contents, strict=True)]
        decoded_s, stated_s = described[-1].end_s - sum(lost_s), video.stated_duration_s or 0
        if decoded_s < _LEAST_SHARE_DECODED * stated_s - _SLACK_S and not accept_short:
            raise BadFileError(
                f"it is {'damaged' if sum(lost_s) else 'cut short'}: {decoded_s:.1f} s decode, and its header states "
                f"{stated_s:.1f} s. To use what there is, list it under `accept_short` in the settings"
            )
        return Pictures(described, blocks, checksum(video.path))

    def sound(self, video: Probe, edges_s: np.ndarray, on_progress: OnProgress = ignore) -> ShotSounds:
        with self._device() as compute:
            return embed_sound(video, edges_s, self._audio[compute], compute, on_progress)

    def pace(self) -> str:
        """What held the work up most. A decoder that is waited for but uses no processor is reading."""
        if self._waiting_s < self._working_s / 2:
            return "the models"
        return "reading" if _children_cpu_s() - self._decoders_started_s < self._waiting_s / 4 else "decoding"

    @contextmanager
    def _device(self) -> Iterator[Compute]:
        with self._lock:
            self._load[compute := min(self._load, key=self._load.__getitem__)] += 1
        started = time.perf_counter()
        try:
            yield compute
        finally:
            with self._lock:
                self._load[compute] -= 1
                self._working_s += time.perf_counter() - started

    def _timed(self, frames: Iterator[Frame], on_preview: OnProgress) -> Iterator[Frame]:
        waiting_s, asked = 0.0, time.perf_counter()
        for frame in frames:
            waiting_s += time.perf_counter() - asked
            if frame.is_preview:
                on_preview(frame.time_s)
            yield frame
            asked = time.perf_counter()
        with self._lock:
            self._waiting_s += waiting_s


def _children_cpu_s() -> float:
    return os.times().children_user + os.times().children_system
