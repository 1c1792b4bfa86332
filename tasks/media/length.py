"""How long a video's picture should be, so that a file that was cut short can be told from a whole one."""

import re
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Stream

from movielights.storage.errors import BadFileError
from movielights.tasks.media.blame import is_about_content
from movielights.tasks.media.container import MPEG_STREAMS, open_video, tags

MAX_DURATION_S = 12 * 3600  # three times the longest ordinary film, so more is likely a broken clock
_MPEG_CLOCK_S = 2**33 / 90_000
_SLACK_S = 0.5  # the streams of an ordinary file end this close together
_LOOK_BACK_S = 30  # a subtitle is stored where it starts, and is seldom shown for longer


def check_length(duration_s: float) -> None:
    if duration_s > MAX_DURATION_S:
        hours = duration_s / 3600
        raise BadFileError(f"it lasts at least {hours:.1f} hours, and the limit is {MAX_DURATION_S // 3600}")


def header_length_s(file: InputContainer, picture: Stream) -> float | None:
    """The picture's own length if the header has it, and else the file's."""
    return _own_length_s(file, picture) or (file.duration / av.time_base if file.duration else None)


def expected_length_s(path: Path, file: InputContainer, picture: Stream) -> float | None:
    """The header's length, unless the file's content shows that it is not the picture's."""
    if not (stated_s := header_length_s(file, picture)):
        return None
    if file.format.name in MPEG_STREAMS:
        return stated_s if _has_one_clock(path, file, stated_s) else None
    # ASF gives every stream the file's length, and a tag may be left over from a longer file.
    is_own = _own_length_s(file, picture) and file.format.name != "asf"
    if not file.duration or (is_own and (picture.duration or stated_s < file.duration / av.time_base + _SLACK_S)):
        return stated_s
    found_s = _length_if_whole_s(path, picture.index)
    return found_s if found_s and found_s < stated_s - _SLACK_S else stated_s


def _own_length_s(file: InputContainer, picture: Stream) -> float | None:
    if file.format.name == "avi" and picture.frames and picture.time_base:  # ffmpeg shortens `duration` to fit the file
        return float(picture.frames * picture.time_base)
    if picture.duration and picture.time_base:
        return float(picture.duration * picture.time_base)
    if tag := re.fullmatch(r"(\d+):(\d+):([\d.]+)", tags(picture).get("duration", "")):
        return int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3]) - (file.start_time or 0) / av.time_base
    return None


def _length_if_whole_s(path: Path, picture_stream: int) -> float | None:
    """Where the picture's packets end, provided that some stream does reach the file's stated end."""
    try:
        with open_video(path) as file:
            stated_s = look_from_s = (file.duration or 0) / av.time_base
            for _ in range(2):  # from the last key frame, and then from further back
                file.seek(max(0, round(look_from_s * av.time_base)))
                ends_s = {picture_stream: 0.0}
                for packet in file.demux():
                    if (start := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
                        end_s = float((start + (packet.duration or 0)) * packet.time_base)
                        ends_s[packet.stream_index] = max(end_s, ends_s.get(packet.stream_index, 0))
                if max(ends_s.values()) > stated_s - _SLACK_S and ends_s[picture_stream]:
                    return ends_s[picture_stream] - (file.start_time or 0) / av.time_base
                look_from_s = ends_s[picture_stream] - _LOOK_BACK_S
    except av.FFmpegError as error:
        if not is_about_content(error):
            raise
    return None


def _has_one_clock(path: Path, file: InputContainer, stated_s: float) -> bool:
    """An MPEG stream's length is its last time less its first. That is wrong for recordings that were joined."""
    try:
        with open_video(path, file.format.name, skip_initial_bytes=str(path.stat().st_size // 2)) as second_half:
            middle_s = ((second_half.start_time or 0) - (file.start_time or 0)) / av.time_base
    except av.FFmpegError as error:
        if is_about_content(error):
            return False
        raise
    return 0.2 < middle_s % _MPEG_CLOCK_S / stated_s < 0.8  # wide, because bit rates vary
