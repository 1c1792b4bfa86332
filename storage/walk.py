"""Listing the folders of a library, with their links and ignore files."""

import os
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
    inherited: dict[str, list[IgnoreFile]] = {}

    def note(error: OSError) -> None:
        folder = Path(error.filename)
        if not ignored_by(folder / "*", inherited.get(str(folder), [])):
            unusable[printable(folder)] = f"the folder cannot be read: {error.strerror}"

    starts, entered = [top], set(map(str, top.resolve().parents))
    for start in starts:
        real_start = str(start.resolve())
        for name, folders, files in os.walk(start, onerror=note):
            if (real := real_start + name.removeprefix(str(start))) in entered:
                folders.clear()
                continue
            entered.add(real)
            folder = Path(name)
            ignore_files = inherited.get(str(folder), [])
            for path in (folder / file for file in sorted(files) if file.lower() in IGNORE_FILES):
                try:
                    ignore_file = read_ignore_file(path)
                except (OSError, ValueError) as error:
                    unusable[printable(path)] = f"it cannot be read as patterns in UTF-8, so mend or remove it: {error}"
                    continue
                if not (ignore_file.hides_all and folder == top):  # the user named this folder to have it read
                    ignore_files = [*ignore_files, ignore_file]
            folders[:] = sorted(each for each in folders if not naming.SYSTEM_FOLDER.fullmatch(each))
            for child in (folder / each for each in folders):
                inherited[str(child)] = ignore_files
                if child.is_symlink():
                    starts.append(child)
            place = PurePath(*folder.parts[len(top.parts) :])
            yield Listing(folder, place, sorted(file for file in files if not file.startswith("._")), ignore_files)


def printable(path: Path) -> Path:
    """`path` itself if it is valid UTF-8, or else a copy with replacement characters."""
    text = os.fsencode(path).decode(errors="replace")
    return path if text == str(path) else Path(text)
