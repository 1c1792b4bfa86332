"""The service of docker-compose.yml: `serve`, with a Prefect server on PostgreSQL."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import httpx
import psutil
import pytest
from helpers import Site, decoders_of, wait_for

from benchmarks.faults import broken_joins, differences
from benchmarks.harness import ffmpeg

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

    def start_decoding(self):
        """A build's run and its ffmpeg, frozen so that only the run's end can stop it."""
        run = self.api.post(
            f"/deployments/{self.deployment('build-movielights')['id']}/create_flow_run", json={}
        ).json()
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


def test_the_ui_shows_the_run_and_its_artifacts(service, stack, browser):
    artifacts = {each["key"]: each["id"] for each in service.api.post("/artifacts/filter", json={}).json()}
    assert {"data-set", "matches", "rejections", "label-changes"} <= artifacts.keys()
    page = browser.new_page(viewport={"width": 1400, "height": 1000})
    page.route(
        "**/*", lambda route: route.continue_() if route.request.url.startswith(service.origin) else route.abort()
    )
    page.goto(service.origin)
    page.get_by_placeholder("admin:pass").fill(f"admin:{stack.password}")
    page.keyboard.press("Enter")
    page.get_by_text("Deployments").first.wait_for()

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
    page.close()


def test_cancelling_stops_ffmpeg_and_a_killed_run_ends_as_crashed(service):
    ffmpeg("-stream_loop", 200, "-i", service.site.library / "A/A.mp4", "-c", "copy", service.site.library / "Long.mp4")
    os.utime(service.site.library / "Long.mp4", (0, 0))

    run, decoder = service.start_decoding()
    decoder.suspend()
    service.api.post(f"/flow_runs/{run['id']}/set_state", json={"state": {"type": "CANCELLING", "name": "Cancelling"}})
    wait_for(lambda: service.state(run) == "CANCELLED" and not is_alive(decoder))

    run, decoder = service.start_decoding()
    decoder.parent().kill()
    wait_for(lambda: service.state(run) == "CRASHED" and not is_alive(decoder))
    assert broken_joins(service.site.store) == []


def is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
