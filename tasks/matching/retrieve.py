"""Proposing places in a film for a trailer shot, by CLIP and by edges under the crops that editors make."""

from dataclasses import dataclass
from functools import cache, cached_property

import faiss
import numpy as np

from storage.fingerprints import SHAPE
from tasks.borders import Box
from tasks.matching.edges import COARSE, Lens, film_edges, similarity, view_of
from tasks.matching.footage import Footage

_ZOOMS = 1.09 ** np.arange(7)
_SHOTS_BY_CLIP = 6
_FRAMES_PER_SHOT = 24
_FRAMES_BY_EDGES = 40
_INDEX_EVERY = 4


@dataclass(frozen=True)
class Candidate:
    """A trailer frame that under `view` looks like a film frame."""

    trailer_frame: int
    film_frame: int
    view: np.ndarray
    likeness: float


def nearest(
    queries: np.ndarray, items: np.ndarray, count: int, gpu: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Exact search by inner product: the best `count` products for each query, and the items that give them."""
    index = faiss.IndexFlatIP(items.shape[1])
    if gpu is not None and faiss.get_num_gpus() > gpu:
        index = faiss.index_cpu_to_gpus_list(index, gpus=[gpu])
    index.add(items)
    products, found = index.search(queries, min(count, len(items)))
    return products, found


def possible_views(
    aspect_ratio: float, film_box: Box, film_aspect_ratio: float, zooms: np.ndarray, pan: bool
) -> np.ndarray:
    """Where a picture of this shape may lie on the film's: zoomed, mirrored and, if `pan`, off centre."""
    whole = view_of(film_box)
    shape = np.array([aspect_ratio / film_aspect_ratio, 1.0])
    views = []
    for zoom in zooms:
        size = shape * (whole[2:] / shape).min() / zoom
        room = (whole[2:] - size) / 2 * (pan or zoom == 1)
        steps = np.round(room * SHAPE[::-1] / COARSE.step).astype(int)
        across, down = (
            np.linspace(-each, each, 2 * count + 1) * (count > 0)
            for each, count in zip(room, steps, strict=True)
        )
        views += [[whole[0] + x, whole[1] + y, *size] for x in across for y in down]
    # The trailer may show more than the film does (an open matte), or the same picture stretched.
    views += [[*whole[:2], *(shape * (whole[2:] / shape).max())], list(whole)]
    return np.unique(np.round([*views, *(np.array(views) * [1, 1, -1, 1])], 3), axis=0)


class Retriever:
    def __init__(self, trailer: Footage, film: Footage, gpu: int | None = None) -> None:
        self._trailer, self._film, self._gpu = trailer, film, gpu
        self.clip_cosines, self._by_clip = nearest(trailer.embeddings, film.embeddings, _SHOTS_BY_CLIP, gpu)
        self._lens = cache(self._make_lens)

    def candidates(self, shot: int, *, thorough: bool = True) -> list[Candidate]:
        """The best place in each film shot proposed, best first. If not `thorough`, only CLIP's best is tried."""
        film, queries = self._film, self._queries(shot)
        by_clip = [
            spread(film.frames_of(each), _FRAMES_PER_SHOT)
            for each in self._by_clip[shot][: None if thorough else 2]
        ]
        frames = np.unique(np.concatenate([*by_clip, *([self._by_edges[shot]] if thorough else [])]))
        if not len(frames) or not len(queries):
            return []
        lens = self._lens(self._trailer.boxes[shot], thorough)
        likeness = similarity(
            lens(self._trailer.pixels(queries)),
            lens.masks,
            film_edges(film.pixels(frames), film.usual_box, COARSE),
        ).reshape(-1, len(frames))
        best, shots = likeness.max(axis=0), film.shot_at(film.times_s[frames])
        order = np.argsort(-best, kind="stable")
        candidates = []
        for column in order[np.sort(np.unique(shots[order], return_index=True)[1])]:
            query, view = divmod(likeness[:, column].argmax(), len(lens.views))
            candidates.append(Candidate(queries[query], frames[column], lens.views[view], best[column]))
        return candidates

    @cached_property
    def _by_edges(self) -> dict[int, np.ndarray]:
        """For each trailer shot, film frames whose edges are like its own, from one search of the whole film."""
        film, trailer = self._film, self._trailer
        indexed = np.arange(0, len(film.times_s), _INDEX_EVERY)
        parts = np.array_split(indexed, 1 + len(indexed) // 256)
        items = np.concatenate([film_edges(film.pixels(part), film.usual_box, COARSE) for part in parts])
        items = items.reshape(len(items), -1)
        queries = {
            shot: self._lens(box, False)(trailer.pixels(self._queries(shot))).reshape(-1, items.shape[1])
            for shot, box in enumerate(trailer.boxes)
            if trailer.content[shot] == "footage" and len(trailer.frames_of(shot))
        }
        stacked = np.concatenate([items[:0], *queries.values()])
        faiss.normalize_L2(items)
        faiss.normalize_L2(stacked)
        products, found = nearest(stacked, items, 8, self._gpu)
        frames, start = {shot: indexed[:0] for shot in range(len(trailer.boxes))}, 0
        for shot, own in queries.items():
            rows = slice(start, start := start + len(own))
            best = indexed[found[rows].ravel()[np.argsort(-products[rows].ravel())[:_FRAMES_BY_EDGES]]]
            frames[shot] = np.clip(best[:, None] + [-2, -1, 0, 1], 0, len(film.times_s) - 1).ravel()
        return frames

    def _queries(self, shot: int) -> np.ndarray:
        """A frame from each half of the shot, away from the ends, where it may fade."""
        frames = self._trailer.frames_of(shot)
        return frames[[len(frames) // 3, len(frames) * 2 // 3]] if len(frames) else frames

    def _make_lens(self, box: Box, every_view: bool) -> Lens:
        film, (*_, width, height) = self._film, view_of(box)
        aspect_ratio = self._trailer.aspect_ratio * width / height
        zooms = _ZOOMS if every_view else _ZOOMS[:5:2]
        return Lens(
            possible_views(aspect_ratio, film.usual_box, film.aspect_ratio, zooms, every_view),
            box,
            film.usual_box,
            COARSE,
        )


def spread(frames: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the frames, evenly spaced from the first to the last."""
    return frames[np.linspace(0, len(frames) - 1, min(count, len(frames))).round().astype(int)]
