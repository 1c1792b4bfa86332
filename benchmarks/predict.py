"""What `predict` costs, and whether its reel and timelines are true to the film.

    python -m benchmarks.predict STORE cost     beside loading the models and ingesting, each in a new process
    python -m benchmarks.predict STORE reel     a 60 s reel, compared with the film frame by frame

STORE is a trained store that holds Big Buck Bunny.
"""

import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import movielights
from benchmarks.harness import ffmpeg, footage, timed

_SAMPLE_RATE = 48_000
_INGEST = """
import sys
from pathlib import Path
from benchmarks.predict import load_and_ingest
load_and_ingest(*map(Path, sys.argv[1:]))
"""


def load_and_ingest(store_path: Path, film: Path) -> None:
    """The pictures and sound steps, without writing their results."""
    from movielights.storage.models import model_in_use
    from movielights.storage.store import Store
    from movielights.tasks.ingest.ingester import Ingester
    from movielights.tasks.learning.detector import load_detector
    from movielights.tasks.media.probe import probe
    from movielights.tasks.settings import settings_of

    store, video = Store.open(store_path), probe(film)
    load_detector(model_in_use(store), "auto")
    ingester = Ingester(settings_of(store))
    ingester.sound(video, np.array([0.0, *(shot.end_s for shot in ingester.pictures(video).shots)]))


def run(*arguments: object) -> np.ndarray:
    """The time that a Python process takes by the clock, and in processor time."""
    before = sum(os.times()[2:4])
    clock_s, _ = timed(subprocess.check_output, [sys.executable, *map(str, arguments)])
    return np.array([clock_s, sum(os.times()[2:4]) - before])


def cost(store: Path, scratch: Path) -> None:
    ffmpeg("-i", footage()["bunny"], "-c", "copy", new := scratch / "new.mov")
    predict = ("-m", "movielights", "predict", "--store", store, "--out", scratch / "moments.json")
    stored, ours, floor = run(*predict, footage()["bunny"]), run(*predict, new), run("-c", _INGEST, store, new)
    for name, (clock, processor) in {
        "stored film, s": stored,
        "new film, s": ours,
        "load and ingest, s": floor,
    }.items():
        print(f"{name}: {clock:.1f} by the clock, {processor:.1f} of processor")
    print("new film ÷ load and ingest: {:.2f} by the clock, {:.2f} of processor".format(*(ours / floor)))


def reel(store: Path, scratch: Path) -> None:
    import opentimelineio as otio
    from scipy.signal import correlate

    film = footage()["bunny"]
    prediction = movielights.predict(film, store, length_s=60)
    cutting_s, _ = timed(movielights.write, prediction, scratch / "reel.mp4")
    rate, moments = prediction.clock.rate, sorted(prediction.moments, key=lambda each: each.start_s)
    spans = [range(round(each.start_s * rate), round(each.end_s * rate)) for each in moments]
    wanted, ours = np.concatenate(spans), _pictures(scratch / "reel.mp4")
    theirs = _pictures(film, "-frames:v", spans[-1].stop + 1)
    print(f"{len(spans)} clips, {len(ours)} frames of {len(wanted)}, {float(len(ours) / rate):.2f} s")
    print(f"Cutting took {cutting_s:.0f} s")

    errors = np.array([np.abs(ours - theirs[wanted + shift]).mean(axis=1) for shift in (-1, 0, 1)])
    ends = np.cumsum([len(span) for span in spans])
    across = np.append(errors[0, [0, *ends[:-1]]], errors[2, ends - 1])
    print(f"Greatest difference from the film's frame: {errors[1].max():.2f} grey levels")
    print(f"Least difference of a clip's first or last frame from the one across the cut: {across.min():.1f}")

    heard, original, lags_ms = _sound(scratch / "reel.mp4"), _sound(film), []
    for span, end in zip(spans, ends, strict=True):
        clip, source = _between(heard, end - len(span), end, rate), _between(original, span.start, span.stop, rate)
        lags_ms.append((correlate(clip, source).argmax() - len(source) + 1) * 1000 / _SAMPLE_RATE)
    print(f"Greatest lag of the sound: {max(lags_ms, key=abs):.2f} ms")

    for ending, options in {"otio": {}, "edl": {"rate": float(rate)}}.items():
        movielights.write(prediction, path := scratch / f"reel.{ending}")
        timeline = otio.adapters.read_from_file(str(path), **options)
        read = [clip.source_range for clip in timeline.tracks[0]]
        frames = [range(each.start_time.to_frames(), each.end_time_exclusive().to_frames()) for each in read]
        print(f"The .{ending} file reads back to {'the same' if frames == spans else 'OTHER'} frames")


def _pictures(path: Path, *options: object) -> np.ndarray:
    raw = ffmpeg("-i", path, *options, "-vf", "extractplanes=y,scale=64:36", "-f", "rawvideo", "-")
    return np.frombuffer(raw, np.uint8).reshape(-1, 64 * 36).astype(np.int16)


def _sound(path: Path) -> np.ndarray:
    return np.frombuffer(ffmpeg("-i", path, "-ac", 1, "-ar", _SAMPLE_RATE, "-f", "f32le", "-"), np.float32)


def _between(samples: np.ndarray, first_frame: int, stop_frame: int, rate: Fraction) -> np.ndarray:
    return samples[round(first_frame / rate * _SAMPLE_RATE) : round(stop_frame / rate * _SAMPLE_RATE)]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        {"cost": cost, "reel": reel}[sys.argv[2]](Path(sys.argv[1]), Path(folder))
