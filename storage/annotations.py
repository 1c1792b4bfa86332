"""Reading highlights.csv, the labels that people made."""

import csv
import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from charset_normalizer import from_bytes

from storage.errors import BadFileError

MAX_BYTES = 5_000_000
_VERDICTS = dict.fromkeys(["yes", "y", "true", "1"], True) | dict.fromkeys(["no", "n", "false", "0"], False)
_CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?|[.,]\d+) ?s?")
_TIMECODE = re.compile(r"(\d+):(\d\d):(\d\d)([:;])(\d+)")
_END_SLACK_S = 1.0


@dataclass(frozen=True)
class Annotation:
    """One person's verdict on the half-open interval from `start_s` to `end_s`."""

    start_s: float
    end_s: float
    annotator: str
    highlight: bool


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

    def _frames(self, timecode: str) -> int:
        *clock, separator, frame = _TIMECODE.findall(timecode)[0]
        hours, minutes, seconds = map(int, clock)
        rate, minutes = round(self.frame_rate), hours * 60 + minutes
        if int(frame) >= rate:
            raise ValueError(f"{timecode!r} names frame {frame}, and the video has {rate} a second")
        drops = separator == ";" or (";" in (self.start_timecode or ""))
        dropped = rate // 15 * (minutes - minutes // 10) if drops and rate % 30 == 0 else 0
        return (minutes * 60 + seconds) * rate + int(frame) - dropped


def read_annotations(path: Path, timebase: Timebase) -> list[Annotation]:
    """Every verdict in the file. Without a `highlight` column, what an annotator left out is a "no"."""
    header, rows = _read_table(path)
    annotations = []
    for line, cells in rows:
        try:
            if any(cells[len(header) :]):
                raise ValueError("it has more cells than the header")
            annotations.append(_annotation(dict(zip(header, cells, strict=False)), "highlight" in header, timebase))
        except ValueError as error:
            raise BadFileError(f"line {line}: {error}") from error
    if "highlight" not in header:
        _refuse_unnamed_verdicts(header, [cells for _, cells in rows])
        annotations += _gaps(annotations, timebase.duration_s)
    return sorted(annotations, key=lambda each: (each.annotator, each.start_s))


def _read_table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, which is the first line to name `start` and `end`, and the numbered rows under it."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadFileError(f"the file is larger than the limit of {MAX_BYTES // 1_000_000} MB")
        lines = str(from_bytes(path.read_bytes()).best()).splitlines(keepends=True)
        for above, line in enumerate(lines):
            for separator in ",;\t|":
                if {"start", "end"} <= set(header := _column_names(line, separator)):
                    reader = csv.reader(lines[above + 1 :], delimiter=separator, skipinitialspace=True)
                    rows = [(above + 1 + reader.line_num, [cell.strip() for cell in row]) for row in reader]
                    return header, [(number, cells) for number, cells in rows if any(cells)]
    except (OSError, csv.Error) as error:
        raise BadFileError(f"the file cannot be read: {error}") from error
    raise BadFileError("no line names the columns `start` and `end`")


def _column_names(line: str, separator: str) -> list[str]:
    names = [re.sub("[^a-z]", "", cell.lower()) for cell in line.split(separator)]
    return [re.sub("(?<=.)(time|seconds|s)$|^is(?=highlight)", "", name) for name in names]


def _annotation(row: dict[str, str], has_verdicts: bool, timebase: Timebase) -> Annotation:
    start_s, end_s = timebase.seconds(row.get("start", "")), timebase.seconds(row.get("end", ""))
    if end_s <= start_s:
        raise ValueError(f"it ends at {end_s:g} s, which is not after its start at {start_s:g} s")
    if start_s >= timebase.duration_s or end_s > timebase.duration_s + _END_SLACK_S:
        raise ValueError(f"it ends at {end_s:g} s, and the video at {timebase.duration_s:g} s")
    verdict = row.get("highlight", "").lower() if has_verdicts else "yes"
    if verdict not in _VERDICTS:
        raise ValueError(f"`highlight` is {verdict!r}: write yes or no")
    annotator = row.get("annotator", "").casefold()
    return Annotation(start_s, min(end_s, timebase.duration_s), annotator, _VERDICTS[verdict])


def _refuse_unnamed_verdicts(header: list[str], rows: list[list[str]]) -> None:
    """Passing over such a column would turn each "no" into a highlight."""
    for column, name in enumerate(header):
        cells = {row[column].lower() for row in rows if column < len(row)} - {""}
        is_verdicts = cells <= _VERDICTS.keys() and not all(_VERDICTS[cell] for cell in cells)
        if is_verdicts and name not in ("start", "end", "annotator"):
            raise BadFileError(
                f"the column {name!r} holds yes or no. Call it `highlight` if it means that, or remove it"
            )


def _gaps(highlights: list[Annotation], duration_s: float) -> list[Annotation]:
    gaps, reached = [], {each.annotator: 0.0 for each in highlights}
    for each in sorted(highlights, key=lambda each: each.start_s):
        gaps.append(Annotation(reached[each.annotator], each.start_s, each.annotator, False))
        reached[each.annotator] = max(reached[each.annotator], each.end_s)
    gaps += [Annotation(end_s, duration_s, annotator, False) for annotator, end_s in reached.items()]
    return [gap for gap in gaps if gap.end_s > gap.start_s]
