"""Which moments of one video another shows too: the same picture, moving in the same way, at any time."""

import numpy as np

from movielights.tasks.catalogue.twins.signature import COARSE, VIEWS, Signature

_MOMENTS = 64  # which measures a share to within a few hundredths
_FINE = (12, 20)  # frequencies. A cropped fingerprint holds few more.
_NUDGES = (0.02, 0.01, 0.005)  # of the picture. Together they reach from one of `VIEWS` to the next.
_MOTION_STEPS = 5  # long enough for a slow pan to show, and short enough to fit in a shot
# Cosines. Copies mostly reach 0.9 in both, and unrelated footage mostly stays under 0.4.
_SAME_PICTURE, _SAME_MOTION = 0.7, 0.5
_RECURS_AFTER_STEPS = 20  # Nearer moments of one slow shot may be found at one place by chance.
_AS_GOOD = 0.05  # Two showings of one shot fit alike to within this, though their frames are out of step.
_STILL = 2.0  # the change in a fine spectrum that comes of rounding the fingerprints' grey levels
_STRAY = 0.1  # the share of still moments in which noise may pass for motion


def shared_moments(video: Signature, other: Signature) -> np.ndarray:
    """For evenly spread moments of `video`, whether `other` shows them, whole or cropped. Neither may be all blank.

    A moment is a pair of pictures, half a second apart.
    """
    gap = min(_MOTION_STEPS, len(video) // 2, len(other) // 2)
    moments = _moments(video, gap)
    views = _find_views(video, moments, other, gap)
    ours, theirs = video.spectra(moments, _FINE, views[:, None]), other.all_spectra(_FINE)
    fits = _fits(_unit(ours), _unit(theirs), gap)
    places = fits.argmax(axis=1)
    spectra = np.stack([ours, theirs[np.stack([places, places + gap], axis=1)]])  # (videos, moments, 2, frequencies)

    alike = fits.max(axis=1) > _SAME_PICTURE
    motions = _unit(spectra[:, :, 1]) - _unit(spectra[:, :, 0])
    moving = alike & (np.linalg.norm(spectra[:, :, 1] - spectra[:, :, 0], axis=-1).min(axis=0) > _STILL)
    confirmed = moving & (np.vecdot(*_unit(motions)) > _SAME_MOTION)
    # A studio looks the same in every episode. So still pictures count only if those that move mostly move alike.
    still = alike & ~moving & ((moving & ~confirmed).sum() <= max(confirmed.sum(), _STRAY * alike.sum()))
    return still | confirmed & ~_surplus(moments[:, 0], np.where(confirmed, places, np.nan), fits)


def _moments(video: Signature, gap: int) -> np.ndarray:
    """(moments, 2) steps. Each pair lies to the side where less changes, since an edit may move a cut."""
    count = min(_MOMENTS, len(video.visible))
    steps = video.visible[((np.arange(count) + 0.5) * len(video.visible) / count).astype(int)]
    pairs = np.clip(steps[:, None] - [0, gap], 0, len(video) - 1 - gap)[..., None] + [0, gap]
    spectra = _unit(video.spectra(pairs, COARSE))
    return pairs[np.arange(count), np.vecdot(spectra[:, :, 0], spectra[:, :, 1]).argmax(axis=1)]


def _find_views(video: Signature, moments: np.ndarray, other: Signature, gap: int) -> np.ndarray:
    """(moments, 4): the part of the picture in which each moment is most like some moment of the other video."""
    coarse = _unit(other.all_spectra(COARSE))
    theirs = np.hstack([coarse[: len(coarse) - gap], coarse[gap:]])
    ours = _unit(video.spectra(moments[:, None], COARSE, VIEWS[:, None])).reshape(len(moments), len(VIEWS), -1)
    chosen, places = np.transpose([divmod((each @ theirs.T).argmax(), len(theirs)) for each in ours])

    views, found = VIEWS[chosen], _unit(other.spectra(places[:, None] + [0, gap], _FINE))
    moves = np.concatenate([np.zeros((1, 4)), np.eye(4), -np.eye(4)])
    for nudge in np.repeat(_NUDGES, 2):  # twice, as both ends of a view may be out
        tried = views[:, None] + nudge * moves
        likeness = np.vecdot(_unit(video.spectra(moments[:, None], _FINE, tried[:, :, None])), found[:, None])
        views = tried[np.arange(len(moments)), likeness.sum(axis=2).argmax(axis=1)]
    return views


def _fits(moments: np.ndarray, spectra: np.ndarray, gap: int) -> np.ndarray:
    """(moments, steps): the mean cosine of each moment's two pictures with those from each step."""
    return (moments[:, 0] @ spectra[: len(spectra) - gap].T + moments[:, 1] @ spectra[gap:].T) / 2


def _surplus(steps: np.ndarray, places: np.ndarray, fits: np.ndarray) -> np.ndarray:
    """The moments that repeat a shot more often than the other video does. A place of NaN was not found."""
    spacing = 1 + np.ptp(steps) // len(steps)
    earlier = (steps[:, None] - steps > _RECURS_AFTER_STEPS) & (abs(places[:, None] - places) < spacing / 2)
    stretches = np.maximum.reduceat(fits, np.arange(0, fits.shape[1], spacing), axis=1)
    showings = (stretches > fits.max(axis=1, keepdims=True) - _AS_GOOD).sum(axis=1)
    return earlier.sum(axis=1) >= showings


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
