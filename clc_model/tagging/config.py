"""The hyperparameters of a segment classifier and its two training stages. Does not import torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from movielights.clc_model.config import MIN_BATCHES, Schedule

DRAWS_PER_ROW = 0.375  # samples per row and epoch: the 12 per 32-row video that were used on UCF-Crime

Pooling = Literal["dbof", "netvlad", "nextvlad", "mixnextvlad"]
Attention = Literal["mean", "early", "late"]
Method = Literal["noise-learning", "fine-tuning", "none"]


@dataclass(frozen=True, kw_only=True)
class TagConfig(Schedule):
    """`epochs` and `learning_rate` are for pre-training. Tuned on UCF-Crime and synthetic films: see docs/tags.md."""

    pooling: Pooling = "nextvlad"
    width: int = 64
    clusters: int = 8
    dropout: float = 0.75

    epochs: int = 5
    learning_rate: float = 0.002
    averaging: float = 0.98
    draws: int = 12
    batch_size: int = 160
    segments: int = 1
    attention: Attention = "late"

    method: Method = "noise-learning"
    clean_epochs: int = 3
    clean_learning_rate: float = 0.0002
    clean_batch_size: int = 16
    noisy_per_clean: int = 20
    alpha: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._expect_positive("clusters", "draws", "batch_size", "segments")
        self._expect_positive("clean_epochs", "clean_learning_rate", "clean_batch_size", "noisy_per_clean")
        self._expect_not_negative("alpha")
        self._expect_share("dropout")
        self._expect("width", self.width > 0 and self.width % 4 == 0, "a multiple of 4 above 0")


def suited_to(config: TagConfig, lengths: Sequence[int], clean_segments: int) -> TagConfig:
    """Scale both stages of `config` to the size of the data. `lengths` has each video's number of rows.

    If samples must be repeated to fill an epoch, the learning rate is divided by the number of repeats. At the full
    rate the model would memorise which scenes belong to which video instead of learning the tags.
    """

    def filled(samples: int, batch_size: int) -> float:
        return min(1.0, max(1, samples) / (MIN_BATCHES * batch_size))

    draws = max(1, round(DRAWS_PER_ROW * sum(lengths) / len(lengths)))
    return replace(
        config,
        draws=draws,
        learning_rate=config.learning_rate * filled(draws * len(lengths), config.batch_size),
        method=config.method if clean_segments else "none",
        clean_learning_rate=config.clean_learning_rate * filled(clean_segments, config.clean_batch_size),
    )
