"""Times as people write them."""

import re
from dataclasses import dataclass
from fractions import Fraction

_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|[.,]\d+) ?s?")
_TIMECODE = re.compile(r"(\d+):(\d\d):(\d\d)([:;])(\d+)")
_END_SLACK_S = 1.0


@dataclass(frozen=True)
class Timebase:
    """What it takes to turn a time as people write it into seconds from a video's first picture."""

    duration_s: float
    frame_rate: Fraction
    start_timecode: str | None = None

    def seconds(self, text: str) -> float:
        """Read `3723.5`, `1:02:03.5`, or a timecode on the video's own clock such as `01:02:03:12`."""
        if _TIMECODE.fullmatch(text):
            frames = self._frames(text) - self._frames(self.start_timecode or "00:00:00:00")
            if frames < 0:
                raise ValueError(f"{text!r} is before the video's first timecode, {self.start_timecode}")
            return float(frames / self.frame_rate)
        if not (clock := _CLOCK.fullmatch(text)):
            raise ValueError(f"{text!r} is not a time: write seconds, 1:02:03.5 or a timecode")
        if re.fullmatch(r"[1-9]\d?,\d{3}", text):
            raise ValueError(f"the comma in {text!r} could mark decimals or thousands: use a point, or neither")
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return hours * 3600 + minutes * 60 + seconds

    def interval(self, start: str, end: str) -> tuple[float, float]:
        """The seconds of a stretch that lies within the video."""
        start_s, end_s = self.seconds(start), self.seconds(end)
        if end_s <= start_s:
            raise ValueError(f"it ends at {end_s:g} s, which is not after its start at {start_s:g} s")
        if start_s >= self.duration_s or end_s > self.duration_s + _END_SLACK_S:
            raise ValueError(f"it ends at {end_s:g} s, and the video at {self.duration_s:g} s")
        return start_s, min(end_s, self.duration_s)

    def _frames(self, timecode: str) -> int:
        *clock, separator, frame = _TIMECODE.findall(timecode)[0]
        hours, minutes, seconds = map(int, clock)
        rate, minutes = round(self.frame_rate), hours * 60 + minutes
        if int(frame) >= rate:
            raise ValueError(f"{timecode!r} names frame {frame}, and the video has {rate} a second")
        drops = separator == ";" or (";" in (self.start_timecode or ""))
        dropped = rate // 15 * (minutes - minutes // 10) if drops and rate % 30 == 0 else 0
        return (minutes * 60 + seconds) * rate + int(frame) - dropped
