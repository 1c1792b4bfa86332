"""Accept or reject each trailer shot against one movie, giving its position or the reason for rejection."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, groupby

import numpy as np

from movielights.storage.footage import Footage, Span
from movielights.tasks.matching.align import Alignment, rival_alignments
from movielights.tasks.matching.breaks import FEWEST_FRAMES, FLASH_FRAMES, at_likeliest_break, cut_up
from movielights.tasks.matching.panes import Pane, Panes
from movielights.tasks.matching.retrieve import Query, Retriever
from movielights.tasks.matching.score import ACCEPT, look_alikes, score_of
from movielights.tasks.matching.threads import in_parallel

_NOT_FOUND = "not in this film"
_LOOK_ALIKE = "like a shot of this film, but probably another take"
_NOT_FOOTAGE = {"blank": "blank", "card": "title card, logo or credits"}
_SPILL_S = 0.2  # a shorter overlap with a neighbouring film shot is treated as alignment error
_USUAL_PANES = 3
_BEYOND_DOUBT = 0.85  # a whole picture that is this like the film has no other panes
_BRIEFEST_S, _FADE_S = 0.15, 0.6  # a shorter matched part is spill over a cut; a shorter unmatched one, a fade
_PLAIN, _PLAIN_CARD = 0.9, 0.5  # a flatter frame is a card; stricter if CLIP also says so
_QUICK_TRIES = 12  # shots that `may_show` aligns; more would miss fewer films, but slow down the inbox search


@dataclass(frozen=True)
class Verdict:
    """The result for one span of the trailer. A rejected span may still have its best candidate's score."""

    span: Span
    rejected_because: str | None
    score: float | None = None
    movie_start_s: float | None = None
    movie_end_s: float | None = None
    movie_shots: tuple[int, ...] = ()


@dataclass(frozen=True)
class _Finding:
    """`movie_shots` is empty unless the alignment is accepted."""

    span: Span
    rejected_because: str | None
    score: float | None = None
    alignment: Alignment | None = None
    movie_shots: tuple[int, ...] = ()

    @property
    def stands_alone(self) -> bool:
        """Whether this part of a shot is too long to be just a fade or a few frames that spill over a cut."""
        return self.span.end_s - self.span.start_s >= (_BRIEFEST_S if self.alignment else _FADE_S)


def match_shots(trailer: Footage, movie: Footage, gpu: int | None = None) -> list[Verdict]:
    """Verdicts that cover the whole trailer: one per shot, or several for a missed cut. A split screen's overlap."""
    search = _Search(trailer, movie, Retriever(trailer, movie, gpu=gpu), Panes(trailer))
    spans = [part for shot in range(len(trailer.content)) for part in cut_up(trailer, trailer.span(shot))]
    cuts_s = {span.start_s for span in spans}
    findings, beside = list[_Finding](), list[_Finding]()
    while spans:
        rest = []
        for span, (found, *others) in zip(spans, search.judge(spans), strict=True):
            if not found.movie_shots and (sides := at_likeliest_break(trailer, span)):
                rest += sides
                continue
            findings.append(found)
            beside += others
            parts = (replace(span, end_s=found.span.start_s), replace(span, start_s=found.span.end_s))
            rest += [part for part in parts if part.end_s > part.start_s]
        spans = rest
    accepted = {number: each.alignment for number, each in enumerate(findings) if each.alignment}
    for number in compress(accepted, look_alikes(list(accepted.values()))):
        findings[number] = _Finding(findings[number].span, _LOOK_ALIKE, findings[number].score)
    findings.sort(key=lambda each: each.span.start_s)
    mended = [
        each for _, parts in groupby(findings, lambda each: each.span.shot) for each in _mend(list(parts), cuts_s)
    ]
    return [_verdict(each, movie) for each in sorted(mended + beside, key=lambda each: each.span.start_s)]


def may_show(trailer: Footage, movie: Footage, panes: Panes) -> bool:
    """A fast pre-filter: whether any of the trailer shots closest to the movie by CLIP really matches it."""
    retriever = Retriever(trailer, movie, thorough=False)
    likeliest = np.argsort(-retriever.clip_cosines[:, 0]).tolist()
    spans = [trailer.span(shot) for shot in likeliest if trailer.content[shot] not in _NOT_FOOTAGE][:_QUICK_TRIES]
    return any(best.movie_shots for best, *_ in _Search(trailer, movie, retriever, panes).judge(spans))


def unmatched(trailer: Footage) -> list[Verdict]:
    return [
        Verdict(trailer.span(shot), _NOT_FOOTAGE.get(content, "no film in the library has it"))
        for shot, content in enumerate(trailer.content)
    ]


class _Search:
    """One trailer against one movie. It learns which panes the trailer uses."""

    def __init__(self, trailer: Footage, movie: Footage, retriever: Retriever, panes: Panes) -> None:
        self._trailer, self._movie, self._retriever, self._panes = trailer, movie, retriever, panes
        self._matched_in = Counter[Pane]()

    def judge(self, spans: list[Span]) -> list[list[_Finding]]:
        """For each span its best finding, and then any matches in the other panes of a split screen.

        It tries the whole picture, then the panes that the shot seems to have, then those that other shots matched in.
        """
        tried: dict[Span, dict[Pane, _Finding]] = {span: {} for span in spans}
        self._try(tried, lambda span: [Pane(self._trailer.boxes[span.shot])])
        self._try(tried, lambda span: self._panes.of(span.shot))
        for pane in (
            pane for each in tried.values() for pane, finding in _side_by_side(each).items() if finding.alignment
        ):
            self._matched_in[next(filter(pane.is_near, self._matched_in), pane)] += 1
        usual = [pane for pane, count in self._matched_in.most_common(_USUAL_PANES) if count > 1]
        self._try(
            tried,
            lambda span: [
                pane
                for pane in usual
                if not any(pane.overlaps(at) for at, each in tried[span].items() if each.alignment)
            ],
        )
        return [list(_side_by_side(each).values()) for each in tried.values()]

    def _try(self, tried: dict[Span, dict[Pane, _Finding]], panes_of: Callable[[Span], list[Pane]]) -> None:
        queries = [
            Query(span, pane)
            for span, found in tried.items()
            if not (found and (whole := next(iter(found.values())).alignment) and whole.picture > _BEYOND_DOUBT)
            for pane in panes_of(span)
            if not any(map(pane.is_near, found))
        ]
        judge = partial(_judge, self._trailer, self._movie, self._retriever)
        for query, finding in zip(queries, in_parallel(judge, queries, self._retriever.propose(queries)), strict=True):
            tried[query.span][query.pane] = finding


def _side_by_side(tried: dict[Pane, _Finding]) -> dict[Pane, _Finding]:
    """The best matches whose panes do not overlap, or else the first finding, which is of the whole picture."""
    kept: dict[Pane, _Finding] = {}
    for pane, finding in sorted(tried.items(), key=lambda each: -(each[1].score or 0)):
        if finding.alignment and not any(map(pane.overlaps, kept)):
            kept[pane] = finding
    return kept or dict([next(iter(tried.items()))])


def _judge(trailer: Footage, movie: Footage, retriever: Retriever, query: Query, frames: np.ndarray) -> _Finding:
    span, candidates = query.span, retriever.candidates(query, frames)
    alignments = (
        rival_alignments(trailer, query, movie, candidates) if len(trailer.frames_of(span)) >= FLASH_FRAMES else []
    )
    findings = [_weigh(trailer, span, movie, alignment) for alignment in alignments]
    best = max(findings, key=lambda each: each.score or 0, default=_Finding(span, _NOT_FOUND))
    if best.rejected_because:
        return replace(best, rejected_because=_NOT_FOOTAGE.get(trailer.content[span.shot], best.rejected_because))
    return best


def _weigh(trailer: Footage, span: Span, movie: Footage, alignment: Alignment) -> _Finding:
    """Accept or reject an alignment. An accepted finding covers only the part of the span that matched."""
    seen_s = np.sort(alignment.film_time_s(np.array([alignment.first_s, alignment.last_s + 1e-3])))
    overlaps_s = np.diff(np.clip(movie.edges_s, *seen_s))
    main = int(overlaps_s.argmax() if overlaps_s.any() else movie.shot_at(seen_s[0]))
    score = score_of(alignment)
    if score < ACCEPT:
        return _Finding(span, _NOT_FOUND, score)
    plainest = _PLAIN_CARD if trailer.content[span.shot] in _NOT_FOOTAGE else _PLAIN
    if movie.content[main] in _NOT_FOOTAGE or alignment.plain > plainest:
        return _Finding(span, _NOT_FOOTAGE.get(movie.content[main], _NOT_FOOTAGE["card"]), score)

    times_s = trailer.times_s[trailer.frames_of(span)]
    before, after = times_s[times_s < alignment.first_s], times_s[times_s > alignment.last_s]
    start_s = alignment.first_s if len(before) >= FEWEST_FRAMES else span.start_s
    end_s = after[0] if len(after) >= FEWEST_FRAMES else span.end_s
    covered = np.union1d(np.flatnonzero(overlaps_s > _SPILL_S), main).tolist()
    shots = tuple(shot for shot in covered if movie.content[shot] not in _NOT_FOOTAGE)
    return _Finding(Span(span.shot, start_s, end_s), None, score, alignment, shots)


def _mend(parts: list[_Finding], cuts_s: set[float]) -> list[_Finding]:
    """Merge adjacent parts of a shot: a match and its fade, two rejections, or two matches continuous in the film."""
    mended = parts[:1]
    for part in parts[1:]:
        pair = (mended[-1], part)
        weak, strong = sorted(pair, key=lambda each: (each.stands_alone, bool(each.alignment), each.score or 0))
        if not (weak.stands_alone or part.span.start_s in cuts_s) or _runs_on(*pair):
            mended[-1] = replace(strong, span=replace(pair[0].span, end_s=part.span.end_s))
        else:
            mended.append(part)
    return mended


def _runs_on(first: _Finding, second: _Finding) -> bool:
    if not (first.alignment and second.alignment):
        return first.alignment is second.alignment
    joint_s = np.array(second.span.start_s)
    jump_s = first.alignment.film_time_s(joint_s) - second.alignment.film_time_s(joint_s)
    return first.movie_shots == second.movie_shots and bool(abs(jump_s) < _FADE_S)


def _verdict(finding: _Finding, movie: Footage) -> Verdict:
    span, shots = finding.span, finding.movie_shots
    if not finding.alignment:
        return Verdict(span, finding.rejected_because, finding.score)
    interval_s = np.sort(finding.alignment.film_time_s(np.array([span.start_s, span.end_s])))
    start_s, end_s = interval_s.clip(movie.edges_s[shots[0]], movie.edges_s[shots[-1] + 1])
    return Verdict(span, None, finding.score, start_s, end_s, shots)
