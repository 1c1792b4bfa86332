"""Deciding, for each shot of a trailer, where it is in one movie or why it is not there."""

from dataclasses import dataclass, replace

import numpy as np

from tasks.matching.align import Alignment, align
from tasks.matching.footage import Footage, Span
from tasks.matching.retrieve import Retriever

ACCEPT = 0.5
_NOT_FOUND = "not in this film"
_NOT_FOOTAGE = {"blank": "blank", "card": "title card, logo or credits"}
_RIVALS, _RIVAL_SHARE, _LEAST_LIKENESS = 4, 0.8, 0.45
_SPILL_S = 0.2  # a match that reaches no further into another film shot does not mark it
_FADE_S = 0.6  # a trailer shot's ends may go unmatched for this long, and still belong to the match
_QUICK_TRIES = 12


@dataclass(frozen=True)
class Verdict:
    """About one span of the trailer. A rejected span may still have the score of the place that came closest."""

    span: Span
    rejected_because: str | None
    score: float | None = None
    movie_start_s: float | None = None
    movie_end_s: float | None = None
    movie_shots: tuple[int, ...] = ()


def match_shots(trailer: Footage, movie: Footage, gpu: int | None = None) -> list[Verdict]:
    """Verdicts that tile the trailer: one for each shot, and more where a shot turns out to hide a cut."""
    retriever = Retriever(trailer, movie, gpu=gpu)
    verdicts = [each for each in unmatched(trailer) if trailer.content[each.span.shot] != "footage"]
    spans = [trailer.span(shot) for shot, content in enumerate(trailer.content) if content == "footage"]
    while spans:
        rest = []
        for span, frames in zip(spans, retriever.propose(spans), strict=True):
            verdicts.append(verdict := _judge(trailer, span, movie, retriever, frames))
            parts = (replace(span, end_s=verdict.span.start_s), replace(span, start_s=verdict.span.end_s))
            rest += [part for part in parts if part.end_s > part.start_s]
        spans = rest
    return sorted(verdicts, key=lambda each: each.span.start_s)


def may_show(trailer: Footage, movie: Footage) -> bool:
    """A quick test: whether one of the trailer shots that CLIP finds most like the movie is really in it."""
    retriever = Retriever(trailer, movie, thorough=False)
    likeliest = np.argsort(-retriever.clip_cosines[:, 0]).tolist()
    spans = [trailer.span(shot) for shot in likeliest if trailer.content[shot] == "footage"][:_QUICK_TRIES]
    return any(
        _judge(trailer, span, movie, retriever, frames).rejected_because is None
        for span, frames in zip(spans, retriever.propose(spans), strict=True)
    )


def unmatched(trailer: Footage) -> list[Verdict]:
    return [
        Verdict(trailer.span(shot), _NOT_FOOTAGE.get(content, "no film in the library has it"))
        for shot, content in enumerate(trailer.content)
    ]


def score_of(alignment: Alignment, clip_cosine: float) -> float:
    return alignment.picture


def _judge(trailer: Footage, span: Span, movie: Footage, retriever: Retriever, frames: np.ndarray) -> Verdict:
    """Align the span with each film shot that comes close to the best, so that the right take wins."""
    candidates = retriever.candidates(span, frames)[:_RIVALS]
    verdicts = [
        _place(trailer, span, movie, align(trailer, span, movie, candidate))
        for candidate in candidates
        if candidate.likeness >= max(_LEAST_LIKENESS, _RIVAL_SHARE * candidates[0].likeness)
    ]
    return max(verdicts, key=lambda each: each.score or 0, default=Verdict(span, _NOT_FOUND))


def _place(trailer: Footage, span: Span, movie: Footage, alignment: Alignment) -> Verdict:
    seen_s = alignment.film_time_s(np.array([alignment.first_s, alignment.last_s + 1e-3]))
    overlaps_s = np.diff(np.clip(movie.edges_s, *seen_s))
    main = int(movie.shot_at(seen_s.mean()) if not overlaps_s.any() else overlaps_s.argmax())
    score = score_of(alignment, trailer.embeddings[span.shot] @ movie.embeddings[main])
    if reason := _NOT_FOOTAGE.get(movie.content[main]) if score >= ACCEPT else _NOT_FOUND:
        return Verdict(span, reason, score)

    after = np.searchsorted(trailer.times_s, alignment.last_s, side="right")
    start_s = span.start_s if alignment.first_s - span.start_s < _FADE_S else alignment.first_s
    end_s = (
        trailer.times_s[after]
        if span.end_s - alignment.last_s > _FADE_S and after <= trailer.frames_of(span)[-1]
        else span.end_s
    )
    shots = [
        shot
        for shot in np.union1d(np.flatnonzero(overlaps_s > _SPILL_S), main).tolist()
        if movie.content[shot] == "footage"
    ]
    interval_s = alignment.film_time_s(np.array([start_s, end_s])).clip(
        movie.edges_s[shots[0]], movie.edges_s[shots[-1] + 1]
    )
    return Verdict(Span(span.shot, start_s, end_s), None, score, interval_s[0], interval_s[1], tuple(shots))
