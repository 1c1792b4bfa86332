"""Whether two stored videos are one film, and finding such pairs while comparing hardly any others."""

from collections.abc import Iterator, Mapping, Sequence, Set
from functools import lru_cache

import numpy as np

from movielights.storage.footage import Footage
from movielights.storage.store import Store
from movielights.tasks.catalogue.twins.compare import shared_moments
from movielights.tasks.catalogue.twins.index import HashIndex
from movielights.tasks.catalogue.twins.signature import Signature
from movielights.tasks.catalogue.twins.sketch import Sketch, read_sketch

_OF_SHORTER = 2 / 3  # Even very short episodes share less.
_OF_SHORTER_WITHOUT_TITLES = 1 / 3  # A heavy re-edit keeps more, and a sequel's flashbacks are less.
_OF_LONGER = 1 / 4  # A trailer or a title sequence that is filed as a film is less, and one disc of three is more.
_LONGEST_TITLES_S = 600  # with the closing credits
_OF_A_VERSION = 0.4  # of the shorter. Titles and credits are less.
_ALWAYS_A_VERSION_S = 1.5 * _LONGEST_TITLES_S  # with room for the error of measuring a long film
_TOO_SHORT_S = 2  # to say that two videos differ, as it may be nothing but a logo

_SKETCH_RECALL = 0.6  # Hashes find at least this much of what a copy shares, and mostly nearly all.


def find_twins(store: Store, keys: Sequence[str], new: Set[str]) -> Iterator[tuple[str, str]]:
    """The sorted pairs among `keys`, with at least one in `new`, that are one film by content alone.

    Every key needs a sketch. Whether a pair is given depends on nothing but its two videos.
    """
    if new.isdisjoint(keys):
        return
    sketches = {key: sketch for key in keys if (sketch := read_sketch(store, key)).visible_s}
    fresh = {key: sketch for key, sketch in sketches.items() if key in new}
    known = {key: sketch for key, sketch in sketches.items() if key not in new}
    candidates = {*_candidates(sketches, fresh), *_candidates(fresh, known)}

    signature = lru_cache(2)(lambda key: Signature.of(Footage(store, key)))
    for pair in sorted(candidates):
        if any(_is_one_film(*each) for each in _compare(*map(signature, pair))):
            yield pair


def share_footage(store: Store, first: str, second: str) -> bool:
    """Whether content bears out names that make two videos versions of one film. It does when there is no telling."""
    videos = [Signature.of(Footage(store, key)) for key in (first, second)]
    shorter_s = min(video.visible_s for video in videos)
    needed_s = min(_OF_A_VERSION * shorter_s, _ALWAYS_A_VERSION_S)
    return shorter_s < _TOO_SHORT_S or any(
        shared.mean() * length_s >= needed_s or _is_one_film(shared, length_s, other_s)
        for shared, length_s, other_s in _compare(*videos)
    )


def _compare(first: Signature, second: Signature) -> Iterator[tuple[np.ndarray, float, float]]:
    """A video's shared moments, its length and the other's. Each has a turn, since either may be the cropped one."""
    for video, other in (first, second), (second, first):
        yield shared_moments(video, other), video.visible_s, other.visible_s


def _candidates(videos: Mapping[str, Sketch], others: Mapping[str, Sketch]) -> Iterator[tuple[str, str]]:
    """The sorted pairs in which so many of a video's probes are among the other's landmarks that they may be twins."""
    if not videos or not others:
        return
    keys, lengths_s = list(others), np.array([each.visible_s for each in others.values()])
    owners = np.repeat(np.arange(len(keys)), [len(each.landmarks) for each in others.values()])
    index = HashIndex(np.concatenate([each.landmarks for each in others.values()]))
    for key, sketch in videos.items():
        probes, views, _ = sketch.probes.shape
        found, landmarks = index.search(sketch.probes.reshape(probes * views, -1))
        hit, rows = np.unique(owners[landmarks], return_inverse=True)
        shared = np.zeros((len(hit), probes), bool)
        shared[rows, found // views] = True
        for other in hit[_is_one_film(shared, sketch.visible_s, lengths_s[hit], _SKETCH_RECALL)]:
            if keys[other] != key:
                yield min(key, keys[other]), max(key, keys[other])


def _is_one_film(shared: np.ndarray, length_s: float, other_s: np.ndarray | float, recall: float = 1) -> np.ndarray:
    """From (..., moments) flags that are spread evenly over a video, of which only `recall` may have been found."""
    shorter_s, longer_s = np.minimum(length_s, other_s), np.maximum(length_s, other_s)
    shared_s = shared.mean(axis=-1) * length_s
    titles_s = np.minimum(_longest_run(shared) / shared.shape[-1] * length_s, _LONGEST_TITLES_S)
    mostly = shared_s >= recall * _OF_SHORTER * shorter_s
    beyond_titles = shared_s - titles_s >= recall * _OF_SHORTER_WITHOUT_TITLES * (shorter_s - titles_s)
    return (mostly | beyond_titles) & (shared_s >= recall * _OF_LONGER * longer_s)


def _longest_run(shared: np.ndarray) -> np.ndarray:
    """The most flags that are set in a row, passing over single gaps, and from the end round to the start."""
    twice = np.concatenate([shared, shared], axis=-1)
    in_run = twice | np.roll(twice, 1, axis=-1) & np.roll(twice, -1, axis=-1)
    totals = twice.cumsum(axis=-1)
    runs = totals - np.maximum.accumulate(totals * ~in_run, axis=-1)
    return np.minimum(runs.max(axis=-1), shared.sum(axis=-1))
