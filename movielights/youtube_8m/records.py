"""YouTube-8M's tfrecord files (Abu-El-Haija et al., 2016), read one record at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from tfrecord import TFRecordWriter, example_pb2, tfrecord_iterator

from movielights.clc_model.video import UNRATED, Video
from movielights.storage.errors import UsageError

Level = Literal["video", "frame", "segment"]


@dataclass(frozen=True)
class Record:
    """One video, with one feature row per second, or a single row in a video-level file.

    labels: its classes. ratings: (N, 3), with columns (segment's first row, class, 1 if present or else 0).
    """

    id: bytes
    level: Level
    video: Video
    labels: NDArray[np.int64]
    ratings: NDArray[np.int64]


def dequantise(codes: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Convert the data set's 8-bit codes back to float features, in about [-2, 2]."""
    return codes.astype(np.float32) * (4 / 255) + (4 / 512 - 2)


def read_records(path: Path) -> Iterator[Record]:
    """Yield the file's videos, skipping any that has no frames."""
    try:
        with path.open("rb") as file:
            # `tfrecord` skips the CRC check, so it would read any other file's first bytes as a size to allocate.
            if (length := file.read(8)) and file.read(4) != TFRecordWriter.masked_crc(length):
                raise ValueError("it is not a tfrecord file")
        for raw in tfrecord_iterator(str(path)):
            # An Example has the same wire format as a SequenceExample with only a context.
            yield from _parse(example_pb2.SequenceExample.FromString(bytes(raw)))
    except (OSError, RuntimeError, ValueError, IndexError, OverflowError, MemoryError, DecodeError) as error:
        raise UsageError(f"{path} cannot be read as YouTube-8M records. It may be cut short: {error}") from error


def _parse(example: Any) -> Iterator[Record]:
    context, lists = example.context.feature, example.feature_lists.feature_list
    level: Level = "video" if "mean_rgb" in context else "segment" if "segment_labels" in context else "frame"
    if "id" not in context or (level != "video" and not {"rgb", "audio"} <= set(lists)):
        raise ValueError("expected `id`, and either `mean_rgb` and `mean_audio` or the lists `rgb` and `audio`")
    if level == "video":
        visual, audio = (np.array([context[name].float_list.value], np.float32) for name in ("mean_rgb", "mean_audio"))
    elif seconds := min(len(lists[name].feature) for name in ("rgb", "audio")):
        frames = ([each.bytes_list.value[0] for each in lists[name].feature[:seconds]] for name in ("rgb", "audio"))
        visual, audio = (dequantise(np.frombuffer(b"".join(each), np.uint8).reshape(seconds, -1)) for each in frames)
    else:
        return
    starts, classes = (context[name].int64_list.value for name in ("segment_start_times", "segment_labels"))
    shown = np.array(context["segment_scores"].float_list.value) > 0
    yield Record(
        id=context["id"].bytes_list.value[0],
        level=level,
        video=Video(visual, audio, np.ones(len(visual), bool), np.full(len(visual), UNRATED, np.int8)),
        labels=np.array(context["labels"].int64_list.value, np.int64),
        ratings=np.array([starts, classes, shown], np.int64).T,
    )
