"""A video's own clock: frame numbers and SMPTE timecodes."""

from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from movielights.storage.timebase import Timebase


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
        with suppress(ValueError):  # a tag that is no timecode
            return self.frame(Timebase(0, self.rate).seconds(self.start_timecode or "0"))
        return 0

    def frame(self, time_s: float) -> int:
        """The number of the frame at a time, from 0 at the first picture."""
        return round(time_s * self.rate)

    def timecode(self, time_s: float) -> str:
        frames, per_second = self.first_frame + self.frame(time_s), max(1, round(self.rate))
        if self.drops_frames:  # each minute but the tenth has no timecodes for its first few frames
            dropped = per_second // 15
            tens, rest = divmod(frames, 600 * per_second - 9 * dropped)
            frames += dropped * (9 * tens + max(0, rest - dropped) // (60 * per_second - dropped))
        seconds, frame = divmod(frames, per_second)
        separator = ";" if self.drops_frames else ":"
        return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{separator}{frame:02}"
