"""Reading the labels that people made: a highlights.csv, or a review saved from the report."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from heapq import heappop, heappush
from itertools import groupby, pairwise
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Literal

from movielights.storage.errors import BadFileError
from movielights.storage.spreadsheet import Rows, read_table, values_by_column
from movielights.storage.timebase import Timebase

Purpose = Literal["test", "training"]
"""Labels for training were made with the model's scores in sight, so they never judge a model."""

_PURPOSES: dict[str, Purpose] = {"": "test", "test": "test", "training": "training"}
_KNOWN_COLUMNS = ("start", "end", "annotator", "highlight", "purpose", "saved")
_VERDICTS = dict.fromkeys(["yes", "y", "true", "1"], True) | dict.fromkeys(["no", "n", "false", "0"], False)
_WITHDRAWN = "unrated"


@dataclass(frozen=True)
class Annotation:
    """One person's verdict on the half-open interval from `start_s` to `end_s`."""

    start_s: float
    end_s: float
    annotator: str
    highlight: bool | None
    """None withdraws the verdicts that were saved earlier. `latest_verdicts` returns no such rows."""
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
    header, rows = read_table(path, "start", "end", optional=_KNOWN_COLUMNS)
    if "modelid" in header:
        raise BadFileError("it has a `model_id` column, so it holds a model's predictions and not people's labels")
    annotations, interval, has_verdicts = [], cache(timebase.interval), "highlight" in header
    for line, cells in rows:
        try:
            if any(cells[len(header) :]):
                raise ValueError("it has more cells than the header")
            annotations.append(_annotation(dict(zip(header, cells, strict=False)), has_verdicts, interval))
        except ValueError as error:
            raise BadFileError(f"line {line}: {error}") from error
    if not has_verdicts:
        _refuse_unnamed_verdicts(header, rows)
        annotations += _gaps(annotations, timebase.duration_s)
    return sorted(annotations, key=attrgetter("annotator", "start_s"))


def latest_verdicts(annotations: Iterable[Annotation]) -> list[Annotation]:
    """Where an annotator rated the same time in several reviews for one purpose, only the last saved counts."""
    rater, order, kept = attrgetter("annotator", "purpose"), attrgetter("start_s", "end_s", "highlight"), []
    for _, group in groupby(sorted(annotations, key=rater), rater):
        own = list(dict.fromkeys(sorted(group, key=lambda each: -each.saved)))
        parts = own if own[0].saved == own[-1].saved else _not_overruled(sorted(own, key=lambda each: each.start_s))
        kept += sorted([each for each in parts if each.highlight is not None], key=order)
    return kept


def _not_overruled(by_start: list[Annotation]) -> Iterator[Annotation]:
    """The parts of each row that no row with a later `saved` covers."""
    newest = _newest_stretches(by_start)
    given: dict[tuple[int, bool | None], int] = {}
    for each in by_start:
        stretches, verdict = newest[each.saved], (each.saved, each.highlight)
        first = bisect_right(stretches, each.start_s, key=itemgetter(1))
        last = bisect_left(stretches, each.end_s, key=itemgetter(0)) - 1
        if first <= last:
            # Rows that overlap would each repeat the stretches inside them, and so give a quadratic number of parts.
            inside = range(max(first + 1, given.get(verdict, 0)), last)
            given[verdict] = max(last, given.get(verdict, 0))
            for start_s, end_s in (stretches[index] for index in {first, *inside, last}):
                part = max(start_s, each.start_s), min(end_s, each.end_s)
                yield Annotation(*part, each.annotator, each.highlight, each.purpose, each.saved)


def _newest_stretches(by_start: list[Annotation]) -> dict[int, list[list[float]]]:
    """For each `saved`, the start and end of the stretches on which it is the latest, in order of time."""
    newest: dict[int, list[list[float]]] = defaultdict(list)
    begun: list[tuple[int, float]] = []  # a heap, with the latest `saved` on top
    waiting = by_start[::-1]
    for start_s, end_s in pairwise(sorted({time_s for each in by_start for time_s in (each.start_s, each.end_s)})):
        while waiting and waiting[-1].start_s <= start_s:
            heappush(begun, (-waiting[-1].saved, waiting.pop().end_s))
        while begun and begun[0][1] <= start_s:
            heappop(begun)
        if begun:
            stretches = newest[-begun[0][0]]
            if stretches and stretches[-1][1] == start_s:
                stretches[-1][1] = end_s
            else:
                stretches.append([start_s, end_s])
    return newest


def _annotation(
    row: dict[str, str], has_verdicts: bool, interval: Callable[[str, str], tuple[float, float]]
) -> Annotation:
    start_s, end_s = interval(row.get("start", ""), row.get("end", ""))
    verdict = row.get("highlight", "").lower() if has_verdicts else "yes"
    if verdict not in _VERDICTS and verdict != _WITHDRAWN:
        raise ValueError(f"`highlight` is {verdict!r}: write yes or no")
    if (purpose := row.get("purpose", "").lower()) not in _PURPOSES:
        raise ValueError(f"`purpose` is {purpose!r}: write test or training")
    if "reviewof" in row and not (purpose and has_verdicts):
        raise ValueError("a review needs its `highlight` and its `purpose`")
    annotator = row.get("annotator", "").casefold()
    return Annotation(start_s, end_s, annotator, _VERDICTS.get(verdict), _PURPOSES[purpose], _saved(row))


def _saved(row: dict[str, str]) -> int:
    """A spreadsheet may have grouped the digits, or added decimals. Outside a review, other text is ignored."""
    if (text := row.get("saved") or "0").isdecimal():
        return int(text)
    if (digits := re.sub(r"[.,]\d\d?$|[,. '’](?=\d{3})", "", text)).isdecimal():
        return int(digits)
    if "reviewof" in row:
        raise ValueError(f"`saved` is {text!r}: write all its digits, as in the file that was downloaded")
    return 0


def _refuse_unnamed_verdicts(header: list[str], rows: Rows) -> None:
    """Refuse a yes/no column that is not called `highlight`. Ignoring it would turn each "no" into a highlight."""
    for column, cells in values_by_column(rows).items():
        is_verdicts = cells <= _VERDICTS.keys() and not all(_VERDICTS[cell] for cell in cells)
        if is_verdicts and header[column] not in _KNOWN_COLUMNS:
            raise BadFileError(
                f"the column {header[column]!r} holds yes or no. Call it `highlight` if it means that, or remove it"
            )


def _gaps(highlights: list[Annotation], duration_s: float) -> list[Annotation]:
    """A "no" for each stretch that an annotator's highlights leave out."""
    gaps, reached = [], {(each.annotator, each.purpose): 0.0 for each in highlights}
    for each in sorted(highlights, key=attrgetter("start_s")):
        rater = each.annotator, each.purpose
        if each.start_s > reached[rater]:
            gaps.append(Annotation(reached[rater], each.start_s, each.annotator, False, each.purpose, each.saved))
        reached[rater] = max(reached[rater], each.end_s)
    ends = ((name, purpose, end_s) for (name, purpose), end_s in reached.items() if end_s < duration_s)
    return gaps + [Annotation(end_s, duration_s, name, False, purpose) for name, purpose, end_s in ends]
