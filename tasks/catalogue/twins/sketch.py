"""At most 26 kB for each video, from which its possible twins are found without reading any fingerprints.

A sketch holds perceptual hashes of the second after the video's sharpest changes, which are mostly cuts. Every copy
has its changes at the same places in the footage, so a few hashes stand for the whole.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from movielights.storage.footage import Footage
from movielights.storage.store import Recipe, Store
from movielights.tasks.catalogue.twins.signature import COARSE, VIEWS, Signature

SCHEMA = pa.schema(
    {"video_id": pa.string(), "visible_s": pa.float64(), "landmarks": pa.binary(), "probes": pa.binary()}
)

_HASH_BYTES = 16
_HALVES = np.arange(1, 11).reshape(2, 5)  # steps after a change. Each half of that second gives 64 bits.
_PROBES, _LEAST_STEPS_PER_PROBE = 32, 10  # so that a quarter of a film still has eight
# So many more that a probe's change is the sharpest in its stretch of any copy, even one that is four times as long.
_LANDMARKS, _LEAST_STEPS_PER_LANDMARK = 512, 3


@dataclass(frozen=True)
class Sketch:
    """One video's probes are looked up among another's landmarks."""

    visible_s: float
    """The video's length, less what is blank."""
    landmarks: np.ndarray
    """(landmarks, 16) uint8: hashes of the whole picture."""
    probes: np.ndarray
    """(probes, views, 16) uint8: hashes at fewer times, in order, and under each of `VIEWS`."""

    @classmethod
    def of(cls, video: Signature) -> Sketch:
        spectra = video.all_spectra(COARSE)
        # Over three steps, since the signature blurs a cut.
        changes = np.linalg.norm(spectra - np.roll(spectra, 3, axis=0), axis=1)

        def hashes(most: int, least_steps: int, views: np.ndarray) -> np.ndarray:
            """Of the sharpest change in each of some equal stretches."""
            stretches = np.array_split(video.visible, np.clip(len(video.visible) // least_steps, 1, most))
            steps = np.array([each[changes[each].argmax()] for each in stretches if len(each)], int)
            halves = video.spectra(steps[:, None, None, None] + _HALVES, COARSE, views[:, None, None]).sum(axis=3)
            return np.packbits(halves > 0, axis=-1).reshape(-1, len(views), _HASH_BYTES)

        return cls(
            video.visible_s,
            hashes(_LANDMARKS, _LEAST_STEPS_PER_LANDMARK, VIEWS[:1])[:, 0],
            hashes(_PROBES, _LEAST_STEPS_PER_PROBE, VIEWS),
        )


def store_sketch(store: Store, key: str, recipe: Recipe) -> None:
    write_sketch(store, key, Sketch.of(Signature.of(Footage(store, key))), recipe)


def write_sketch(store: Store, key: str, sketch: Sketch, recipe: Recipe) -> None:
    hashes = {"landmarks": sketch.landmarks.tobytes(), "probes": sketch.probes.tobytes()}
    store.write_rows("sketches", key, [{"video_id": key, "visible_s": sketch.visible_s} | hashes], recipe)


def read_sketch(store: Store, key: str) -> Sketch:
    [row] = store.read("sketches", key).to_pylist()
    landmarks, probes = (np.frombuffer(row[name], np.uint8) for name in ("landmarks", "probes"))
    return Sketch(row["visible_s"], landmarks.reshape(-1, _HASH_BYTES), probes.reshape(-1, len(VIEWS), _HASH_BYTES))
