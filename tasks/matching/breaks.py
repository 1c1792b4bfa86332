"""Cuts and dips to black inside a trailer's shots, which shot detection missed."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter

from movielights.storage.footage import Footage, Span
from movielights.tasks.matching.edges import COARSE, film_edges

FEWEST_FRAMES = 4  # the shortest piece to split off a shot at a break; lower also splits on noise
FLASH_FRAMES = 3  # the briefest shot that editors use. Fewer frames are spill over a cut.
_LEAST_JUMP, _OVER_NEIGHBOURS = 0.25, 2.0  # of a cut, in cosine distance. Fast action has such jumps too, but in runs.
_BLANK = 1.1  # the length of an edge map with no edges is 1, and that of a picture about 10
_LONGEST_SEARCH = 500  # frames searched, to bound the cost of a long shot


def cut_up(trailer: Footage, span: Span) -> list[Span]:
    """The span, divided at each unmistakable cut, and where a blank starts or ends."""
    frames, edges = _edges(trailer, span)
    if len(frames) < 2 * FLASH_FRAMES:
        return [span]
    lengths = np.sqrt(np.vecdot(edges, edges) + 1)
    jumps = 1 - (np.vecdot(edges[1:], edges[:-1]) + 1) / (lengths[1:] * lengths[:-1])  # the 1s make blank frames alike
    around = maximum_filter(jumps, footprint=np.array([1, 1, 0, 1, 1]), mode="constant")
    is_cut = (jumps > _LEAST_JUMP) & (jumps > _OVER_NEIGHBOURS * around)
    after = 1 + np.flatnonzero(is_cut | np.diff(lengths < _BLANK))
    cuts_s = trailer.times_s[frames[after[(after >= FLASH_FRAMES) & (after <= len(frames) - FLASH_FRAMES)]]]
    return [Span(span.shot, *ends_s) for ends_s in pairwise([span.start_s, *cuts_s.tolist(), span.end_s])]


def at_likeliest_break(trailer: Footage, span: Span) -> list[Span]:
    """The two sides of what may be a cut or a dip to black, or nothing."""
    frames, edges = _edges(trailer, span)
    if len(frames) < 2 * FEWEST_FRAMES:
        return []
    continuity = np.vecdot(edges[1:], edges[:-1])
    inner = continuity[FEWEST_FRAMES - 1 : 1 - FEWEST_FRAMES]
    break_s = float(trailer.times_s[frames[inner.argmin() + FEWEST_FRAMES]])
    is_break = inner.min() < 0.6 * np.median(continuity)  # a cut lowers the similarity of consecutive frames
    return [replace(span, end_s=break_s), replace(span, start_s=break_s)] if is_break else []


def _edges(trailer: Footage, span: Span) -> tuple[np.ndarray, np.ndarray]:
    frames = trailer.frames_of(span)[:_LONGEST_SEARCH]
    return frames, film_edges(trailer.pixels(frames), trailer.boxes[span.shot], COARSE).reshape(len(frames), -1)
