"""A video's own clock: frame numbers and SMPTE timecodes."""

import re
from dataclasses import dataclass
from fractions import Fraction

from timecode import Timecode

TIMECODE = re.compile(r"\d+[:;]\d\d[:;]\d\d[:;](\d+)")


@dataclass(frozen=True)
class Clock:
    """Counts frames at the exact rate, from the timecode of the first picture. A `;` in that means drop-frame."""

    rate: Fraction
    start_timecode: str | None = None

    @property
    def drops_frames(self) -> bool:
        return ";" in (self.start_timecode or "") and round(self.rate) % 30 == 0

    @property
    def first_frame(self) -> int:
        """How many frames the first picture is after midnight."""
        start = self.start_timecode or ""
        return Timecode(self._nominal_rate, start).frame_number if TIMECODE.fullmatch(start) else 0

    def frame(self, time_s: float) -> int:
        """The number of the frame at a time, from 0 at the first picture."""
        return round(time_s * self.rate)

    def timecode(self, time_s: float) -> str:
        return str(Timecode(self._nominal_rate, frames=self.first_frame + self.frame(time_s) + 1))

    @property
    def _nominal_rate(self) -> str:
        """The library drops frames at any rate that is given as 29.97 or a multiple of it."""
        return f"{round(self.rate) / 1.001:.2f}" if self.drops_frames else str(max(1, round(self.rate)))
