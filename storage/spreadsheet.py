"""Reading a CSV file as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from itertools import islice
from pathlib import Path

lazy from ftfy import guess_bytes

from movielights.storage.errors import BadFileError

MAX_BYTES = 5_000_000
_MOST_LINES_ABOVE_HEADER = 100
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: Path, *columns: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, which is the first line to name all of `columns`, and the numbered rows under it."""
    text = io.StringIO(_read_text(path), newline="")
    for number, line in enumerate(islice(text, _MOST_LINES_ABOVE_HEADER + 1), 1):
        for separator in ",;\t|":
            if set(columns) <= set(header := _column_names(line, separator)):
                if twice := [name for name in columns if header.count(name) > 1]:
                    raise BadFileError(f"line {number}: two columns are `{twice[0]}`: remove one")
                return header, _rows(text, separator, number)
    raise BadFileError(f"no line names the column{'s' * (len(columns) > 1)} `{'` and `'.join(columns)}`")


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadFileError(f"the file is larger than the limit of {MAX_BYTES // 1_000_000} MB")
        if (content := path.read_bytes()).startswith(_WORKBOOKS):
            raise BadFileError("the file is a workbook: save it as CSV")
        return unicodedata.normalize("NFC", guess_bytes(content)[0].replace("\0", ""))
    except (OSError, UnicodeError) as error:
        raise BadFileError(f"the file cannot be read: {error}") from error


def _rows(text: io.StringIO, separator: str, above: int) -> list[tuple[int, list[str]]]:
    """Those that are not empty. Quotes are strict, since one that is left open would swallow the rows below it."""
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    rows, number = [], above + 1
    try:
        for row in reader:
            if any(cells := [" ".join(cell.split()) for cell in row]):
                rows.append((number, cells))
            number = above + 1 + reader.line_num
    except csv.Error as error:
        raise BadFileError(f"line {number}: a quotation mark is left open, or text follows it ({error})") from error
    return rows


def _column_names(line: str, separator: str) -> list[str]:
    names = [re.sub("[^a-z]", "", cell.lower()) for cell in line.split(separator)]
    return [re.sub("(?<=.)(time|seconds|s)$|^is(?=highlight)", "", name) for name in names]
