"""Which stream is a video's picture, and how it is meant to be seen: its shape, its colours, and one eye of 3D."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode
from typing import Literal

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from movielights.storage.errors import BadFileError
from movielights.tasks.media.excerpts import Still
from movielights.tasks.media.length import header_length_s

MAX_PIXELS = 8192 * 4320 * 2  # two eyes of 8K
#: Shapes that differ by less are taken for the same, as are 704 and 720 pixels of one broadcast.
SAME_SHAPE = 0.03
UNTAGGED = 2  # ffmpeg's number for a transfer, primaries or matrix that is not stated
_PQ, _HLG, _BT2020 = 16, 18, 9
HDR = (_PQ, _HLG)
_PROGRESSIVE = 1  # of ffmpeg's field orders, in which 0 is unknown and the rest are interlaced
_COSTLY_CODECS = {"av1", "hevc", "vp9"}
_STILL_CODECS = {"bmp", "gif", "mjpeg", "png", "webp"}
_NARROWEST_EYE = 1.25  # films are from 4:3 to 2.4:1, so one that is halved or doubled falls outside 1.25 to 2.5
_LEAST_EYE_LIKENESS = 0.5  # as a correlation. It is near 1 for two eyes, and near 0 for the halves of a flat picture.

type Packing = Literal["side by side", "top and bottom"]
_PACKINGS: dict[int, Packing] = {1: "side by side", 2: "top and bottom", 5: "side by side"}  # by AVStereo3DType


@dataclass(frozen=True)
class Picture:
    """`width`, `height` and `aspect_ratio` are of most of the video, upright, and of one eye."""

    stream: int
    width: int
    height: int
    aspect_ratio: float
    changes_size: bool
    changes_aspect: bool
    packing: Packing | None
    left_eye_is_second: bool
    is_hdr: bool
    missing_tags: dict[str, int]
    """What HDR frames do not say about their colours, as options of ffmpeg's `setparams`."""
    is_interlaced: bool
    is_costly_to_decode: bool


def picture_stream(file: InputContainer) -> av.VideoStream:
    """The first stream that is not cover art, which is not always marked as such."""
    if not (streams := [each for each in file.streams.video if not each.disposition & Disposition.attached_pic]):
        raise BadFileError("the file has no picture")
    if not (streams := [each for each in streams if each.cctx]):
        raise BadFileError("its picture is in a codec that ffmpeg does not know")
    lengths_s = [header_length_s(file, each) or 0 for each in streams]
    long = [each for each, length_s in zip(streams, lengths_s, strict=True) if 2 * length_s >= max(lengths_s)]
    stream = min(long or streams, key=lambda each: each.cctx.codec.canonical_name in _STILL_CODECS)
    if (width := stream.cctx.width) * (height := stream.cctx.height) > MAX_PIXELS:
        raise BadFileError(f"its picture is {width}×{height}, and the limit is {MAX_PIXELS / 1e6:.0f} megapixels")
    return stream


def describe_picture(stream: av.VideoStream, header_transfer: int, first: Still, later: Sequence[Still]) -> Picture:
    """From the first frame and from stills of later ones. Decoding overwrites the header's transfer in `stream`."""
    stills = [first, *later]
    varies = len({(each.frame.width, each.frame.height, each.pixel_aspect) for each in stills}) > 1
    shapes = [shape_of(each, stream, trust_header=not varies) for each in later or stills]
    width, height, aspect_ratio = mode(shapes)
    shapes.append(shape_of(first, stream, trust_header=not varies))
    changes_aspect = any(abs(aspect / aspect_ratio - 1) > SAME_SHAPE for _, _, aspect in shapes)

    packing, left_eye_is_second = _stereo(stream, stills)
    if packing:
        width, height = (width // 2, height) if packing == "side by side" else (width, height // 2)
        # Each eye may be squeezed into its half, and headers disagree on whose shape they state.
        aspect_ratio /= 2 ** np.floor(np.log2(aspect_ratio / _NARROWEST_EYE))
    is_hdr, missing_tags = _hdr(header_transfer, [each.frame for each in stills])
    return Picture(
        stream=stream.index,
        width=width,
        height=height,
        aspect_ratio=float(aspect_ratio),
        changes_size=len({shape[:2] for shape in shapes}) > 1,
        changes_aspect=changes_aspect and not packing,
        packing=packing,
        left_eye_is_second=left_eye_is_second,
        is_hdr=is_hdr,
        missing_tags=missing_tags,
        is_interlaced=any(is_interlaced(stream, each.frame) for each in stills),
        is_costly_to_decode=stream.cctx.codec.canonical_name in _COSTLY_CODECS or first.frame.height > 1080,
    )


def is_interlaced(stream: av.VideoStream, frame: av.VideoFrame) -> bool:
    return frame.interlaced_frame or stream.cctx.field_order > _PROGRESSIVE


def shape_of(still: Still, stream: av.VideoStream, *, trust_header: bool) -> tuple[int, int, float]:
    """The width, height and aspect ratio, upright. A header has one shape of pixel, so fits no video that changes."""
    top, bottom, left, right = struct.unpack_from("<4I", stream.cctx.coded_side_data.get("frame_cropping", bytes(16)))
    width, height = max(1, still.frame.width - left - right), max(1, still.frame.height - top - bottom)
    pixel_aspect = (None if trust_header else still.pixel_aspect) or stream.sample_aspect_ratio or 1
    aspect_ratio = float(width * pixel_aspect / height)
    return (height, width, 1 / aspect_ratio) if still.frame.rotation % 180 == 90 else (width, height, aspect_ratio)


def _hdr(header_transfer: int, frames: Sequence[av.VideoFrame]) -> tuple[bool, dict[str, int]]:
    """Whether the picture is HDR, and the tags that its frames then lack."""
    transfers = [_hdr_transfer(header_transfer, each) for each in frames]
    if not any(transfers):
        return False, {}
    if all(UNTAGGED not in (each.color_trc, each.color_primaries, each.colorspace) for each in frames) and all(
        transfer in (None, each.color_trc) for transfer, each in zip(transfers, frames, strict=True)
    ):
        return True, {}
    if not (transfer := mode(transfers)):  # tags would be put on every frame, and most are not HDR
        return False, {}
    return True, {"color_trc": transfer, "color_primaries": _BT2020, "colorspace": _BT2020}


def _hdr_transfer(header_transfer: int, frame: av.VideoFrame) -> int | None:
    """PQ or HLG if the frame or the header says so. With no transfer stated, other signs of HDR10 mean PQ."""
    if frame.color_trc in HDR:
        return frame.color_trc
    if frame.format.components[0].bits < 10:  # too few for HDR, so a header that says so is left over from the source
        return None
    is_wide = _BT2020 in (frame.color_primaries, frame.colorspace)
    if header_transfer in HDR and (frame.color_trc == UNTAGGED or is_wide):
        return header_transfer
    is_mastered = "MASTERING_DISPLAY_METADATA" in frame.side_data or "CONTENT_LIGHT_LEVEL" in frame.side_data
    return _PQ if frame.color_trc == header_transfer == UNTAGGED and (is_wide or is_mastered) else None


def _stereo(stream: av.VideoStream, stills: Sequence[Still]) -> tuple[Packing | None, bool]:
    """How two eyes share a frame, and whether the left comes second. A flag is believed if the halves look alike."""
    flag = stills[0].frame.side_data.get("STEREO3D") or stream.cctx.coded_side_data.get("stereo_3d") or bytes(8)
    kind, flags = struct.unpack_from("2i", bytes(flag))
    if not (packing := _PACKINGS.get(kind)):
        return None, False
    # So small that parallax is under a pixel.
    greys = [each.frame.to_ndarray(width=32, height=32, format="gray", interpolation="AREA") for each in stills]
    eyes = np.array(np.split(np.array(greys), 2, axis=2 if packing == "side by side" else 1), float)
    for axis in (2, 3):  # borders and horizons are alike in the halves of any picture
        eyes -= eyes.mean(axis=axis, keepdims=True)
    if (eyes[0] * eyes[1]).mean() < _LEAST_EYE_LIKENESS * eyes[0].std() * eyes[1].std():
        return None, False
    return packing, bool(flags & 1)
