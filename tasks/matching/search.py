"""Look for spans of a trailer in one movie, in each pane that may hold real picture."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from movielights.storage.footage import Footage, Span
from movielights.tasks.matching.align import Alignment, rival_alignments
from movielights.tasks.matching.breaks import FEWEST_FRAMES, FLASH_FRAMES
from movielights.tasks.matching.panes import Pane, Panes
from movielights.tasks.matching.retrieve import Query, Retriever
from movielights.tasks.matching.score import ACCEPT, score_of
from movielights.tasks.matching.threads import in_parallel

NOT_FOOTAGE = {"blank": "blank", "card": "title card, logo or credits"}
_NOT_FOUND = "not in this film"
_SPILL_S = 0.2  # a shorter overlap with a neighbouring film shot is treated as alignment error
_USUAL_PANES = 3  # are tried on every shot that lacks a match; each costs as much time as the shot itself
_FIRST_LOOK = 12  # spans from which a long trailer's layout is learnt, before the rest are judged
_BEYOND_DOUBT = 0.85  # if the first pane tried is this like the film, no other is tried
_PLAINEST = (0.9, 0.5, -1)  # a flatter frame is a card, if CLIP says so of neither video's shot, of one, or of both


@dataclass(frozen=True)
class Finding:
    """`movie_shots` is empty unless the alignment is accepted."""

    span: Span
    rejected_because: str | None
    score: float | None = None
    alignment: Alignment | None = None
    movie_shots: tuple[int, ...] = ()


type _Tried = dict[Pane, Finding]
"""For one span, in the order that they were tried."""


class Search:
    """One trailer against one movie. It learns which panes the trailer uses."""

    def __init__(self, trailer: Footage, movie: Footage, retriever: Retriever, panes: Panes) -> None:
        self._trailer, self._movie, self._retriever, self._panes = trailer, movie, retriever, panes
        self._matched_in = Counter[Pane]()

    def judge(self, spans: list[Span]) -> list[list[Finding]]:
        """For each span its best finding, and then any matches in the other panes of a split screen.

        It tries the whole picture, then the panes that the shot seems to have, then those that other shots matched in.
        A pane in which most shots have matched goes before all of them.
        """
        if not self._matched_in and len(spans) > 2 * _FIRST_LOOK:
            return self.judge(spans[:_FIRST_LOOK]) + self.judge(spans[_FIRST_LOOK:])
        tried: dict[Span, _Tried] = {span: {} for span in spans}
        chief = [pane for pane, count in self._matched_in.items() if 2 * count > max(self._matched_in.total(), 4)]
        self._try(tried, lambda span: (pane for pane in chief if pane.box not in self._trailer.boxes))
        self._try(tried, lambda span: [Pane(self._trailer.boxes[span.shot])])
        self._try(tried, lambda span: self._panes.of(span.shot))
        for pane in (pane for each in tried.values() for pane in _matches(each)):
            self._matched_in[next(filter(pane.is_near, self._matched_in), pane)] += 1
        usual = [pane for pane, count in self._matched_in.most_common(_USUAL_PANES) if count > 1]
        self._try(tried, lambda span: (pane for pane in usual if not any(map(pane.overlaps, _matches(tried[span])))))
        return [list(_matches(each).values()) or [next(iter(each.values()))] for each in tried.values()]

    def _try(self, tried: dict[Span, _Tried], panes_of: Callable[[Span], Iterable[Pane]]) -> None:
        queries = [
            Query(span, pane)
            for span, found in tried.items()
            if not (found and (first := next(iter(found.values())).alignment) and first.picture > _BEYOND_DOUBT)
            for pane in panes_of(span)
            if not any(map(pane.is_near, found))
        ]
        findings = in_parallel(self._judge, queries, self._retriever.propose(queries))
        for query, finding in zip(queries, findings, strict=True):
            tried[query.span][query.pane] = finding

    def _judge(self, query: Query, frames: np.ndarray) -> Finding:
        trailer, movie, span = self._trailer, self._movie, query.span
        candidates = self._retriever.candidates(query, frames) if len(trailer.frames_of(span)) >= FLASH_FRAMES else []
        findings = [_weigh(trailer, span, movie, each) for each in rival_alignments(trailer, query, movie, candidates)]
        best = max(findings, key=lambda each: each.score or 0, default=Finding(span, _NOT_FOUND))
        if best.rejected_because:
            return replace(best, rejected_because=NOT_FOOTAGE.get(trailer.content[span.shot], best.rejected_because))
        return best


def _matches(tried: _Tried) -> _Tried:
    """The accepted findings, best first, less any that shares its pane or its film shots with a better one."""
    kept: _Tried = {}
    for pane, finding in sorted(tried.items(), key=lambda each: -(each[1].score or 0)):
        is_repeat = any(pane.overlaps(at) or each.movie_shots == finding.movie_shots for at, each in kept.items())
        if finding.alignment and not is_repeat:
            kept[pane] = finding
    return kept


def _weigh(trailer: Footage, span: Span, movie: Footage, alignment: Alignment) -> Finding:
    """Accept or reject an alignment. An accepted finding covers only the part of the span that matched."""
    seen_s = np.sort(alignment.film_time_s(np.array([alignment.first_s, alignment.last_s + 1e-3])))
    overlaps_s = np.diff(np.clip(movie.edges_s, *seen_s))
    main = int(overlaps_s.argmax() if overlaps_s.any() else movie.shot_at(seen_s[0]))
    score = score_of(alignment)
    if score < ACCEPT:
        return Finding(span, _NOT_FOUND, score)
    # One side alone may pass for a card, as when only the film has its title over this footage.
    cards = [NOT_FOOTAGE[each] for each in (movie.content[main], trailer.content[span.shot]) if each in NOT_FOOTAGE]
    if alignment.plain > _PLAINEST[len(cards)]:
        return Finding(span, cards[0] if cards else NOT_FOOTAGE["card"], score)

    times_s = trailer.times_s[trailer.frames_of(span)]
    before, after = times_s[times_s < alignment.first_s], times_s[times_s > alignment.last_s]
    start_s = alignment.first_s if len(before) >= FEWEST_FRAMES else span.start_s
    end_s = after[0] if len(after) >= FEWEST_FRAMES else span.end_s
    covered = np.union1d(np.flatnonzero(overlaps_s > _SPILL_S), main).tolist()
    shots = tuple(shot for shot in covered if shot == main or movie.content[shot] not in NOT_FOOTAGE)
    return Finding(Span(span.shot, start_s, end_s), None, score, alignment, shots)
