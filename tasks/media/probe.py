"""What a video file holds, from its header, its first frames and a few excerpts."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av

from movielights.storage.errors import BadFileError
from movielights.tasks.media.blame import reading
from movielights.tasks.media.container import MPEG_STREAMS, first_frame, open_video, tags
from movielights.tasks.media.excerpts import Still, take_excerpts
from movielights.tasks.media.length import check_length, expected_length_s, header_length_s
from movielights.tasks.media.picture import HDR, Picture, describe_picture, is_interlaced, picture_stream
from movielights.tasks.media.rate import true_rate
from movielights.tasks.media.tracks import Sound, describe_sound, mono_tracks, programme_tracks


@dataclass(frozen=True)
class Probe:
    path: Path
    stated_duration_s: float | None
    frame_rate: Fraction
    start_timecode: str | None
    picture: Picture
    sound: Sound | None
    corrections: tuple[str, ...]
    """Each way in which the content overrules the header or the first frame, as a phrase. An ordinary file has none."""

    @property
    def aspect_ratio(self) -> float:
        return self.picture.aspect_ratio


def probe(path: Path, audio_track: int | None = None) -> Probe:
    """Look at a file. Without `audio_track`, the sound is the first track that is not a commentary."""
    with reading(path), open_video(path) as file:
        stream, tracks = picture_stream(file), file.streams.audio
        length_s = expected_length_s(path, file, stream)
        check_length(length_s or 0)
        header_transfer, rate = stream.cctx.color_trc, stream.guessed_rate or stream.average_rate or Fraction(25)
        header_rate = Fraction(rate.numerator, rate.denominator)
        if not (frame := first_frame(file, stream)):
            raise BadFileError("no picture can be decoded")
        first, chosen = Still.of(frame, stream), programme_tracks(tracks, audio_track)
        excerpts = take_excerpts(file, stream, chosen, length_s)

        picture = describe_picture(stream, header_transfer, first, [each.still for each in excerpts if each.still])
        runs_s = [each.times_s for each in excerpts if each.still]
        frame_rate = true_rate(header_rate, runs_s, is_interlaced=picture.is_interlaced)
        sound = None
        if chosen and (first_sound := _first_sound(path, chosen[0].index)):
            streams = tuple(each.index for each in chosen)
            sound = describe_sound(tracks.index(chosen[0]), streams, first_sound, frame.time or 0.0, excerpts)

        corrections = {
            "its frame rate is not the one that its header states": frame_rate != header_rate,
            "its picture is shorter than the length that its header states": file.format.name not in MPEG_STREAMS
            and length_s != header_length_s(file, stream),
            "its picture changes size or shape part-way": picture.changes_size or picture.changes_aspect,
            "its header crops its picture": any(stream.cctx.coded_side_data.get("frame_cropping", b"")),
            "it is 3D, and one eye is the picture": picture.packing,
            "it is HDR, though its frames do not say so in full": picture.missing_tags,
            "it turns to HDR part-way": picture.is_hdr and not picture.missing_tags and frame.color_trc not in HDR,
            "it turns interlaced part-way": picture.is_interlaced and not is_interlaced(stream, frame),
            "its sound changes layout or sample rate part-way": sound and sound.changes,
            "a channel of its sound is reversed": sound and sound.reversed,
            "a channel that passes for LFE holds part of its sound": sound and sound.lfe_is_programme,
            "its mono tracks are alternatives, not channels": audio_track is None
            and len(mono_tracks(tracks)) > len(chosen),
        }
        return Probe(
            path=path,
            stated_duration_s=length_s,
            frame_rate=frame_rate,
            start_timecode=next(filter(None, (tags(each).get("timecode") for each in (file, *file.streams))), None),
            picture=picture,
            sound=sound,
            corrections=tuple(phrase for phrase, applies in corrections.items() if applies),
        )


def _first_sound(path: Path, stream: int) -> av.AudioFrame | None:
    """The file is opened again, since not every format can seek back to its very start."""
    with open_video(path) as file:
        frame: av.AudioFrame | None = first_frame(file, file.streams[stream])
        return frame
