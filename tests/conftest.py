import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

# Before Prefect is imported: the tests get a home of their own, and never a server that the user has configured.
PREFECT_HOME = tempfile.TemporaryDirectory(prefix="prefect-home-")
for name in [name for name in os.environ if name.startswith(("PREFECT_", "MOVIELIGHTS_"))]:
    del os.environ[name]
os.environ |= {"PREFECT_HOME": PREFECT_HOME.name, "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}

import movielights.flows  # noqa: E402, F401  (turns telemetry off)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    if "TEST_DATA_DIR" not in os.environ:
        pytest.skip("TEST_DATA_DIR does not name the folder of real test data")
    return Path(os.environ["TEST_DATA_DIR"])


@pytest.fixture(scope="session")
def prefect_server():
    from prefect.testing.utilities import prefect_test_harness

    with prefect_test_harness(server_startup_timeout=180):
        yield


@pytest.fixture(scope="session")
def ingester():
    from movielights.tasks.ingest.ingester import Ingester
    from movielights.tasks.settings import Settings

    return Ingester(Settings(device="cpu", audio_encoder="logmel"))


@pytest.fixture(scope="session")
def built(tmp_path_factory, prefect_server):
    """Four short synthetic films, of which A is annotated, built and trained on. Tests only read it."""
    from helpers import Site

    from movielights.demo import make_film

    site = Site(tmp_path_factory.mktemp("built"))
    for seed, title in enumerate("ABCD"):
        make_film(site.library / title, seed, scenes=4, annotated=title == "A")
    site.build(audio_encoder="logmel", train=True)
    return site


@pytest.fixture
def site(built, tmp_path, monkeypatch):
    """A copy of `built` to change."""
    from helpers import Site

    monkeypatch.setattr("movielights.tasks.catalogue.scan._WATCH_S", 0.2)
    copy = Site(shutil.copytree(built.folder, tmp_path / "site"))
    assert copy.update(moved=True).done == {}
    return copy


@pytest.fixture
def decode_once(monkeypatch, decoded={}):  # noqa: B006
    """For tests that build many times: the real result of decoding a file is kept for the whole session."""
    from movielights.storage.video_id import checksum
    from movielights.tasks.ingest.ingester import Ingester

    def remembering(method):
        def call(self, video, edges_s, **options):
            key = method, checksum(video.path), options.get("dense"), str(edges_s)
            if key not in decoded:
                decoded[key] = method(self, video, edges_s, **options)
            return decoded[key]

        return call

    for name in ("pictures", "sound"):
        monkeypatch.setattr(Ingester, name, remembering(getattr(Ingester, name)))
    monkeypatch.setattr("movielights.tasks.catalogue.scan._RECENT_S", 0)


@pytest.fixture
def cli(monkeypatch, capsys, prefect_server):
    """Runs the command line in this process, and gives its exit status and all that it printed."""
    from movielights.cli import main

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["movielights", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, driven by Playwright."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
