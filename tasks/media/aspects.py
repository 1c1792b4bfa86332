"""When a picture changes its aspect ratio. ffmpeg's filters cannot tell: it gives all frames the header's pixels."""

from movielights.tasks.media.blame import reading
from movielights.tasks.media.container import LONGEST_GAP_S, MPEG_STREAMS, first_frame, open_video
from movielights.tasks.media.excerpts import still_of
from movielights.tasks.media.picture import SAME_SHAPE, picture_stream, shape_of
from movielights.tasks.media.probe import Probe


def aspect_changes(video: Probe) -> list[tuple[float, float]]:
    """Each new aspect ratio, after its time from the first picture. This decodes every key frame of the file."""
    changes: list[tuple[float, float]] = []
    with reading(video.path):
        with open_video(video.path) as file:
            origin_s = first_frame(file, picture_stream(file)).time or 0.0
        with open_video(video.path) as file:
            stream, frame_s, previous_s = picture_stream(file), float(1 / video.frame_rate), None
            for packet in file.demux(stream):
                if packet.dts is not None and file.format.name in MPEG_STREAMS:
                    now_s = packet.dts * float(stream.time_base)
                    if previous_s is not None and not -frame_s < now_s - previous_s < LONGEST_GAP_S:
                        origin_s += now_s - previous_s - frame_s  # ffmpeg closes the jump in the same way
                    previous_s = now_s
                if packet.is_keyframe and (still := still_of(packet, stream)):
                    _, _, aspect_ratio = shape_of(still, stream, trust_header=False)
                    if not changes or abs(aspect_ratio / changes[-1][1] - 1) > SAME_SHAPE:
                        changes.append(((still.frame.time or 0.0) - origin_s, aspect_ratio))
    return changes
