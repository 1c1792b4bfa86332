import json
import os
from pathlib import Path

import pytest

from movielights.destination import new_files
from movielights.storage.errors import UsageError
from movielights.storage.paths import refuse_url

RECORD = ".movielights-report.json"


def write(out, text, *names, **options):
    with new_files(out, "report", **options) as folder:
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)


def texts(out):
    return {file.relative_to(out).as_posix(): file.read_text() for file in out.rglob("[!.]*") if file.is_file()}


def test_other_files_stay_if_asked_and_go_with_the_next_whole_result(tmp_path):
    write(tmp_path, "1", "index", "films/a", "films/b")
    write(tmp_path, "2", "index", "films/a", keep_others=True)
    assert texts(tmp_path) == {"index": "2", "films/a": "2", "films/b": "1"}
    write(tmp_path, "3", "index")
    assert (texts(tmp_path), (tmp_path / "films").exists()) == ({"index": "3"}, False)


def test_a_changed_page_is_neither_replaced_nor_removed(tmp_path):
    write(tmp_path, "1", "index", "a")
    (tmp_path / "a").write_text("x")
    with pytest.raises(UsageError, match="a has been changed"):
        write(tmp_path, "2", "index", "a")
    assert texts(tmp_path) == {"index": "1", "a": "x"}
    write(tmp_path, "2", "index")
    assert texts(tmp_path) == {"index": "2", "a": "x"}


def test_a_report_that_is_recorded_only_by_name_is_refreshed_but_for_pages_changed_since(tmp_path):
    write(tmp_path, "1", "index", "a", "edited")
    (tmp_path / RECORD).write_text(json.dumps(["a", "edited", "index", "gone"]))
    os.utime(tmp_path / "edited", ns=(0, (tmp_path / RECORD).stat().st_mtime_ns + 1000))
    write(tmp_path, "2", "index", keep_others=True)
    write(tmp_path, "3", "index")
    assert texts(tmp_path) == {"index": "3", "edited": "1"}


def test_a_damaged_record_gives_no_right_to_replace(tmp_path):
    write(tmp_path, "1", "index")
    (tmp_path / RECORD).write_text('{"ind')
    with pytest.raises(UsageError, match="name another folder"):
        write(tmp_path, "2", "index")


def test_nothing_outside_the_folder_is_removed(tmp_path):
    (out := tmp_path / "out").mkdir()
    (tmp_path / "notes").write_text("mine")
    (out / RECORD).write_text(json.dumps(["../notes"]))
    write(out, "1", "index")
    assert texts(tmp_path) == {"notes": "mine", "out/index": "1"}


def test_a_run_that_stops_between_two_files_can_be_run_again(tmp_path, monkeypatch):
    write(tmp_path, "1", "a", "b")
    replace = Path.replace

    def replace_one(file, target):
        if "2" in (texts(tmp_path)[name] for name in "ab"):
            raise KeyboardInterrupt
        return replace(file, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_one)
        write(tmp_path, "2", "a", "b")
    assert sorted(texts(tmp_path).values()) == ["1", "2"]
    write(tmp_path, "3", "a", "b")
    assert texts(tmp_path) == {"a": "3", "b": "3"}


@pytest.mark.parametrize("url", ["s3://x/y.csv", "S3://", "https://example.invalid/a", "file:///tmp/a"])
def test_a_url_is_known_even_as_a_path(url):
    for form in (url, Path(url)):
        with pytest.raises(UsageError, match="is a URL, and the store"):
            refuse_url(form, "the store")


@pytest.mark.parametrize("path", ["C:/films", "Alien: Covenant/clips", "/mnt/s3:/x", "12:30.csv"])
def test_a_colon_alone_makes_no_url(path):
    assert refuse_url(path, "the store") is None
