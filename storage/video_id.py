"""Naming a video by its content."""

import hashlib
import os
import stat
from pathlib import Path

from movielights.storage.errors import BadFileError

_BLOCKS = 8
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
        raise BadFileError(f"the file cannot be read: {error.strerror}") from error
    return content.hexdigest()[:16]
