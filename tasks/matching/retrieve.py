"""Retrieve candidate film frames for a trailer shot, by CLIP and by edge maps under common crops."""

import subprocess
import sys
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import faiss
import numpy as np

from movielights.storage.fingerprints import SHAPE
from movielights.storage.footage import Footage, Span
from movielights.tasks.matching.edges import COARSE, Lens, film_edges, refine, similarity, view_of
from movielights.tasks.matching.panes import Pane
from movielights.tasks.matching.threads import in_parallel
from movielights.tasks.media.borders import Box
from movielights.tasks.progress import console

_ZOOMS = 1.09 ** np.arange(7)  # 1× to 1.7×; a 9% step moves the frame's side by about one cell of the coarse grid
_SHOTS_BY_CLIP = 6  # top-k film shots; here and below, more candidates trade speed for recall
_FRAMES_PER_SHOT = 24  # sampled from each of those shots
_FRAMES_BY_EDGES = 60  # top-k hits in the edge index, per query
_APART_S = 1.5  # only the best of any hits this close is kept, or one wrong shot would fill the list
_REFINED, _WITHIN = 12, 0.12  # the most frames to refine, and how far under the best they may be
_LEAST_LIKENESS = 0.45  # on the coarse grid, under which a frame is not worth refining
_DECISIVE = 0.88  # on the fine grid. After such a frame, only its look-alikes are worth refining.
_ZOOM_COST = 0.2  # in likeness, by the log of the zoom: among so many small views, one fits by chance
_INDEX_EVERY = 4  # neighbouring frames are alike, so index one in four and add a hit's neighbours afterwards
_LEAST_CHANGE = 0.1  # in cosine distance, before another frame is indexed. Most of a film changes slowly.
_AXES = 320  # of an edge map's 624 numbers. Searching takes time in proportion.
_GPU_TRIAL = """
import faiss, numpy
if faiss.get_num_gpus() > {gpu}:
    index, items = faiss.index_cpu_to_gpus_list(faiss.IndexFlatIP(8), gpus=[{gpu}]), numpy.eye(8, dtype="float32")
    index.add(items)
    index.search(items, 2)
    print("works")
"""


@dataclass(frozen=True)
class Query:
    """What is looked for in the film: one pane of a trailer, for one span."""

    span: Span
    pane: Pane


@dataclass(frozen=True)
class Candidate:
    """A film frame that looks like a frame of the query under `view`. `likeness` is their cosine similarity."""

    film_frame: int
    view: np.ndarray
    likeness: float


def possible_views(
    aspect_ratio: float, film_box: Box, film_aspect_ratio: float, zooms: np.ndarray, pan: bool
) -> np.ndarray:
    """The crops of the film frame that have this aspect ratio: zoomed, mirrored and, if `pan`, off centre."""
    whole = view_of(film_box)
    shape = np.array([aspect_ratio / film_aspect_ratio, 1.0])
    views = []
    for zoom in zooms:
        size = shape * (whole[2:] / shape).min() / zoom
        room = (whole[2:] - size) / 2 * (pan or zoom == 1)
        steps = np.round(room * SHAPE[::-1] / COARSE.step).astype(int)
        across, down = (
            np.linspace(-each, each, 2 * count + 1) * (count > 0) for each, count in zip(room, steps, strict=True)
        )
        views += [[whole[0] + x, whole[1] + y, *size] for x in across for y in down]
    # The trailer may show more than the film does (an open matte), or the same picture stretched.
    views += [[*whole[:2], *(shape * (whole[2:] / shape).max())], list(whole)]
    return np.unique(np.round([*views, *(np.array(views) * [1, 1, -1, 1])], 3), axis=0)


class Retriever:
    """Finds candidates in one film. With `thorough=False` it tries only CLIP's top two shots and common views."""

    def __init__(self, trailer: Footage, film: Footage, *, thorough: bool = True, gpu: int | None = None) -> None:
        self._trailer, self._film, self._thorough = trailer, film, thorough
        count = min(_SHOTS_BY_CLIP if thorough else 2, len(film.embeddings))
        self.clip_cosines, self._by_clip = _index(film.embeddings, gpu).search(trailer.embeddings, count)
        self._lens = lru_cache(64)(self._make_lens)

    def propose(self, queries: list[Query]) -> list[np.ndarray]:
        """For each query, the indices of the film frames to compare it with."""
        film = self._film
        by_clip = [
            np.concatenate(
                [spread(film.frames_of(film.span(each)), _FRAMES_PER_SHOT) for each in self._by_clip[query.span.shot]]
            )
            for query in queries
        ]
        return (
            list(map(np.union1d, by_clip, self._by_edges(queries), strict=False))
            if self._thorough and queries
            else by_clip
        )

    def candidates(self, query: Query, frames: np.ndarray) -> list[Candidate]:
        """The best proposed frame of each film shot, over all views, sorted best first."""
        if not len(frames):
            return []
        film, own = self._film, self._samples(query.span)
        lens = self._lens(query.pane, self._thorough)
        theirs = film_edges(film.pixels(frames), film.usual_box, COARSE)
        likeness = similarity(lens(self._trailer.pixels(own)), lens.masks, theirs)
        zooms = (view_of(film.usual_box)[2:] / np.abs(lens.views[:, 2:])).min(axis=1, keepdims=True).clip(1)
        likeness = (likeness - _ZOOM_COST * np.log(zooms)).reshape(-1, len(frames))
        best, candidates = likeness.max(axis=0), list[Candidate]()
        # A small crop is like many frames on the coarse grid. The fine grid tells them apart, but needs the exact view.
        for column in _best_of_each(best, film.times_s[frames] // _APART_S)[:_REFINED]:
            is_found = any(each.likeness > _DECISIVE for each in candidates)
            if best[column] > max(_LEAST_LIKENESS, best.max() - _WITHIN / (3 if is_found else 1)):
                sample, view = divmod(likeness[:, column].argmax(), len(lens.views))
                pair = self._trailer.pixels(own[[sample]]), film.pixels(frames[[column]])
                fit = refine(lens.views[view], *pair, query.pane, film.usual_box, (0.7, 0.35))
                candidates.append(Candidate(frames[column], *fit))
        shots = film.shot_at(film.times_s[[each.film_frame for each in candidates]])
        return [candidates[each] for each in _best_of_each(np.array([each.likeness for each in candidates]), shots)]

    def _by_edges(self, queries: list[Query]) -> list[np.ndarray]:
        """Each query's nearest film frames by edge map, under any view. Faiss takes four times as long for this."""
        items, indexed, axes = self._edge_index
        between = np.arange(_INDEX_EVERY) - _INDEX_EVERY // 2
        stretches = self._film.times_s[indexed] // _APART_S

        def nearest(query: Query) -> np.ndarray:
            edges = self._lens(query.pane, False)(self._trailer.pixels(self._samples(query.span)))
            scores = (_unit_rows(edges.reshape(-1, len(axes))) @ axes @ items.T).max(axis=0)
            best = _best_of_each(scores, stretches)[:_FRAMES_BY_EDGES]
            return np.clip(indexed[best, None] + between, 0, len(self._film.times_s) - 1)

        return in_parallel(nearest, queries)

    @cached_property
    def _edge_index(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Some frames' edge maps, those frames, and the principal axes that the maps are projected on."""
        film = self._film
        frames = np.arange(0, len(film.times_s), _INDEX_EVERY)
        parts = np.array_split(frames, 1 + len(frames) // 128)
        edges = np.concatenate(in_parallel(lambda part: film_edges(film.pixels(part), film.usual_box, COARSE), parts))
        items = _unit_rows(edges.reshape(len(edges), -1))
        change = np.cumsum(np.append(0, 1 - np.vecdot(items[1:], items[:-1])))
        kept = np.unique(change // _LEAST_CHANGE, return_index=True)[1]
        sample = items[spread(kept, 8 * _AXES)]
        axes = np.linalg.eigh(sample.T @ sample)[1][:, -_AXES:]
        return items[kept] @ axes, frames[kept], axes

    def _samples(self, span: Span) -> np.ndarray:
        """Two frames, one from each half of the span, avoiding its ends and low-contrast frames (fades)."""
        frames = self._trailer.frames_of(span)
        contrast = self._trailer.pixels(frames := spread(frames, 24)).std(axis=(1, 2))
        frames = frames[contrast >= 0.4 * contrast.max()]
        return frames[[len(frames) // 3, len(frames) * 2 // 3]]

    def _make_lens(self, pane: Pane, every_view: bool) -> Lens:
        film, (*_, width, height) = self._film, view_of(pane.box)
        aspect_ratio = self._trailer.aspect_ratio * width / height
        zooms = _ZOOMS if every_view else _ZOOMS[:5:2]
        views = possible_views(aspect_ratio, film.usual_box, film.aspect_ratio, zooms, every_view)
        return Lens(views, pane, film.usual_box, COARSE)


def _best_of_each(scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The index of each group's highest score, best first."""
    order = np.argsort(-scores, kind="stable")
    return order[np.sort(np.unique(groups[order], return_index=True)[1])]


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(np.einsum("rd,rd->r", rows, rows) + 1)[:, None]


def _index(items: np.ndarray, gpu: int | None = None) -> faiss.Index:
    """A Faiss index for exact inner-product search."""
    index: faiss.Index = faiss.IndexFlatIP(items.shape[1])
    if gpu is not None and _faiss_works_on(gpu):
        index = faiss.index_cpu_to_gpus_list(index, gpus=[gpu])
    index.add(items)
    return index


@cache
def _faiss_works_on(gpu: int) -> bool:
    """Tried in another process, because Faiss aborts on a driver or a card that it cannot use."""
    if not hasattr(faiss, "StandardGpuResources"):
        return False
    command = [sys.executable, "-P", "-c", _GPU_TRIAL.format(gpu=gpu)]
    trial = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if trial.returncode:
        cause = trial.stderr.strip().rpartition("\n")[2] or f"exit status {trial.returncode}"
        console.print(f"Faiss cannot use the GPU cuda:{gpu}, and searches on the processor: {cause}")
    return not trial.returncode and "works" in trial.stdout


def spread(frames: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the frames, evenly spaced from the first to the last."""
    return frames[np.linspace(0, len(frames) - 1, min(count, len(frames))).round().astype(int)]
