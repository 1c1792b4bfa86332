import socket
import time
from contextlib import suppress

import duckdb
import numpy as np
import psutil

from movielights.storage.store import Store
from movielights.tasks.plan.steps import writing


class Site:
    """A library and its store, side by side in a folder."""

    def __init__(self, folder):
        self.folder, self.library, self.store = folder, folder / "library", Store(folder / "store")

    def build(self, train=False, **options):
        from movielights.flows.build import build_movielights

        return build_movielights(self.library, self.store.path, train=train, **options)

    def update(self, only=None, yes=False, **options):
        """`build --no-train`, without Prefect."""
        from movielights.tasks.plan.update import update_store
        from movielights.tasks.progress import Runner
        from movielights.tasks.project import open_project

        with writing(self.store):
            project = open_project(self.library, self.store, **options)
            return update_store(project, Runner(), only=only, yes=yes)

    def remove(self, table, *keys):
        """Remove some files of a table, or all, as a writer would."""
        with writing(self.store):
            for key in keys or self.store.keys(table):
                self.store.remove(table, key)

    def prune(self):
        from movielights.tasks.upkeep.pruning import find_prunable, prune

        with writing(self.store):
            prune(self.store, find_prunable(self.store))

    def status(self):
        from movielights.tasks.upkeep.status import read_status

        return read_status(self.store)

    def sql(self, query):
        """Read the store as a user would, with none of our code."""
        with duckdb.connect() as database:
            for table in {file.parent for file in self.store.path.glob("*/*.parquet")}:
                database.read_parquet(f"{table}/*.parquet").create_view(table.name)
            return database.sql(query).fetchall()

    def positives(self):
        """The number of positive shots of each labelled title."""
        return dict(self.sql("select title, sum(label) from labels join videos using (video_id) group by title"))

    def written(self):
        """When each table and model file was written."""
        return {file: file.stat().st_mtime_ns for file in self.store.path.glob("*/**/*.*")}

    def set(self, toml):
        (self.library / "movielights.toml").write_text(toml)


def write_own_modules(folder):
    """A user's modules, with the names of our folders."""
    (folder / "flows").mkdir(exist_ok=True)
    for name in ("flows/__init__.py", "flows/mine.py", "storage.py", "tasks.py"):
        (folder / name).write_text("OWN = True")


def cosines(first, second):
    first, second = np.asarray(first), np.asarray(second)
    return (first * second).sum(axis=-1) / np.linalg.norm(first, axis=-1) / np.linalg.norm(second, axis=-1)


def wait_for(condition, every_s=0.2, at_most_s=120):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + at_most_s
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(every_s)
    return found


def decoders_of(process):
    """The ffmpeg processes below a psutil process that are decoding a picture."""
    found = []
    for each in process.children(recursive=True):
        with suppress(psutil.Error):
            found += [each] * ("nut" in each.cmdline())
    return found


def free_port():
    with socket.socket() as trial:
        trial.bind(("127.0.0.1", 0))
        return trial.getsockname()[1]
