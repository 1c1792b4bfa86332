"""Reading a CSV file as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

lazy import chardet

from movielights.storage.errors import BadFileError

Rows = list[tuple[int, list[str]]]
"""The number of each row's first line, and its cells."""

MAX_BYTES = 5_000_000  # some 50,000 rows of a review, where a long film has a few hundred scenes
_MOST_LINES_ABOVE_HEADER = 100  # room for a title and notes, without trying every line of a file that has no header
_MOST_HEADER_LINES = 10  # a column's name may hold line breaks
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx and .ods files start, and .xls files
# Windows' other Latin code pages are left out: a few names are too little text to tell them from Windows-1252.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac-roman"),
    *("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
# A row of totals, with its cells joined: one such word, and then only figures.
_TOTAL = re.compile(r"((grand|sub)[ -]?)?(total[es]?|sum|summe|gesamt|итого|合計|合计)[\W\d]*", re.IGNORECASE)
_CODE_FENCE = "```"  # ends a table that was copied from Markdown


class _Header(NamedTuple):
    names: list[str]
    separator: str
    first_line: int
    last_line: int


def read_table(path: Path, *columns: str, optional: tuple[str, ...] = ()) -> tuple[list[str], Rows]:
    """The header, which is the first row to name all of `columns`, and the rows under it.

    None of `columns` and `optional` may be named twice.
    """
    lines = io.StringIO(_read_text(path), newline="").readlines()
    headers = _headers(lines, columns)
    if not (header := next(headers, None)):
        raise BadFileError(f"no line names the column{'s' * (len(columns) > 1)} `{'` and `'.join(columns)}`")
    if sum(map(bool, header.names)) == 1 and (below := next(headers, None)):  # it may be a title, such as "Tags"
        between = "".join(lines[header.last_line : below.first_line - 1])
        header = header if any(map(str.isalnum, between)) else below
    if twice := [name for name in (*columns, *optional) if header.names.count(name) > 1]:
        raise BadFileError(f"line {header.first_line}: two columns are `{twice[0]}`: remove one")
    return header.names, _rows(lines, header)


def values_by_column(rows: Rows) -> dict[int, set[str]]:
    """The different values, in lower case, of each column that has any."""
    values = defaultdict(set)
    for _, cells in rows:
        for column, cell in enumerate(cells):
            if cell:
                values[column].add(cell.lower())
    return dict(sorted(values.items()))


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadFileError(f"the file is larger than the limit of {MAX_BYTES // 1_000_000} MB")
        if (content := path.read_bytes()).startswith(_WORKBOOKS):
            raise BadFileError("the file is a workbook: save it as CSV")
        if not (encoding := chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]):
            raise BadFileError("the file is not text: save it as CSV in UTF-8")
        return unicodedata.normalize("NFC", content.decode(encoding).replace("\0", ""))
    except (OSError, UnicodeError) as error:
        raise BadFileError(f"the file cannot be read: {error}") from error


def _headers(lines: list[str], columns: tuple[str, ...]) -> Iterator[_Header]:
    """Each row that names the columns, split by the separator that gives it the most cells."""
    name_of = cache(_column_name)
    for above, line in enumerate(lines[: _MOST_LINES_ABOVE_HEADER + 1]):
        goes_on = line.count('"') % 2 == 1
        row, readings = lines[above : above + _MOST_HEADER_LINES] if goes_on else [line], []
        for separator in ",;\t|":
            reader = csv.reader(row, delimiter=separator, skipinitialspace=True, strict=goes_on)
            with suppress(csv.Error):  # its quotes do not fit this separator
                if set(names := list(map(name_of, next(reader)))).issuperset(columns):
                    readings.append(_Header(names, separator, above + 1, above + reader.line_num))
        if readings:
            yield max(readings, key=lambda each: len(each.names))


def _column_name(cell: str) -> str:
    """`Start time`, `start_s` and `START` are all `start`."""
    return re.sub("(?<=.)(time|seconds|s)$|^is(?=highlight)", "", re.sub("[^a-z]+", "", cell.lower()))


def _rows(lines: list[str], header: _Header) -> Rows:
    """Those that hold data. Quotes are strict, since one that is left open would swallow the rows below it."""
    reader = csv.reader(lines[header.last_line :], delimiter=header.separator, skipinitialspace=True, strict=True)
    rows, number = [], header.last_line + 1
    try:
        for row in reader:
            cells = [" ".join(cell.split()) for cell in row]
            if (text := "".join(cells)) and text != _CODE_FENCE and not _TOTAL.fullmatch(text):
                rows.append((number, cells))
            number = header.last_line + 1 + reader.line_num
    except csv.Error as error:
        raise BadFileError(f"line {number}: a quotation mark is left open, or text follows it ({error})") from error
    return rows
