"""Reading tags.csv: what a film shows, and for some tags when."""

import re
import unicodedata
from pathlib import Path

from movielights.storage.errors import BadFileError
from movielights.storage.spreadsheet import Rows, read_table, values_by_column
from movielights.storage.timebase import Timebase

Tags = dict[str, list[tuple[float, float]]]
"""Each of a film's tags, with its intervals in seconds. A tag with none is about the whole film."""

_STRETCH = re.compile(r"^\d+:\d\d|^[\d.]+ ?s? ?(?:-|–|to) ?[\d.]+ ?s?$")


def tag_name(text: str) -> str:
    """One spelling for a tag, whatever its letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def read_tags(path: Path, timebase: Timebase) -> Tags:
    header, rows = read_table(path, "tag", optional=("start", "end"))
    _refuse_other_meanings(header, rows, timebase)
    intervals: dict[str, set[tuple[float, float]]] = {}
    for line, cells in rows:
        row = dict(zip(header, cells, strict=False))
        tag, start, end = tag_name(row.get("tag", "")), row.get("start", ""), row.get("end", "")
        try:
            if any(cells[len(header) :]):
                raise ValueError("it has more cells than the header. Give each tag a row of its own")
            if not tag:
                raise ValueError("it has no tag")
            if bool(start) != bool(end):
                raise ValueError("it needs both `start` and `end`, or neither")
            intervals.setdefault(tag, set()).update([timebase.interval(start, end)] if start else [])
        except ValueError as error:
            raise BadFileError(f"line {line}: {error}") from error
    return {tag: sorted(intervals[tag]) for tag in sorted(intervals)}


def _refuse_other_meanings(header: list[str], rows: Rows, timebase: Timebase) -> None:
    """Refuse other columns that hold verdicts or times.

    Ignoring one would turn a "no" into a tag, or a scene's tag into the whole film's.
    """

    def is_time(cell: str) -> bool:
        try:
            timebase.seconds(cell)
        except ValueError:
            return False
        return True

    others = {
        f"column {column + 1} ({header[column] or 'unnamed'})": cells
        for column, cells in values_by_column(rows).items()
        if column < len(header) and header[column] not in ("tag", "start", "end")
    }
    for column, cells in others.items():
        if cells & {"no", "n", "false"}:
            raise BadFileError(f"{column} holds yes or no. List only the tags that the film shows")
    if "start" in header:
        return
    timed = [column for column, cells in others.items() if all(map(is_time, cells))]
    if len(timed) > 1:
        raise BadFileError(f"{timed[0]} and {timed[1]} look like times. Call them `start` and `end`, or remove them")
    for column, cells in others.items():
        if any(_STRETCH.search(cell) for cell in cells):
            raise BadFileError(f"{column} looks like times. Give them in two columns, `start` and `end`, or remove it")
