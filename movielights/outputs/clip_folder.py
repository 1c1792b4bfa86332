"""Adding clips to a folder that may hold those of other films, and an editor's work."""

import json
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from movielights.destination import OwnFiles, staging
from movielights.outputs.clips import MANIFEST, write_clips
from movielights.storage.errors import UsageError
from movielights.tasks.highlights.prediction import Prediction

Row = dict[str, Any]


def check_clips(prediction: Prediction, out: Path) -> None:
    """Refuse now, before any clip is cut, if a clip that would be replaced has been changed."""
    own, rows = _read(out)
    replaced = {(prediction.video_id, moment.rank) for moment in prediction.moments}
    own.refuse_others(row["file"] for row in rows if (row["video_id"], row["rank"]) in replaced)


def add_clips(predictions: Sequence[Prediction], out: Path) -> None:
    """The clips of these videos take the place of their earlier ones. All other clips and their rows stay."""
    videos = {each.video_id for each in predictions}
    with staging(out) as folder:
        write_clips(predictions, folder)
        with OwnFiles.lock(out):
            own, earlier = _read(out)
            others = [row for row in earlier if row["video_id"] not in videos]
            new = _renamed(json.loads((folder / MANIFEST).read_bytes()), others, folder)
            outdated = {row["file"] for row in earlier} - {row["file"] for row in others + new}
            edited = [row for row in earlier if row["file"] in outdated and own.holds_other(row["file"])]
            (folder / MANIFEST).write_text(json.dumps(others + new + edited, indent=2) + "\n")
            own.update(folder, outdated)


def _read(out: Path) -> tuple[OwnFiles, list[Row]]:
    """A manifest that is recorded only by name is trusted, since its rows are carried over. Such clips are not."""
    own = OwnFiles(out, "clips", trusted=lambda file, _: file.name == MANIFEST)
    own.refuse_others([MANIFEST])
    if not (out / MANIFEST).exists():
        return own, []
    try:
        rows = json.loads((out / MANIFEST).read_bytes())
        list(map(itemgetter("file", "video_id", "rank"), rows))
    except (ValueError, LookupError, TypeError) as error:
        raise UsageError(f"{out / MANIFEST} is damaged. Move it away, or name another folder.") from error
    return own, rows


def _renamed(rows: list[Row], others: list[Row], folder: Path) -> list[Row]:
    """Put its `video_id` in the names of a video's clips, if another video with that title has taken them."""
    taken = {row["file"].casefold() for row in others}
    namesakes = {row["video_id"] for row in rows if row["file"].casefold() in taken}
    for row in rows:
        if row["video_id"] in namesakes:
            title, _, rank = row["file"].rpartition("-")
            row["file"] = (folder / row["file"]).rename(folder / f"{title}-{row['video_id'][:8]}-{rank}").name
    return rows
