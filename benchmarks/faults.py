"""What SIGKILL at random moments of a build does to a store.

    python -m benchmarks.faults [KILLS]

Half the kills hit a first build, and half a build that is redoing shots under another threshold. After each, every
file must be readable and every join true, and each build that gets to its end must equal an undisturbed one.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from movielights.demo import make_film
from movielights.storage.schemas import SCHEMAS
from movielights.storage.store import Store, as_matrix

_BY_SHOT = ("visual_features", "audio_features", "thumbnails", "labels", "predictions")
#: Each query must find no row.
_JOINS = {
    **{f"{table} to shots": f"from {table} anti join shots using (video_id, shot)" for table in _BY_SHOT},
    **{
        f"shots to {table}": f"from shots semi join {table} using (video_id) anti join {table} using (video_id, shot)"
        for table in _BY_SHOT
    },
    **{f"{table} to videos": f"from {table} anti join videos using (video_id)" for table in ("shots", "annotations")},
    "fingerprints to shots": "from fingerprints anti join shots using (video_id)",
    "frames to shots": """from visual_features join shots using (video_id, shot)
        where frame_s not between start_s and end_s""",
    "scenes to shots": "from scenes anti join shots using (video_id, start_s)",
    "labels to scenes": """from (from labels join shots using (video_id, shot)) l anti join scenes s
        on (l.video_id, l.scene) = (s.video_id, s.scene) and l.start_s >= s.start_s and l.end_s <= s.end_s""",
    "matches to trailers": """from matches anti join shots on (trailer_id, trailer_shot) = (video_id, shot)
        and trailer_start_s >= start_s and trailer_end_s <= end_s""",
    "matches to movies": "from matched anti join shots using (video_id, shot)",
    "labels to matches": "from labels anti join matched using (video_id, shot) where in_trailer",
    "matches to labels": "from matched join labels using (video_id, shot) where not in_trailer",
    "splits to videos": "from splits anti join videos using (film_id)",
}
_COMPARED = ("videos", "shots", "scenes", "matches", "labels", "annotations", "splits")


def broken_joins(store: Store) -> list[str]:
    """The names of the joins that are not true. Any file that is not whole Parquet raises an error."""
    with duckdb.connect() as database:
        for table, schema in SCHEMAS.items():
            if any((store.path / table).glob("*")):
                database.read_parquet(f"{store.path / table}/*").create_view(table)
            else:
                database.from_arrow(schema.empty_table()).create_view(table)
        database.sql("create view matched as select movie_id as video_id, unnest(movie_shots) as shot from matches")
        return [name for name, query in _JOINS.items() if database.sql(query).fetchall()]


def differences(store: Store, reference: Store) -> list[str]:
    """The tables that differ in any id, time or label, or in an embedding by more than cosine 0.999."""

    def exact(each: Store, table: str) -> pa.Table:
        return each.read_all(table, [name for name in SCHEMAS[table].names if name not in ("path", "score")])

    def agree(table: str) -> bool:
        ours, theirs = (as_matrix(each.read_all(table)["embedding"]) for each in (store, reference))
        lengths = np.linalg.norm(ours, axis=1), np.linalg.norm(theirs, axis=1)
        return ours.shape == theirs.shape and all((ours * theirs).sum(axis=1) >= 0.999 * lengths[0] * lengths[1])

    different = [table for table in _COMPARED if exact(store, table) != exact(reference, table)]
    return different + [table for table in ("visual_features", "audio_features") if not agree(table)]


def build(library: Path, store: Store, *, kill_after: tuple[int, float] | None = None, **settings: object) -> bool:
    """Whether it got to its end. It is killed some seconds after the store's files have changed some times."""
    command = [sys.executable, "-m", "movielights", "build", library, "--store", store.path, "--no-train", "--yes"]
    chosen = {"audio_encoder": "logmel"} | settings
    variables = os.environ | {f"MOVIELIGHTS_{name.upper()}": str(value) for name, value in chosen.items()}
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        if kill_after:
            changes, delay_s = kill_after
            for _ in zip(range(changes), _changes(store, process), strict=False):
                pass
            time.sleep(delay_s)
            process.kill()
        errors = process.communicate()[1].decode()
    assert process.returncode in (0, -9), errors
    return process.returncode == 0


def _changes(store: Store, process: subprocess.Popen[bytes]) -> Iterator[None]:
    def files() -> set[tuple[str, str]]:
        return {(table, key) for table in SCHEMAS for key in store.keys(table)}

    before = files()
    while process.poll() is None:
        now = files()
        yield from (None for _ in now ^ before)
        before = now
        time.sleep(0.002)


def kill_at_random(library: Path, start: Store, reference: Store, kills: int, **settings: object) -> Iterator[str]:
    """Kill builds that go on from a copy of `start`, and say what is wrong after each, if anything."""
    moments, store = random.Random(kills), Store(start.path.with_name("disturbed"))
    finished = True
    while kills or not finished:
        if finished:
            shutil.rmtree(store.path, ignore_errors=True)
            shutil.copytree(start.path, store.path)
        moment = (moments.randint(1, 12), moments.expovariate(20)) if kills else None
        finished = build(library, store, kill_after=moment, **settings)
        faults = broken_joins(store) + (differences(store, reference) if finished else [])
        kills -= not finished
        yield f"{'finished' if finished else 'killed'}: {', '.join(faults) or 'sound'}"


def main(kills: int, work: Path) -> None:
    from prefect.settings import PREFECT_API_URL
    from prefect.testing.utilities import prefect_test_harness

    for seed, title in enumerate("ABC"):
        make_film(work / "library" / title, seed, scenes=3, annotated=title == "A")
    empty, usual, redone = (Store(work / name) for name in ("empty", "usual", "redone"))
    empty.path.mkdir()
    with prefect_test_harness(180):
        os.environ["PREFECT_API_URL"] = PREFECT_API_URL.value()
        build(work / "library", usual)
        build(work / "library", redone, shot_threshold=0.8)
        for outcome in kill_at_random(work / "library", empty, usual, kills // 2):
            print(f"first build, {outcome}", flush=True)
        for outcome in kill_at_random(work / "library", usual, redone, kills - kills // 2, shot_threshold=0.8):
            print(f"redoing shots, {outcome}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if sys.argv[1:] else 20, Path(folder))
