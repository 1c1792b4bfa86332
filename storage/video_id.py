"""Naming a video by its content, and telling whether its file has changed."""

import hashlib
import os
import stat
from pathlib import Path

import xxhash

from movielights.storage.errors import BadFileError, PassingFaultError

_BLOCKS = 8  # few enough to scan thousands of films on a slow disk
_BLOCK_BYTES = 32 * 1024


def video_id(path: Path) -> str:
    """A hash of the file's size and of blocks spread evenly from its first byte to its last."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would wait for ever
            raise BadFileError("it is not an ordinary file")
        with path.open("rb", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            if size == 0:
                raise BadFileError("the file is empty")
            content = hashlib.sha256(str(size).encode())
            for block in range(_BLOCKS):
                file.seek(max(0, size - _BLOCK_BYTES) * block // (_BLOCKS - 1))
                content.update(file.read(_BLOCK_BYTES))
    except OSError as error:
        raise PassingFaultError(f"the file cannot be read: {error.strerror}") from error
    return content.hexdigest()[:16]


def checksum(path: Path) -> str:
    """A hash of every byte, which shows a repair that `video_id` does not."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
    except OSError as error:
        raise PassingFaultError(f"the file cannot be read: {error.strerror}") from error


def stamp(path: Path) -> list[int]:
    """A file's size and its times of change, in ns. No write leaves all three alone. Zeros for a file that is gone."""
    try:
        status = path.stat()
    except OSError:
        return [0, 0, 0]
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
