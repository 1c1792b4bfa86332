"""Write moments as an OTIO or EDL timeline for a video editor, in the order in which they occur in each film."""

import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange
from opentimelineio.schema import Clip, ExternalReference, Timeline, Track, TrackKind

from movielights.storage.errors import MovieLightsError
from movielights.storage.timecode import Clock
from movielights.tasks.highlights.moments import Moment
from movielights.tasks.highlights.prediction import Prediction

_MOST_EVENTS = 999  # CMX 3600 event numbers have three digits
_TIMECODE_RATES = [Fraction(rate * 1000, each) for rate in (24, 30, 48, 60) for each in (1000, 1001)]
_TIMECODE_RATES += [Fraction(25), Fraction(50)]


def _in_film_order(predictions: Sequence[Prediction]) -> Iterator[tuple[Prediction, Moment]]:
    for prediction in predictions:
        for moment in sorted(prediction.moments, key=lambda each: each.start_s):
            yield prediction, moment


def write_otio(predictions: Sequence[Prediction], out: Path) -> None:
    timeline = Timeline(_name(predictions))
    for kind in (TrackKind.Video, TrackKind.Audio):
        timeline.tracks.append(_track(predictions, kind, lambda each: each.clock, lambda clock: float(clock.rate)))
    otio.adapters.write_to_file(timeline, str(out), "otio_json")


def write_edl(predictions: Sequence[Prediction], out: Path) -> None:
    """The adapter treats 29.97 as drop-frame, so non-drop clocks pass it their nominal whole-number rate."""
    clocks = [_edl_clock(each) for each in predictions if each.moments]
    if len({(clock.rate, clock.drops_frames) for clock in clocks}) > 1:
        raise MovieLightsError("An EDL has one kind of timecode, and these videos differ. Write .otio, or an EDL each.")
    if (events := sum(len(each.moments) for each in predictions)) > _MOST_EVENTS:
        raise MovieLightsError(f"An EDL holds {_MOST_EVENTS} clips, and there are {events}. Write .otio instead.")
    drops = clocks[0].drops_frames
    rate = round(clocks[0].rate) * (1000 / 1001 if drops else 1)
    track = _track(predictions, TrackKind.Video, _edl_clock, lambda _: rate)
    for clip, (prediction, moment) in zip(track, _in_film_order(predictions), strict=True):
        clip.metadata["cmx_3600"] = {
            "reel": re.sub("[^A-Z0-9]", "", prediction.title.upper())[:4] + prediction.video_id[:4].upper(),
            "comments": [f"RANK {moment.rank}, SCORE {moment.score:.3f}"],
        }
    title, _, events_text = otio.adapters.write_to_string(Timeline(_name(predictions), [track]), "cmx_3600").partition(
        "\n"
    )
    # The adapter writes no FCM (drop-frame) header and no audio channels, so add both.
    with_sound = re.sub(r"^(\d{3}  .{8} )V    ", r"\1AA/V ", events_text, flags=re.MULTILINE)
    out.write_text(f"{title}\nFCM: {'DROP' if drops else 'NON-DROP'} FRAME\n{with_sound}", encoding="utf-8")


def _track(
    predictions: Sequence[Prediction],
    kind: str,
    clock_of: Callable[[Prediction], Clock],
    rate_of: Callable[[Clock], float],
) -> Track:
    def frames(clock: Clock, start_s: float, end_s: float) -> TimeRange:
        first, count = clock.first_frame + clock.frame(start_s), clock.frame(end_s) - clock.frame(start_s)
        return TimeRange(RationalTime(first, rate_of(clock)), RationalTime(count, rate_of(clock)))

    clips = [
        Clip(
            _one_line(each.path.name),
            ExternalReference(each.path.absolute().as_uri(), frames(clock_of(each), 0, each.edges_s[-1])),
            frames(clock_of(each), moment.start_s, moment.end_s),
            {"movielights": {"rank": moment.rank, "score": moment.score, "video_id": each.video_id}},
        )
        for each, moment in _in_film_order(predictions)
    ]
    return Track(kind, clips, kind=kind)


def _edl_clock(prediction: Prediction) -> Clock:
    """The video's clock if its rate is a standard timecode rate; else the standard rate nearest a multiple of it."""
    own = prediction.clock
    rate = min(_TIMECODE_RATES, key=lambda each: (abs(each / own.rate / max(1, round(each / own.rate)) - 1), each))
    return Clock(rate, own.start_timecode)


def _name(predictions: Sequence[Prediction]) -> str:
    return "Highlights of " + (
        _one_line(predictions[0].title) if len(predictions) == 1 else f"{len(predictions)} videos"
    )


def _one_line(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().splitlines())
