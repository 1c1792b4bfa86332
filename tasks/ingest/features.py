"""Putting the results of the pictures, sound and scenes steps into the store."""

from typing import Protocol

import numpy as np

from movielights.storage.errors import BadFileError
from movielights.storage.shots import shot_edges_s, shot_embeddings
from movielights.storage.store import Store
from movielights.storage.video_id import video_id
from movielights.tasks.catalogue.scan import Entry
from movielights.tasks.labelling.scenes import find_scenes
from movielights.tasks.media.probe import Probe, probe
from movielights.tasks.plan.plan import Job
from movielights.tasks.settings import Settings
lazy from movielights.tasks.ingest.ingester import OnProgress
lazy from movielights.tasks.ingest.pictures import Pictures
lazy from movielights.tasks.ingest.sound import ShotSounds


class Decoder(Protocol):
    """What `Ingester` does, here or elsewhere. `readers` is how many videos to give it at once."""

    readers: int

    def pictures(self, video: Probe, *, dense: bool, accept_short: bool, on_progress: OnProgress) -> Pictures: ...
    def sound(self, video: Probe, edges_s: np.ndarray, on_progress: OnProgress) -> ShotSounds: ...
    def pace(self) -> str | None: ...


def store_pictures(store: Store, job: Job, decoder: Decoder, settings: Settings, on_progress: OnProgress) -> None:
    entry, key = job.entry, job.entry.video_id
    video = probe(entry.path)
    accept_short = settings.accepts_short(entry.title, entry.path)
    pictures = decoder.pictures(
        video, dense=entry.kind == "trailer", accept_short=accept_short, on_progress=on_progress
    )
    _check_unchanged(entry)

    store.remove("shots", key)
    store.write_rows("videos", key, [_video_row(entry, video, pictures.shots[-1].end_s)], {"video_id": key})
    shots = [
        vars(shot) | {"video_id": key, "shot": number, "encoder": job.recipe["encoder"]}
        for number, shot in enumerate(pictures.shots)
    ]
    blocks = [{"video_id": key, "times_s": times_s, "pixels": pixels} for times_s, pixels in pictures.fingerprints]
    store.write_rows("shots", key, shots, job.recipe)
    store.write_rows("visual_features", key, shots, job.recipe)
    store.write_rows("fingerprints", key, blocks, job.recipe)
    store.write_rows("thumbnails", key, shots, job.recipe)


def store_sound(store: Store, job: Job, decoder: Decoder, on_progress: OnProgress) -> None:
    key, edges_s = job.entry.video_id, shot_edges_s(store, job.entry.video_id)
    video = probe(job.entry.path, job.recipe["audio_track"])
    sounds = decoder.sound(video, edges_s, on_progress)
    _check_unchanged(job.entry)

    rows = [
        {
            "video_id": key,
            "shot": shot,
            "embedding": embedding,
            "encoder": job.recipe["encoder"],
            "loudness_db": level,
        }
        for shot, (embedding, level) in enumerate(zip(sounds.embeddings, sounds.loudness_db, strict=True))
    ]
    store.remove("audio_features", key)
    store.write_rows("videos", key, [_video_row(job.entry, video, edges_s[-1])], {"video_id": key})
    store.write_rows("audio_features", key, rows, job.recipe)


def store_scenes(store: Store, job: Job) -> None:
    key = job.entry.video_id
    edges_s = shot_edges_s(store, key)
    firsts = find_scenes(shot_embeddings(store, key), np.diff(edges_s))
    bounds_s = edges_s[[*firsts, -1]]
    columns = {"scene": range(len(firsts)), "start_s": bounds_s[:-1], "end_s": bounds_s[1:]}
    store.write("scenes", key, columns | {"video_id": [key] * len(firsts)}, job.recipe)


def place_of(entry: Entry) -> dict[str, object]:
    """The columns of `videos` that say where a video is, as opposed to what it holds."""
    return {
        "film_id": entry.film_id,
        "kind": entry.kind,
        "title": entry.title,
        "path": str(entry.path),
        "in_library": True,
    }


def _video_row(entry: Entry, video: Probe, duration_s: float) -> dict[str, object]:
    return place_of(entry) | {
        "video_id": entry.video_id,
        "duration_s": duration_s,
        "frame_rate": f"{video.frame_rate.numerator}/{video.frame_rate.denominator}",
        "start_timecode": video.start_timecode,
        "has_audio": video.sound is not None,
        "audio_track": video.sound and video.sound.track,
        "aspect_ratio": video.aspect_ratio,
    }


def _check_unchanged(entry: Entry) -> None:
    if video_id(entry.path) != entry.video_id:
        raise BadFileError("it changed while it was being read, and waits for the next run")
