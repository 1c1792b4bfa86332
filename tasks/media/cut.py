"""Cutting clips out of a video, to the frame, as H.264 with stereo sound."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import ffmpeg

from movielights.storage.errors import BadFileError
from movielights.tasks.media.filters import picture_of, programme_of, source_of, tone_mapped
from movielights.tasks.media.probe import Probe, open_video
from movielights.tasks.media.process import running

SIGNATURE = "Cut by MovieLights"
_SAMPLE_RATE = 48_000
_FASTEST = Fraction(60)
_LEAD_IN_S = 0.5  # decoded before a clip, since sound may be stored ahead of its picture
_EARLY_S = 0.002  # less than any frame, and more than the rounding of any timestamp
_FADE_S = 0.008  # against a click at each cut
_UNTAGGED = 2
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
        if not (first := self._first_picture()):
            raise BadFileError("no picture can be decoded")
        self._origin_s, height = first
        self.format = Format(_even(height * video.aspect_ratio), _even(height), min(video.frame_rate, _FASTEST))
        with open_video(video.path) as file:
            [stream] = (each for each in file.streams.video if each.index == video.picture_stream)
            is_untagged = stream.cctx.colorspace == _UNTAGGED
            may_restart = file.format.name in ("mpeg", "mpegts")
            # AVI has no timestamps, and the ones that ffmpeg makes up for B-frames start later than the sound's.
            self._sound_origin_s = 0.0 if file.format.name == "avi" else self._origin_s
        self._matrix = "bt709" if is_untagged and height > 576 else "auto"  # as players guess it
        # Where an MPEG stream's clock restarts, a time can be found only by reading up to it.
        self._can_seek = not may_restart or abs((video.stated_duration_s or 0) - duration_s) < 0.25

    def write_clip(self, start_s: float, end_s: float, out: Path, timecode: str) -> None:
        own_rate = {"timecode": timecode} if self.format.rate == self._video.frame_rate else {}
        self._write(start_s, end_s, out, self.format, **_MP4, **own_rate)

    def write_part(self, start_s: float, end_s: float, out: Path, to: Format) -> Fraction:
        """Write a part for `join`, and give its length. Its sound stays PCM: AAC would add a gap at each joint."""
        self._write(start_s, end_s, out, to, format="mov", acodec="pcm_s16le")
        return to.frames(start_s, end_s) / to.rate

    def _write(self, start_s: float, end_s: float, out: Path, to: Format, **options: Any) -> None:
        video, frames = self._video, to.frames(start_s, end_s)
        source = source_of(video, **self._seek_before(start_s), **({"copyts": None} if self._can_seek else {}))
        picture = picture_of(source, video)
        if not self._can_seek:
            picture = picture.setpts("PTS-STARTPTS")
        from_s = start_s + self._origin_s * self._can_seek
        picture = picture.trim(start=f"{from_s - _EARLY_S:.6f}", end=f"{from_s + end_s - start_s - _EARLY_S:.6f}")
        output = ffmpeg.output(
            self._fitted(picture.setpts("PTS-STARTPTS"), to).trim(end_frame=frames),
            self._sound(source, start_s, frames / to.rate),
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
        _run(output)

    def _fitted(self, picture: Any, to: Format) -> Any:
        """At the format's rate, and as large as fits it, in limited-range BT.709. The last frame goes on for ever."""
        aspect_ratio = self._video.aspect_ratio
        width, height = min(to.width, _even(to.height * aspect_ratio)), min(to.height, _even(to.width / aspect_ratio))
        size = (to.width, to.height) if to == self.format else (width, height)
        steady = picture.filter("fps", str(to.rate), eof_action="pass")
        return (
            tone_mapped(steady, self._video)
            .filter("scale", *size, in_color_matrix=self._matrix, out_color_matrix="bt709", out_range="tv")
            .filter("format", "yuv420p")
            .filter("setparams", color_primaries="bt709", color_trc="bt709", field_mode="prog")
            .filter("sidedata", "delete")
            .filter("setsar", 1)
            .filter("pad", to.width, to.height, -1, -1)
            .filter("tpad", stop=-1, stop_mode="clone")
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
            programme_of(source, sound, _SAMPLE_RATE)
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
            found = self._first_picture(skip_frame="nokey", **seek)
            if found and found[0] <= self._origin_s + start_s - _LEAD_IN_S:
                return seek
            lead_s *= 4
        return {}

    def _first_picture(self, **options: Any) -> tuple[float, int] | None:
        """Its timestamp as ffmpeg sees it, and its height when upright."""
        picture = source_of(self._video, copyts=None, **options)[str(self._video.picture_stream)]
        listing = picture.output("pipe:", format="framecrc", vframes=1, fps_mode="passthrough", enc_time_base="1:90000")
        with running(listing) as pipe:
            lines = pipe.read().decode().splitlines()
        sizes = [line for line in lines if line.startswith("#dimensions")]
        frames = [line.split(",") for line in lines if not line.startswith("#")]
        return (int(frames[0][2]) / 90_000, int(sizes[0].rpartition("x")[2])) if frames else None


def join(parts: Sequence[tuple[Path, Fraction]], out: Path) -> None:
    """Make one MP4 of parts, each with its length, that lie in one folder under plain names."""
    listing = parts[0][0].with_name("parts.ffconcat")
    listing.write_text("".join(f"file {part.name}\nduration {float(length_s):.6f}\n" for part, length_s in parts))
    _run(ffmpeg.input(f"file:{listing}", format="concat").output(f"file:{out}", vcodec="copy", **_MP4))


def is_our_cut(path: Path) -> bool:
    try:
        with open_video(path) as file:
            return file.metadata.get("comment") == SIGNATURE
    except av.FFmpegError:
        return False


def _run(output: Any) -> None:
    with running(output):
        pass


def _even(pixels: float) -> int:
    return max(2, 2 * round(pixels / 2))
