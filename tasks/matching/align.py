"""Align a trailer shot with a candidate position in the film, in space and time, and measure the fit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from movielights.storage.fingerprints import SHAPE
from movielights.storage.footage import Footage
from movielights.tasks.matching.edges import FINE, Grid, Lens, film_edges, finest_grid, refine, similarity, view_of
from movielights.tasks.matching.panes import Pane
from movielights.tasks.matching.retrieve import Candidate, Query, spread
from movielights.tasks.media.borders import Box, crop

_RIVALS, _RIVAL_SHARE, _LEAST_LIKENESS = 3, 0.85, 0.45  # aligning is slow, so weak candidates are skipped
_UNRIVALLED = 0.85  # no other take agrees this well in both picture and motion
_HOPELESS = 0.58  # a likeness that finer alignment does not raise to a match
_SPEEDS = 2 ** np.linspace(-1, 1, 17)  # 0.5× to 2× in steps of 9%; `_fit_line` refines the best one
_SLOPE_PREFERENCE = 0.02  # a speed other than 1× must cut the error by this fraction, as most shots are not retimed
_FORWARD_PREFERENCE = 0.2  # and a negative speed by this fraction, as very few are reversed
_PAN_IF_UNDER = 0.88  # of its best frame's likeness, on average, a shot may be of a crop that moves
_PAN_GAIN = 0.08  # in mean likeness, which a moving crop must bring, since it fits anything a little better
_PAN_FRAMES, _PAN_DEGREE = 12, 3  # a cubic through twelve frames follows a pan that eases in and out
_POWER = 3  # similarity is cubed, so that a close fit on part of a shot beats a loose fit on all of it
_SUPPORT = 0.7  # frames below this fraction of the peak similarity are trimmed from the ends: a fade or another shot
_TRAILER_FRAMES = 48  # sampled per span, to bound the cost of a long shot
_REACH_S = 12.0  # search radius around the candidate frame, to bound the cost of a long shot


@dataclass(frozen=True)
class Alignment:
    """Trailer time t shows film time `offset_s + speed * t`, verified from trailer time `first_s` to `last_s`."""

    offset_s: float
    speed: float
    first_s: float
    last_s: float
    picture: float
    """The mean cosine similarity of the aligned frames' edge maps."""
    motion: float
    """The cosine similarity of the edge maps' changes over time. Near 0 for a static shot."""
    movement: float
    """The fraction of the trailer's edge energy that varies over time."""
    points: int
    """The number of grid points compared, or fewer in proportion if they were blurred together."""
    plain: float
    """The fraction of the film frame that is near its median grey level. High for a title card."""

    def film_time_s(self, trailer_time_s: np.ndarray) -> np.ndarray:
        return self.offset_s + self.speed * trailer_time_s


@dataclass(frozen=True)
class _Fit:
    """A view for each trailer frame, and a line through time."""

    masks: np.ndarray
    edges: np.ndarray
    likeness: np.ndarray
    """(trailer frames, film frames)."""
    offset_s: float
    speed: float
    opposite: np.ndarray
    """For each trailer frame, the film frame that the line gives it."""

    @property
    def along(self) -> np.ndarray:
        return self.likeness[np.arange(len(self.opposite)), self.opposite]


def rival_alignments(trailer: Footage, query: Query, film: Footage, candidates: list[Candidate]) -> Iterator[Alignment]:
    """Align the query with every candidate that scores near the best, since takes of one set-up look alike."""
    for candidate in candidates[:_RIVALS]:
        if candidate.likeness >= max(_LEAST_LIKENESS, _RIVAL_SHARE * candidates[0].likeness):
            yield (alignment := align(trailer, query, film, candidate))
            if min(alignment.picture, alignment.motion) > _UNRIVALLED:
                return


def align(trailer: Footage, query: Query, film: Footage, candidate: Candidate) -> Alignment:
    span, pane, film_box = query.span, query.pane, film.usual_box
    own = spread(trailer.frames_of(span), _TRAILER_FRAMES)
    nearby = _nearby(film, candidate.film_frame, span.end_s - span.start_s)
    times_s, film_times_s = trailer.times_s[own], film.times_s[nearby]
    grid = finest_grid(candidate.view, pane)
    pixels, theirs = trailer.pixels(own), film_edges(film.pixels(nearby), film_box, grid)

    def fitted(views: np.ndarray) -> _Fit:
        lens = Lens(np.atleast_2d(views), pane, film_box, grid)
        likeness = similarity(edges := lens.in_turn(pixels), lens.masks, theirs)[0]
        offset_s, speed = _fit_line(likeness, times_s, film_times_s)
        return _Fit(
            np.broadcast_to(lens.masks, (len(own), lens.masks.shape[1])),
            edges[0],
            likeness,
            offset_s,
            speed,
            _nearest(film_times_s, offset_s + speed * times_s),
        )

    fit = fitted(view := candidate.view)
    if fit.along.max() > _HOPELESS:  # now that the timing is known, the crop can be fitted to a true pair of frames
        row = fit.along.argmax()
        view, _ = refine(view, pixels[[row]], film.pixels(nearby[fit.opposite[[row]]]), pane, film_box, (0.35, 0.15))
        fit = fitted(view)
    if len(own) > _PAN_DEGREE + 2 and max(fit.along.mean(), _HOPELESS) < _PAN_IF_UNDER * fit.along.max():
        for views in _pans(view, pixels, times_s, theirs, film_times_s, pane, film_box, grid):
            fit = panned if (panned := fitted(views)).along.mean() > fit.along.mean() + _PAN_GAIN else fit

    held = _supported(fit.along)
    # Pair each film frame with the nearest trailer frame, since the film is sampled at a lower frame rate.
    columns = np.unique(fit.opposite[held])
    columns = columns[len(columns) // 6 : len(columns) - len(columns) // 6]  # the ends may be in a dissolve
    rows = np.abs(fit.offset_s + fit.speed * times_s[held, None] - film_times_s[columns]).argmin(axis=0) + held.start
    ours, masks = fit.edges[rows], fit.masks[rows, None]
    changes, film_changes = (
        (each - (each * masks).sum(axis=0) / masks.sum(axis=0).clip(1)) * masks for each in (ours, theirs[columns])
    )
    grey = crop(film.pixels(nearby[fit.opposite[[fit.along.argmax()]]])[0], film_box)
    return Alignment(
        offset_s=fit.offset_s,
        speed=fit.speed,
        first_s=times_s[held][0],
        last_s=times_s[held][-1],
        picture=fit.likeness[rows, columns].mean(),
        motion=_cosine(changes, film_changes),
        movement=np.vdot(changes, changes) / (np.vdot(ours, ours) + 1),
        points=max(1, int(masks.sum() / len(masks) * np.prod(np.divide(FINE.blurs, grid.blurs)))),
        plain=np.mean(np.abs(grey - np.median(grey)) < 3),
    )


def _nearby(film: Footage, frame: int, duration_s: float) -> np.ndarray:
    """The film frames to search: as far from `frame` as the trailer shot could reach, and the rest of its shot."""
    time_s, shot = film.times_s[frame], film.shot_at(film.times_s[frame])
    span_s = min(1.4 * duration_s + 0.2, _REACH_S)
    start_s = min(time_s - span_s, max(film.edges_s[shot], time_s - _REACH_S))
    end_s = max(time_s + span_s, min(film.edges_s[shot + 1], time_s + _REACH_S))
    return np.arange(*np.searchsorted(film.times_s, [start_s, end_s]))


def _pans(
    view: np.ndarray,
    pixels: np.ndarray,
    times_s: np.ndarray,
    theirs: np.ndarray,
    film_times_s: np.ndarray,
    pane: Pane,
    film_box: Box,
    grid: Grid,
) -> Iterator[np.ndarray]:
    """A view for each frame, on the smooth path across the film's picture that fits best, if there is room to move."""
    middle, _, width, _ = view_of(film_box)
    if (room := (width - abs(view[2])) / 2) * SHAPE[1] < 2:
        return
    places = middle + np.linspace(-room, room, round(2 * room * SHAPE[1]) + 1)
    views = np.column_stack([places, np.tile(view[1:], (len(places), 1))])
    lens, rows = Lens(views, pane, film_box, grid), spread(np.arange(len(pixels)), _PAN_FRAMES)
    likeness = similarity(lens(pixels[rows]), lens.masks, theirs)
    offset_s, speed = _fit_line(likeness.max(axis=1), times_s[rows], film_times_s)
    along = likeness[np.arange(len(rows)), :, _nearest(film_times_s, offset_s + speed * times_s[rows])]
    trust = along.max(axis=1).clip(0.1) ** (2 * _POWER)
    path = np.polynomial.Polynomial.fit(times_s[rows], places[along.argmax(axis=1)], _PAN_DEGREE, w=trust)
    yield np.column_stack([path(times_s).clip(places[0], places[-1]), np.tile(view[1:], (len(times_s), 1))])


def _fit_line(likeness: np.ndarray, times_s: np.ndarray, film_times_s: np.ndarray) -> tuple[float, float]:
    """The offset and speed of the line through the `likeness` matrix with the highest mean, preferring speed 1."""
    middle_s, tick_s = times_s.mean(), 0.02
    ticks_s = np.arange(film_times_s[0] - 0.1, film_times_s[-1] + 0.1, tick_s)
    table = np.pad(likeness.clip(0)[:, _nearest(film_times_s, ticks_s)] ** _POWER, ((0, 0), (1, 1)))
    rows = np.arange(len(times_s))

    def best_of(speeds: np.ndarray, centres: np.ndarray) -> tuple[float, float, int]:
        shifts = np.round(speeds[:, None] * (times_s - middle_s) / tick_s).astype(int) + 1
        totals = table[rows, np.clip(centres[:, None] + shifts[:, None, :], 0, len(ticks_s) + 1)].mean(axis=2)
        speed, centre = np.unravel_index(totals.argmax(), totals.shape)
        return totals.max(), speeds[speed], centres[centre]

    best = best_of(np.ones(1), np.arange(len(ticks_s)))
    for speeds, preference in ((_SPEEDS, _SLOPE_PREFERENCE), (-_SPEEDS[::2], _FORWARD_PREFERENCE)):
        _, speed, centre = best_of(speeds, np.arange(0, len(ticks_s), 4))
        free = best_of(speed * 2 ** np.linspace(-0.1, 0.1, 11), centre + np.arange(-6, 7))
        best = free if 1 - free[0] < (1 - best[0]) * (1 - preference) else best
    _, speed, centre = best
    return float(ticks_s[0] + centre * tick_s - speed * middle_s), float(speed)


def _nearest(times_s: np.ndarray, wanted_s: np.ndarray) -> np.ndarray:
    return np.searchsorted((times_s[1:] + times_s[:-1]) / 2, wanted_s)


def _supported(along: np.ndarray) -> slice:
    """The run of frames that fits best (maximum subarray). It excludes a fade, or a shot after a missed cut."""
    totals = np.append(0, np.cumsum(along - _SUPPORT * max(along.max(), 0.01)))
    end = max(1, int((totals - np.minimum.accumulate(totals)).argmax()))
    return slice(int(totals[:end].argmin()), end)


def _cosine(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.vdot(first, second) / np.sqrt(np.vdot(first, first) * np.vdot(second, second) + 1e-6))
