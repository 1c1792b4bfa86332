"""Noticing a file that was repaired in place. It keeps its `video_id`, which samples only a few blocks."""

from pathlib import Path

from movielights.storage.errors import BadFileError
from movielights.storage.kinship import read_kinship, write_kinship
from movielights.storage.store import Recipe, Store
from movielights.storage.video_id import checksum, stamp
from movielights.storage.wording import counted
from movielights.tasks.catalogue.entries import Catalogue, Entry
from movielights.tasks.progress import Runner


def touched(store: Store, catalogue: Catalogue) -> list[Entry]:
    """The stored videos whose files may have been written to since they were last read whole."""
    stored, decoded = store.recipes("videos"), set(store.keys("shots"))
    known = (entry for key, entry in catalogue.entries.items() if key in stored and key in decoded)
    return [entry for entry in known if stored[entry.video_id].get("stamp") != stamp(entry.path)]


def is_as_stored(recipe: Recipe, path: Path) -> bool:
    """Whether a file has the bytes that were decoded. `recipe` is that of its row in `videos`."""
    return "checksum" not in recipe or recipe["stamp"] == stamp(path) or recipe["checksum"] == checksum(path)


def forget_repaired(store: Store, catalogue: Catalogue, runner: Runner) -> None:
    """Remove all that was made from a file whose bytes have changed, so that it is decoded like a new one."""
    if not (entries := touched(store, catalogue)):
        return
    runner.say(heading := f"Checksums: {counted(len(entries), 'video')}")
    with runner.progress(heading, len(entries)) as advance:
        for entry in entries:
            key, before = entry.video_id, store.recipe("videos", entry.video_id) or {}
            try:
                now: Recipe = {"stamp": stamp(entry.path), "checksum": checksum(entry.path)}
            except BadFileError as error:
                catalogue.failed[entry.path] = str(error)
                continue
            if before.get("checksum", now["checksum"]) != now["checksum"]:
                runner.say(f"{entry.path}: its content has changed, so it is decoded again")
                kinship = read_kinship(store)
                kinship.compared = [each for each in kinship.compared if each != key]
                write_kinship(store, kinship)
                store.remove("shots", key)
            store.write("videos", key, store.read("videos", key), before | now)
            advance(1)
