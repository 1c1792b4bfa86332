"""Reading the labels that people made: a highlights.csv, or a review saved from the report."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from movielights.storage.errors import BadFileError
from movielights.storage.spreadsheet import read_table
from movielights.storage.timebase import Timebase

Purpose = Literal["test", "training"]
"""Labels for training were made with the model's scores in sight, so they never judge a model."""

_PURPOSES: dict[str, Purpose] = {"": "test", "test": "test", "training": "training"}
_KNOWN_COLUMNS = ("start", "end", "annotator", "saved")
_VERDICTS = dict.fromkeys(["yes", "y", "true", "1"], True) | dict.fromkeys(["no", "n", "false", "0"], False)


@dataclass(frozen=True)
class Annotation:
    """One person's verdict on the half-open interval from `start_s` to `end_s`."""

    start_s: float
    end_s: float
    annotator: str
    highlight: bool
    purpose: Purpose = "test"
    saved: int = field(default=0, compare=False)
    """When its review was saved, in seconds since 1970."""


def is_named_as_labels(path: Path) -> bool:
    return path.suffix.lower() == ".csv" and "highlight" in path.name.lower()


def reviewed_videos(path: Path) -> set[str]:
    """The ids under `review_of`, if the file is a review. Its name may be any CSV file's that holds "highlight"."""
    if not is_named_as_labels(path):
        return set()
    try:
        header, rows = read_table(path, "reviewof")
    except BadFileError:  # it is then taken for a plain file, whose reader names the fault
        return set()
    return {dict(zip(header, cells, strict=False)).get("reviewof", "").lower() for _, cells in rows} - {""}


def read_annotations(path: Path, timebase: Timebase) -> list[Annotation]:
    """Every verdict in the file. Without a `highlight` column, what an annotator left out is a "no"."""
    header, rows = read_table(path, "start", "end")
    if "modelid" in header:
        raise BadFileError("it has a `model_id` column, so it holds a model's predictions and not people's labels")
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


def latest_verdicts(annotations: Iterable[Annotation]) -> list[Annotation]:
    """Where an annotator rated the same time in several reviews for one purpose, only the last saved counts."""
    kept: list[Annotation] = []
    annotations = list(dict.fromkeys(sorted(annotations, key=lambda each: -each.saved)))
    for saved in dict.fromkeys(each.saved for each in annotations):
        parts = [each for each in annotations if each.saved == saved]
        for newer in kept:
            parts = [rest for part in parts for rest in _without(part, newer)]
        kept += parts
    return sorted(kept, key=lambda each: (each.annotator, each.purpose, each.start_s, each.end_s, each.highlight))


def _without(older: Annotation, newer: Annotation) -> list[Annotation]:
    overlap = older.start_s < newer.end_s and newer.start_s < older.end_s
    if not overlap or (older.annotator, older.purpose) != (newer.annotator, newer.purpose):
        return [older]
    sides = replace(older, end_s=newer.start_s), replace(older, start_s=newer.end_s)
    return [side for side in sides if side.end_s > side.start_s]


def _annotation(row: dict[str, str], has_verdicts: bool, timebase: Timebase) -> Annotation:
    start_s, end_s = timebase.interval(row.get("start", ""), row.get("end", ""))
    verdict = row.get("highlight", "").lower() if has_verdicts else "yes"
    if verdict not in _VERDICTS:
        raise ValueError(f"`highlight` is {verdict!r}: write yes or no")
    if (purpose := row.get("purpose", "").lower()) not in _PURPOSES:
        raise ValueError(f"`purpose` is {purpose!r}: write test or training")
    if "reviewof" in row and not (purpose and has_verdicts):
        raise ValueError("a review needs its `highlight` and its `purpose`")
    saved = int(row["saved"]) if row.get("saved", "").isdecimal() else 0
    annotator = row.get("annotator", "").casefold()
    return Annotation(start_s, end_s, annotator, _VERDICTS[verdict], _PURPOSES[purpose], saved)


def _refuse_unnamed_verdicts(header: list[str], rows: list[list[str]]) -> None:
    """Passing over such a column would turn each "no" into a highlight."""
    for column, name in enumerate(header):
        cells = {row[column].lower() for row in rows if column < len(row)} - {""}
        is_verdicts = cells <= _VERDICTS.keys() and not all(_VERDICTS[cell] for cell in cells)
        if is_verdicts and name not in _KNOWN_COLUMNS:
            raise BadFileError(
                f"the column {name!r} holds yes or no. Call it `highlight` if it means that, or remove it"
            )


def _gaps(highlights: list[Annotation], duration_s: float) -> list[Annotation]:
    gaps, reached = [], {(each.annotator, each.purpose): 0.0 for each in highlights}
    for each in sorted(highlights, key=lambda each: each.start_s):
        rater = each.annotator, each.purpose
        gaps.append(replace(each, start_s=reached[rater], end_s=each.start_s, highlight=False))
        reached[rater] = max(reached[rater], each.end_s)
    gaps += [Annotation(end_s, duration_s, name, False, purpose) for (name, purpose), end_s in reached.items()]
    return [gap for gap in gaps if gap.end_s > gap.start_s]
