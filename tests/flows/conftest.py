"""docker-compose.yml's own commands and variables, run natively on loopback."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import yaml
from helpers import free_port, wait_for

COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"
POSTGRES = [str(folder) for folder in Path("/usr/lib/postgresql").glob("*/bin")]
PATH = os.pathsep.join([str(Path(sys.executable).parent), *POSTGRES, os.environ["PATH"]])


@pytest.fixture(scope="session")
def compose_config():
    """Runs `docker compose config` with some variables."""
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]) and not subprocess.run([*command, "version"], capture_output=True).returncode:
            arguments = [*command, "--file", COMPOSE_FILE, "--profile", "gpu", "--profile", "dask", "config"]
            return lambda **variables: subprocess.run(arguments, env=variables | {"PATH": PATH}, capture_output=True)
    pytest.skip("Docker Compose is not installed")


class Stack(ExitStack):
    """Starts services with their hosts turned into 127.0.0.1, their ports into free ones and their paths into ours."""

    password = "p@ss/w:rd 1"

    def __init__(self, compose_config, folder):
        super().__init__()
        self.services = yaml.safe_load(compose_config(LIBRARY="/films", PASSWORD=self.password).stdout)["services"]
        self.folder, self.path = folder, PATH
        self.ports = {port: str(free_port()) for port in ("4200", "5432", "8080", "8786", "8787", "8788")}

    def native(self, text):
        text = re.sub(r"^0\.0\.0\.0$|^postgres$|(?<=//)(prefect|dask-scheduler)(?=:)", "127.0.0.1", text)
        text = re.sub("|".join(self.ports), lambda port: self.ports[port[0]], text)
        return re.sub(r"^/(?=library|overlay|store|home)", f"{self.folder}/", text)

    def start(self, name, *more, **variables):
        service = self.services[name]
        own = {key: self.native(value) for key, value in service.get("environment", {}).items() if value is not None}
        outer = {key: value for key, value in os.environ.items() if not key.startswith("PREFECT_")}
        environment = outer | {"PATH": PATH, "PREFECT_HOME": str(self.folder / name)} | own | variables
        process = self.spawn([*map(self.native, service["command"]), *more], name, env=environment, cwd=self.folder)
        wait_for(lambda: process.poll() is not None or self.is_healthy(name), 0.5)
        assert process.poll() is None, (self.folder / f"{name}.log").read_text()
        return process

    def spawn(self, command, name, **options):
        log = self.enter_context((self.folder / f"{name}.log").open("a"))
        process = self.enter_context(subprocess.Popen(command, stdout=log, stderr=log, process_group=0, **options))
        self.callback(_kill_group, process)
        return process

    def is_healthy(self, name):
        command = [self.native(each) for each in self.services[name]["healthcheck"]["test"][1:]]
        return subprocess.run(command, env={"PATH": PATH}, capture_output=True).returncode == 0


def _kill_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def stack(compose_config, tmp_path_factory):
    with Stack(compose_config, tmp_path_factory.mktemp("stack")) as running:
        yield running


@pytest.fixture(scope="session")
def sign_in(browser):
    """Gives a page that shows Prefect's UI, and that reaches nothing but its origin."""

    def open_page(origin, secret):
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(60_000)
        page.route("**/*", lambda route: route.continue_() if route.request.url.startswith(origin) else route.abort())
        page.goto(origin)
        page.get_by_placeholder("admin:pass").fill(secret)
        page.keyboard.press("Enter")
        page.get_by_text("Deployments").first.wait_for()
        return page

    return open_page
