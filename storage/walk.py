"""Listing the folders of a library, with their links and ignore files."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from movielights.storage import naming
from movielights.storage.ignore import IGNORE_FILES, IgnoreFile, ignored_by, read_ignore_file


class Listing(NamedTuple):
    """One folder. `place` is its path from the top, and `ignore_files` are its own and those above it."""

    path: Path
    place: PurePath
    files: list[str]
    ignore_files: list[IgnoreFile]


def walk(top: Path, unusable: dict[Path, str]) -> Iterator[Listing]:
    """Each folder under `top`, parents first. What cannot be read is added to `unusable`.

    Links are followed last, and never upwards or into a folder that was entered.
    """
    entered = set(map(str, top.resolve().parents))
    waiting: deque[tuple[Path, str, PurePath, list[IgnoreFile]]] = deque([(top, str(top.resolve()), PurePath(), [])])
    while waiting:
        path, real_path, place, ignore_files = waiting.popleft()
        if real_path in entered:
            continue
        entered.add(real_path)
        try:
            files, folders, links = _entries(path)
        except OSError as error:
            if not ignored_by(path / "*", ignore_files):
                unusable[printable(path)] = f"the folder cannot be read: {error.strerror}"
            continue
        for file in (path / name for name in files if name.lower() in IGNORE_FILES):
            try:
                ignore_file = read_ignore_file(file)
            except (OSError, ValueError) as error:
                unusable[printable(file)] = f"it cannot be read as patterns in UTF-8, so mend or remove it: {error}"
                continue
            if place.parts or not ignore_file.hides_all:  # the user named the top folder to have it read
                ignore_files = [*ignore_files, ignore_file]
        yield Listing(path, place, files, ignore_files)
        for name in reversed(folders):
            waiting.appendleft((path / name, real_path + os.sep + name, place / name, ignore_files))
        for name in links:
            waiting.append((path / name, str((path / name).resolve()), place / name, ignore_files))


def _entries(folder: Path) -> tuple[list[str], list[str], list[str]]:
    """The sorted names of a folder's files, folders and links to folders, without those that systems leave there."""
    files: list[str] = []
    folders: list[str] = []
    links: list[str] = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if not (Path(entry).is_dir() if entry.is_symlink() else entry.is_dir()):
                if not entry.name.startswith("._"):
                    files.append(entry.name)
            elif not naming.SYSTEM_FOLDER.fullmatch(entry.name):
                (links if entry.is_symlink() else folders).append(entry.name)
    return sorted(files), sorted(folders), sorted(links)


def printable(path: Path) -> Path:
    """`path` itself if it is valid UTF-8, or else a copy with replacement characters."""
    text = str(path)
    readable = text.encode(errors="surrogateescape").decode(errors="replace")
    return path if readable == text else Path(readable)
