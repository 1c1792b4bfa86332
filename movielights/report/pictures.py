"""The thumbnails from ingest, in chunks that a page loads only when it shows one of their shots.

A page on disk may not fetch a file, but it may run one, so a chunk is a script.
"""

import json
from base64 import b64encode
from pathlib import Path
from typing import Any

from storage.store import Store

SHOTS_PER_CHUNK = 20

Jpegs = dict[str, list[bytes]]
"""A thumbnail of each shot of some videos, by `video_id`."""


def stored_jpegs(store: Store, key: str) -> list[bytes]:
    """An exported data set has none."""
    return store.read("thumbnails", key, ["jpeg"])["jpeg"].to_pylist() if store.has("thumbnails", key) else []


def chunks(jpegs: Jpegs) -> dict[str, list[str]]:
    return {
        f"{key}/{first // SHOTS_PER_CHUNK}": [
            b64encode(each).decode() for each in shots[first : first + SHOTS_PER_CHUNK]
        ]
        for key, shots in jpegs.items()
        for first in range(0, len(shots), SHOTS_PER_CHUNK)
    }


def write_chunks(jpegs: Jpegs, folder: Path) -> None:
    for name, chunk in chunks(jpegs).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / f"{name}.js").write_text(f"Pictures.arrive({json.dumps(name)}, {json.dumps(chunk)});\n")


def poster(film: dict[str, Any], jpegs: Jpegs, folder: Path, address: str) -> str | None:
    """Write the most detailed of a film's early thumbnails, and give its address. The scores play no part in that."""
    shots, key = jpegs[film["video_id"]], film["video_id"]
    if not shots:
        return None
    (folder / f"{key}.jpg").write_bytes(max(shots[: 1 + len(shots) // 2], key=len))
    return f"{address}/{key}.jpg"
