"""The thumbnails from ingest, in chunks that a page loads only when it shows one of their shots.

A page on disk may not fetch a file, but it may run one, so a chunk is a script.
"""

import io
import json
from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from movielights.storage.footage import Footage
from movielights.storage.store import Store

SHOTS_PER_CHUNK = 20

Jpegs = dict[str, list[bytes]]
"""By `video_id`, a thumbnail of each shot of a film, or of each match of a trailer."""


def stored_jpegs(store: Store, key: str) -> list[bytes]:
    """An exported data set has none."""
    return store.read("thumbnails", key, ["jpeg"])["jpeg"].to_pylist() if store.has("thumbnails", key) else []


def match_jpegs(store: Store, trailer: str, matches: list[dict[str, Any]]) -> list[bytes]:
    """A picture for each of a trailer's rows in `matches`.

    A row may be for a part of a shot that its thumbnail does not show. That part gets its small grey fingerprint.
    """
    if not (thumbnails := stored_jpegs(store, trailer)):
        return []
    footage = Footage(store, trailer)
    shown_s = store.read("visual_features", trailer, ["frame_s"])["frame_s"].to_numpy()

    def picture(shot: int, start_s: float, end_s: float) -> bytes:
        if start_s <= shown_s[shot] < end_s:
            return thumbnails[shot]
        middle = np.abs(footage.times_s - (start_s + end_s) / 2).argmin(keepdims=True)
        grey = Image.fromarray(footage.pixels(middle)[0].astype(np.uint8))
        ImageOps.autocontrast(grey).save(jpeg := io.BytesIO(), "JPEG", quality=95)  # it is often part of a fade
        return jpeg.getvalue()

    return [picture(each["trailer_shot"], each["trailer_start_s"], each["trailer_end_s"]) for each in matches]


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
