"""A file or folder of the store, reached through a pyarrow filesystem. All the store's bytes pass through here."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
from pyarrow.fs import FileInfo, FileSelector, FileSystem, FileType, LocalFileSystem

from movielights.storage.atomic import staged

STAGING = ".staging"


@dataclass(frozen=True)
class Location:
    """`name` is relative to the store's `root`."""

    root: str
    name: str = ""
    filesystem: FileSystem = field(default_factory=LocalFileSystem)

    def __truediv__(self, name: str) -> Location:
        return Location(self.root, f"{self.name}/{name}".lstrip("/"), self.filesystem)

    def __fspath__(self) -> str:
        return f"{self.root}/{self.name}"

    __str__ = __fspath__

    def info(self) -> FileInfo:
        return self.filesystem.get_file_info(str(self))

    def exists(self) -> bool:
        return self.info().type != FileType.NotFound

    def listing(self) -> dict[str, FileInfo]:
        """What a folder holds, by name and in order. Hidden files, such as macOS's `._` copies, are left out."""
        found = self.filesystem.get_file_info(FileSelector(str(self), allow_not_found=True))
        return dict(sorted((name, each) for each in found if not (name := each.base_name).startswith(".")))

    def open(self) -> pa.NativeFile:
        return self.filesystem.open_input_file(str(self))

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return file.read()

    def write_bytes(self, content: bytes, before_replacing: Callable[[], None] = lambda: None) -> None:
        """Whole or not at all. `before_replacing` is called once the content is safe on the disk."""
        (staging := Path(self.root, STAGING)).mkdir(parents=True, exist_ok=True)
        with staged(Path(self), staging) as file:
            file.write_bytes(content)
            before_replacing()

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            self.filesystem.delete_file(str(self))
