"""How long a 5 MB highlights.csv of an awkward shape takes, from its bytes to a label for each shot.

    python -m benchmarks.spreadsheets [SHAPE...]

The files are synthetic, and the film has 2,000 shots in two hours. Times are CPU seconds. `read` is what a build does
with the file before storing it, and must stay under 10 s. `labels` is the shots' labels and the annotators' agreement.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from fractions import Fraction
from itertools import count, pairwise
from pathlib import Path

import numpy as np

from movielights.storage.annotations import latest_verdicts, read_annotations, reviewed_videos
from movielights.storage.errors import BadFileError
from movielights.storage.spreadsheet import MAX_BYTES
from movielights.storage.store import Store
from movielights.storage.timebase import Timebase
from movielights.tasks.labelling.people import agreements, people_labels

_MOST_S = 10
_FILM = Timebase(7200.0, Fraction(24))


def _stretch(row: int) -> str:
    """Different for each row, and overlapping many others."""
    return f"{row % 997},{1000 + row // 997}"


def _brief(row: int) -> str:
    start_s = 7100 - row * 0.04 % 7000
    return f"{start_s:.2f},{start_s + 0.03:.2f}"


#: A header, and the row with each number.
_SHAPES: dict[str, tuple[str, Callable[[int], str]]] = {
    "one-row-repeated": ("start,end", lambda _: "1,2"),
    "overlapping": ("start,end", _stretch),
    "timecodes": ("start,end", lambda row: f"00:{row % 60:02}:{row // 60 % 60:02}:00,01:00:{row // 3600:02}:00"),
    "annotators": ("start,end,annotator", lambda row: f"1,2,{np.base_repr(row, 36)}"),
    "annotators-and-times": ("start,end,annotator", lambda row: f"{_stretch(row)},{row:x}"),
    "annotators-who-differ": ("start,end,annotator,highlight", lambda row: f"{_stretch(row)},{row % 499},{row % 2}"),
    "annotators-saved-twice": ("start,end,annotator,saved", lambda row: f"{row % 2 + 1},3,{row // 2:x},{row % 2}"),
    "saved-overlapping": ("start,end,saved", lambda row: f"{_stretch(row)},{row}"),
    "saved-apart": ("start,end,saved", lambda row: f"{_brief(row)},{row}"),
    "long-rows-cut-often": (
        "start,end,highlight,saved",
        lambda row: f"{_brief(row)},0,2" if row % 2 else f"{row % 97},{7200 - row // 97},1,1",
    ),
    "columns-and-rows": ("start,end" + "," * (MAX_BYTES // 2), _stretch),
    "named-columns": ("start,end," + ",".join(f"c{each:x}" for each in range(600_000)), _stretch),
    "empty-lines": ("start,end", lambda _: ""),
    "accents": ("start,end,note", lambda _: "1,2,a" + "\u0301\u0316" * 30_000),
    "open-quotes": ("start", lambda _: 'a",' + "b," * 25_000 + '"c"","'),
}


def _write(path: Path, header: str, row: Callable[[int], str]) -> None:
    with path.open("wb") as file:
        size = file.write(f"{header}\n".encode())
        for line in (f"{row(number)}\n".encode() for number in count()):
            if (size := size + len(line)) > MAX_BYTES:
                return
            file.write(line)


def _measure(path: Path, store: Store) -> tuple[float, str]:
    started = time.process_time()
    try:
        reviewed_videos(path)
        verdicts = latest_verdicts(read_annotations(path, _FILM))
    except BadFileError as error:
        return time.process_time() - started, f"refused: {error}"
    read_s = time.process_time() - started
    with store.writing():
        store.write_rows(
            "shots", "v", [{"start_s": a, "end_s": b} for a, b in pairwise(np.linspace(0, 7200, 2001))], {}
        )
        store.write_rows("annotations", "v", list(map(vars, verdicts)), {})
    started = time.process_time()
    people_labels(store, "v")
    agreements(store, "v")
    return read_s, f"labels {time.process_time() - started:4.1f} s  {len(verdicts):9,} verdicts"


def main() -> None:
    slowest_s = 0.0
    for name in sys.argv[1:] or _SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            _write(path := Path(folder, "highlights.csv"), *_SHAPES[name])
            read_s, rest = _measure(path, Store(Path(folder, "store")))
        print(f"{name:24} read {read_s:4.1f} s  {rest}", flush=True)
        slowest_s = max(slowest_s, read_s)
    sys.exit(slowest_s > _MOST_S)


if __name__ == "__main__":
    main()
