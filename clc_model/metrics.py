"""Average precision as defined for YouTube Highlights and YouTube-8M, and a bootstrap confidence interval."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from movielights.clc_model.video import UNRATED

TOP_SEGMENTS = 100_000  # the K of MAP@K in the YouTube-8M challenge


def average_precision(scores: ArrayLike, labels: ArrayLike, *, trapezoid: bool = True) -> float:
    """Trapezoidal AP in [0, 1] over the rated shots; NaN if none of them is positive.

    With P(i) the precision at rank i and P(0) = 1, it is the mean over positives of (P(i-1) + P(i)) / 2.
    Without `trapezoid` it is the mean of P(i). Tied scores give the exact mean over all their orders.
    """
    scores, labels = np.asarray(scores, dtype=np.float64), np.asarray(labels)
    if scores.ndim != 1 or scores.shape != labels.shape:
        raise ValueError(f"expected one score per label, got shapes {scores.shape} and {labels.shape}")
    rated = labels != UNRATED
    scores, positive = scores[rated], labels[rated] == 1
    if np.isnan(scores).any():
        raise ValueError("expected a score for every rated shot, got NaN")
    if not positive.any():
        return float("nan")

    _, tie, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    hits = np.bincount(tie, weights=positive)
    # From here each array has one entry per rank, describing the group of tied scores at that rank.
    size, hit, first, hits_above = (
        np.repeat(per_tie, sizes) for per_tie in (sizes, hits, sizes.cumsum() - sizes, hits.cumsum() - hits)
    )
    above = np.arange(len(scores))
    expected_hits_above = hits_above + (above - first) * (hit - 1) / np.maximum(size - 1, 1)
    before = np.where(above > 0, expected_hits_above / np.maximum(above, 1), 1.0)
    after = (expected_hits_above + 1) / (above + 1)
    return float(np.sum(hit / size * ((before + after) / 2 if trapezoid else after)) / positive.sum())


def chance_average_precision(labels: ArrayLike) -> float:
    """The expected AP of a random ranking."""
    return average_precision(np.zeros(np.shape(labels)), labels)


def average_precision_at_k(scores: NDArray[np.floating], labels: NDArray[np.int8], k: int = TOP_SEGMENTS) -> float:
    """One class's term of MAP@K, noise learning's equation 1; NaN if no segment is positive.

    Keep the top `k` predictions, drop the unrated, and divide the sum of the precision at each positive by the
    number of all positives. A score of -inf is no prediction.
    """
    first = np.argsort(-scores, kind="stable")[:k]
    first = first[scores[first] != -np.inf]
    found, positives = (labels[first] == 1).sum(), (labels == 1).sum()
    if not found:
        return 0.0 if positives else float("nan")
    return float(average_precision(scores[first], labels[first], trapezoid=False) * found / positives)


def map_at_k(scores: NDArray[np.floating], labels: NDArray[np.int8], k: int = TOP_SEGMENTS) -> float:
    """MAP@K in [0, 1] of (segments, classes) arrays, over the classes that have a positive."""
    return float(np.nanmean([average_precision_at_k(*column, k) for column in zip(scores.T, labels.T, strict=True)]))


def chance_map(labels: NDArray[np.int8]) -> float:
    """The expected MAP of a random ranking."""
    return map_at_k(np.zeros(labels.shape), labels, len(labels))


def bootstrap_interval(values: ArrayLike) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of the mean of `values` (one per film), with a fixed seed."""
    values = np.asarray(values, dtype=np.float64)
    if values.ndim != 1 or values.size == 0:
        raise ValueError(f"expected a list of one or more values, got shape {values.shape}")
    means = np.random.default_rng(0).choice(np.sort(values), size=(10_000, len(values))).mean(axis=1)
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)
