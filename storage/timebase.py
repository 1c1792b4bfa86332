"""Times as people write them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from movielights.storage.timecode import TIMECODE, Clock

_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)"
_SECONDS = re.compile(rf"({_NUMBER}(?:e[-+]?\d\d?)?) ?(?:s|sec)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"([1-9]\d?)[,. '](\d{3}[.,]\d+)|([1-9]\d?)[ '](\d{3})")
# A spreadsheet takes 0:01:30 for a time of day, and may save it as 12:01:30 AM.
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d*)?) ?([ap]m)?", re.IGNORECASE)
_UNITS = re.compile(rf"(?=\d)(?:(\d+) ?h ?)?(?:(\d+) ?m(?:in)? ?)?(?:({_NUMBER}) ?s)?", re.IGNORECASE)
_END_SLACK_S = 1.0  # people round a video's length up to a whole second


@dataclass(frozen=True)
class Timebase:
    """What it takes to turn a time as people write it into seconds from a video's first picture."""

    duration_s: float
    frame_rate: Fraction
    start_timecode: str | None = None

    @classmethod
    def of(cls, video: Mapping[str, Any]) -> Timebase:
        """From a row of the store's `videos`."""
        return cls(video["duration_s"], Fraction(video["frame_rate"]), video["start_timecode"])

    def seconds(self, text: str) -> float:
        """Read `3723.5`, `1:02:03.5`, or a timecode on the video's own clock such as `01:02:03:12`."""
        if not (timecode := TIMECODE.fullmatch(text)):
            return plain_seconds(text)
        if not TIMECODE.fullmatch(start := self.start_timecode or "00:00:00:00"):
            raise ValueError(f"the video's first timecode, {start!r}, cannot be read: write seconds")
        if int(timecode[1]) >= (rate := round(self.frame_rate)):
            raise ValueError(f"{text!r} names frame {timecode[1]}, and the video has {rate} a second")
        typed = text.replace(":", ";") if ";" in start else text  # people type colons on a drop-frame clock too
        if (frames := Clock(self.frame_rate, typed).first_frame - Clock(self.frame_rate, start).first_frame) < 0:
            raise ValueError(f"{text!r} is before the video's first timecode, {start}")
        return float(frames / self.frame_rate)

    def interval(self, start: str, end: str) -> tuple[float, float]:
        """The seconds of a stretch that lies within the video."""
        start_s, end_s = self.seconds(start), self.seconds(end)
        if end_s <= start_s:
            raise ValueError(f"it ends at {end_s:g} s, which is not after its start at {start_s:g} s")
        if start_s >= self.duration_s or end_s > self.duration_s + _END_SLACK_S:
            raise ValueError(f"it ends at {end_s:g} s, and the video at {self.duration_s:g} s")
        if end_s - start_s < 0.5 / self.frame_rate:
            raise ValueError(f"from {start} to {end} is less than a frame. If these are parts of a day, write seconds")
        if end_s - start_s < 0.5 and 1000 * end_s <= self.duration_s and re.fullmatch(r"[1-9]\d?\.\d{3}", start):
            choices = f"{start}0 or {start.replace('.', '')}"
            raise ValueError(f"the point in {start!r} could mark decimals or thousands: write {choices}")
        return start_s, min(end_s, self.duration_s)


def plain_seconds(text: str) -> float:
    if re.fullmatch(r"[1-9]\d?,\d{3}", text):
        raise ValueError(f"the comma in {text!r} could mark decimals or thousands: use a point, or neither")
    if found := _SECONDS.fullmatch(text) or _THOUSANDS.fullmatch(text):
        return _number("".join(found.groups("")))
    if not (found := _CLOCK.fullmatch(text) or _UNITS.fullmatch(text)):
        raise ValueError(f"{text!r} is not a time: write seconds, 1:02:03.5 or a timecode")
    hours, minutes, seconds = map(_number, found.groups("0")[:3])
    if text.lower().endswith(("am", "pm")):
        if found[1] is None:
            raise ValueError(f"{text!r} is a time of day, which may have lost its seconds: write 1:02:03.5")
        hours = hours % 12 + 12 * text.lower().endswith("pm")
    return hours * 3600 + minutes * 60 + seconds


def _number(text: str) -> float:
    return float(text.replace(",", "."))
