"""Training the paper's models on YouTube-8M, and scoring each row of its tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from movielights.clc_model.metrics import chance_map, map_at_k
from movielights.clc_model.tagging.config import TagConfig
from movielights.clc_model.tagging.network import Classifier
from movielights.clc_model.tagging.segments import TaggedVideo
from movielights.clc_model.tagging.tagger import Tagger, best_tags
from movielights.clc_model.tagging.training import pretrain, refine
from movielights.youtube_8m.dataset import Dataset
from movielights.youtube_8m.paper import MODELS, TABLES, Row, config_of, pretraining_of

#: The training schedule of section 4.1. The paper gives no layer sizes, so those are our defaults.
PAPER = TagConfig(
    epochs=5, learning_rate=0.0002, draws=1, clean_epochs=3, clean_learning_rate=0.0002, noisy_per_clean=20, alpha=20
)

Scores = Mapping[str, NDArray[np.float32]]
"""Each model's scores of the test segments, (segments, classes)."""


def run(
    directory: Path,
    config: TagConfig = PAPER,
    *,
    seeds: Sequence[int] = (0,),
    device: str = "cpu",
    on_progress: Callable[[float], None] | None = None,
) -> dict[str, Any]:
    """Tables 1 to 4 as a JSON-able dict, with every MAP@100,000 in percent. `on_progress` gets the share done."""
    dataset = Dataset(Path(directory))
    labels = np.concatenate([tagged.labels for tagged in dataset.test()])

    @lru_cache(maxsize=1)
    def pretrained(config: TagConfig) -> Classifier:
        return pretrain(dataset.noisy, config, device=device)

    by_seed: list[dict[Row, float]] = []
    for seed in seeds:
        scores = {}
        for model in MODELS:
            own = config_of(model, replace(config, seed=seed))
            trained = refine(pretrained(pretraining_of(own)), dataset.noisy, dataset.clean, own, device=device)
            scores[model] = score_all(trained, dataset.test())
            if on_progress:
                on_progress((len(by_seed) + len(scores) / len(MODELS)) / len(seeds))
        by_seed.append(row_maps(scores, labels))
    return {
        "level": "segment" if dataset.has_segments else "video",
        "classes": len(dataset.classes),
        "test_segments": len(labels),
        "chance_map": 100 * chance_map(labels),
        "seeds": list(seeds),
        "tables": summarise(by_seed),
        "config": asdict(config),
    }


def score_all(classifier: Classifier, videos: Iterable[TaggedVideo]) -> NDArray[np.float32]:
    """(segments, classes), for the videos' rated segments."""
    return np.concatenate([Tagger([classifier]).score(tagged.video, tagged.middles) for tagged in videos])


def ensemble(scores: Scores, members: Sequence[str]) -> NDArray[np.float32]:
    """Section 4.3: the members' mean score, keeping each segment's top 100 classes."""
    return best_tags(np.mean([scores[member] for member in members], axis=0))


def row_maps(scores: Scores, labels: NDArray[np.int8]) -> dict[Row, float]:
    return {row: 100 * map_at_k(ensemble(scores, row.members), labels) for rows in TABLES.values() for row in rows}


def summarise(by_seed: Sequence[Mapping[Row, float]]) -> dict[str, list[dict[str, Any]]]:
    def described(row: Row) -> dict[str, Any]:
        maps = [each[row] for each in by_seed]
        return {"name": row.name, "map": float(np.mean(maps)), "by_seed": maps, "published": row.published}

    return {title: [described(row) for row in rows] for title, rows in TABLES.items()}
