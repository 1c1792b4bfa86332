"""Brief excerpts from all through a video, against which its header and its first frame are checked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.packet import Packet

from movielights.tasks.media.blame import is_about_content
from movielights.tasks.media.container import MPEG_STREAMS, decoded

_EXCERPTS = 5  # enough for a majority to outvote a logo and the credits
_BROADCAST_GAP_S, _MOST_EXCERPTS = 120, 60  # a recording needs more, since it may change shape for one break
_EXCERPT_S = 2  # in which timestamps of whole milliseconds can tell 23.976 frames a second from 24
_MOST_PACKETS = 5000  # ends an excerpt that finds no key frame, or whose clock stands still


@dataclass(frozen=True)
class Still:
    """A frame, with the shape of its pixels as its codec states it."""

    frame: av.VideoFrame
    pixel_aspect: Fraction | None

    @classmethod
    def of(cls, frame: av.VideoFrame, stream: av.VideoStream) -> Still:
        """For the frame that `stream` has just decoded."""
        stated = stream.cctx.sample_aspect_ratio
        return cls(frame, Fraction(stated.numerator, stated.denominator) if stated else None)


@dataclass
class Excerpt:
    """A key frame, the times of the frames from there on, and each track's frames of sound by stream index."""

    start: int | None = None
    still: Still | None = None
    times_s: list[float] = field(default_factory=list)
    sound: dict[int, list[av.AudioFrame]] = field(default_factory=dict)


def take_excerpts(
    file: InputContainer, picture: av.VideoStream, tracks: Sequence[av.AudioStream], length_s: float | None
) -> list[Excerpt]:
    """Evenly spaced. Places that share a key frame give the same excerpt, and damaged places give none."""
    is_mpeg = file.format.name in MPEG_STREAMS
    count = int(np.clip((length_s or 0) / _BROADCAST_GAP_S, _EXCERPTS, _MOST_EXCERPTS)) if is_mpeg else _EXCERPTS
    excerpts: list[Excerpt] = []
    for share in (np.arange(count) + 0.5) / count:
        try:
            if is_mpeg:
                file.seek(int(share * file.size), unsupported_byte_offset=True)
            else:
                file.seek((file.start_time or 0) + int(share * (length_s or 0) * av.time_base))
            excerpts.append(_excerpt(file.demux(picture, *tracks), picture, excerpts[-1] if excerpts else Excerpt()))
        except av.FFmpegError as error:
            if not is_about_content(error):
                raise
    return excerpts


def still_of(packet: Packet[Any], stream: av.VideoStream) -> Still | None:
    """Decode one key frame by itself."""
    stream.cctx.flush_buffers()
    frames = decoded(stream, packet) or decoded(stream, None)
    return Still.of(frames[0], stream) if frames else None


def _excerpt(packets: Iterator[Packet[Any]], picture: av.VideoStream, previous: Excerpt) -> Excerpt:
    excerpt, ticks, end = Excerpt(), list[int](), np.inf
    for packet in islice(packets, _MOST_PACKETS):
        shown = packet.dts if packet.pts is None else packet.pts
        if packet.stream and packet.stream_index != picture.index:
            excerpt.sound.setdefault(packet.stream_index, []).extend(decoded(packet.stream, packet))
        elif shown is not None and (ticks or packet.is_keyframe):
            if not ticks:
                if shown == previous.start:
                    return previous
                excerpt.start, excerpt.still = shown, still_of(packet, picture)
                end = shown + _EXCERPT_S / float(picture.time_base)
            ticks.append(shown)
            if (packet.dts or 0) > end:  # frames are stored out of order, but none is decoded after it is shown
                break
    excerpt.times_s = sorted(each * float(picture.time_base) for each in ticks if ticks[0] <= each <= end)
    return excerpt
