"""The servers that MovieLights starts when none is configured, and the deployments that `serve` makes."""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext, suppress
from contextvars import copy_context
from pathlib import Path

import httpx
import psutil
import pytest
from helpers import free_port, wait_for, write_own_modules
from prefect.client.orchestration import get_client
from prefect.runner import Runner
from prefect.settings import (
    PREFECT_API_AUTH_STRING,
    PREFECT_API_URL,
    PREFECT_HOME,
    PREFECT_SERVER_API_AUTH_STRING,
    temporary_settings,
)

from movielights.flows import server as servers
from movielights.flows.serve import register
from movielights.storage.errors import UsageError
from movielights.tasks.project import project_of


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    """Those of a user who has configured nothing."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    home = tmp_path_factory.mktemp("prefect") / "a home"
    return kept | {"PREFECT_HOME": str(home), "PREFECT_SERVER_ANALYTICS_ENABLED": "false"}


def start(site, variables, *arguments):
    command = [sys.executable, "-m", "movielights", *map(str, arguments), "--store", "store"]
    return subprocess.Popen(
        command, cwd=site.folder, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def read_until(process, text):
    printed = ""
    while text not in printed:
        line = process.stdout.readline()
        assert line, printed
        printed += line
    return printed


def test_a_deployment_runs_against_serve(site, variables, sign_in):
    """From a folder with a tasks.py of its own. The server needs its secret, and ends with `serve`."""
    write_own_modules(site.folder)
    (site.library / "B/trailers/trailer.mp4").unlink()
    api = f"http://127.0.0.1:{(port := free_port())}/api"
    with start(site, variables | {"HOME": str(site.folder)}, "serve", "library", "--port", port) as server:
        try:
            printed = read_until(server, "Ctrl-C")
            [set_up], [file] = re.findall("export .*", printed), re.findall("the line in (.*),", printed)
            secret = Path(file).read_text().strip()
            assert Path(file).stat().st_mode & 0o777 == 0o600
            assert httpx.post(f"{api}/flows/filter").status_code == 401
            with temporary_settings({PREFECT_API_URL: api}), pytest.raises(UsageError, match=r"AUTH_STRING=.*cat"):
                site.build()

            run = f"{sys.executable} -m prefect deployment run build-movielights/default"
            run += " -p 'store=~/store' -p train=false"
            subprocess.run(f"{set_up}; {run}", shell=True, env=variables, check=True)
            printed += read_until(server, ": Completed. Done: labels of 1 video.")
            assert secret not in printed + str([each.cmdline() for each in psutil.Process(server.pid).children()])
            foreign = httpx.get(f"{api}/health", headers={"Origin": "https://example.org"})
            with sign_in(f"http://localhost:{port}", secret) as page:
                page.goto(f"http://localhost:{port}/deployments")
                page.get_by_text("relabel-movielights").first.wait_for()
        finally:
            server.kill()
    assert "B" not in site.positives()
    assert "access-control-allow-origin" not in foreign.headers
    wait_for(lambda: not any(each.laddr.port == port and each.status == "LISTEN" for each in psutil.net_connections()))


def test_a_command_waits_for_its_temporary_server_keeps_others_out_and_says_when_it_is_lost(site, variables):
    with ExitStack() as stack:
        with site.store.writing():
            command = stack.enter_context(start(site, variables | {"PREFECT_CLIENT_MAX_RETRIES": "0"}, "relabel"))
            stack.callback(command.kill)
            [server] = wait_for(lambda: [each for each in psutil.Process(command.pid).children() if is_server(each)])
            [port] = wait_for(lambda: [each.laddr.port for each in server.net_connections() if each.status == "LISTEN"])
            server.suspend()
            time.sleep(6)  # longer than httpx waits for an answer by default
            server.resume()
            read_until(command, "Waiting for it to finish")
            assert httpx.post(f"http://127.0.0.1:{port}/api/flows/filter").status_code == 401
            server.kill()
        printed = command.stdout.read()
        assert command.wait() == 1
    assert "Error: The connection to the Prefect server" in printed
    assert "Traceback" not in printed
    assert "was lost" in site.status().stopped_by


def is_server(process):
    with suppress(psutil.Error):
        return "temporary" in process.cmdline()


def test_a_users_own_password_is_used_and_a_secret_that_others_can_read_is_replaced(tmp_path, monkeypatch):
    """The server itself is left out: the other tests show that it asks for the secret that it is given."""

    def secret_given(settings):
        settings |= {PREFECT_HOME: tmp_path, PREFECT_API_URL: None}
        with temporary_settings(settings), servers.server_with_ui(0) as directions:
            assert PREFECT_API_AUTH_STRING.value() not in str(directions)
            return PREFECT_API_AUTH_STRING.value()

    monkeypatch.setattr(
        servers,
        "_local_server",
        lambda kind, port, secret: nullcontext(
            {PREFECT_API_URL: "http://127.0.0.1/api", PREFECT_API_AUTH_STRING: secret}
        ),
    )
    assert secret_given({PREFECT_SERVER_API_AUTH_STRING: "me:mine", PREFECT_API_AUTH_STRING: "me:mine"}) == "me:mine"
    assert secret_given({}) == (first := secret_given({}))
    (tmp_path / "movielights-secret").chmod(0o644)
    assert secret_given({}) != first


def test_registering_again_keeps_the_one_schedule_and_an_empty_setting_removes_it(built):
    """Prefect tells scheduled runs apart by their schedule's id."""

    def schedules(cron):
        with ThreadPoolExecutor() as apart:  # from Playwright's event loop, beside which Prefect gives coroutines
            project = project_of(built.store, relabel_cron=cron)
            flows = apart.submit(copy_context().run, register, Runner(), project).result()
        with get_client(sync_client=True) as client:
            return [(each.id, each.schedule.cron) for key in flows for each in client.read_deployment_schedules(key)]

    [(key, _)] = first = schedules("0 * * * *")
    assert schedules("0 * * * *") == first
    assert schedules("5 * * * *") == [(key, "5 * * * *")]
    assert schedules("") == []
