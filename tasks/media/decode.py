"""Streaming a video's picture or sound out of ffmpeg."""

import math
import subprocess
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import av
import ffmpeg
import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe
from joblib import cpu_count

from movielights.tasks.media.filters import picture_of, programme_of, source_of, tone_mapped
from movielights.tasks.media.probe import Probe, Sound, check_length
from movielights.tasks.media.process import running

SAMPLE_RATE = 16_000
TINY_WIDTH, TINY_HEIGHT = 48, 27
_PREVIEW_PIXELS = 640 * 360
_PREVIEW_GAP_S = 0.44
_SUDDEN_CHANGE = "gt(scene,0.02)"
_MAX_FRAME_RATE = 32
_MOST_THREADS = 8
_LEAST_GAP_S = 1.5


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
    that the briefest shot has its own. Video faster than 32 frames a second is thinned, but not of its cuts.
    A `gpu` decodes only costly video, since every frame has to be copied back from it.
    `on_loss` is told how much of a damaged video gave no picture. In a sound one, a gap is a frame that is held.
    """
    on_gpu = gpu is not None and video.is_costly_to_decode and _has_nvdec(gpu)
    # No frame is predicted from the frames left unfiltered, and scaling down hides their block edges.
    options = {"hwaccel": "cuda", "hwaccel_device": gpu} if on_gpu else {"skip_loop_filter": "noref"}
    picture = picture_of(source_of(video, threads=_threads(video), **options), video)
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
            if packet.pts is not None and packet.time_base:
                time_s = packet.pts * packet.time_base
                first_s = time_s if first_s is None else first_s
                pixels = np.frombuffer(packet, np.uint8).reshape(shapes[packet.stream.index])  # type: ignore[call-overload, arg-type, unused-ignore]
                check_length(since_first_s := float(time_s - first_s))
                gaps_s += since_first_s - reached_s if since_first_s - reached_s > _LEAST_GAP_S else 0
                reached_s = max(reached_s, since_first_s)
                yield Frame(since_first_s, pixels, is_preview=packet.stream.index == 1)
    if pipe.met_damage:
        on_loss(gaps_s)


def decode_sound(video: Probe, sound: Sound) -> Iterator[np.ndarray]:
    """Blocks of mono float32 samples from the sound's own start, with silence in any gaps."""
    programme = programme_of(source_of(video), sound, SAMPLE_RATE)
    with running(programme.output("pipe:", format="f32le", ac=1)) as pipe:
        while block := pipe.read(4 * SAMPLE_RATE * 10):
            yield np.frombuffer(block, np.float32)


@cache
def _has_nvdec(gpu: int) -> bool:
    """Whether ffmpeg can open the GPU. For a stream that NVDEC then cannot take, ffmpeg uses the processor."""
    trial = ffmpeg.input("nullsrc=duration=0.04", format="lavfi").output("-", format="null")
    command = trial.global_args("-nostdin", "-init_hw_device", f"cuda:{gpu}").compile(get_ffmpeg_exe())
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def _threads(video: Probe) -> int:
    """Half the cores, since the networks need the rest and each thread costs time; more for a costly picture."""
    needed = math.ceil(video.pixels / 1e6) * (2 if video.is_costly_to_decode else 1)
    return min(cpu_count(), _MOST_THREADS, max(needed, cpu_count() // 2))


def _every(picture: Any, gap_s: float) -> Any:
    return picture.filter("select", f"isnan(prev_selected_t)+gte(t-prev_selected_t,{gap_s})+{_SUDDEN_CHANGE}")
