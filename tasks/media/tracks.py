"""Which of a file's sound tracks are the programme, and what is wrong with their channels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode

import av
import numpy as np
from av.stream import Disposition, Stream

from movielights.storage.errors import PassingFaultError
from movielights.tasks.media.container import tags
from movielights.tasks.media.excerpts import Excerpt

_ASIDE = re.compile("(?<!no )(?<!without )(?:[ck]omm?ent|коммент|des[ck]ri)", re.IGNORECASE)
_MOST_ALTERNATIVES = 3  # a film and two commentaries. More mono tracks in one language are channels.
_MOST_NAMED_CHANNELS = 8  # ffmpeg guesses no layout for more
_OPPOSED = -0.6  # as a correlation. Wide stereo stays near 0, and a mix with one channel reversed is near -1.
_LEAST_GAIN = 1.26  # 1 dB. Surround channels that are opposed on purpose cancel less of the mix than this.
_QUIET = 1e-3  # 30 dB below the loudest excerpt. A quieter one may be only hiss, and counts for less.
_BASS_HZ = 250  # an LFE channel ends at 120 Hz, and speech lies mostly above this
_LEAST_SHARE = 0.05  # of all the power, which hiss in an LFE channel does not reach


@dataclass(frozen=True)
class Sound:
    """The programme's sound. `track` counts audio tracks from 0, and `streams` are the file's to mix."""

    track: int
    streams: tuple[int, ...]
    starts_at_s: float
    """From the first picture; negative if the sound comes first."""
    channels: tuple[str, ...]
    """ffmpeg's names for a track's channels through most of the video. They are NONE if there are too many to name."""
    is_mono: bool
    """Whether it is decoded as one channel, and not as two."""
    changes: bool
    """Whether the layout or the sample rate was seen to change."""
    reversed: tuple[int, ...]
    """The channels, or else the streams, that cancel the others."""
    lfe_is_programme: bool
    """Whether the channel that is taken for LFE, and so would be dropped, holds more than bass."""


def programme_tracks(tracks: Sequence[av.AudioStream], wanted: int | None) -> list[av.AudioStream]:
    """The wanted track, or else the first that is no commentary, or the mono tracks that are a master's channels."""
    if wanted is not None:
        if wanted >= len(tracks):  # the setting is at fault, not the file
            raise PassingFaultError(f"`audio_tracks` asks for track {wanted}, and the file has {len(tracks)}, from 0")
        return [tracks[wanted]] if tracks[wanted].cctx else []
    if not (mono := mono_tracks(tracks)):
        return _main_tracks(tracks)[:1]
    is_master = mono[0].cctx.name.startswith("pcm") and re.search("mov|mxf", mono[0].container.format.name)
    if is_master or len(mono) > _MOST_ALTERNATIVES:
        return mono
    return [max(mono, key=lambda each: each.disposition & Disposition.default)]


def mono_tracks(tracks: Sequence[av.AudioStream]) -> list[av.AudioStream]:
    """The tracks in the first one's language, if all of them are mono."""
    main = _main_tracks(tracks)
    same_language = [each for each in main if each.language == main[0].language]
    return same_language if all(each.cctx.channels == 1 for each in same_language) else []


def describe_sound(
    track: int, streams: tuple[int, ...], first: av.AudioFrame, first_picture_s: float, excerpts: Sequence[Excerpt]
) -> Sound:
    forms = [_form(frame) for each in excerpts for frame in each.sound.get(streams[0], [])] or [_form(first)]
    sample_rate, stated = form = mode(forms)
    channels, seen = stated, {_form(first), *forms}
    if "NONE" in stated and len(stated) <= _MOST_NAMED_CHANNELS:
        channels = tuple(each.name for each in av.AudioLayout(f"{len(stated)}c").channels)  # as ffmpeg guesses
    heard = [samples for each in excerpts if (samples := _samples(each, streams, form)) is not None]

    lfe_is_programme = False
    if "LFE" in channels:
        lfe = channels.index("LFE")
        # ffmpeg takes any three channels for 2.1, and a copy that it makes then says so. Real 2.1 is very rare.
        if not (lfe_is_programme := len(channels) == 3 and "NONE" in stated):
            is_guess = len(channels) == 3 or "NONE" in stated
            lfe_is_programme = is_guess and any(_is_more_than_bass(each, lfe, sample_rate) for each in heard)
        for samples in heard:
            samples[lfe] *= lfe_is_programme
    return Sound(
        track=track,
        streams=streams,
        starts_at_s=(first.time or 0.0) - first_picture_s,
        channels=channels,
        is_mono="NONE" in channels or all(len(names) == 1 for _, names in seen),
        changes=len(seen) > 1,
        reversed=_reversed(heard),
        lfe_is_programme=lfe_is_programme,
    )


def _main_tracks(tracks: Sequence[av.AudioStream]) -> list[av.AudioStream]:
    known = [each for each in tracks if each.cctx]
    # A broadcast may list a track that it never fills.
    filled = [each for each in known if each.cctx.channels] or known
    return [each for each in filled if not _is_aside(each)] or filled


def _is_aside(track: Stream) -> bool:
    marked = track.disposition & (Disposition.comment | Disposition.visual_impaired)
    return bool(marked or any(_ASIDE.search(tags(track).get(key, "")) for key in ("title", "name", "handler_name")))


def _form(frame: av.AudioFrame) -> tuple[int, tuple[str, ...]]:
    return frame.sample_rate, tuple(each.name for each in frame.layout.channels)


def _samples(excerpt: Excerpt, streams: Sequence[int], form: tuple[int, tuple[str, ...]]) -> np.ndarray | None:
    """(channels of all streams, samples) with a mean of 0, if the excerpt has them all in step and in that form."""
    tracks = [excerpt.sound.get(index, []) for index in streams]
    if not all(tracks) or len({frames[0].time for frames in tracks}) > 1:
        return None
    if any(_form(frame)[0] != form[0] or frame.layout.nb_channels != len(form[1]) for each in tracks for frame in each):
        return None
    arrays = [np.hstack([_planar(frame) for frame in frames], dtype=np.float32) for frames in tracks]
    samples = np.vstack([each[:, : min(array.shape[1] for array in arrays)] for each in arrays])
    return samples - samples.mean(axis=1, keepdims=True)


def _planar(frame: av.AudioFrame) -> np.ndarray:
    samples = frame.to_ndarray()
    return samples if frame.format.is_planar else samples.reshape(-1, frame.layout.nb_channels).T


def _is_more_than_bass(samples: np.ndarray, channel: int, sample_rate: int) -> bool:
    spectrum = np.fft.rfft(samples[channel].astype(float), norm="ortho")
    above_bass = spectrum[np.fft.rfftfreq(samples.shape[1], 1 / sample_rate) > _BASS_HZ]
    return bool(2 * np.sum(np.abs(above_bass) ** 2) > _LEAST_SHARE * np.square(samples, dtype=float).sum())


def _reversed(heard: Sequence[np.ndarray]) -> tuple[int, ...]:
    """Channels that oppose another, and whose reversal makes the sum of all louder."""
    products = [np.einsum("is,js->ij", each, each).astype(float) for each in heard]
    if not (loudest := max(map(np.trace, products), default=0)):
        return ()
    covariance = np.sum([each / max(np.trace(each), _QUIET * loudest) for each in products], axis=0)
    levels = np.sqrt(np.diag(covariance))
    is_opposed = (covariance < _OPPOSED * np.outer(levels, levels)).any(axis=1)
    signs = np.ones(len(covariance))
    while True:
        # What reversing each channel would add to the power of the sum.
        gains = 4 * (levels**2 - signs * (covariance @ signs)) * is_opposed
        if not gains.max() > (_LEAST_GAIN - 1) * abs(signs @ covariance @ signs):
            return tuple(np.flatnonzero(signs < 0).tolist())
        signs[len(signs) - 1 - gains[::-1].argmax()] *= -1  # of equals the last, so that left stays as it is
