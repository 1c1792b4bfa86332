import shutil

import pytest
from browsers import BROWSERS, DESKTOP, Page, start

from movielights.report import write_report
from movielights.storage.store import Store


@pytest.fixture(scope="package", params=BROWSERS)
def browser_page(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with start(request.param, downloads) as driver:
        yield Page(driver, downloads)


@pytest.fixture
def page(browser_page):
    """In each browser in turn. Fails its test on anything in the console, or any use of the network."""
    browser_page.resize(*DESKTOP)
    browser_page.faults.clear()
    yield browser_page
    browser_page.driver.get("about:blank")
    assert browser_page.faults == []


@pytest.fixture(scope="session")
def keys(built):
    """Each movie's `video_id`, by title."""
    return dict(built.sql("select title, video_id from videos where kind = 'movie'"))


@pytest.fixture(scope="session")
def report(built, tmp_path_factory):
    """The folder of `built`'s report. Tests only read it."""
    return write_report(built.store, tmp_path_factory.mktemp("report")).parent


@pytest.fixture
def out(report, tmp_path):
    """A copy of `report` to write over, which spares seeking for its stills again."""
    return shutil.copytree(report, tmp_path / "report")


@pytest.fixture
def store(built, tmp_path):
    """A copy of `built`'s store to change, with the same library."""
    return Store(shutil.copytree(built.store.path, tmp_path / "store"))
