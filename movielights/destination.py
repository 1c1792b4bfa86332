"""Where results may be written, and writing them whole or not at all."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from movielights.storage.errors import UsageError
from movielights.storage.store import Store

_UNFINISHED = ".unfinished-"


def check_destination(out: Path, store: Store, videos: Iterable[Path] = ()) -> None:
    """Refuse a place in the library, the overlay or the store, and any of the videos that are being read."""
    folders = store.manifest().model_dump(include={"library", "overlay"}) | {"store": store.path}
    for name, folder in folders.items():
        if folder and any(place.is_relative_to(Path(folder).resolve()) for place in (out.resolve(), out.absolute())):
            raise UsageError(f"{out} is in the {name}, {folder}, where results are never written. Name another place.")
    if out.exists() and any(video.exists() and out.samefile(video) for video in videos):
        raise UsageError(f"{out} is one of the videos to read. Name another file for the result.")
    if blocker := next((parent for parent in out.parents if parent.is_file()), None):
        raise UsageError(f"{out} cannot be written, as {blocker} is a file.")


def check_folder(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is a file, and a folder is needed.")


@contextmanager
def new_files(out: Path, kind: str) -> Iterator[Path]:
    """An empty folder. If all goes well, its files take the place of those that this `kind` of result left in `out`.

    No other file in `out` is replaced or removed.
    """
    check_folder(out)
    out.mkdir(parents=True, exist_ok=True)
    record = out / f".movielights-{kind}.json"
    ours = set(json.loads(record.read_bytes())) if record.exists() else set()
    with TemporaryDirectory(prefix=_UNFINISHED, dir=out) as name:
        yield (folder := Path(name))
        files = {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}
        for file in sorted(files - ours):
            if (out / file).exists():
                raise UsageError(f"{out / file} is there already, and is not from MovieLights. Name another folder.")
        record.write_text(json.dumps(sorted(files | ours)))
        for file in files:
            (out / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).replace(out / file)
    for old in (out / file for file in ours - files):
        if old.resolve().is_relative_to(out.resolve()):
            old.unlink(missing_ok=True)
            with suppress(OSError):  # unless it still holds something
                old.parent.rmdir()
    record.write_text(json.dumps(sorted(files)))
