"""A picture for each row of `matches`: for a match, the trailer's frame and the film's frame that it shows."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count

from movielights.report.frames import FrameReader
from movielights.report.pictures import STILLS, stored_jpegs
from movielights.storage.footage import Footage
from movielights.storage.store import Store

#: For seeking, over a whole report, so that one of a large library does not take hours. The next goes on from there.
SEEKING_S = 60.0
_CLEAR = 0.8  # of the best contrast within a match. A frame with less is likely to be in a fade.

_Row = dict[str, Any]
_Stretch = tuple[float, float]


@dataclass(frozen=True)
class _Still:
    """`is_exact` is false for a thumbnail that stands in for the frame that was wanted."""

    name: str
    time_s: float
    jpeg: bytes
    is_exact: bool = True


class Stills:
    """`earlier` is the folder of pages whose stills need not be read from the videos again."""

    def __init__(self, store: Store, earlier: Path | None = None) -> None:
        self._store, self._earlier, self._left_s = store, earlier, SEEKING_S

    def add_to(self, film: dict[str, Any]) -> dict[str, bytes]:
        """Give each of the trailers' rows its `trailer_still` and `movie_still`. Returns their pictures by name."""
        if not (film["is_pictured"] and film["trailers"]):
            return {}
        deadline, jpegs = time.monotonic() + self._left_s, {}
        movie = _Video(self._store, film["video_id"], self._earlier, deadline)

        def add(trailer: _Video, row: _Row) -> None:
            for side, still in _stills_of(row, trailer, movie).items():
                row[side] = still and {"name": still.name, "time_s": still.time_s, "is_exact": still.is_exact}
                jpegs.update({still.name: still.jpeg} if still else {})

        with ThreadPoolExecutor(cpu_count()) as pool:
            for each in film["trailers"]:
                trailer = _Video(self._store, each["video_id"], self._earlier, deadline)
                list(pool.map(add, [trailer] * len(each["matches"]), each["matches"]))
        self._left_s = deadline - time.monotonic()
        film["ran_out_of_time"] = self._left_s <= 0
        return jpegs


class _Video:
    def __init__(self, store: Store, key: str, earlier: Path | None, deadline: float) -> None:
        self._key, self._earlier, self.footage = key, earlier, Footage(store, key)
        self._thumbnails = stored_jpegs(store, key)
        self._thumbnails_s = store.read("visual_features", key, ["frame_s"])["frame_s"].to_numpy()
        self._reader = FrameReader(Path(store.read("videos", key)["path"][0].as_py()), self.footage, deadline)

    def thumbnail(self, start_s: float, end_s: float, is_exact: bool = True) -> _Still | None:
        """One that was taken within this stretch. Any other may be of something else altogether."""
        for shot, (time_s, jpeg) in enumerate(zip(self._thumbnails_s, self._thumbnails, strict=False)):
            if start_s <= time_s < end_s:
                return _Still(f"{self._key}-shot{shot}", float(time_s), jpeg, is_exact)
        return None

    def frame(self, time_s: float) -> _Still | None:
        """The nearest one that has a fingerprint, by which a frame from the file is checked."""
        frame = int(np.abs(self.footage.times_s - time_s).argmin())
        time_s = float(self.footage.times_s[frame])
        name = f"{self._key}-{1000 * time_s:.0f}ms"
        if self._earlier and (file := self._earlier / STILLS / f"{name}.jpg").is_file():
            return _Still(name, time_s, file.read_bytes())
        jpeg = self._reader.jpeg(frame)
        return _Still(name, time_s, jpeg) if jpeg else None


def _stills_of(row: _Row, trailer: _Video, movie: _Video) -> dict[str, _Still | None]:
    in_trailer = row["trailer_start_s"], row["trailer_end_s"]
    if row["rejected_because"]:
        return {"trailer_still": trailer.thumbnail(*in_trailer) or trailer.frame(sum(in_trailer) / 2)}
    in_movie = row["movie_start_s"], row["movie_end_s"]
    trailer_s, movie_s = _instant_s(trailer.footage, in_trailer, movie.footage, in_movie)
    return {
        "trailer_still": trailer.frame(trailer_s) or trailer.thumbnail(*in_trailer, is_exact=False),
        "movie_still": movie.frame(movie_s) or movie.thumbnail(*in_movie, is_exact=False),
    }


def _instant_s(trailer: Footage, in_trailer: _Stretch, movie: Footage, in_movie: _Stretch) -> tuple[float, float]:
    """One instant of a match, as a time in the trailer and in the film: clear of fades, and far from any cut."""
    cuts_s = np.unique(movie.edges_s.clip(*in_movie))
    first, stop = np.searchsorted(movie.times_s, in_movie)
    movie_s = movie.times_s[min(first, stop - 1) : stop]  # a very brief match may lie between two fingerprints
    trailer_s = _in_trailer_s(movie_s, in_movie, in_trailer, movie.edges_s)
    frames = np.searchsorted((trailer.times_s[1:] + trailer.times_s[:-1]) / 2, trailer_s)
    first, stop = np.searchsorted(trailer.times_s, in_trailer)
    frames = frames.clip(first, stop - 1)
    contrast = trailer.pixels(frames).std(axis=(1, 2))
    from_cut_s = np.abs(movie_s[:, None] - cuts_s).min(axis=1)
    best = np.where(contrast >= _CLEAR * contrast.max(), from_cut_s, -1).argmax()
    return trailer.times_s[frames[best]], movie_s[best]


def _in_trailer_s(movie_s: np.ndarray, in_movie: _Stretch, in_trailer: _Stretch, edges_s: np.ndarray) -> np.ndarray:
    """Where the trailer shows these times of the film.

    Matching cuts the film's stretch short where it would run into the next shot. Then only its other end is true.
    """
    true_ends = [end for end in (0, 1) if in_movie[end] not in edges_s]
    if len(true_ends) == 1 and np.ptp(in_movie) < np.ptp(in_trailer):
        return in_trailer[true_ends[0]] + movie_s - in_movie[true_ends[0]]
    return np.interp(movie_s, in_movie, in_trailer)
