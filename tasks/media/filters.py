"""Turning any file's streams into ordinary ones. Streams are ffmpeg-python's, and ordinary ones pass untouched."""

from typing import Any

import ffmpeg

from movielights.tasks.media.probe import OPEN_OPTIONS, Probe, Sound

_LONGEST_GAP_S = 600  # in an MPEG stream. A longer one is taken for a restart of the clock, and closed.
_WHITE_NITS, _PEAK_NITS = 203, 1000
_FAITHFUL_UP_TO = 0.75  # of white. Compressing more of the range flattens bright scenes, and hides their cuts.
_MOST_NAMED_CHANNELS = 8  # ffmpeg cannot tell where more than these are meant to sound
_LEAST_GAP_S = 0.045  # in sound. Timestamps of unbroken Vorbis waver by over 0.02 s.


def source_of(video: Probe, **options: Any) -> Any:
    """The file as an input that opens nothing else, whatever its name or content."""
    return ffmpeg.input(f"file:{video.path}", **OPEN_OPTIONS, dts_delta_threshold=_LONGEST_GAP_S, **options)


def picture_of(source: Any, video: Probe) -> Any:
    """The picture, deinterlaced at its own frame rate if need be. ffmpeg turns it upright by itself."""
    picture = source[str(video.picture_stream)]
    return picture.filter("bwdif", mode="send_frame", deint="interlaced") if video.is_interlaced else picture


def tone_mapped(picture: Any, video: Probe) -> Any:
    """HDR as BT.709, in floating-point RGB. This is costly, so scale down first."""
    if not video.is_hdr:
        return picture
    return (
        picture.filter("format", "yuv444p16le")
        .filter("zscale", transfer="linear", npl=_WHITE_NITS)
        .filter("format", "gbrpf32le")
        .filter("zscale", primaries="bt709")
        .filter("tonemap", "mobius", param=_FAITHFUL_UP_TO, peak=_PEAK_NITS / _WHITE_NITS, desat=0)
        .filter("zscale", transfer="bt709")
    )


def programme_of(source: Any, sound: Sound, sample_rate: int) -> Any:
    """The chosen sound in one or two channels, as loud as its stereo mix, and with silence in any gaps."""
    tracks = [source[str(index)] for index in sound.streams]
    mixed = tracks[0]
    if len(tracks) > 1:  # a master's spare tracks are silent, and must not make the others quieter
        mixed = ffmpeg.filter(tracks, "amix", inputs=len(tracks), weights=0.5, normalize=0)
    if sound.channels > _MOST_NAMED_CHANNELS:
        mixed = mixed.filter("pan", args="mono|c0=" + "+".join(f"0.5*c{each}" for each in range(sound.channels)))
    folded = mixed.filter("aformat", sample_fmts="flt|fltp", channel_layouts="mono|stereo")
    return folded.filter("aresample", sample_rate, min_hard_comp=_LEAST_GAP_S, rematrix_maxval=1, **{"async": 1})
