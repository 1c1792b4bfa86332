"""Cutting clips out of a video, to the frame, as H.264 with stereo sound."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import av
import ffmpeg

from movielights.storage.errors import BadFileError
from movielights.tasks.media.blame import reading
from movielights.tasks.media.container import MPEG_STREAMS, open_video
from movielights.tasks.media.filters import (
    aspect_expression,
    first_picture_s,
    picture_of,
    programme_of,
    source_of,
    tone_mapped,
)
from movielights.tasks.media.graphs import in_new_graph
from movielights.tasks.media.picture import UNTAGGED, picture_stream
from movielights.tasks.media.probe import Probe
from movielights.tasks.media.process import run

SIGNATURE = "Cut by MovieLights"
_SAMPLE_RATE = 48_000  # which editors expect
_FASTEST = Fraction(60)  # frames a second that any player shows
_LEAD_IN_S = 0.5  # decoded before a clip, since sound may be stored ahead of its picture
_EARLY_S = 0.002  # less than any frame, and more than the rounding of any timestamp
_FADE_S = 0.008  # against a click at each cut
_LONGEST_HOLD_S = 0.25  # of a video's last frame, to make up for rounding. A clip that needs more has lost its end.
_SOUND_SLACK_S = 0.025  # a little over one frame of AAC
_MP4 = {
    "format": "mp4",
    "acodec": "aac",
    "audio_bitrate": "192k",
    "movflags": "+faststart",
    "metadata": f"comment={SIGNATURE}",
}


@dataclass(frozen=True)
class Format:
    """What clips must share to be joined. Pixels are square."""

    width: int
    height: int
    rate: Fraction

    def frames(self, start_s: float, end_s: float) -> int:
        return max(1, round(end_s * self.rate) - round(start_s * self.rate))


class Cutter:
    """`duration_s` is the video's length as it was decoded. `format` is its own size and rate, as H.264 allows."""

    def __init__(self, video: Probe, duration_s: float) -> None:
        self._video = video
        height = video.picture.height
        self.format = Format(_even(height * video.aspect_ratio), _even(height), min(video.frame_rate, _FASTEST))
        with reading(video.path), open_video(video.path) as file:
            is_untagged, container = picture_stream(file).cctx.colorspace == UNTAGGED, file.format.name
        is_hd = height > 576 and not video.picture.is_hdr
        self._matrix = "bt709" if is_untagged and is_hd else "auto"  # as players guess it
        # Where an MPEG stream's clock restarts, a time can be found only by reading up to it.
        self._can_seek = container not in MPEG_STREAMS or abs((video.stated_duration_s or 0) - duration_s) < 0.25
        self._clock: dict[str, Any] = {"copyts": None} if self._can_seek else {}
        if (origin_s := first_picture_s(video, **self._clock)) is None:
            raise BadFileError("no picture can be decoded")
        self._origin_s, self._aspect = origin_s, aspect_expression(video, **self._clock)
        # AVI has no timestamps, and the ones that ffmpeg makes up for B-frames start later than the sound's.
        self._sound_origin_s = 0.0 if container == "avi" else origin_s

    def write_clip(self, start_s: float, end_s: float, out: Path, timecode: str) -> None:
        own_rate = {"timecode": timecode} if self.format.rate == self._video.frame_rate else {}
        self._write(start_s, end_s, out, self.format, **_MP4, **own_rate)

    def write_part(self, start_s: float, end_s: float, out: Path, to: Format) -> Fraction:
        """Write a part for `join`, and give its length. Its sound stays PCM: AAC would add a gap at each joint."""
        self._write(start_s, end_s, out, to, format="mov", acodec="pcm_s16le")
        return to.frames(start_s, end_s) / to.rate

    def _write(self, start_s: float, end_s: float, out: Path, to: Format, **options: Any) -> None:
        video, frames = self._video, to.frames(start_s, end_s)
        source = source_of(video, **self._seek_before(start_s), **self._clock)
        # With its own input, each stream's restarts are closed just as they were when it was decoded alone.
        sound_source = source if self._can_seek else source_of(video, vn=None)
        with TemporaryDirectory() as scratch:
            # The sound is cut first, by itself: ffmpeg can deadlock if both streams pass through two filter graphs.
            sound = f"file:{scratch}/sound.w64"
            run(self._sound(sound_source, start_s, frames / to.rate).output(sound, acodec="pcm_f32le"))
            output = ffmpeg.output(
                self._picture(source, start_s, end_s, to).trim(end_frame=frames),
                ffmpeg.input(sound).audio,
                f"file:{out}",
                vcodec="libx264",
                preset="veryfast",
                crf=18,
                video_track_timescale=to.rate.numerator * max(1, 10_000 // to.rate.numerator),
                r=str(to.rate),
                map_metadata=-1,
                map_chapters=-1,
                **options,
            )
            run(output)
        _check_lengths(out, frames / to.rate, f"the clip from {start_s:.2f} to {end_s:.2f} s")

    def _picture(self, source: Any, start_s: float, end_s: float, to: Format) -> Any:
        """From `start_s` on, at the format's rate. No frame from after `end_s` is shown within the clip's length."""
        from_s, until_s = (self._origin_s + each - _EARLY_S for each in (start_s, end_s))
        picture = picture_of(source, self._video.picture, self._aspect).trim(start=f"{from_s:.6f}")
        hold_s = f"{_LONGEST_HOLD_S + 2 / self._video.frame_rate:.6f}"
        # The first frame starts the clip, unless the clip starts in a gap between frames.
        first = f"if(lt(STARTT,{from_s + 1 / self._video.frame_rate:.6f}),STARTPTS,{from_s + _EARLY_S:.6f}/TB)"
        # Frames after the end are put off and not dropped, so that a gap before them is filled.
        return (
            in_new_graph(self._fitted(picture, to).filter("tpad", stop_duration=hold_s, stop_mode="clone"), "picture")
            .setpts(f"PTS-{first}+gte(T,{until_s:.6f})/TB")
            .filter("fps", str(to.rate), start_time=0)
        )

    def _fitted(self, picture: Any, to: Format) -> Any:
        """As large as fits the format, in limited-range BT.709."""
        aspect_ratio = self._video.aspect_ratio
        width, height = min(to.width, _even(to.height * aspect_ratio)), min(to.height, _even(to.width / aspect_ratio))
        size = (to.width, to.height) if to == self.format else (width, height)
        return (
            tone_mapped(picture, self._video)
            .filter("scale", *size, in_color_matrix=self._matrix, out_color_matrix="bt709", out_range="tv")
            .filter("format", "yuv420p")
            .filter("setparams", color_primaries="bt709", color_trc="bt709", field_mode="prog")
            .filter("sidedata", "delete")
            .filter("setsar", 1)
            .filter("pad", to.width, to.height, -1, -1)
        )

    def _sound(self, source: Any, start_s: float, length_s: Fraction) -> Any:
        """Exactly as long as the picture, and silent wherever the video has no sound."""
        samples = round(length_s * _SAMPLE_RATE)
        silence = ffmpeg.input(f"anullsrc=r={_SAMPLE_RATE}:cl=stereo", format="lavfi")
        silence = silence.filter("atrim", end_sample=samples)
        if not (sound := self._video.sound):
            return silence
        shift = (
            f"-({self._sound_origin_s + start_s})/TB"
            if self._can_seek
            else f"-STARTPTS+({sound.starts_at_s - start_s})/TB"
        )
        heard = (
            programme_of(source, sound, _SAMPLE_RATE, endless=True)
            .filter("aformat", channel_layouts="stereo")
            .filter("asetpts", f"PTS{shift}")
            .filter("atrim", start=0, end=f"{float(length_s):.6f}")
            .filter("aresample", first_pts=0, min_hard_comp=0.001, **{"async": 1})
        )
        return (
            ffmpeg.filter([silence, heard], "amix", duration="first", normalize=0)
            .filter("afade", "in", duration=_FADE_S)
            .filter("afade", "out", start_time=f"{max(0, length_s - _FADE_S):.6f}", duration=_FADE_S)
        )

    def _seek_before(self, start_s: float) -> dict[str, Any]:
        """Input options that reach a key frame before `start_s`. In a file with no index, a seek can land too late."""
        lead_s = _LEAD_IN_S
        while self._can_seek and lead_s < start_s:
            seek = {"ss": f"{self._origin_s + start_s - lead_s:.6f}", "seek_timestamp": 1, "noaccurate_seek": None}
            found_s = first_picture_s(self._video, copyts=None, skip_frame="nokey", **seek)
            if found_s is not None and found_s <= self._origin_s + start_s - _LEAD_IN_S:
                return seek
            lead_s *= 4
        return {}


def join(parts: Sequence[tuple[Path, Fraction]], out: Path) -> None:
    """Make one MP4 of parts, each with its length, that lie in one folder under plain names."""
    listing = parts[0][0].with_name("parts.ffconcat")
    listing.write_text("".join(f"file {part.name}\nduration {float(length_s):.6f}\n" for part, length_s in parts))
    run(ffmpeg.input(f"file:{listing}", format="concat").output(f"file:{out}", vcodec="copy", **_MP4))
    _check_lengths(out, sum((length_s for _, length_s in parts), Fraction()), "the reel")


def is_our_cut(path: Path) -> bool:
    try:
        with open_video(path) as file:
            return file.metadata.get("comment") == SIGNATURE
    except av.FFmpegError:
        return False


def _check_lengths(path: Path, length_s: Fraction, name: str) -> None:
    """ffmpeg exits with 0 even if a stream ended early."""
    with reading(path), open_video(path) as file:
        picture_s, sound_s = (
            sum(float((each.duration or 0) * each.time_base) for each in streams)
            for streams in (file.streams.video, file.streams.audio)
        )
    if abs(picture_s - float(length_s)) > _EARLY_S or abs(sound_s - float(length_s)) > _SOUND_SLACK_S:
        raise BadFileError(
            f"{name} came out with {picture_s:.2f} s of picture and {sound_s:.2f} s of sound, not "
            f"{float(length_s):.2f} s. Check that the video plays through there"
        )


def _even(pixels: float) -> int:
    return max(2, 2 * round(pixels / 2))
