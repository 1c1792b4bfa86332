"""How far each label can be trusted, given what a model believes."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from movielights.clc_model.video import UNRATED


def at_base_rate(belief: NDArray[np.float32], labels: NDArray[np.int8]) -> NDArray[np.float32]:
    """Shift the log-odds so that their mean over the rated shots is that of the video's share of positives.

    A model of centred features ranks a video's shots, but cannot know how much of the video is marked.
    """
    rated = labels != UNRATED
    if not rated.any():
        return belief
    log_odds = logit(belief.clip(1e-6, 1 - 1e-6))
    share = (labels[rated].sum() + 1) / (rated.sum() + 2)
    return expit(log_odds - log_odds[rated].mean() + logit(share)).astype(np.float32)


def label_probability(belief: NDArray[np.float32], labels: NDArray[np.int8]) -> NDArray[np.float32]:
    """The probability of each label, if `belief` is that of a highlight: exp(−loss). NaN where unrated."""
    return np.select([labels == 1, labels == 0], [belief, 1 - belief], np.nan).astype(np.float32)
