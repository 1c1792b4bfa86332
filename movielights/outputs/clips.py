"""Moments as video: one reel, or a folder with a file for each."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

from movielights.outputs.tables import describe_moment, describe_video
from movielights.tasks.highlights.prediction import Prediction, naming
from movielights.tasks.media.cut import Cutter, join
from movielights.tasks.media.probe import probe
from movielights.tasks.progress import progress_bar

MANIFEST = "manifest.json"
_MOST_NAME_BYTES = 120


def write_reel(predictions: Sequence[Prediction], out: Path) -> None:
    """In the order of the films, at the size and rate of the first. The parts are left beside `out`."""
    parts: list[tuple[Path, Fraction]] = []
    to = None
    with progress_bar(sum(len(each.moments) for each in predictions)) as advance:
        for prediction in filter(lambda each: each.moments, predictions):
            with _cutting(prediction) as cutter:
                to = to or cutter.format
                for moment in sorted(prediction.moments, key=lambda each: each.start_s):
                    part = out.with_name(f"{len(parts)}.mov")
                    parts.append((part, cutter.write_part(moment.start_s, moment.end_s, part, to)))
                    advance(1)
    join(parts, out)


def write_clips(predictions: Sequence[Prediction], folder: Path) -> None:
    """Each clip is named by its film and its rank, and starts at its timecode in the film."""
    manifest, names = [], [_plain_name(each.title) for each in predictions]
    with progress_bar(sum(len(each.moments) for each in predictions)) as advance:
        for prediction, name in zip(predictions, names, strict=True):
            if not prediction.moments:
                continue
            if sum(other.casefold() == name.casefold() for other in names) > 1:
                name += f"-{prediction.video_id[:8]}"
            with _cutting(prediction) as cutter:
                for moment in prediction.moments:
                    row, file = describe_moment(prediction, moment), f"{name}-{moment.rank:02}.mp4"
                    cutter.write_clip(moment.start_s, moment.end_s, folder / file, row["start_timecode"])
                    manifest.append({"file": file} | describe_video(prediction) | row)
                    advance(1)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")


@contextmanager
def _cutting(prediction: Prediction) -> Iterator[Cutter]:
    with naming(prediction.path):
        yield Cutter(probe(prediction.path, prediction.audio_track), prediction.edges_s[-1])


def _plain_name(title: str) -> str:
    """Safe on any file system and in a shell, in the title's own script."""
    words = re.sub(r"[\x00-/:-@\[-`{-\x7f\s]+", "-", title).encode(errors="ignore")[:_MOST_NAME_BYTES]
    return words.decode(errors="ignore").strip("-") or "clip"
