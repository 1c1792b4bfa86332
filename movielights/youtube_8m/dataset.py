"""A folder of YouTube-8M files as three streams: noisy videos, clean segments, and test segments."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from movielights.clc_model.tagging.segments import SEGMENT_ROWS, TaggedVideo
from movielights.clc_model.video import UNRATED
from movielights.storage.errors import UsageError
from movielights.youtube_8m.records import Level, Record, read_records

PARTS = 5  # one part in five is held out for testing
MOST_RATED_VIDEOS = 50_000  # caps the stand-ins for segment data at about its real size, 47,000 videos


class Dataset:
    """The data set's own test labels are not public, so a fifth of the rated videos, by id, are held out.

    With no segment-level file, whole videos are used as segments: a fifth as the test set, a fifth as the clean set.
    """

    def __init__(self, directory: Path) -> None:
        files: dict[Level, list[Path]] = defaultdict(list)
        for path in sorted(directory.rglob("[!.]*.tfrecord")):
            if first := next((record for record in read_records(path) if _is_labelled(record)), None):
                files[first.level].append(path)
        if not files:
            raise UsageError(f"{directory} holds no labelled .tfrecord file. See docs/noise-learning.md.")
        self.has_segments = bool(files["segment"])
        # Frame-level and video-level files hold the same videos, so prefer the frame level.
        self._noisy_files = (files["frame"] or files["video"]) + files["segment"]
        self._rated_files, self._test, self._clean = self._share_out(files["segment"] or self._noisy_files)
        tested, taught = (
            {shown for classes in part.values() for shown in classes} for part in (self._test, self._clean)
        )
        if not tested & taught:
            raise UsageError(f"{directory} has too few rated videos: no class is both in the clean and the test part.")
        self.classes = np.array(sorted(tested | taught if self.has_segments else tested & taught))

    def noisy(self, random: np.random.Generator) -> Iterator[TaggedVideo]:
        return self._read(self._noisy_files, lambda key: key not in self._test, random)

    def clean(self, random: np.random.Generator) -> Iterator[TaggedVideo]:
        return self._read(self._rated_files, self._clean.__contains__, random)

    def test(self) -> Iterator[TaggedVideo]:
        return self._read(self._rated_files, self._test.__contains__, np.random.default_rng(0))

    def _share_out(self, files: list[Path]) -> tuple[list[Path], dict[bytes, set[int]], dict[bytes, set[int]]]:
        """Split by a hash of the id. Return the files read, and the positive classes of each test and clean video."""
        used, test, clean = [], {}, {}
        for path in files:
            used.append(path)
            for record in filter(_is_labelled, read_records(path)):
                shown = record.ratings[record.ratings[:, 2] == 1, 1] if self.has_segments else record.labels
                if self.has_segments and not len(record.ratings):
                    continue
                if (part := zlib.crc32(record.id) % PARTS) == 0:
                    test[record.id] = set(shown.tolist())
                elif part == 1 or self.has_segments:
                    clean[record.id] = set(shown.tolist())
            if not self.has_segments and len(test) >= MOST_RATED_VIDEOS // PARTS:
                break
        return used, test, clean

    def _read(
        self, files: list[Path], wanted: Callable[[bytes], bool], random: np.random.Generator
    ) -> Iterator[TaggedVideo]:
        for index in random.permutation(len(files)):
            records = filter(_is_labelled, read_records(files[index]))
            yield from (self._tagged(record) for record in records if wanted(record.id))

    def _tagged(self, record: Record) -> TaggedVideo:
        """Only the (segment, class) pairs that the record lists get a label; the rest are `UNRATED`."""
        tags, last = np.isin(self.classes, record.labels).astype(np.int8), len(record.video) - 1
        if not self.has_segments:
            return TaggedVideo(record.video, tags, np.array([last // 2]), tags[None])
        starts, segment = np.unique(record.ratings[:, 0], return_inverse=True)
        labels = np.full((len(starts), len(tags)), UNRATED, np.int8)
        for row, (_, rated, shown) in zip(segment, record.ratings, strict=True):
            labels[row, self.classes == rated] = shown
        return TaggedVideo(record.video, tags, (starts + SEGMENT_ROWS // 2).clip(0, last), labels)


def _is_labelled(record: Record) -> bool:
    return bool(len(record.labels) or len(record.ratings))
