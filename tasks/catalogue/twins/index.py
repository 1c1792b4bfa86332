"""Finding near matches among a million 128-bit hashes.

Two hashes are compared only if they agree in one of eight 16-bit bands. So whether they match never depends on what
else is in the index. Faiss's IndexBinaryMultiHash does the same, and is several times slower to fill and to search.
"""

import numpy as np

_MOST_DIFFERENT_BITS = 24  # Unrelated pictures differ in about 64.
_BANDS, _VALUES = 8, 2**16


class HashIndex:
    """Hashes are (count, 16) uint8."""

    def __init__(self, hashes: np.ndarray) -> None:
        # Each hash is listed once for each band, in order of bucket.
        self._items = np.argsort(hashes.view(np.uint16).T, kind="stable").ravel()
        self._halves = hashes.view(np.uint64).T.take(self._items, axis=1)
        self._sizes = np.bincount(_buckets(hashes), minlength=_BANDS * _VALUES)
        self._ends = self._sizes.cumsum()

    def search(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Matching pairs, some more than once, as their numbers among these hashes and among the index's."""
        buckets = _buckets(hashes)
        sizes = self._sizes[buckets]
        queries = np.repeat(np.arange(len(buckets)) // _BANDS, sizes)
        slots = np.arange(len(queries)) + np.repeat(self._ends[buckets] - sizes.cumsum(), sizes)
        distances = sum(
            np.bitwise_count(ours[slots] ^ theirs[queries])
            for ours, theirs in zip(self._halves, hashes.view(np.uint64).T, strict=True)
        )
        near = np.flatnonzero(distances <= _MOST_DIFFERENT_BITS)
        return queries[near], self._items[slots[near]]


def _buckets(hashes: np.ndarray) -> np.ndarray:
    return (hashes.view(np.uint16) + _VALUES * np.arange(_BANDS)).ravel()
