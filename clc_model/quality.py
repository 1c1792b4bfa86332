"""Label quality: the probability that a model assigns to each given label."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from movielights.clc_model.video import UNRATED


def at_base_rate(belief: NDArray[np.float32], labels: NDArray[np.int8]) -> NDArray[np.float32]:
    """Shift the log-odds so that their mean over the labelled shots is the logit of the video's positive rate.

    With features centred per video, a model can rank a video's shots, but cannot tell how many are positive.
    """
    rated = labels != UNRATED
    if not rated.any():
        return belief
    log_odds = logit(belief.clip(1e-6, 1 - 1e-6))
    share = (labels[rated].sum() + 1) / (rated.sum() + 2)  # add-one smoothing keeps the logit finite
    return expit(log_odds - log_odds[rated].mean() + logit(share)).astype(np.float32)


def label_probability(belief: NDArray[np.float32], labels: NDArray[np.int8]) -> NDArray[np.float32]:
    """The probability of each given label, or exp(−loss), where `belief` is P(highlight). NaN where unrated."""
    return np.select([labels == 1, labels == 0], [belief, 1 - belief], np.nan).astype(np.float32)
