"""The noise-learning paper's Tables 1 to 4 on UCF-Crime, and its two claims as paired differences.

python -m benchmarks.ucf_crime           the tables
python -m benchmarks.ucf_crime --time    how long the slowest model takes to train

The unrated videos are the noisy set. The rated ones are split in two by video: clean and test, then swapped.
"""

import sys
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from rich import print

from benchmarks.harness import test_data, timed
from movielights.clc_model.metrics import chance_map, map_at_k
from movielights.clc_model.tagging.config import TagConfig
from movielights.clc_model.tagging.network import Classifier
from movielights.clc_model.tagging.segments import TaggedVideo, in_memory
from movielights.clc_model.tagging.training import pretrain, refine
from movielights.clc_model.video import UNRATED, Video
from movielights.youtube_8m import tables
from movielights.youtube_8m.paper import MODELS, TABLES, config_of, pretraining_of
from movielights.youtube_8m.protocol import ensemble, row_maps, score_all, summarise
from movielights.youtube_8m.records import dequantise

SEEDS, HALVES, RESAMPLES = range(3), (0, 1), 2000
SHARED = TagConfig(dropout=0.5, alpha=20.0)
#: What each clean half chooses among, for each pooling. Both methods get as many tries.
CANDIDATES = {
    "fine-tuning": [{"clean_learning_rate": rate} for rate in (0.00002, 0.0002, 0.002)],
    "noise-learning": [{"alpha": 20}, {"alpha": 1}, {"alpha": 1, "clean_learning_rate": 0.002}],
}


@cache
def read_videos() -> tuple[list[TaggedVideo], list[TaggedVideo]]:
    """The unrated videos and the rated. A normal video is rated for every class, any other for its own only."""
    with np.load(test_data() / "data" / "ucf-crime.npz") as data:
        features = dequantise(np.concatenate([data["rgb"], data["flow"]], axis=-1))
        classes, kinds, ratings = np.arange(len(data["classes"])), data["video_class"], data["segment_label"]
    videos = []
    for rows, kind, rating in zip(features, kinds, ratings, strict=True):
        video = Video(rows, rows[:, :0], np.zeros(len(rows), bool), rating)
        middles = np.flatnonzero(rating != UNRATED)
        labels = np.where((classes == kind) | (kind < 0), rating[middles, None], UNRATED).astype(np.int8)
        videos.append(TaggedVideo(video, (classes == kind).astype(np.int8), middles, labels))
    return [each for each in videos if not len(each.middles)], [each for each in videos if len(each.middles)]


def halve(videos: list[TaggedVideo]) -> tuple[list[TaggedVideo], list[TaggedVideo]]:
    """Two random halves, each with half of every class."""
    order = sorted(in_memory(videos)(np.random.default_rng(0)), key=lambda each: each.tags.tolist())
    return order[::2], order[1::2]


def labels_of(videos: list[TaggedVideo]) -> NDArray[np.int8]:
    return np.concatenate([each.labels for each in videos])


@cache
def pretrained(config: TagConfig) -> Classifier:
    return pretrain(in_memory(read_videos()[0]), config)


def trial(config: TagConfig, start: TagConfig, half: int, fold: int | None = None) -> NDArray[np.float32]:
    """Learn from one half and score the other; or with a `fold`, do the same inside that half."""
    noisy, rated = read_videos()
    parts, clean = (halve(rated), half) if fold is None else (halve(halve(rated)[half]), fold)
    return score_all(refine(pretrained(start), in_memory(noisy), in_memory(parts[clean]), config), parts[1 - clean])


@cache
def choose(pooling: str, method: str, half: int) -> dict[str, float]:
    """The best of the candidates by two-fold cross-validation inside the clean half."""
    config = replace(SHARED, pooling=pooling, method=method)
    folds = halve(halve(read_videos()[1])[half])

    def merit(candidate: dict[str, float]) -> float:
        scores = [trial(replace(config, **candidate), pretraining_of(config), half, fold) for fold in HALVES]
        return sum(map_at_k(scores[fold], labels_of(folds[1 - fold])) for fold in HALVES)

    print(f"Half {half}, {pooling}, {method}:", best := max(CANDIDATES[method], key=merit))
    return best


def scores_of(seed: int, half: int) -> dict[str, NDArray[np.float32]]:
    """Each model's scores of the other half, and those of Table 3's models with no second stage."""
    scores = {}
    for model in MODELS:
        config = config_of(model, replace(SHARED, seed=seed))
        start = pretraining_of(config)
        scores[model] = trial(replace(config, **choose(config.pooling, config.method, half)), start, half)
        scores[f"{model}, pre-trained"] = trial(start, start, half)
    return scores


def resampled_maps(scores: NDArray[np.float32], videos: list[TaggedVideo], counts: NDArray[np.int64]) -> np.ndarray:
    """MAP in percent for each row of `counts` (resamples, videos), which says how often each video is drawn."""
    labels, owner = labels_of(videos), np.repeat(np.arange(len(videos)), [len(each.middles) for each in videos])
    aps = []
    for column, truth in zip(scores.T, labels.T, strict=True):
        order = np.argsort(-column)
        order = order[truth[order] != UNRATED]
        hit, owns = truth[order] == 1, np.eye(len(videos))[owner[order]]
        weights = counts[:, owner[order][hit]]
        precision = weights.cumsum(axis=1) / np.maximum(counts @ owns.cumsum(axis=0)[hit].T, 1)
        aps.append((precision * weights).sum(axis=1) / np.where(weights.any(axis=1), weights.sum(axis=1), np.nan))
    return 100 * np.nanmean(aps, axis=0)


def main() -> None:
    tests = halve(read_videos()[1])[::-1]
    scores = {(seed, half): scores_of(seed, half) for seed in SEEDS for half in HALVES}
    maps = {(seed, half): row_maps(each, labels_of(tests[half])) for (seed, half), each in scores.items()}
    by_seed = [{row: (maps[seed, 0][row] + maps[seed, 1][row]) / 2 for row in maps[seed, 0]} for seed in SEEDS]
    chance = 100 * np.mean([chance_map(labels_of(videos)) for videos in tests])
    print(*tables({"tables": summarise(by_seed), "level": "segment", "chance_map": chance}))

    random = np.random.default_rng(0)
    draws = [random.multinomial(len(each), [1 / len(each)] * len(each), RESAMPLES) for each in tests]
    counts = [np.vstack([np.ones_like(each[0]), each]) for each in draws]

    @cache
    def figures(*members: str) -> np.ndarray:
        """The MAP over seeds and halves: first of the test videos as they are, then of each resample."""
        runs = scores.items()
        return np.mean([resampled_maps(ensemble(s, members), tests[h], counts[h]) for (_, h), s in runs], axis=0)

    def show(name: str, ours: np.ndarray, theirs: np.ndarray) -> None:
        low, high = np.quantile((ours - theirs)[1:], [0.025, 0.975])
        print(f"{name}: {ours[0]:.1f} - {theirs[0]:.1f} = {ours[0] - theirs[0]:+.1f} ({low:+.1f} to {high:+.1f})")

    poolings = ("DBoF", "NetVLAD", "NeXtVLAD")
    for name, rival in (("fine-tuning", "{}"), ("pre-training alone", "{}, pre-trained")):
        pairs = {pooling: (figures(f"{pooling}, noise"), figures(rival.format(pooling))) for pooling in poolings}
        for pooling, pair in (pairs | {"mean": np.mean(list(pairs.values()), axis=0)}).items():
            show(f"Noise learning over {name}, {pooling}", *pair)
    for row in TABLES["Table 4: ensembles"]:
        best = max(row.members, key=lambda member: figures(member)[0])
        show(f"{row.name} over {best}", figures(*row.members), figures(best))


def time_slowest() -> None:
    noisy, rated = read_videos()
    for model in ("NeXtVLAD, noise", "Mix, late 4"):
        config = replace(config_of(model, SHARED), method="noise-learning")
        first_s, start = timed(pretrained, config)
        second_s, _ = timed(refine, start, in_memory(noisy), in_memory(halve(rated)[0]), config)
        print(f"{model}: pre-training {first_s:.0f} s, noise learning {second_s:.0f} s")


if __name__ == "__main__":
    torch.set_num_threads(1)
    time_slowest() if "--time" in sys.argv else main()
