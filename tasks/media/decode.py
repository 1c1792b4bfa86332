"""Streaming a video's picture or sound out of ffmpeg."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any

import av
import ffmpeg
import numpy as np
from joblib import cpu_count

from movielights.storage.errors import BadFileError
from movielights.tasks.media.filters import (
    aspect_expression,
    first_picture_s,
    picture_of,
    programme_of,
    source_of,
    tone_mapped,
)
from movielights.tasks.media.length import check_length
from movielights.tasks.media.picture import Picture
from movielights.tasks.media.probe import Probe
from movielights.tasks.media.process import running
from movielights.tasks.media.tracks import Sound

SAMPLE_RATE = 16_000  # of the PANN model
TINY_WIDTH, TINY_HEIGHT = 48, 27  # TransNetV2's input
_PREVIEW_PIXELS = 640 * 360  # leaves CLIP its 224 lines once a letterbox is cropped off
_PREVIEW_GAP_S = 0.44  # so that, at any usual rate, every moment is within 0.25 s of a preview
_SUDDEN_CHANGE = "gt(scene,0.02)"  # low, since a needless preview costs little and a missed shot has none
_MAX_FRAME_RATE = 32  # TransNetV2 was trained at 25 to 30 frames a second
_MOST_THREADS = 8  # several videos are decoded at once, and each thread holds frames of its own
_LEAST_GAP_S = 1.5  # a shorter gap may be a slow frame rate, not damage
_POLARITY_SAMPLES = SAMPLE_RATE // 2  # shorter than most shots, and too long for two channels to cancel by chance
_CANCELLED = 0.01  # of the power: 20 dB is lost in the sum


@dataclass(frozen=True)
class Frame:
    """A picture as (height, width, 3) uint8 RGB, `time_s` after the video's first."""

    time_s: float
    pixels: np.ndarray
    is_preview: bool


def decode_picture(
    video: Probe, gpu: int | None = None, on_loss: Callable[[float], None] = lambda lost_s: None
) -> Generator[Frame]:
    """Decode once, into two interleaved streams: every frame at 48×27, and some frames as previews.

    Previews have about 640×360 square pixels. There are about two a second, and one after each sudden change, so
    that the briefest shot has its own. Video faster than 32 frames a second is thinned, keeping its cuts.
    A `gpu` decodes only costly video, since every frame has to be copied back from it, and only if it can.
    `on_loss` is told how much of a damaged video gave no picture. In an undamaged one, a gap is a held frame.
    """
    # No frame is predicted from the frames left unfiltered, and scaling down hides their block edges.
    options = _nvdec_options(video, gpu) or {"skip_loop_filter": "noref"}
    source = source_of(video, threads=_threads(video.picture), **options)
    picture = picture_of(source, video.picture, aspect_expression(video))
    if video.frame_rate > _MAX_FRAME_RATE:
        picture = _every(picture, 1 / _MAX_FRAME_RATE)
    both = picture.split()
    shrink = f"min(1,sqrt({_PREVIEW_PIXELS}/(iw*sar*ih)))"
    # 64 samples are enough for each tiny pixel, however large the picture.
    samples = both[0].filter("scale", 8 * TINY_WIDTH, 8 * TINY_HEIGHT, flags="neighbor")
    tiny = samples.filter("scale", TINY_WIDTH, TINY_HEIGHT)
    size = [f"2*ceil({side}*{shrink}/2)" for side in ("iw*sar", "ih")]
    previews = _every(both[1], _PREVIEW_GAP_S).filter("scale", *size, flags="lanczos")
    # Scaling straight to packed RGB is slower, and halves the resolution of colour, which CLIP notices.
    streams = tone_mapped(tiny, video), tone_mapped(previews, video).filter("format", "gbrp")
    output = ffmpeg.output(
        *(stream.filter("format", "rgb24") for stream in streams),
        "pipe:",
        format="nut",
        vcodec="rawvideo",
        fps_mode="passthrough",
        enc_time_base="1:90000",
        write_index=0,
    )
    with running(output) as pipe, av.open(pipe, "r", format="nut", buffer_size=1 << 16) as packets:
        first_s, reached_s, gaps_s = None, 0.0, 0.0
        shapes = [(each.cctx.height, each.cctx.width, 3) for each in packets.streams.video]
        for packet in packets.demux(*packets.streams.video):
            # If ffmpeg is killed, its last frame is cut short. `running` then raises the cause.
            if packet.pts is not None and packet.time_base and packet.size == math.prod(shapes[packet.stream_index]):
                time_s = packet.pts * packet.time_base
                first_s = time_s if first_s is None else first_s
                pixels = np.frombuffer(packet, np.uint8).reshape(shapes[packet.stream_index])  # type: ignore[call-overload, arg-type, unused-ignore]
                check_length(since_first_s := float(time_s - first_s))
                gaps_s += since_first_s - reached_s if since_first_s - reached_s > _LEAST_GAP_S else 0
                reached_s = max(reached_s, since_first_s)
                yield Frame(since_first_s, pixels, is_preview=packet.stream_index == 1)
    if pipe.met_damage:
        on_loss(gaps_s)


def decode_sound(video: Probe, sound: Sound) -> Iterator[np.ndarray]:
    """Blocks of mono float32 samples from the sound's own start, with silence in any gaps."""
    programme = programme_of(source_of(video), sound, SAMPLE_RATE)
    channels, block_samples = 1 if sound.is_mono else 2, 20 * _POLARITY_SAMPLES
    with running(programme.output("pipe:", format="f32le")) as pipe:
        while block := pipe.read(4 * channels * block_samples):
            samples = np.frombuffer(block, np.float32, len(block) // (4 * channels) * channels)
            yield samples if channels == 1 else _mono(samples[0::2], samples[1::2])


def _mono(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The mean of two channels. Where they cancel, in a stretch that the probe did not hear, one is reversed first."""
    mean, difference = (left + right) / 2, (left - right) / 2
    for start in range(0, len(mean), _POLARITY_SAMPLES):
        stretch = slice(start, start + _POLARITY_SAMPLES)
        if np.square(mean[stretch]).sum() < _CANCELLED * np.square(difference[stretch]).sum():
            mean[stretch] = difference[stretch]
    return mean


def _nvdec_options(video: Probe, gpu: int | None) -> dict[str, Any]:
    """Input options for the GPU, or none unless it decodes this file's first frame. Not every card has every codec."""
    if gpu is None or not video.picture.is_costly_to_decode:
        return {}
    options = {"hwaccel": "cuda", "hwaccel_device": gpu}
    try:
        return options if first_picture_s(video, **options) is not None else {}
    except BadFileError:
        return {}


def _threads(picture: Picture) -> int:
    """Half the cores, since the networks need the rest and each thread costs time; more for a costly picture."""
    needed = math.ceil(picture.width * picture.height / 1e6) * (2 if picture.is_costly_to_decode else 1)
    return min(cpu_count(), _MOST_THREADS, max(needed, cpu_count() // 2))


def _every(picture: Any, gap_s: float) -> Any:
    return picture.filter("select", f"isnan(prev_selected_t)+gte(t-prev_selected_t,{gap_s})+{_SUDDEN_CHANGE}")
