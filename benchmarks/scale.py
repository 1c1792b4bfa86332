"""How long the commands take on a store of 174 two-hour films.

    python -m benchmarks.long_film WORK_DIR && python -m benchmarks.scale WORK_DIR

One film is the two-hour film. The other 173 are that film without its first ten minutes, so they look like the
trailer and do not hold it. They share their fingerprint file, which is therefore read from the disk's cache.
They are recorded as having no twins, or they would become one film.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import psutil
import pyarrow as pa
import pyarrow.compute as pc

import movielights
from benchmarks.harness import ffmpeg, footage, timed
from movielights.storage.kinship import Kinship, write_kinship
from movielights.storage.store import Store
from movielights.storage.video_id import video_id
from movielights.tasks.catalogue.register import TWINS_VERSION
from movielights.tasks.catalogue.scan import take_catalogue
from movielights.tasks.plan.plan import Plan
from movielights.tasks.plan.run import Execution, local_decoder
from movielights.tasks.plan.steps import STEPS, writing
from movielights.tasks.progress import Runner, ignore
from movielights.tasks.project import open_project

FILMS, PLAIN_S = 174, 600


def plan_of(work: Path) -> Plan:
    project = open_project(work / "many", Store(work / "many-store"), audio_encoder="logmel")
    return Plan(project, take_catalogue(project), STEPS)


def run_step(plan: Plan, name: str, decoder: Any = None) -> None:
    Execution(plan, Runner(say=ignore)).run(next(step for step in STEPS if step.name == name), decoder)


def make_store(work: Path) -> None:
    """The library's films are stand-ins that are never decoded, since the store has their tables."""
    source, long_id = Store(work / "long-store"), video_id(work / "two hours.ts")
    for number in range(FILMS):
        (folder := work / "many" / f"Film {number}").mkdir(parents=True)
        (folder / "film.mkv").write_text(f"{number}" * 100_000)
    plan, shared = plan_of(work), None
    tables = {name: source.read(name, long_id) for name in ("videos", "shots", "visual_features", "audio_features")}
    with writing(plan.store):
        plan.store.remember(library=plan.project.library)
        for job in plan.jobs["pictures"]:
            key, is_long = job.entry.video_id, job.entry.title == "Film 0"
            skipped = 0 if is_long else pc.sum(pc.less(tables["shots"]["start_s"], PLAIN_S)).as_py()
            row = tables["videos"].to_pylist()[0] | {"video_id": key, "film_id": key, "title": job.entry.title}
            plan.store.write_rows("videos", key, [row], {})
            for name in ("shots", "visual_features", "audio_features"):
                rows, recipe = tables[name][skipped:], plan.expected[name][key]
                plan.store.write(name, key, rows.set_column(0, "video_id", pa.repeat(key, len(rows))), recipe)
            plan.store.write_rows("thumbnails", key, [], job.recipe)
            if shared and not is_long:
                os.link(shared, plan.store.file("fingerprints", key))
            else:
                blocks = source.read("fingerprints", long_id)
                ends_s = pa.array([each[-1].as_py() for each in blocks["times_s"]])
                plan.store.write(
                    "fingerprints", key, blocks.filter(pc.greater(ends_s, 0 if is_long else PLAIN_S + 40)), job.recipe
                )
                shared = shared if is_long else plan.store.file("fingerprints", key)
        run_step(plan, "scenes")
        for key in (keys := plan.store.keys("scenes")):
            plan.store.write_rows("sketches", key, [], plan.expected["sketches"][key])
        write_kinship(plan.store, Kinship(version=TWINS_VERSION, compared=keys))


def match_only(work: Path) -> None:
    plan = plan_of(work)
    with writing(plan.store):
        [job] = plan.jobs["matches"]
        seconds, _ = timed(run_step, plan, "matches")
    rows = plan.store.read("matches", job.entry.video_id).to_pylist()
    found = {plan.catalogue.entries[row["movie_id"]].title for row in rows if row["movie_id"]}
    accepted = sum(row["rejected_because"] is None for row in rows)
    print(f"{job.entry.name}: {seconds:.1f} s; {accepted} of {len(rows)} rows accepted, in {found}")


def run(label: str, *arguments: object) -> None:
    """Time a new Python process, and watch its memory."""

    def watch() -> float:
        process, peak = (
            psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT),
            0,
        )
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            psutil.wait_procs([process], timeout=0.05)
        print(process.stdout.read().decode() * (label == "match" or bool(process.returncode)), end="")
        return peak / 1e9

    seconds, peak_gb = timed(watch)
    print(f"| {label} | {seconds:.2f} s | {peak_gb:.2f} GB |", flush=True)


def run_deployments(*arguments: object) -> None:
    """Each with nothing new, against `serve`."""
    from prefect.deployments import run_deployment

    command = [sys.executable, "-m", "movielights", "serve", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as service:
        service.stdout.readline()
        try:
            for flow in ("build-movielights", "relabel-movielights", "train-clc", "evaluate-clc"):
                ended = run_deployment(f"{flow}/default", poll_interval=1)
                asked_s, started_s = ((ended.end_time - at).total_seconds() for at in (ended.created, ended.start_time))
                print(f"| {flow}: {ended.state_name} | {started_s:.2f} s, or {asked_s:.2f} s from the request | |")
        finally:
            service.terminate()


def main(work: Path) -> None:
    from prefect.settings import PREFECT_API_URL
    from prefect.testing.utilities import prefect_test_harness

    for folder in ("many", "many-store"):
        shutil.rmtree(work / folder, ignore_errors=True)
    make_store(work)
    trailer = work / "many/Film 0/trailer.mp4"
    pieces = "select='lt(mod(n,115),36)*lt(t,480)',setpts=N/24/TB,hflip,crop=ih:ih,scale=360:360"
    ffmpeg("-i", footage()["bunny"], "-an", "-vf", pieces, "-t", 150, "-preset", "superfast", trailer)
    plan = plan_of(work)
    with writing(plan.store), local_decoder(plan) as decoder:
        run_step(plan, "pictures", decoder)

    run("match", "-m", "benchmarks.scale", work, "match")
    shutil.rmtree(plan.store.path / "matches")
    (work / "many/inbox").mkdir()
    trailer.rename(work / "many/inbox/trailer.mp4")
    run("match", "-m", "benchmarks.scale", work, "match")

    store = ("--store", plan.store.path)
    with prefect_test_harness(180):
        os.environ["PREFECT_API_URL"] = PREFECT_API_URL.value()
        build = ("-m", "movielights", "build", work / "many", "--audio-encoder", "logmel", *store)
        run("build: labels, training on one film, and predictions for all", *build)
        run("build, with nothing new", *build)
        run("build --dry-run", *build, "--dry-run")
        for command in ("relabel", "status", "evaluate", "train", "models", "prune"):
            run(command, "-m", "movielights", command, *store)
        run_deployments(work / "many", *store)
    run("--help", "-m", "movielights", "--help")
    with tempfile.TemporaryDirectory() as out:
        predict = ("-m", "movielights", "predict", "--out", f"{out}/moments.json", *store)
        run("predict, of a stored film", *predict, work / "many/Film 0/film.mkv")
        run("predict --all", *predict, "--all")
        for command in ("report", "export"):
            run(command, "-m", "movielights", command, "--out", f"{out}/{command}", *store)
    seconds, _ = timed(movielights.predict, work / "many/Film 0/film.mkv", plan.store.path)
    print(f"| movielights.predict(...), of a stored film | {seconds:.2f} s | |")
    seconds, _ = timed(lambda: movielights.FeatureStore(plan.store.path).film("Film 0"))
    print(f"| FeatureStore(...).film(...) | {seconds:.2f} s | |")


if __name__ == "__main__":
    (match_only if sys.argv[2:] else main)(Path(sys.argv[1]).resolve())
