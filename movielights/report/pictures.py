"""How pictures reach a page: from files beside it, or from within it.

A film's thumbnails come in chunks, which a page loads only when it shows one of their shots. A page on disk may not
fetch a file, but it may run one, so a chunk is a script.
"""

import json
from base64 import b64encode
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

from movielights.storage.store import Store

SHOTS_PER_CHUNK = 20  # about 150 kB, and a scene or two
STILLS = "stills"


def stored_jpegs(store: Store, key: str) -> list[bytes]:
    """An exported data set has none."""
    return store.read("thumbnails", key, ["jpeg"])["jpeg"].to_pylist() if store.has("thumbnails", key) else []


@dataclass(frozen=True)
class Pictures:
    """One page's JPEGs: a thumbnail of each shot, and by name the stills of its trailers' matches."""

    video_id: str
    thumbnails: list[bytes]
    stills: dict[str, bytes]

    def embedded(self) -> dict[str, list[str] | str]:
        """For a page that holds its own pictures: each in base 64, under the name that its file would have."""
        return self._chunks() | {f"{STILLS}/{name}": _text(jpeg) for name, jpeg in self.stills.items()}

    def write(self, folder: Path) -> None:
        for each in (self.video_id, STILLS):
            (folder / each).mkdir(exist_ok=True)
        for name, chunk in self._chunks().items():
            (folder / f"{name}.js").write_text(f"Pictures.arrive({json.dumps(name)}, {json.dumps(chunk)});\n")
        for name, jpeg in self.stills.items():
            (folder / STILLS / f"{name}.jpg").write_bytes(jpeg)
        if early := self.thumbnails[: 1 + len(self.thumbnails) // 2]:
            # The poster is the most detailed of these. It must not hint at the scores, or show the ending.
            (folder / f"{self.video_id}.jpg").write_bytes(max(early, key=len))

    def _chunks(self) -> dict[str, list[str]]:
        return {
            f"{self.video_id}/{number}": [_text(jpeg) for jpeg in chunk]
            for number, chunk in enumerate(batched(self.thumbnails, SHOTS_PER_CHUNK, strict=False))
        }


def _text(jpeg: bytes) -> str:
    return b64encode(jpeg).decode()
