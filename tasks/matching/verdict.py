"""Accept or reject each trailer shot against one movie, giving its position or the reason for rejection."""

from dataclasses import dataclass, replace
from itertools import compress, groupby

import numpy as np

from movielights.storage.footage import Footage, Span
from movielights.tasks.matching.breaks import at_likeliest_break, cut_up
from movielights.tasks.matching.panes import Panes
from movielights.tasks.matching.retrieve import Retriever
from movielights.tasks.matching.score import look_alikes
from movielights.tasks.matching.search import NOT_FOOTAGE, Finding, Search

_LOOK_ALIKE = "like a shot of this film, but probably another take"
_BRIEFEST_S, _FADE_S = 0.15, 0.6  # a shorter matched part is spill over a cut; a shorter unmatched one, a fade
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


def match_shots(trailer: Footage, movie: Footage, gpu: int | None = None) -> list[Verdict]:
    """Verdicts that cover the whole trailer: one per shot, or several for a missed cut. A split screen's overlap."""
    search = Search(trailer, movie, Retriever(trailer, movie, gpu=gpu), Panes(trailer))
    spans = [part for shot in range(len(trailer.content)) for part in cut_up(trailer, trailer.span(shot))]
    cuts_s = {span.start_s for span in spans}
    findings, beside = list[Finding](), list[Finding]()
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
        findings[number] = Finding(findings[number].span, _LOOK_ALIKE, findings[number].score)
    findings.sort(key=lambda each: each.span.start_s)
    mended = [
        each for _, parts in groupby(findings, lambda each: each.span.shot) for each in _mend(list(parts), cuts_s)
    ]
    return [_verdict(each, movie) for each in sorted(mended + beside, key=lambda each: each.span.start_s)]


def may_show(trailer: Footage, movie: Footage, panes: Panes) -> bool:
    """A fast pre-filter: whether any of the trailer shots closest to the movie by CLIP really matches it."""
    retriever = Retriever(trailer, movie, thorough=False)
    likeliest = np.argsort(-retriever.clip_cosines[:, 0]).tolist()
    spans = [trailer.span(shot) for shot in likeliest if trailer.content[shot] not in NOT_FOOTAGE][:_QUICK_TRIES]
    return any(best.movie_shots for best, *_ in Search(trailer, movie, retriever, panes).judge(spans))


def unmatched(trailer: Footage) -> list[Verdict]:
    return [
        Verdict(trailer.span(shot), NOT_FOOTAGE.get(content, "no film in the library has it"))
        for shot, content in enumerate(trailer.content)
    ]


def _mend(parts: list[Finding], cuts_s: set[float]) -> list[Finding]:
    """Merge adjacent parts of a shot: a match and its fade, two rejections, or two matches continuous in the film.

    Nothing is taken for a fade across one of the unmistakable `cuts_s`.
    """
    mended = parts[:1]
    for part in parts[1:]:
        pair = (mended[-1], part)
        weak, strong = sorted(pair, key=lambda each: (_stands_alone(each), bool(each.alignment), each.score or 0))
        if not (_stands_alone(weak) or part.span.start_s in cuts_s) or _runs_on(*pair):
            mended[-1] = replace(strong, span=replace(pair[0].span, end_s=part.span.end_s))
        else:
            mended.append(part)
    return mended


def _stands_alone(part: Finding) -> bool:
    """Whether this part of a shot is too long to be just a fade or a few frames that spill over a cut."""
    return part.span.end_s - part.span.start_s >= (_BRIEFEST_S if part.alignment else _FADE_S)


def _runs_on(first: Finding, second: Finding) -> bool:
    if not (first.alignment and second.alignment):
        return first.alignment is second.alignment
    joint_s = np.array(second.span.start_s)
    jump_s = first.alignment.film_time_s(joint_s) - second.alignment.film_time_s(joint_s)
    return first.movie_shots == second.movie_shots and bool(abs(jump_s) < _FADE_S)


def _verdict(finding: Finding, movie: Footage) -> Verdict:
    span, shots = finding.span, finding.movie_shots
    if not finding.alignment:
        return Verdict(span, finding.rejected_because, finding.score)
    interval_s = np.sort(finding.alignment.film_time_s(np.array([span.start_s, span.end_s])))
    start_s, end_s = interval_s.clip(movie.edges_s[shots[0]], movie.edges_s[shots[-1] + 1])
    return Verdict(span, None, finding.score, start_s, end_s, shots)
