"""Reading a CSV file as people and spreadsheets save it."""

import csv
import re
from pathlib import Path

from charset_normalizer import from_bytes

from storage.errors import BadFileError

MAX_BYTES = 5_000_000


def read_table(path: Path, *columns: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, which is the first line to name all of `columns`, and the numbered rows under it."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadFileError(f"the file is larger than the limit of {MAX_BYTES // 1_000_000} MB")
        lines = str(from_bytes(path.read_bytes()).best()).splitlines(keepends=True)
        for above, line in enumerate(lines):
            for separator in ",;\t|":
                if set(columns) <= set(header := _column_names(line, separator)):
                    reader = csv.reader(lines[above + 1 :], delimiter=separator, skipinitialspace=True)
                    rows = [(above + 1 + reader.line_num, [cell.strip() for cell in row]) for row in reader]
                    return header, [(number, cells) for number, cells in rows if any(cells)]
    except (OSError, csv.Error) as error:
        raise BadFileError(f"the file cannot be read: {error}") from error
    raise BadFileError(f"no line names the column{'s' * (len(columns) > 1)} `{'` and `'.join(columns)}`")


def _column_names(line: str, separator: str) -> list[str]:
    names = [re.sub("[^a-z]", "", cell.lower()) for cell in line.split(separator)]
    return [re.sub("(?<=.)(time|seconds|s)$|^is(?=highlight)", "", name) for name in names]
