"""The ffmpeg filters that decoding and cutting share. They leave an ordinary picture or sound untouched."""

from fractions import Fraction
from itertools import pairwise
from typing import Any

import ffmpeg

from movielights.tasks.media.aspects import aspect_changes
from movielights.tasks.media.container import LONGEST_GAP_S, OPEN_OPTIONS
from movielights.tasks.media.graphs import in_new_graph
from movielights.tasks.media.picture import Picture
from movielights.tasks.media.probe import Probe
from movielights.tasks.media.process import run
from movielights.tasks.media.tracks import Sound

_WHITE_NITS, _PEAK_NITS = 203, 1000  # HDR's reference white, and the usual peak of a master
_FAITHFUL_UP_TO = 0.75  # of white. Compressing more of the range flattens bright scenes, and hides their cuts.
_LEAST_GAP_S = 0.045  # in sound. Timestamps of unbroken Vorbis waver by over 0.02 s.
_HALF_POWER = 0.5**0.5
#: How much of each channel goes to the left and to the right, as in ffmpeg's own downmix.
_FOLD = {
    **dict.fromkeys(["FL", "FLC"], (1, 0)),
    **dict.fromkeys(["FR", "FRC"], (0, 1)),
    **dict.fromkeys(["BL", "SL"], (_HALF_POWER, 0)),
    **dict.fromkeys(["BR", "SR"], (0, _HALF_POWER)),
    "FC": (_HALF_POWER, _HALF_POWER),
    "BC": (0.5, 0.5),
}


def source_of(video: Probe, **options: Any) -> Any:
    """The file as an input that opens nothing else, whatever its name or content."""
    return ffmpeg.input(f"file:{video.path}", **OPEN_OPTIONS, dts_delta_threshold=LONGEST_GAP_S, **options)


def first_picture_s(video: Probe, **options: Any) -> float | None:
    """The time that ffmpeg gives the first picture that it decodes with these input options."""
    picture = source_of(video, **options)[str(video.picture.stream)]
    listing = picture.output("pipe:", format="framecrc", vframes=1, fps_mode="passthrough", enc_time_base="1:90000")
    frames = [line.split(b",") for line in run(listing).splitlines() if not line.startswith(b"#")]
    return int(frames[0][2]) / 90_000 if frames else None


def aspect_expression(video: Probe, **options: Any) -> str:
    """The aspect ratio at time `t`, in the clock of an input with these options. It is slow to find if it changes."""
    if not video.picture.changes_aspect or not (changes := aspect_changes(video)):
        return str(video.aspect_ratio)
    origin_s = (first_picture_s(video, **options) or 0) - 0.5 / video.frame_rate  # early, against rounding
    steps = (f"+gte(t,{origin_s + at_s:.4f})*({new - old})" for (_, old), (at_s, new) in pairwise(changes))
    return f"({changes[0][1]}{''.join(steps)})"


def picture_of(source: Any, picture: Picture, aspect: str) -> Any:
    """The picture: deinterlaced, one eye, tagged, and of one shape throughout. ffmpeg turns it upright by itself."""
    stream = source[str(picture.stream)]
    if picture.is_interlaced:
        stream = stream.filter("bwdif", mode="send_frame", deint="interlaced")
    if picture.missing_tags:
        stream = stream.filter("setparams", **picture.missing_tags)
    if picture.packing:
        half = ("iw/2", "ih") if picture.packing == "side by side" else ("iw", "ih/2")
        stream = stream.filter("crop", *half, *(("iw-ow", "ih-oh") if picture.left_eye_is_second else (0, 0)))
    if picture.changes_size or picture.changes_aspect:  # other shapes get black borders
        wider = f"({aspect}/{picture.aspect_ratio})"
        size = f"2*floor({picture.width}*min(1,{wider})/2+0.01)", f"2*floor({picture.height}/max(1,{wider})/2+0.01)"
        stream = stream.filter("scale", *size, eval="frame")
        stream = stream.filter("pad", picture.width, picture.height, -1, -1, eval="frame")
    if picture.packing or picture.changes_size or picture.changes_aspect:
        pixel_aspect = Fraction(picture.aspect_ratio * picture.height / picture.width).limit_denominator(1000)
        stream = stream.filter("setsar", str(pixel_aspect), max=10_000)
    return stream


def tone_mapped(picture: Any, video: Probe) -> Any:
    """HDR as BT.709, in floating-point RGB. This is costly, so scale down first."""
    if not video.picture.is_hdr:
        return picture
    return (
        picture.filter("format", "yuv444p16le")
        .filter("zscale", transfer="linear", npl=_WHITE_NITS)
        .filter("format", "gbrpf32le")
        .filter("zscale", primaries="bt709")
        .filter("tonemap", "mobius", param=_FAITHFUL_UP_TO, peak=_PEAK_NITS / _WHITE_NITS, desat=0)
        .filter("zscale", transfer="bt709")
    )


def programme_of(source: Any, sound: Sound, sample_rate: int, *, endless: bool = False) -> Any:
    """The chosen sound in one or two channels, as loud as its stereo mix, and with silence in any gaps."""
    filling = {"min_hard_comp": _LEAST_GAP_S, "async": 1}
    programme = (
        _mixed([source[str(index)] for index in sound.streams], sound)
        .filter("aformat", sample_fmts="flt|fltp", channel_layouts="mono|stereo")
        # `pan` passes over a channel that its input lacks, so mono and stereo both come out at their own level.
        .filter("pan", args="mono|c0=FC+0.5*FL+0.5*FR" if sound.is_mono else "stereo|FL=FL+FC|FR=FR+FC")
        .filter("aresample", sample_rate, **filling)
        .filter("aformat", sample_fmts="fltp")
    )
    # A gap at the very point of a change is seen only by a graph that outlives it.
    return in_new_graph(programme.filter("apad") if endless else programme, "sound").filter("aresample", **filling)


def _mixed(tracks: list[Any], sound: Sound) -> Any:
    """The tracks as one. Channels that ffmpeg would drop, or would let cancel, are folded down here."""
    if len(tracks) > 1:  # a master's spare tracks are silent, and must not make the others quieter
        tracks = [each.filter("volume", -1) if place in sound.reversed else each for place, each in enumerate(tracks)]
        return ffmpeg.filter(tracks, "amix", inputs=len(tracks), weights=0.5, normalize=0)
    if "NONE" in sound.channels:
        gains = (f"{-0.5 if each in sound.reversed else 0.5:+}*c{each}" for each in range(len(sound.channels)))
        return tracks[0].filter("pan", args=f"mono|c0={''.join(gains)}")
    if not sound.reversed and not sound.lfe_is_programme:
        return tracks[0]
    fold = _FOLD | ({"LFE": _FOLD["FC"]} if sound.lfe_is_programme else {})
    signs = {sound.channels[each]: -1 for each in sound.reversed}
    left, right = (
        "".join(f"{signs.get(name, 1) * gains[side]:+}*{name}" for name, gains in fold.items()) for side in (0, 1)
    )
    return tracks[0].filter("aformat", sample_fmts="fltp").filter("pan", args=f"stereo|FL={left}|FR={right}")
