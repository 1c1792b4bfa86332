"""Where results may be written, and writing them whole or not at all."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import BaseFileLock, FileLock

from movielights.storage.atomic import staged
from movielights.storage.errors import UsageError
from movielights.storage.paths import refuse_url
from movielights.storage.store import Store
from movielights.storage.wording import counted
from movielights.tasks.progress import console


def check_destination(out: Path, store: Store, videos: Iterable[Path] = ()) -> None:
    """Refuse a URL, a place in the library, the overlay or the store, and any of the videos that are being read."""
    refuse_url(out, "the output")
    folders = {name: store.manifest().get(name) for name in ("library", "overlay")} | {"store": store.path}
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
def staging(out: Path) -> Iterator[Path]:
    """An empty folder inside `out`, which is removed afterwards."""
    check_folder(out)
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".unfinished-", dir=out) as folder:
        yield Path(folder)


@contextmanager
def new_files(out: Path, kind: str, *, keep_others: bool = False) -> Iterator[Path]:
    """An empty folder. If all goes well, its files take the place of those that this `kind` of result left in `out`.

    With `keep_others`, earlier files that are not written again stay. No file that is someone else's, or that someone
    has changed, is replaced or removed.
    """
    with staging(out) as folder:
        yield folder
        with OwnFiles.lock(out):
            own = OwnFiles(out, kind, trusted=lambda file, record: file.stat().st_mtime <= record.stat().st_mtime)
            own.update(folder, outdated=set() if keep_others else set(own.digests))


class OwnFiles:
    """The files of one kind that MovieLights wrote in a folder, with a digest of each to show that it is unchanged.

    A record from version 0.1 has only names. `trusted(file, record)` says which of those files count as unchanged.
    """

    def __init__(self, out: Path, kind: str, trusted: Callable[[Path, Path], bool]) -> None:
        self.out, self.record = out, out / f".movielights-{kind}.json"
        self.digests: dict[str, list[str]] = {}
        with suppress(FileNotFoundError, ValueError):  # without a record, no file is known to be ours
            self.digests = json.loads(self.record.read_bytes())
        if isinstance(self.digests, list):
            files = {name: out / name for name in self.digests if (out / name).is_file(follow_symlinks=False)}
            self.digests = {name: [_digest(file)] if trusted(file, self.record) else [] for name, file in files.items()}

    @staticmethod
    def lock(out: Path) -> BaseFileLock:
        """Keeps two runs that share a folder from each dropping what the other has recorded."""
        return FileLock(out / ".movielights.lock")

    def holds_other(self, name: str) -> bool:
        """Whether the folder has anything else under this name than what MovieLights wrote."""
        file = self.out / name
        is_inside = file.resolve().is_relative_to(self.out.resolve())
        return file.exists(follow_symlinks=False) and not (is_inside and _digest(file) in self.digests.get(name, ()))

    def refuse_others(self, names: Iterable[str]) -> None:
        if others := sorted(filter(self.holds_other, names)):
            raise UsageError(
                f"{self._describe(others)}, and would be replaced. Move such files away, or name another folder."
            )

    def update(self, folder: Path, outdated: set[str]) -> None:
        """Move in the files of `folder`, and remove those of `outdated` that are unchanged and not among them."""
        files = (file for file in folder.rglob("*") if file.is_file())
        new = {file.relative_to(folder).as_posix(): _digest(file) for file in files}
        self.refuse_others(new)
        # Both contents are recorded meanwhile, so that after a kill every file is still known to be ours.
        self._save(self.digests | {name: [*self.digests.get(name, ()), digest] for name, digest in new.items()})
        for name in new:
            (self.out / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).replace(self.out / name)
        outdated = {name for name in outdated - new.keys() if (self.out / name).exists()}
        kept = sorted(filter(self.holds_other, outdated))
        for name in outdated.difference(kept):
            (self.out / name).unlink()
            with suppress(OSError):  # unless it still holds something
                (self.out / name).parent.rmdir()
        staying = {name: digests for name, digests in self.digests.items() if (self.out / name).exists()}
        self._save(staying | {name: [digest] for name, digest in new.items()})
        if kept:
            console.print(f"{self._describe(kept)}, so it is kept although it is out of date.")

    def _describe(self, names: list[str]) -> str:
        if names[0] not in self.digests:
            cause = "is not from MovieLights"
        else:
            cause = f"{'has' if self.digests[names[0]] else 'may have'} been changed since MovieLights wrote it"
        more = f" (like {counted(len(names) - 1, 'other file')})" if names[1:] else ""
        return f"{self.out / names[0]}{more} {cause}"

    def _save(self, digests: dict[str, list[str]]) -> None:
        with staged(self.record) as file:
            file.write_text(json.dumps(digests))


def _digest(file: Path) -> str:
    """Empty for a link or a folder, which MovieLights never writes in a file's place."""
    if file.is_symlink() or not file.is_file():
        return ""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
