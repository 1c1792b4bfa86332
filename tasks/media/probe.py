"""What a video file holds, from its header and the first frame of its picture and of its sound."""

import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from storage.errors import BadFileError

MAX_DURATION_S = 12 * 3600
MAX_PIXELS = 8192 * 4320 * 2
#: Only containers that hold their own media, so that a playlist under another name opens nothing else.
OPEN_OPTIONS = {
    "format_whitelist": "asf,avi,dv,flv,matroska,mov,mpeg,mpegts,mpegvideo,mxf,nut,ogg",
    "protocol_whitelist": "file",
}
_ASIDE = re.compile("comment|descri", re.IGNORECASE)
_COSTLY_CODECS = {"av1", "hevc", "vp9"}
_HDR_TRANSFERS = {16, 18}  # PQ and HLG
_PROGRESSIVE = 1  # of ffmpeg's field orders, in which 0 is unknown and the rest are interlaced


@dataclass(frozen=True)
class Sound:
    """The programme's sound. `track` counts audio tracks from 0, and `streams` are the file's to mix."""

    track: int
    streams: tuple[int, ...]
    starts_at_s: float
    """From the first picture; negative if the sound comes first."""


@dataclass(frozen=True)
class Probe:
    path: Path
    picture_stream: int
    stated_duration_s: float | None
    frame_rate: Fraction
    aspect_ratio: float
    start_timecode: str | None
    is_hdr: bool
    is_costly_to_decode: bool
    sound: Sound | None
    is_interlaced: bool = False


def probe(path: Path, audio_track: int | None = None) -> Probe:
    """Look at a file. Without `audio_track`, the sound is the first track that is not a commentary."""
    try:
        with _open(path) as file:
            streams = [each for each in file.streams.video if not each.disposition & Disposition.attached_pic]
            if not streams:
                raise BadFileError("the file has no picture")
            picture = streams[0]
            stated_s = _stated_duration_s(file, picture)
            _check_limits(stated_s, picture.width, picture.height)
            first = _first_frame(file, picture)
            if not isinstance(first, av.VideoFrame):
                raise BadFileError("no picture can be decoded")
            aspect_ratio = float(first.width * (picture.sample_aspect_ratio or 1) / first.height)
            timecodes = (_tags(each).get("timecode") for each in (file, *file.streams))
            return Probe(
                path=path,
                picture_stream=picture.index,
                stated_duration_s=stated_s,
                frame_rate=picture.guessed_rate or picture.average_rate or Fraction(25),
                aspect_ratio=1 / aspect_ratio if first.rotation % 180 else aspect_ratio,
                start_timecode=next(filter(None, timecodes), None),
                is_hdr=first.color_trc in _HDR_TRANSFERS,
                is_costly_to_decode=picture.codec.canonical_name in _COSTLY_CODECS or first.height > 1080,
                sound=_sound(path, audio_track, first.time or 0.0),
                is_interlaced=first.interlaced_frame or picture.codec_context.field_order > _PROGRESSIVE,
            )
    except (av.InvalidDataError, av.error.ArgumentError, av.EOFError) as error:
        raise BadFileError("the file is not a video, or its header is damaged or missing") from error
    except av.FFmpegError as error:
        raise BadFileError(f"the file cannot be read: {error.strerror}") from error


def _open(path: Path) -> InputContainer:
    return av.open(f"file:{path}", container_options=OPEN_OPTIONS, metadata_errors="replace")


def _tags(owner: InputContainer | Stream) -> dict[str, str]:
    return {name.lower(): text for name, text in owner.metadata.items()}


def _first_frame(file: InputContainer, stream: Stream) -> av.VideoFrame | av.AudioFrame | None:
    for packet in file.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:  # a recording may start in the middle of a frame
            continue
        if frames and isinstance(frames[0], av.VideoFrame | av.AudioFrame):
            return frames[0]
    return None


def _stated_duration_s(file: InputContainer, picture: Stream) -> float | None:
    """The picture's own length if the header has it, since sound or subtitles may run on."""
    if picture.duration and picture.time_base:
        return float(picture.duration * picture.time_base)
    start_s = (file.start_time or 0) / av.time_base
    if tag := re.fullmatch(r"(\d+):(\d+):([\d.]+)", _tags(picture).get("duration", "")):
        return int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3]) - start_s
    return file.duration / av.time_base if file.duration else None


def _check_limits(duration_s: float | None, width: int, height: int) -> None:
    if duration_s and duration_s > MAX_DURATION_S:
        raise BadFileError(f"it lasts {duration_s / 3600:.1f} hours, and the limit is {MAX_DURATION_S // 3600}")
    if width * height > MAX_PIXELS:
        raise BadFileError(f"its picture is {width}×{height}, and the limit is {MAX_PIXELS / 1e6:.0f} megapixels")


def _sound(path: Path, track: int | None, first_picture_s: float) -> Sound | None:
    with _open(path) as file:
        tracks = list(file.streams.audio)
        if track is not None and track >= len(tracks):
            raise BadFileError(f"`audio_tracks` asks for track {track}, and the file has {len(tracks)}, from 0")
        if not tracks:
            return None
        programme = [each for each in tracks if not _is_aside(each)] or tracks
        chosen = programme[:1] if track is None else [tracks[track]]
        if track is None:  # a master keeps each channel of one programme in a track of its own
            same_language = [each for each in programme if each.language == chosen[0].language]
            chosen = same_language if all(each.channels == 1 for each in same_language) else chosen
        if (first := _first_frame(file, chosen[0])) is None:
            return None
        streams = tuple(each.index for each in chosen)
        return Sound(tracks.index(chosen[0]), streams, (first.time or 0.0) - first_picture_s)


def _is_aside(track: Stream) -> bool:
    marked = track.disposition & (Disposition.comment | Disposition.visual_impaired)
    return bool(marked or any(_ASIDE.search(_tags(track).get(key, "")) for key in ("title", "name", "handler_name")))
