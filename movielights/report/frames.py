"""Single frames from the video files, found by seeking."""

import io
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import av
import numpy as np
from PIL import Image

from movielights.storage.errors import BadFileError, MovieLightsError
from movielights.storage.footage import Footage
from movielights.tasks.media.borders import crop
from movielights.tasks.media.filters import picture_of, source_of, tone_mapped
from movielights.tasks.media.probe import Probe, probe
from movielights.tasks.media.process import running, supervised

_PIXELS, _QUALITY = 240, 70  # as the stored thumbnails, beside which these frames are shown
_EARLY_S = 0.002  # less than any frame, and more than the rounding of any timestamp
#: How far before a frame to seek. A file with no index needs the second: key frames are often 10 s apart.
_LEADS_S = (0, 12)
_STALLED_S = 20  # time enough to decode that far in 4K
#: The mean difference from its fingerprint, in grey levels of 255, that a frame may have.
#: On real films they had under 2.
_MOST_DIFFERENCE = 6


class FrameReader:
    """Reads no frame after `deadline`, which is on the clock of `time.monotonic`."""

    def __init__(self, path: Path, footage: Footage, deadline: float) -> None:
        self._path, self._footage, self._deadline = path, footage, deadline

    def is_late(self) -> bool:
        return time.monotonic() >= self._deadline

    def jpeg(self, frame: int) -> bytes | None:
        """The frame of this fingerprint, without its borders. None unless the file gives just that picture.

        The check refuses what a seek smears or gets wrong, and a file that has been replaced.
        """
        time_s = float(self._footage.times_s[frame])
        [fingerprint] = self._footage.pixels(np.array([frame]))
        for lead_s in _LEADS_S:
            with supervised(_STALLED_S, self.is_late), suppress(MovieLightsError, InterruptedError):
                if not self.is_late() and self._video:
                    _, pixels = _first_frame(self._video, **self._seek(time_s, lead_s))
                    if _difference(pixels, fingerprint) <= _MOST_DIFFERENCE:
                        return _jpeg(crop(pixels, self._footage.boxes[self._footage.shot_at(time_s)]))
        return None

    def _seek(self, time_s: float, lead_s: float) -> dict[str, float]:
        at_s = self._origin_s + time_s - _EARLY_S
        return {"from_s": at_s} | ({"seek_s": at_s - lead_s} if time_s > lead_s else {})

    @cached_property
    def _video(self) -> Probe | None:
        with suppress(MovieLightsError):
            return probe(self._path) if self._path.is_file() else None
        return None

    @cached_property
    def _origin_s(self) -> float:
        """The timestamp of the first picture, from which the store's times count."""
        assert self._video
        return _first_frame(self._video)[0]


def _first_frame(video: Probe, from_s: float | None = None, seek_s: float | None = None) -> tuple[float, np.ndarray]:
    """Its timestamp, and its (height, width, 3) pixels, which are square."""
    seek = {} if seek_s is None else {"ss": f"{seek_s:.6f}", "seek_timestamp": 1, "noaccurate_seek": None}
    picture = picture_of(source_of(video, copyts=None, threads=1, **seek), video.picture, str(video.aspect_ratio))
    if from_s is not None:
        picture = picture.trim(start=f"{from_s:.6f}")
    small = picture.filter("scale", 2 * _PIXELS, f"2*ceil({_PIXELS}/dar)", flags="lanczos")
    output = tone_mapped(small, video).output(
        "pipe:",
        format="nut",
        vcodec="rawvideo",
        pix_fmt="rgb24",
        vframes=1,
        fps_mode="passthrough",
        enc_time_base="1:90000",
    )
    with running(output) as pipe, av.open(pipe, "r", format="nut") as file:
        for frame in file.decode(video=0):
            return frame.time, frame.to_ndarray()
    raise BadFileError("it has no picture at that time")


def _difference(pixels: np.ndarray, fingerprint: np.ndarray) -> float:
    grey = Image.fromarray(pixels).convert("L").resize(fingerprint.shape[::-1])
    return float(np.abs(np.asarray(grey) - fingerprint).mean())


def _jpeg(pixels: np.ndarray) -> bytes:
    picture, jpeg = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail((_PIXELS, _PIXELS))
    picture.save(jpeg, "JPEG", quality=_QUALITY)
    return jpeg.getvalue()
