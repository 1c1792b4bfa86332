"""The paper's way of matching, as a baseline: each trailer shot takes the film frame that CLIP finds nearest."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from movielights.storage.store import Store, as_matrix
from movielights.storage.video_id import video_id
from movielights.tasks.encoders.clip import Clip
from movielights.tasks.encoders.compute import Compute
from movielights.tasks.encoders.weights import clip_weights
from movielights.tasks.media.borders import WHOLE_FRAME, crop, picture_box
from movielights.tasks.media.decode import decode_picture
from movielights.tasks.media.probe import probe
from movielights.tasks.settings import Settings


def nearest_frames(store: Store, trailer_id: str, film: Path, work: Path) -> list[tuple[float, float, float, float]]:
    """For each trailer shot: its start and end, the time of the nearest film frame, and their cosine."""
    times_s, frames = _film_frames(film, work)
    shots = store.read("shots", trailer_id)
    cosines = as_matrix(store.read("visual_features", trailer_id)["embedding"]) @ frames.T
    columns = (
        shots["start_s"].to_pylist(),
        shots["end_s"].to_pylist(),
        times_s[cosines.argmax(axis=1)],
        cosines.max(axis=1),
    )
    return list(zip(*columns, strict=True))


@cache
def _film_frames(film: Path, work: Path) -> tuple[np.ndarray, np.ndarray]:
    """The times and embeddings of two frames a second, without borders. They are kept in `work`."""
    kept = work / f"frames-{video_id(film)}.npz"
    if not kept.exists():
        compute = Compute(torch.device("cpu"))
        clip, box = Clip(clip_weights(Settings()), compute), WHOLE_FRAME
        times_s, pictures = [-1.0], []
        for frame in decode_picture(probe(film)):
            if frame.is_preview and frame.time_s >= times_s[-1] + 0.45:
                box = picture_box([frame.pixels], box)
                times_s.append(frame.time_s)
                pictures.append(Image.fromarray(crop(frame.pixels, box)))
        batches = (pictures[start : start + 16] for start in range(0, len(pictures), 16))
        np.savez(kept, times_s=times_s[1:], embeddings=np.concatenate(list(compute.map(clip.embed, batches))))
    with np.load(kept) as arrays:
        return arrays["times_s"], arrays["embeddings"]
