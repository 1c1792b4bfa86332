"""The service of docker-compose.yml: `serve`, with a Prefect server on PostgreSQL."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import httpx
import psutil
import pytest
from helpers import Site, decoders_of, wait_for
from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

from benchmarks.faults import broken_joins, differences
from benchmarks.harness import ffmpeg
from movielights.storage.models import model_in_use

AWKWARD = '=<b>D*"a"* $x$ `映画` | [y](z)'


def test_compose_needs_a_password_and_opens_only_loopback(compose_config, stack):
    assert b"PASSWORD" in compose_config(LIBRARY="/films").stderr
    [port] = [port for service in stack.services.values() for port in service.get("ports", [])]
    assert "127.0.0.1" in str(port)
    libraries = [
        each for service in stack.services.values() for each in service.get("volumes", []) if "/library" in str(each)
    ]
    assert len(libraries) == 3
    assert all(each.endswith(":ro") if isinstance(each, str) else each["read_only"] for each in libraries)


def start_postgres(stack):
    if not shutil.which("initdb", path=stack.path):
        pytest.skip("PostgreSQL is not installed")
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    options = {"env": {"PATH": stack.path}, "cwd": folder, "user": "nobody" if os.geteuid() == 0 else None}
    folder.chmod(0o777)
    (folder / "password").write_text(stack.password)
    initdb = "initdb data --username prefect --pwfile password --auth-host scram-sha-256 -E UTF8 --no-sync"
    subprocess.run(initdb.split(), check=True, capture_output=True, **options)
    subprocess.run(
        ["postgres", "--single", "-D", "data", "postgres"],
        input=b"create database prefect",
        capture_output=True,
        check=True,
        **options,
    )
    server = stack.spawn(
        ["postgres", "-D", "data", "-h", "127.0.0.1", "-p", stack.ports["5432"], "-k", folder, "-F"],
        "postgres",
        **options,
    )
    stack.callback(server.wait)
    stack.callback(server.send_signal, signal.SIGINT)
    wait_for(lambda: stack.is_healthy("postgres"))


class Service:
    def __init__(self, stack, site):
        self.site, self.origin = site, f"http://127.0.0.1:{stack.ports['4200']}"
        self.api = httpx.Client(base_url=f"{self.origin}/api", auth=("admin", stack.password), timeout=60)
        self.process = psutil.Process(stack.start("movielights").pid)

    def deployment(self, flow):
        return self.api.get(f"/deployments/name/{flow}/default").json()

    def runs(self, flow, *states):
        query = {
            "deployments": {"id": {"any_": [self.deployment(flow)["id"]]}},
            "flow_runs": {"state": {"type": {"any_": states}}},
        }
        return self.api.post("/flow_runs/filter", json=query).json()

    def of_run(self, things, run):
        return self.api.post(f"/{things}/filter", json={"flow_runs": {"id": {"any_": [run["id"]]}}}).json()

    def artifacts(self):
        """The id of the newest one with each key."""
        return {each["key"]: each["latest_id"] for each in self.api.post("/artifacts/latest/filter", json={}).json()}

    def start(self, flow, **parameters):
        address = f"/deployments/{self.deployment(flow)['id']}/create_flow_run"
        return self.api.post(address, json={"parameters": parameters}).json()

    def ending(self, run):
        """What `serve` prints about the end of a run, once its process has gone too."""
        printed = self.site.folder / "movielights.log"
        [line] = wait_for(lambda: re.findall(f"{run['name']}: (.*)", printed.read_text()))
        wait_for(lambda: not self.process.children())
        return line

    def log(self, run):
        entries = self.api.post("/logs/filter", json={"logs": {"flow_run_id": {"any_": [run["id"]]}}}).json()
        return "\n".join(each["message"] for each in entries)

    def start_decoding(self):
        """A build's run and its ffmpeg, frozen so that only the run's end can stop it."""
        run = self.start("build-movielights")
        [decoder, *_] = wait_for(lambda: decoders_of(self.process), 0.005)
        return run, decoder

    def state(self, run):
        return self.api.get(f"/flow_runs/{run['id']}").json()["state"]["type"]


@pytest.fixture(scope="module")
def service(built, stack):
    """A served library, once a trailer that was dropped into it has been taken in by the schedule."""
    site = Site(shutil.copytree(built.folder, stack.folder, dirs_exist_ok=True))
    (site.folder / "overlay").mkdir()
    site.set("relabel_cron = '* * * * * */10'\nepochs = 2")
    (site.library / "D").rename(site.library / AWKWARD)
    held_back = (site.library / "B/trailers/trailer.mp4").rename(site.folder / "trailer.mp4")
    site.build(moved=True)
    site.prune()

    start_postgres(stack)
    stack.start("prefect")
    served = Service(stack, site)
    held_back.rename(site.library / "B/trailers/trailer.mp4")
    wait_for(
        lambda: (
            served.runs("relabel-movielights", "RUNNING") and site.store.keys("matches") == built.store.keys("matches")
        )
    )
    served.api.post(f"/deployments/{served.deployment('relabel-movielights')['id']}/pause_deployment")
    wait_for(lambda: not served.runs("relabel-movielights", "RUNNING", "PENDING"))
    runs = served.runs("relabel-movielights", "COMPLETED")
    [served.run] = [run for run in runs if any(": " in each["name"] for each in served.of_run("task_runs", run))]
    return served


def test_a_dropped_trailer_is_labelled_by_the_schedule_with_no_film_decoded(service, built):
    names = {each["name"] for each in service.of_run("task_runs", service.run) if ": " in each["name"]}
    assert names == {f"{step}: B/trailer.mp4" for step in ("pictures", "sound", "matches")} | {"labels: B.mp4"}
    assert service.run["auto_scheduled"]
    assert set(differences(service.site.store, built.store)) <= {"videos"}  # in which D has another title
    assert service.site.positives()["B"] == built.positives()["B"]


def test_the_server_needs_the_password_and_describes_each_parameter(service):
    assert httpx.post(f"{service.origin}/api/flows/filter").status_code == 401
    for flow in ("build-movielights", "relabel-movielights", "train-clc", "evaluate-clc", "tag-segments"):
        parameters = service.deployment(flow)["parameter_openapi_schema"]["properties"]
        assert all(each["description"] and each.keys() & {"type", "anyOf"} for each in parameters.values())
    [watch] = service.api.post("/automations/filter").json()
    assert watch["actions"][0]["state"] == "CRASHED"


@pytest.fixture(scope="module")
def page(service, stack, sign_in):
    with sign_in(service.origin, f"admin:{stack.password}") as signed_in:
        yield signed_in


def test_the_ui_shows_the_run_and_its_artifacts(service, stack, page):
    artifacts = service.artifacts()
    assert {"data-set", "matches", "rejections", "label-changes"} <= artifacts.keys()
    page.goto(f"{service.origin}/runs/flow-run/{service.run['id']}?tab=Task+Runs")
    page.get_by_text("matches: B/trailer.mp4").first.wait_for()
    page.screenshot(path=stack.folder / "run.png")
    page.goto(f"{service.origin}/artifacts/artifact/{artifacts['matches']}")
    page.get_by_role("cell", name=AWKWARD, exact=True).wait_for()
    page.screenshot(path=stack.folder / "matches.png")
    for key in ("label-timelines", "learning-curves", "scores-people"):
        page.goto(f"{service.origin}/artifacts/artifact/{artifacts[key]}")
        page.wait_for_function("document.querySelector('img[src^=\"data:image/svg+xml;base64\"]')?.naturalWidth > 500")
        page.screenshot(path=stack.folder / f"{key}.png")


def test_the_ui_has_the_summary_the_score_and_how_the_model_was_trained(service, stack, page):
    score = model_in_use(service.site.store).read("evaluation")["people"]["map"]
    assert service.ending(service.run).startswith("Completed. Done: pictures of 1 video")
    assert f"mAP {score:.1f} (chance " in service.ending(service.run)
    page.goto(f"{service.origin}/runs/flow-run/{service.run['id']}")
    page.get_by_text(re.compile(rf"Splits +2 train.*held-out film:\s+mAP {score:.1f}", re.DOTALL)).wait_for()
    page.screenshot(path=stack.folder / "log.png", full_page=True)

    trainings = service.api.post("/flow_runs/filter", json={"flows": {"name": {"any_": ["train-clc"]}}}).json()
    [training] = [each for each in trainings if "Trained model" in service.log(each)]  # a later run may find it done
    page.goto(f"{service.origin}/runs/flow-run/{training['id']}")
    page.get_by_text("Settings: preset default, 2 epochs, seed 0.").wait_for()
    page.get_by_text(re.compile(r"Its validation mAP is \d+\.\d, at epoch \d")).first.wait_for()


def test_a_bad_file_fails_a_run_with_its_cause_in_sight_until_it_is_mended(service, stack, page):
    (folder := service.site.library / ("long" * 60)).mkdir()
    (bad := folder / f"{'name' * 60}.mp4").touch()
    run = service.start("build-movielights", train=False)
    assert service.ending(run) == f"Failed. {bad}: the file is empty"
    assert "Failed:" in service.log(run)
    assert "Traceback" not in service.log(run)
    page.goto(f"{service.origin}/artifacts/artifact/{service.artifacts()['failures']}")
    cause = wait_for(page.get_by_role("cell", name="the file is empty").bounding_box)  # the table is drawn twice
    page.screenshot(path=stack.folder / "failures.png")
    assert cause["x"] + cause["width"] < page.viewport_size["width"]

    shutil.rmtree(folder)
    server = {PREFECT_API_URL: f"{service.origin}/api", PREFECT_API_AUTH_STRING: f"admin:{stack.password}"}
    with temporary_settings(server):
        service.site.build()
    page.goto(f"{service.origin}/artifacts/artifact/{service.artifacts()['failures']}")
    page.get_by_text("Files that could not be used: none").wait_for()
    page.screenshot(path=stack.folder / "no-failures.png")
    assert page.get_by_text("the file is empty").count() == 0


def test_a_relative_store_is_refused_with_no_traceback(service):
    run = service.start("build-movielights", store="elsewhere")
    assert service.ending(run).startswith("Failed. `store` is 'elsewhere'")
    assert "Give the whole path" in service.log(run)
    assert "Traceback" not in service.log(run)
    assert not (service.site.folder / "elsewhere").exists()


def test_cancelling_stops_ffmpeg_and_a_killed_run_ends_as_crashed(service):
    ffmpeg("-stream_loop", 200, "-i", service.site.library / "A/A.mp4", "-c", "copy", service.site.library / "Long.mp4")
    os.utime(service.site.library / "Long.mp4", (0, 0))

    run, decoder = service.start_decoding()
    decoder.suspend()
    service.api.post(f"/flow_runs/{run['id']}/set_state", json={"state": {"type": "CANCELLING", "name": "Cancelling"}})
    wait_for(lambda: service.state(run) == "CANCELLED" and not is_alive(decoder))
    assert service.ending(run).startswith("Cancelled.")
    ended = wait_for(
        lambda: [each for each in service.of_run("task_runs", run) if "Long" in each["name"] and each["end_time"]]
    )
    assert [each["state_type"] for each in ended] == ["CANCELLED"]

    run, decoder = service.start_decoding()
    decoder.parent().kill()
    wait_for(lambda: service.state(run) == "CRASHED" and not is_alive(decoder))
    assert service.ending(run).startswith("Crashed.")
    assert broken_joins(service.site.store) == []


def is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
