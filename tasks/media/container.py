"""Opening a video file with PyAV, and reading its header and its first frames."""

from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.packet import Packet
from av.stream import Stream

from movielights.tasks.media.blame import is_about_content

#: Only containers that hold their own media, so that a playlist under another name opens nothing else.
OPEN_OPTIONS = {
    "format_whitelist": "asf,avi,dv,flv,matroska,mov,mpeg,mpegts,mpegvideo,mxf,nut,ogg",
    "protocol_whitelist": "file",
}
#: Formats that have no index, and in which recordings may be joined end to end, each with its own clock.
MPEG_STREAMS = {"mpeg", "mpegts"}
#: A longer jump in an MPEG stream is taken for a restart of its clock, and closed. A lost signal is seldom as long.
LONGEST_GAP_S = 600


def open_video(path: Path, container: str | None = None, **options: str) -> InputContainer:
    return av.open(f"file:{path}", "r", container, container_options=OPEN_OPTIONS | options)


def tags(owner: InputContainer | Stream) -> dict[str, str]:
    return {name.lower(): text for name, text in owner.metadata.items()}


def decoded(stream: Stream, packet: Packet[Any] | None) -> list[Any]:
    """A packet's frames, or none if it is damaged. No packet asks for the frames that the decoder still holds."""
    try:
        return stream.decode(packet)
    except av.FFmpegError as error:
        if is_about_content(error):
            return []
        raise


def first_frame(file: InputContainer, stream: Stream) -> Any:
    """The first that can be decoded, or None. A recording may start in the middle of a frame."""
    return next((frame for packet in file.demux(stream) for frame in decoded(stream, packet)), None)
