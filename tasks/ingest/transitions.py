"""Finding shot transitions, while showing TransNetV2 only the frames that arithmetic leaves in doubt.

Flashes are left out, and plain cuts and fades divide the rest into stretches. In each, the network confirms
dissolves and wipes in a time-lapse, and judges the lesser jumps and the fast changes that hint at a transition.
Where its answer is close, it looks again with more frames around.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import ndimage, special

from movielights.tasks.ingest.blends import Blend, find_blends
from movielights.tasks.ingest.cuts import find_jumps
from movielights.tasks.ingest.fades import find_fades
from movielights.tasks.ingest.flashes import stand_ins
from movielights.tasks.ingest.likeness import change, grey, likeness
from movielights.tasks.ingest.runs import runs, widen
from movielights.tasks.media.borders import without_borders

Network = Callable[[np.ndarray], np.ndarray]

_FAST, _FAST_SPAN = 0.7, 16  # a gradual transition changes little from frame to frame, and much over this many
_TIME_LAPSE, _HINT = 4, 0.05  # on every fourth frame, this probability still proposes 98% of transitions
_ONLY_LIGHT = 0.75  # likeness before and after a hint. The network takes some changes of light for dissolves.
_TRUST = 0.5  # in the network's log odds for a time-lapse, where it tells a blend from motion less well than arithmetic
_CAUTION = 10  # log odds × step. Films have fewer blends than the fit had, and far more brief bursts of motion.
_IN_DOUBT = (-1, 3)  # the log odds that the network may overturn
_CLOSE = (0.2, 0.7)  # the probabilities that more context could carry across the threshold
_CONTEXTS = (8, 24)  # frames on either side: a cheap first look, and about the network's reach
_WINDOW = 128  # frames at once, which bounds the network's memory


def transition_probabilities(frames: np.ndarray, network: Network, own: slice = slice(None)) -> np.ndarray:
    """For (frames, 27, 48, 3) uint8 RGB, the probability that a transition follows each of the `own` frames."""
    frames = without_borders(frames)
    greys, wanted = grey(frames), np.zeros(len(frames), bool)
    wanted[own] = True
    shown = stand_ins(greys)
    unlit = np.unique(shown)
    last = np.searchsorted(shown, unlit, "right") - 1  # of the frames that each stands in for
    probabilities = np.zeros(len(frames), np.float32)
    probabilities[last] = _in_steady_light(frames[unlit], greys[unlit], wanted[last], network)
    return probabilities[own]


def _in_steady_light(frames: np.ndarray, greys: np.ndarray, wanted: np.ndarray, network: Network) -> np.ndarray:
    jumps, (ends, fading) = find_jumps(_sampled(frames), greys), find_fades(frames, greys)
    is_open = ~(jumps.plain | ends | fading | np.append(fading[1:], True))
    probabilities = (jumps.plain | ends).astype(np.float32)
    for start, end in runs(is_open):
        if wanted[start:end].any():
            at = slice(start, end + 1)
            stretch = without_borders(frames[at])  # which may be other borders than the next stretch's
            seen = _in_stretch(stretch, jumps.doubtful[at], jumps.unlike[at], wanted[at], network)
            probabilities[start + 1 : end - 1] = seen[1:-2]  # a shot has at least two frames
    return probabilities


def _in_stretch(
    frames: np.ndarray, doubtful: np.ndarray, unlike: np.ndarray, wanted: np.ndarray, network: Network
) -> np.ndarray:
    """The probabilities in frames that have no plain cut or fade among them."""
    probabilities, is_open = np.zeros(len(frames), np.float32), np.ones(len(frames), bool)
    for first, last in pairwise([0, *np.flatnonzero(unlike[:-1]) + 1, len(frames)]):
        for blend in find_blends(frames[first:last], grey(frames[first:last])):
            middle, step = first + blend.middle, blend.step
            whole = slice(middle - 2 * step, middle + 2 * step)
            if wanted[whole].any():
                probabilities[middle - step : middle + step] = confirmed = _confirm(frames[first:last], blend, network)
                is_open[whole] &= confirmed < 0.5
    doubtful = (doubtful | _hints(frames, wanted & is_open, network)) & is_open
    judgements = np.zeros_like(probabilities)
    for context in _CONTEXTS:
        doubtful &= widen(wanted, context // 2)
        seen = np.zeros_like(probabilities)
        for start, end in runs(widen(doubtful, context)):
            seen[start:end] = _in_windows(frames[start:end], network, context)
        judged = widen(doubtful, context // 2) & is_open
        judgements[judged] = seen[judged]
        doubtful = judged & (seen > _CLOSE[0]) & (ndimage.maximum_filter1d(seen, 5) < _CLOSE[1])
    return np.maximum(probabilities, judgements)


def _confirm(frames: np.ndarray, blend: Blend, network: Network) -> float:
    """The probability of a blend, given also the network's for a time-lapse in which it takes four frames."""
    odds = blend.odds - max(1, _CAUTION / blend.step)
    if not _IN_DOUBT[0] < odds < _IN_DOUBT[1]:
        return float(odds > 0)
    seen = network(frames.take(blend.middle + blend.step * np.arange(-6, 7), axis=0, mode="clip"))[3:-3].max()
    return float(special.expit(odds + _TRUST * special.logit(seen)))


def _hints(frames: np.ndarray, wanted: np.ndarray, network: Network) -> np.ndarray:
    """The frames at which a time-lapse of the fast changes hints at a transition."""
    hints = np.zeros(len(frames), bool)
    fast = np.roll(change(_sampled(frames), _FAST_SPAN) > _FAST, _FAST_SPAN // 2)
    for start, end in runs(widen(fast & widen(wanted, _FAST_SPAN // 2), _FAST_SPAN)):
        glance = _in_windows(frames[start:end:_TIME_LAPSE], network, _CONTEXTS[0])
        hints[start:end] = np.repeat(glance > _HINT, _TIME_LAPSE)[: end - start]
    for start, end in runs(hints):
        ends = grey(frames.take([start - _FAST_SPAN, end + _FAST_SPAN], axis=0, mode="clip"))
        hints[start:end] = likeness(*ends) < _ONLY_LIGHT
    return hints


def _sampled(frames: np.ndarray) -> np.ndarray:
    return frames[:, ::2, ::2].reshape(len(frames), -1).astype(np.float32)


def _in_windows(frames: np.ndarray, network: Network, context: int) -> np.ndarray:
    """The network on any number of frames, in overlapping windows of bounded size."""
    pieces = []
    for start, end in pairwise(np.linspace(0, len(frames), -(-len(frames) // _WINDOW) + 1).astype(int)):
        before = min(start, context)
        pieces.append(network(frames[start - before : end + context])[before : before + end - start])
    return np.concatenate(pieces)
