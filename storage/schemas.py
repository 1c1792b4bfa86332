"""The store's tables: their columns."""

from typing import Literal, get_args

import pyarrow as pa

Kind = Literal["movie", "trailer"]
Role = Literal["train", "validation", "test"]
#: In order of distance from training. A film that is given several roles takes the last.
ROLES: tuple[Role, ...] = get_args(Role)

_TEXT, _INDEX, _SECONDS, _FLAG = pa.string(), pa.int32(), pa.float64(), pa.bool_()
_FLOATS = pa.list_(pa.float32())
_SHOT = {"video_id": _TEXT, "shot": _INDEX}
_INTERVAL = {"start_s": _SECONDS, "end_s": _SECONDS}

_COLUMNS: dict[str, dict[str, pa.DataType]] = {
    "videos": {
        "video_id": _TEXT,
        "film_id": _TEXT,
        "kind": _TEXT,
        "title": _TEXT,
        "path": _TEXT,
        "duration_s": _SECONDS,
        "frame_rate": _TEXT,
        "start_timecode": _TEXT,
        "has_audio": _FLAG,
        "audio_track": _INDEX,
        "aspect_ratio": pa.float64(),
        "in_library": _FLAG,
    },
    "shots": _SHOT | _INTERVAL | {"content": _TEXT, "picture_box": _FLOATS},
    "visual_features": _SHOT | {"embedding": _FLOATS, "encoder": _TEXT, "frame_s": _SECONDS},
    "fingerprints": {"video_id": _TEXT, "times_s": pa.list_(_SECONDS), "pixels": pa.binary()},
    "sketches": {"video_id": _TEXT, "visible_s": _SECONDS, "landmarks": pa.binary(), "probes": pa.binary()},
    "thumbnails": _SHOT | {"jpeg": pa.binary()},
    "audio_features": _SHOT | {"embedding": _FLOATS, "encoder": _TEXT, "loudness_db": pa.float32()},
    "scenes": {"video_id": _TEXT, "scene": _INDEX} | _INTERVAL,
    "matches": {
        "trailer_id": _TEXT,
        "trailer_shot": _INDEX,
        "trailer_start_s": _SECONDS,
        "trailer_end_s": _SECONDS,
        "movie_id": _TEXT,
        "movie_start_s": _SECONDS,
        "movie_end_s": _SECONDS,
        "movie_shots": pa.list_(_INDEX),
        "score": pa.float32(),
        "rejected_because": _TEXT,
    },
    "labels": _SHOT | {"scene": _INDEX, "in_trailer": _FLAG, "label": pa.int8()},
    "annotations": {"video_id": _TEXT} | _INTERVAL | {"annotator": _TEXT, "highlight": _FLAG, "purpose": _TEXT},
    "splits": {"film_id": _TEXT, "role": _TEXT},
    "predictions": _SHOT
    | {"score": pa.float32(), "label_quality": pa.float32(), "in_training": _FLAG, "model_id": _TEXT},
    # A segment is five shots, and its row has the times of the middle one.
    "tags": {"video_id": _TEXT} | _INTERVAL | {"tag": _TEXT, "score": pa.float32()},
    "tag_splits": {"video_id": _TEXT, "film_id": _TEXT, "role": _TEXT},
}
SCHEMAS: dict[str, pa.Schema] = {table: pa.schema(columns) for table, columns in _COLUMNS.items()}
