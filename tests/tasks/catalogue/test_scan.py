import os
import threading

from movielights.storage.store import Store
from movielights.tasks.catalogue.scan import take_catalogue
from movielights.tasks.project import open_project


def test_copies_of_a_file_are_one_video_under_the_title_that_the_settings_hold_out(tmp_path):
    (library := tmp_path / "library").mkdir()
    for title in "ABC":
        (library / f"{title}.mkv").write_text("the same")
    (library / "movielights.toml").write_text("[splits]\nA = 'train'\nB = 'test'")
    catalogue = take_catalogue(open_project(library, Store(tmp_path / "store")))
    assert [entry.title for entry in catalogue.entries.values()] == ["B"]
    assert "a copy of" in catalogue.skipped[library / "A.mkv"]


def test_unfinished_copies_wait_and_so_do_their_trailers(tmp_path):
    (library := tmp_path / "library").mkdir()
    for name in ("Whole.mkv", "Stalled.mkv", "Stalled.mkv.aria2", "Stalled-trailer.mp4", "Reserved.mkv"):
        (library / name).write_bytes(name.encode() * 100_000)
    done = threading.Event()

    def fill_in():
        """As a copy does that reserves its size and keeps its source's modification time."""
        while not done.wait(0.05):
            with (library / "Reserved.mkv").open("r+b") as file:
                file.seek(100_000)
                file.write(os.urandom(8))
            os.utime(library / "Reserved.mkv", (0, 0))

    threading.Thread(target=fill_in).start()
    try:
        catalogue = take_catalogue(open_project(library, Store(tmp_path / "store")))
    finally:
        done.set()
    assert [entry.title for entry in catalogue.entries.values()] == ["Whole"]
    assert {path.name for path in catalogue.waiting} == {"Stalled.mkv", "Stalled-trailer.mp4", "Reserved.mkv"}
