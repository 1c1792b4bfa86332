"""Reading highlights.csv, the labels that people made."""

from dataclasses import dataclass
from pathlib import Path

from storage.errors import BadFileError
from storage.spreadsheet import read_table
from storage.timebase import Timebase

_VERDICTS = dict.fromkeys(["yes", "y", "true", "1"], True) | dict.fromkeys(["no", "n", "false", "0"], False)


@dataclass(frozen=True)
class Annotation:
    """One person's verdict on the half-open interval from `start_s` to `end_s`."""

    start_s: float
    end_s: float
    annotator: str
    highlight: bool


def read_annotations(path: Path, timebase: Timebase) -> list[Annotation]:
    """Every verdict in the file. Without a `highlight` column, what an annotator left out is a "no"."""
    header, rows = read_table(path, "start", "end")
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


def _annotation(row: dict[str, str], has_verdicts: bool, timebase: Timebase) -> Annotation:
    start_s, end_s = timebase.interval(row.get("start", ""), row.get("end", ""))
    verdict = row.get("highlight", "").lower() if has_verdicts else "yes"
    if verdict not in _VERDICTS:
        raise ValueError(f"`highlight` is {verdict!r}: write yes or no")
    annotator = row.get("annotator", "").casefold()
    return Annotation(start_s, end_s, annotator, _VERDICTS[verdict])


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
