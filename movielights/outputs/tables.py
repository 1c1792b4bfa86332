"""Predictions as JSON and CSV."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from movielights.tasks.highlights.moments import Moment
from movielights.tasks.highlights.prediction import Prediction

_CSV_COLUMNS = (
    *("title", "rank", "score", "start_s", "end_s", "duration_s", "start_timecode", "end_timecode"),
    *("start_frame", "end_frame", "first_shot", "last_shot", "path", "video_id", "model_id"),
)
_STARTS_A_FORMULA = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def describe_video(prediction: Prediction) -> dict[str, Any]:
    clock = prediction.clock
    return {
        "title": prediction.title,
        "path": str(prediction.path),
        "video_id": prediction.video_id,
        "model_id": prediction.model_id,
        "frame_rate": f"{clock.rate.numerator}/{clock.rate.denominator}",
    }


def describe_moment(prediction: Prediction, moment: Moment) -> dict[str, Any]:
    """The end is the first frame after the moment, as in an EDL."""
    clock = prediction.clock
    return vars(moment) | {
        "duration_s": round(moment.end_s - moment.start_s, 6),
        "start_frame": clock.frame(moment.start_s),
        "end_frame": clock.frame(moment.end_s),
        "start_timecode": clock.timecode(moment.start_s),
        "end_timecode": clock.timecode(moment.end_s),
    }


def write_json(predictions: Sequence[Prediction], out: Path) -> None:
    videos = [
        describe_video(each)
        | {"moments": [describe_moment(each, moment) for moment in each.moments], "shots": _describe_shots(each)}
        for each in predictions
    ]
    out.write_text(json.dumps(videos, indent=2) + "\n")


def write_csv(predictions: Sequence[Prediction], out: Path) -> None:
    """A row per moment. The byte-order mark tells a spreadsheet that the text is UTF-8."""
    with out.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(_CSV_COLUMNS)
        for each in predictions:
            for row in (describe_video(each) | describe_moment(each, moment) for moment in each.moments):
                writer.writerow(_as_text(row[column]) for column in _CSV_COLUMNS)


def _describe_shots(prediction: Prediction) -> list[dict[str, Any]]:
    columns = (prediction.start_s, prediction.end_s, prediction.scores, prediction.content)
    return [
        {"shot": shot, "start_s": start_s, "end_s": end_s, "score": round(score, 6), "content": content}
        for shot, (start_s, end_s, score, content) in enumerate(zip(*(each.tolist() for each in columns), strict=True))
    ]


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_STARTS_A_FORMULA) else cell
