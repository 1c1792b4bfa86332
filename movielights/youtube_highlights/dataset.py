"""YouTube Highlights (Sun, Farhadi and Seitz, 2014) in the layout that UMT publishes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from movielights.clc_model.video import Video
from movielights.storage.errors import UsageError

Noise = Literal["clean", "slight", "severe"]
ByDomain = dict[str, list[Video]]

ANNOTATIONS = "youtube_anno.json"
SPLITS = "splits.json"
LAYOUT = f"{ANNOTATIONS}, {SPLITS}, video_features/ and audio_features/"


@dataclass(frozen=True)
class Dataset:
    """`splits` gives each domain's ids under `train` and `val`; `val` is the test set."""

    root: Path
    annotations: dict[str, dict[str, Any]]
    splits: dict[str, dict[str, list[str]]]

    @classmethod
    def open(cls, directory: Path) -> Dataset:
        """`directory` holds the data, or the `youtube` folder that the archive unpacks to."""
        root = directory / "youtube" if (directory / "youtube" / ANNOTATIONS).is_file() else directory
        return cls(root, _read_json(root / ANNOTATIONS), _read_json(root / SPLITS))

    def training(self, noise: Noise = "clean") -> ByDomain:
        return self._read("train", noise)

    def test(self) -> ByDomain:
        return self._read("val", "clean")

    def _read(self, split: str, noise: Noise) -> ByDomain:
        videos: ByDomain = {}
        for domain in self.splits:
            try:
                found = [self._video(video_id, noise) for video_id in self.splits[domain][split]]
            except (KeyError, TypeError, ValueError, OSError, EOFError) as error:
                raise UsageError(f"The {domain} videos in {self.root} are not in UMT's layout: {error!r}") from error
            videos[domain] = [video for video in found if video is not None]
            if not any((video.labels == 1).any() for video in videos[domain]):
                raise UsageError(
                    f"{self.root} has no {domain} video with features and a highlight in the `{split}` split "
                    f"({noise} labels). Expected {LAYOUT}."
                )
        return videos

    def _video(self, video_id: str, noise: Noise) -> Video | None:
        """None for a listed video that has no files or no labels of this kind."""
        paths = [
            self.root / "video_features" / f"{video_id}_rgb.npy",
            self.root / "video_features" / f"{video_id}_opt.npy",
            self.root / "audio_features" / f"{video_id}.npy",
        ]
        if not all(path.is_file() for path in paths):
            return None
        labels = labels_of(self.annotations[video_id], noise)
        if labels is None:
            return None
        rgb, flow, audio = (np.load(path).astype(np.float32) for path in paths)
        return Video(np.hstack([rgb, flow]), audio, np.ones(len(audio), dtype=bool), labels)


def labels_of(annotation: dict[str, Any], noise: Noise) -> NDArray[np.int8] | None:
    """Table 5's positives. clean: matched clips; slight: borderline clips too; severe: clips with an MTurk vote."""
    if noise == "severe":
        votes = annotation.get("mturk")
        return (np.array(votes) >= 1).astype(np.int8) if votes else None
    return (np.array(annotation["match"]) >= (1 if noise == "clean" else 0)).astype(np.int8)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(
            f"Cannot read {path} ({error}). Expected a folder with {LAYOUT}; see docs/youtube-highlights.md."
        ) from error
    if not isinstance(content, dict) or not content:
        raise UsageError(f"Expected {path} to hold a JSON object with one or more entries.")
    return content
