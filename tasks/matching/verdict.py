"""Accept or reject each trailer shot against one movie, giving its position or the reason for rejection."""

from dataclasses import dataclass, replace
from itertools import compress, groupby

import numpy as np

from movielights.storage.footage import Footage, Span
from movielights.tasks.matching.align import Alignment, rival_alignments
from movielights.tasks.matching.edges import COARSE, film_edges
from movielights.tasks.matching.retrieve import Retriever
from movielights.tasks.matching.score import ACCEPT, look_alikes, score_of
from movielights.tasks.matching.threads import in_parallel

_NOT_FOUND = "not in this film"
_LOOK_ALIKE = "like a shot of this film, but probably another take"
_NOT_FOOTAGE = {"blank": "blank", "card": "title card, logo or credits"}
_SPILL_S = 0.2  # a shorter overlap with a neighbouring film shot is treated as alignment error
_FEWEST_FRAMES = 4  # the shortest piece to split off a shot; lower finds shorter shots, but also splits on noise
_LONGEST_SEARCH = 500  # frames searched for a missed cut, to bound the cost of a long shot
_BRIEFEST_S, _FADE_S = 0.15, 0.6  # a shorter matched part is spill over a cut; a shorter unmatched one, a fade
_PLAIN = {"footage": 0.9, "blank": 0.5, "card": 0.5}  # a flatter frame is a card; stricter if CLIP also says so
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
    """Verdicts that cover the whole trailer: one per shot, or several if the shot contains a missed cut."""
    retriever = Retriever(trailer, movie, gpu=gpu)
    findings, spans = [], [trailer.span(shot) for shot in range(len(trailer.content))]
    while spans:
        rest = []
        for span, found in zip(spans, _judge_all(trailer, spans, movie, retriever), strict=True):
            if not found.movie_shots and (break_s := _hidden_break_s(trailer, span)):
                rest += [replace(span, end_s=break_s), replace(span, start_s=break_s)]
                continue
            findings.append(found)
            parts = (replace(span, end_s=found.span.start_s), replace(span, start_s=found.span.end_s))
            rest += [part for part in parts if part.end_s > part.start_s]
        spans = rest
    accepted = {number: each.alignment for number, each in enumerate(findings) if each.alignment}
    for number in compress(accepted, look_alikes(list(accepted.values()))):
        findings[number] = _Finding(findings[number].span, _LOOK_ALIKE, findings[number].score)
    findings.sort(key=lambda each: each.span.start_s)
    by_shot = groupby(findings, lambda each: each.span.shot)
    return [_verdict(each, movie) for _, parts in by_shot for each in _mend(list(parts))]


def may_show(trailer: Footage, movie: Footage) -> bool:
    """A fast pre-filter: whether any of the trailer shots closest to the movie by CLIP really matches it."""
    retriever = Retriever(trailer, movie, thorough=False)
    likeliest = np.argsort(-retriever.clip_cosines[:, 0]).tolist()
    spans = [trailer.span(shot) for shot in likeliest if trailer.content[shot] == "footage"][:_QUICK_TRIES]
    return any(each.movie_shots for each in _judge_all(trailer, spans, movie, retriever))


def unmatched(trailer: Footage) -> list[Verdict]:
    return [
        Verdict(trailer.span(shot), _NOT_FOOTAGE.get(content, "no film in the library has it"))
        for shot, content in enumerate(trailer.content)
    ]


def _judge_all(trailer: Footage, spans: list[Span], movie: Footage, retriever: Retriever) -> list[_Finding]:
    proposals = retriever.propose(spans)
    return in_parallel(lambda span, frames: _judge(trailer, span, movie, retriever, frames), spans, proposals)


def _judge(trailer: Footage, span: Span, movie: Footage, retriever: Retriever, frames: np.ndarray) -> _Finding:
    alignments = rival_alignments(trailer, span, movie, retriever.candidates(span, frames))
    findings = [_weigh(trailer, span, movie, alignment) for alignment in alignments]
    best = max(findings, key=lambda each: each.score or 0, default=_Finding(span, _NOT_FOUND))
    if best.rejected_because:
        return replace(best, rejected_because=_NOT_FOOTAGE.get(trailer.content[span.shot], best.rejected_because))
    return best


def _weigh(trailer: Footage, span: Span, movie: Footage, alignment: Alignment) -> _Finding:
    """Accept or reject an alignment. An accepted finding covers only the part of the span that matched."""
    seen_s = alignment.film_time_s(np.array([alignment.first_s, alignment.last_s + 1e-3]))
    overlaps_s = np.diff(np.clip(movie.edges_s, *seen_s))
    main = int(overlaps_s.argmax() if overlaps_s.any() else movie.shot_at(seen_s[0]))
    score = score_of(alignment)
    if score < ACCEPT:
        return _Finding(span, _NOT_FOUND, score)
    if movie.content[main] != "footage" or alignment.plain > _PLAIN[trailer.content[span.shot]]:
        return _Finding(span, _NOT_FOOTAGE.get(movie.content[main], _NOT_FOOTAGE["card"]), score)

    times_s = trailer.times_s[trailer.frames_of(span)]
    before, after = times_s[times_s < alignment.first_s], times_s[times_s > alignment.last_s]
    start_s = alignment.first_s if len(before) >= _FEWEST_FRAMES else span.start_s
    end_s = after[0] if len(after) >= _FEWEST_FRAMES else span.end_s
    covered = np.union1d(np.flatnonzero(overlaps_s > _SPILL_S), main).tolist()
    shots = tuple(shot for shot in covered if movie.content[shot] == "footage")
    return _Finding(Span(span.shot, start_s, end_s), None, score, alignment, shots)


def _hidden_break_s(trailer: Footage, span: Span) -> float | None:
    """The time of a cut or dip to black in the span that shot detection missed, or None."""
    frames = trailer.frames_of(span)[:_LONGEST_SEARCH]
    if len(frames) < 2 * _FEWEST_FRAMES:
        return None
    edges = film_edges(trailer.pixels(frames), trailer.boxes[span.shot], COARSE).reshape(len(frames), -1)
    continuity = np.einsum("fp,fp->f", edges[1:], edges[:-1])
    inner = continuity[_FEWEST_FRAMES - 1 : 1 - _FEWEST_FRAMES]
    is_break = inner.min() < 0.6 * np.median(continuity)  # a cut lowers the similarity of consecutive frames
    return float(trailer.times_s[frames[inner.argmin() + _FEWEST_FRAMES]]) if is_break else None


def _mend(parts: list[_Finding]) -> list[_Finding]:
    """Merge adjacent parts of a shot: a match and its fade, two rejections, or two matches continuous in the film."""
    mended = parts[:1]
    for part in parts[1:]:
        pair = (mended[-1], part)
        weak, strong = sorted(pair, key=lambda each: (each.stands_alone, bool(each.alignment), each.score or 0))
        if not weak.stands_alone or _runs_on(*pair):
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
    interval_s = finding.alignment.film_time_s(np.array([span.start_s, span.end_s]))
    start_s, end_s = interval_s.clip(movie.edges_s[shots[0]], movie.edges_s[shots[-1] + 1])
    return Verdict(span, None, finding.score, start_s, end_s, shots)
