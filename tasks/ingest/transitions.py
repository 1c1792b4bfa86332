"""Finding shot transitions with TransNetV2, while showing it only the frames that could hold one.

Most of a film is calm, and most cuts are plain to see: one frame has nothing in common with the next. The
network judges the rest: lesser jumps, and stretches of fast change in which a time-lapse hints at a transition.
Where its answer is close, it looks again with more frames around.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import ndimage

Network = Callable[[np.ndarray], np.ndarray]

# Change is the mean difference between two frames, in units of their contrast.
_JUMP, _JUMP_RATIO = 0.2, 1.5  # the least change in one frame, and its ratio to the changes around it
_PLAIN, _PLAIN_RATIO, _PLAIN_CORRELATION = 0.8, 4.0, 0.5  # a flash changes as much, but its frames still correlate
_FAST, _FAST_SPAN = 0.7, 16  # a dissolve changes little from frame to frame, and much over this many
_TIME_LAPSE, _HINT = 4, 0.05  # on every fourth frame, this probability still proposes 98% of transitions
_CLOSE = (0.2, 0.7)  # the probabilities that more context could carry across the threshold
_CONTEXTS = (8, 24)  # frames on either side: a cheap first look, and about the network's reach
_WINDOW = 128  # frames at once, which bounds the network's memory


def transition_probabilities(frames: np.ndarray, network: Network, own: slice = slice(None)) -> np.ndarray:
    """For (frames, 27, 48, 3) uint8 RGB, the probability that a transition follows each of the `own` frames."""
    pixels = frames[:, ::2, ::2].reshape(len(frames), -1).astype(np.float32)
    jumps, plain_cuts = _jumps(pixels)
    probabilities = plain_cuts.astype(np.float32)
    doubtful = (jumps & ~plain_cuts) | _hints(frames, pixels, plain_cuts, network)
    wanted = np.zeros(len(frames), bool)
    wanted[own] = True
    for context in _CONTEXTS:
        doubtful &= _widen(wanted, context // 2)
        seen = np.zeros_like(probabilities)
        for start, end in runs(_widen(doubtful, context)):
            seen[start:end] = _in_windows(frames[start:end], network, context)
        judged = _widen(doubtful, context // 2) & ~_widen(plain_cuts, 1)
        probabilities[judged] = seen[judged]
        doubtful = judged & (seen > _CLOSE[0]) & (ndimage.maximum_filter1d(seen, 5) < _CLOSE[1])
    return probabilities[own]


def runs(flags: np.ndarray) -> np.ndarray:
    """The half-open (start, end) of each run of True, as a (runs, 2) array."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _change(pixels: np.ndarray, span: int) -> np.ndarray:
    """The change from each frame to the one `span` later, or to the last."""
    contrast = np.abs(pixels - pixels.mean(axis=1, keepdims=True)).mean(axis=1) + 2
    later = np.minimum(np.arange(len(pixels)) + span, len(pixels) - 1)
    return np.abs(pixels[later] - pixels).mean(axis=1) * 2 / (contrast + contrast[later])


def _jumps(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames after which the picture jumps, and those of them that are beyond doubt cuts."""
    change = _change(pixels, 1)
    jumps = (change > _JUMP) & (change > _JUMP_RATIO * ndimage.percentile_filter(change, 70, 9))
    around = ndimage.maximum_filter(change, footprint=np.arange(-5, 6) != 0, mode="constant")
    plain = (change > _PLAIN) & (change > _PLAIN_RATIO * around)
    for frame in np.flatnonzero(plain):
        pair = pixels[frame : frame + 2].reshape(2, -1, 3).mean(axis=2)
        plain[frame] = pair.std(axis=1).min() > 5 and np.corrcoef(pair)[0, 1] < _PLAIN_CORRELATION
    return jumps, plain


def _hints(frames: np.ndarray, pixels: np.ndarray, plain_cuts: np.ndarray, network: Network) -> np.ndarray:
    """The frames at which a time-lapse of the fast stretches between the plain cuts hints at a transition."""
    hints = np.zeros(len(frames), bool)
    for first, last in pairwise([0, *np.flatnonzero(plain_cuts) + 1, len(frames)]):
        fast = _change(pixels[first:last], _FAST_SPAN) > _FAST
        for start, end in runs(_widen(np.roll(fast, _FAST_SPAN // 2), _FAST_SPAN)) + first:
            glance = _in_windows(frames[start:end:_TIME_LAPSE], network, _CONTEXTS[0])
            hints[start:end] = np.repeat(glance > _HINT, _TIME_LAPSE)[: end - start]
    return hints


def _widen(flags: np.ndarray, frames: int) -> np.ndarray:
    return ndimage.maximum_filter1d(flags, 2 * frames + 1)


def _in_windows(frames: np.ndarray, network: Network, context: int) -> np.ndarray:
    """The network on any number of frames, in overlapping windows of bounded size."""
    pieces = []
    for start, end in pairwise(np.linspace(0, len(frames), -(-len(frames) // _WINDOW) + 1).astype(int)):
        before = min(start, context)
        pieces.append(network(frames[start - before : end + context])[before : before + end - start])
    return np.concatenate(pieces)
