"""Writing a file or a folder whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def staged(target: Path, within: Path | None = None) -> Iterator[Path]:
    """A path in an empty folder. What is written there is flushed, and becomes `target` in one step if all goes well.

    That folder is made `within` another on the same disk, or else beside the target.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".unfinished-", dir=within or target.parent) as folder:
        yield (path := Path(folder, f"result{target.suffix}"))
        for file in filter(Path.is_file, [path, *path.rglob("*")]):
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        path.replace(target)
