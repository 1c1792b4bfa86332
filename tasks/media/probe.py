"""What a video file holds, from its header and the first frame of its picture and of its sound."""

import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from movielights.storage.errors import BadFileError

MAX_DURATION_S = 12 * 3600
MAX_PIXELS = 8192 * 4320 * 2
#: Only containers that hold their own media, so that a playlist under another name opens nothing else.
OPEN_OPTIONS = {
    "format_whitelist": "asf,avi,dv,flv,matroska,mov,mpeg,mpegts,mpegvideo,mxf,nut,ogg",
    "protocol_whitelist": "file",
}
_ASIDE = re.compile("(?<!no )(?<!without )(?:[ck]omm?ent|коммент|des[ck]ri)", re.IGNORECASE)
_COSTLY_CODECS = {"av1", "hevc", "vp9"}
_STILL_CODECS = {"bmp", "gif", "mjpeg", "png", "webp"}
_JOINABLE_FORMATS = {"mpeg", "mpegts"}
_MPEG_CLOCK_S = 2**33 / 90_000
_HDR_TRANSFERS = {16, 18}  # PQ and HLG
_PROGRESSIVE = 1  # of ffmpeg's field orders, in which 0 is unknown and the rest are interlaced


@dataclass(frozen=True)
class Sound:
    """The programme's sound. `track` counts audio tracks from 0, and `streams` are the file's to mix."""

    track: int
    streams: tuple[int, ...]
    starts_at_s: float
    """From the first picture; negative if the sound comes first."""
    channels: int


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
    is_interlaced: bool
    pixels: int


def probe(path: Path, audio_track: int | None = None) -> Probe:
    """Look at a file. Without `audio_track`, the sound is the first track that is not a commentary."""
    try:
        with open_video(path) as file:
            picture = _picture(file)
            stated_s = _stated_duration_s(file, picture)
            if stated_s and file.format.name in _JOINABLE_FORMATS and not _has_one_clock(path, file, stated_s):
                stated_s = None
            check_length(stated_s or 0)
            _check_size(picture.cctx.width, picture.cctx.height)
            first = _first_frame(file, picture)
            if not isinstance(first, av.VideoFrame):
                raise BadFileError("no picture can be decoded")
            aspect_ratio = float(first.width * (picture.sample_aspect_ratio or 1) / first.height)
            timecodes = (_tags(each).get("timecode") for each in (file, *file.streams))
            rate = picture.guessed_rate or picture.average_rate or Fraction(25)
            return Probe(
                path=path,
                picture_stream=picture.index,
                stated_duration_s=stated_s,
                frame_rate=Fraction(rate.numerator, rate.denominator),
                aspect_ratio=1 / aspect_ratio if first.rotation % 180 else aspect_ratio,
                start_timecode=next(filter(None, timecodes), None),
                is_hdr=first.color_trc in _HDR_TRANSFERS,
                is_costly_to_decode=picture.cctx.codec.canonical_name in _COSTLY_CODECS or first.height > 1080,
                sound=_sound(path, audio_track, first.time or 0.0),
                is_interlaced=first.interlaced_frame or picture.cctx.field_order > _PROGRESSIVE,
                pixels=first.width * first.height,
            )
    except (av.InvalidDataError, av.error.ArgumentError, av.EOFError) as error:
        raise BadFileError("the file is not a video, or its header is damaged or missing") from error
    except av.FFmpegError as error:
        raise BadFileError(f"the file cannot be read: {error.strerror}") from error


def check_length(duration_s: float) -> None:
    if duration_s > MAX_DURATION_S:
        hours = duration_s / 3600
        raise BadFileError(f"it lasts at least {hours:.1f} hours, and the limit is {MAX_DURATION_S // 3600}")


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise BadFileError(f"its picture is {width}×{height}, and the limit is {MAX_PIXELS / 1e6:.0f} megapixels")


def open_video(path: Path, container: str | None = None, **options: str) -> InputContainer:
    return av.open(f"file:{path}", "r", container, container_options=OPEN_OPTIONS | options)


def _picture(file: InputContainer) -> av.VideoStream:
    """The first stream that is not cover art, which is not always marked as such."""
    if not (streams := [each for each in file.streams.video if not each.disposition & Disposition.attached_pic]):
        raise BadFileError("the file has no picture")
    if not (streams := [each for each in streams if each.cctx]):
        raise BadFileError("its picture is in a codec that ffmpeg does not know")
    lengths_s = [_stated_duration_s(file, each) or 0 for each in streams]
    long = [each for each, length_s in zip(streams, lengths_s, strict=True) if 2 * length_s >= max(lengths_s)]
    return min(long or streams, key=lambda each: each.cctx.codec.canonical_name in _STILL_CODECS)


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
    if file.format.name == "avi" and picture.frames and picture.time_base:  # ffmpeg shortens `duration` to fit the file
        return float(picture.frames * picture.time_base)
    if picture.duration and picture.time_base:
        return float(picture.duration * picture.time_base)
    start_s = (file.start_time or 0) / av.time_base
    if tag := re.fullmatch(r"(\d+):(\d+):([\d.]+)", _tags(picture).get("duration", "")):
        return int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3]) - start_s
    return file.duration / av.time_base if file.duration else None


def _has_one_clock(path: Path, file: InputContainer, stated_s: float) -> bool:
    """An MPEG stream's length is its last time less its first. That is wrong for recordings that were joined."""
    try:
        with open_video(path, file.format.name, skip_initial_bytes=str(path.stat().st_size // 2)) as second_half:
            middle_s = ((second_half.start_time or 0) - (file.start_time or 0)) / av.time_base
    except av.FFmpegError:
        return False
    return 0.2 < middle_s % _MPEG_CLOCK_S / stated_s < 0.8


def _sound(path: Path, track: int | None, first_picture_s: float) -> Sound | None:
    with open_video(path) as file:
        tracks = list(file.streams.audio)
        if track is not None and track >= len(tracks):
            raise BadFileError(f"`audio_tracks` asks for track {track}, and the file has {len(tracks)}, from 0")
        chosen = _programme(tracks) if track is None else [tracks[track]]
        if not chosen or not chosen[0].cctx or (first := _first_frame(file, chosen[0])) is None:
            return None
        streams = tuple(each.index for each in chosen)
        return Sound(tracks.index(chosen[0]), streams, (first.time or 0.0) - first_picture_s, chosen[0].cctx.channels)


def _programme(tracks: list[av.AudioStream]) -> list[av.AudioStream]:
    """The first track that is no commentary, or all the mono tracks in which a master keeps its channels."""
    known = [each for each in tracks if each.cctx]
    # A broadcast may list a track that it never fills.
    filled = [each for each in known if each.cctx.channels] or known
    main = [each for each in filled if not _is_aside(each)] or filled
    same_language = [each for each in main if each.language == main[0].language]
    return same_language if all(each.cctx.channels == 1 for each in same_language) else main[:1]


def _is_aside(track: Stream) -> bool:
    marked = track.disposition & (Disposition.comment | Disposition.visual_impaired)
    return bool(marked or any(_ASIDE.search(_tags(track).get(key, "")) for key in ("title", "name", "handler_name")))
