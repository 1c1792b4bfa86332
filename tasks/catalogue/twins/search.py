"""Finding the twins of new videos, while comparing each with only a few others."""

from collections import Counter
from collections.abc import Iterator, Mapping, Set
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree

from movielights.storage.footage import Footage
from movielights.storage.shots import shot_edges_s, shot_embeddings
from movielights.storage.store import Store
from movielights.tasks.catalogue.twins.compare import SHARE_OF_LONGER, Signature, are_twins

_CANDIDATES = 2  # by look, and again by rhythm
_PHRASE, _PHRASES_TRIED, _NEIGHBOURS = 8, 64, 6
_RHYTHM_ERROR = 0.1  # in the logarithm of a shot's length


def find_twins(store: Store, films: Mapping[str, str], new: Set[str]) -> Iterator[tuple[str, str]]:
    """Pairs of twins in different films, of which at least one is `new`. `films` has each video's film."""
    keys, signature = list(films), lru_cache(2)(lambda key: Signature.of(Footage(store, key)))
    if len(set(films.values())) < 2:
        return
    index = _Index(store, keys, np.unique(list(films.values()), return_inverse=True)[1])
    tried = set()
    for video in (number for number, key in enumerate(keys) if key in new):
        for other in index.candidates(video):
            if (pair := frozenset((video, other))) not in tried:
                tried.add(pair)
                if are_twins(signature(keys[video]), signature(keys[other])):
                    yield keys[video], keys[other]


class _Index:
    """Videos by look, which is their mean CLIP embedding, and by rhythm, which is the lengths of successive shots.

    The look serves for a film of few shots. The rhythm tells apart films that look alike, and finds a film's parts.
    """

    def __init__(self, store: Store, keys: list[str], films: np.ndarray) -> None:
        lengths_s = [np.diff(shot_edges_s(store, key)) for key in keys]
        self._films, self._durations_s = films, np.array([each.sum() for each in lengths_s])
        self._looks = np.array([_look(store, key, each) for key, each in zip(keys, lengths_s, strict=True)])
        phrases = [_phrases(each) for each in lengths_s]
        self._starts = np.cumsum([0, *map(len, phrases)])
        self._tree = KDTree(np.concatenate(phrases))

    def candidates(self, video: int) -> list[int]:
        ratios = self._durations_s / self._durations_s[video]
        possible = (self._films != self._films[video]) & (np.minimum(ratios, 1 / ratios) >= SHARE_OF_LONGER)
        likeness = np.where(possible, self._looks @ self._looks[video], -np.inf)
        by_look = np.argpartition(-likeness, _CANDIDATES - 1)[:_CANDIDATES]

        own = self._tree.data[self._starts[video] : self._starts[video + 1]]
        errors, found = self._tree.query(
            own[:: 1 + len(own) // _PHRASES_TRIED], _NEIGHBOURS, p=np.inf, distance_upper_bound=_RHYTHM_ERROR
        )
        owners = np.searchsorted(self._starts, found[np.isfinite(errors)], side="right") - 1
        by_rhythm = [other for other, _ in Counter(owners[possible[owners]].tolist()).most_common(_CANDIDATES)]
        return by_rhythm + by_look[possible[by_look]].tolist()


def _look(store: Store, key: str, lengths_s: np.ndarray) -> np.ndarray:
    total = lengths_s.astype(np.float32) @ shot_embeddings(store, key)
    return total / np.linalg.norm(total)


def _phrases(lengths_s: np.ndarray) -> np.ndarray:
    """(phrases, 8): the logarithms of successive shots' lengths, less their mean so that speed does not matter."""
    if len(lengths_s) < _PHRASE:
        return np.empty((0, _PHRASE))
    phrases = sliding_window_view(np.log(lengths_s), _PHRASE)
    return phrases - phrases.mean(axis=1, keepdims=True)
