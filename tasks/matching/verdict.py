"""Deciding, for each shot of a trailer, where it is in one movie or why it is not there."""

from dataclasses import dataclass

import numpy as np

from tasks.matching.align import Alignment, align
from tasks.matching.footage import Footage
from tasks.matching.retrieve import Retriever

ACCEPT = 0.5
NOT_FOUND = "not in this film"
_NOT_FOOTAGE = {"blank": "blank", "card": "title card, logo or credits"}
_RIVALS, _RIVAL_SHARE, _LEAST_LIKENESS = 4, 0.8, 0.45
_SPILL_S = 0.2
_FADE_S = 1.0


@dataclass(frozen=True)
class Verdict:
    """A rejected shot may still have the place that came closest, and its score."""

    rejected_because: str | None
    score: float | None = None
    movie_start_s: float | None = None
    movie_end_s: float | None = None
    movie_shots: tuple[int, ...] = ()


def match_shots(trailer: Footage, movie: Footage, gpu: int | None = None) -> list[Verdict]:
    retriever = Retriever(trailer, movie, gpu)
    return [_judge(trailer, shot, movie, retriever, thorough=True) for shot in range(len(trailer.content))]


def may_show(trailer: Footage, movie: Footage) -> bool:
    """A quick test: whether one of the trailer shots that CLIP finds most like the movie is really in it."""
    retriever = Retriever(trailer, movie)
    likeliest = [
        shot for shot in np.argsort(-retriever.clip_cosines[:, 0]) if trailer.content[shot] == "footage"
    ]
    return any(
        _judge(trailer, shot, movie, retriever, thorough=False).rejected_because is None
        for shot in likeliest[:12]
    )


def unmatched(trailer: Footage) -> list[Verdict]:
    return [
        Verdict(_NOT_FOOTAGE.get(content, "no film in the library has it")) for content in trailer.content
    ]


def score_of(alignment: Alignment, clip_cosine: float) -> float:
    return alignment.picture


def _judge(trailer: Footage, shot: int, movie: Footage, retriever: Retriever, *, thorough: bool) -> Verdict:
    if reason := _NOT_FOOTAGE.get(trailer.content[shot]):
        return Verdict(reason)
    candidates = retriever.candidates(shot, thorough=thorough)[:_RIVALS]
    verdicts = [
        _place(trailer, shot, movie, align(trailer, shot, movie, candidate))
        for candidate in candidates
        if candidate.likeness >= max(_LEAST_LIKENESS, _RIVAL_SHARE * candidates[0].likeness)
    ]
    return max(verdicts, key=lambda each: each.score or 0, default=Verdict(NOT_FOUND))


def _place(trailer: Footage, shot: int, movie: Footage, alignment: Alignment) -> Verdict:
    """The interval in the movie is what was seen to match, and with it any fade at the shot's ends."""
    start_s, end_s = trailer.edges_s[shot : shot + 2]
    seen_s = np.array([alignment.film_time_s(alignment.first_s), alignment.film_time_s(alignment.last_s)])
    overlaps_s = np.diff(np.clip(movie.edges_s, seen_s[0], seen_s[1] + 1e-3))
    shots = np.flatnonzero(overlaps_s >= np.minimum(overlaps_s.max(), _SPILL_S))
    main = int(overlaps_s.argmax())

    first_s = alignment.film_time_s(start_s if alignment.first_s - start_s < _FADE_S else alignment.first_s)
    last_s = alignment.film_time_s(end_s if end_s - alignment.last_s < _FADE_S else alignment.last_s)
    first_s, last_s = np.clip([first_s, last_s], movie.edges_s[shots[0]], movie.edges_s[shots[-1] + 1])

    score = score_of(alignment, trailer.embeddings[shot] @ movie.embeddings[main])
    reason = _NOT_FOOTAGE.get(movie.content[main]) if score >= ACCEPT else NOT_FOUND
    if reason:
        return Verdict(reason, score)
    return Verdict(
        None,
        score,
        first_s,
        last_s,
        tuple(each for each in shots.tolist() if movie.content[each] == "footage"),
    )
