"""What happens when each file of a store is cut short or deleted, in turn.

    python -m benchmarks.damage

Each command that reads must give the undisturbed answer, or an error that names the file. Then one build must give
back the undisturbed store, or name what it cannot.
"""

import io
import os
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from benchmarks.faults import broken_joins, differences
from movielights.cli import main as command_line
from movielights.demo import make_film
from movielights.storage.store import Store

READERS = (["status", "--json"], ["models", "--json"], ["evaluate", "--json"])


def run(*arguments: object) -> tuple[int, str]:
    """A command's exit status and all that it printed. What would be a traceback is raised."""
    before, sys.argv = sys.argv, ["movielights", *map(str, arguments)]
    with redirect_stdout(printed := io.StringIO()), redirect_stderr(printed):
        try:
            command_line()
        except SystemExit as end:
            return int(end.code or 0), printed.getvalue()
        finally:
            sys.argv = before
    raise AssertionError("the command line always exits")


def answers(store: Path) -> list[tuple[int, str]]:
    return [run(*command, "--store", store) for command in READERS]


def outcome(library: Path, store: Path, whole: Path, name: Path, how: str) -> str:
    """Damage one file of a new copy of the store `whole`: "restored", "named", or else what went wrong."""
    shutil.rmtree(store)
    shutil.copytree(whole, store)
    expected, file = answers(store), store / name
    file.unlink() if how == "deleted" else os.truncate(file, file.stat().st_size // 2)
    for command, before, (status, text) in zip(READERS, expected, answers(store), strict=True):
        # Without the journal, `status` knows of no earlier run, which is true of the store as it is.
        if (status, text) != before and name.name not in text and name.name != "journal.json":
            return f"{command[0]} is silently wrong"

    _, said = run("build", library, "--store", store)
    ours, theirs = Store(store), Store(whole)
    same_scores = all(ours.keys(table) == theirs.keys(table) for table in ("predictions", "tags"))
    if broken_joins(ours) or not same_scores or set(differences(ours, theirs)) - {"splits"}:
        return "the tables differ"
    is_back = file.exists() and (how == "deleted" or file.stat().st_size > (whole / name).stat().st_size * 0.6)
    if is_back and ours.roles() == theirs.roles() and ours.manifest() == theirs.manifest():
        return "restored"
    # No command reads these two back, unless to find that it has nothing to do.
    is_record = name.name in ("decision.json", "evaluation.json")
    return "named" if name.name in said else "a record is gone" if is_record else "it is neither restored nor named"


def main(work: Path) -> None:
    from prefect.testing.utilities import prefect_test_harness

    library, store = work / "library", work / "store"
    for seed, title in enumerate("ABCD"):
        tags = ["fog"] * (seed != 2)
        make_film(library / title, seed, scenes=4, annotated=title == "A", tags=tags, timed=tags)
    with prefect_test_harness(180):
        assert run("build", library, "--store", store, "--audio-encoder", "logmel")[0] == 0
        assert run("tag", "train", "--store", store, "--epochs", 1)[0] == 0
        whole, outcomes = Path(shutil.copytree(store, work / "whole")), Counter[str]()
        for name in sorted(file.relative_to(whole) for file in whole.rglob("[!.]*") if file.is_file()):
            for how in ("cut short", "deleted"):
                outcomes[found := outcome(library, store, whole, name, how)] += 1
                print(f"{name}, {how}: {found}", flush=True)
    print(dict(outcomes))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
