"""Putting a video's pictures and sound into the store."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from movielights.storage.errors import PassingFaultError
from movielights.storage.shots import shot_edges_s
from movielights.storage.store import Recipe, Store
from movielights.storage.video_id import stamp, video_id
from movielights.tasks.catalogue.entries import Entry
from movielights.tasks.catalogue.register import write_video_row
from movielights.tasks.media.probe import Probe, probe
from movielights.tasks.progress import OnProgress, ignore
from movielights.tasks.settings import Settings
lazy from movielights.tasks.ingest.pictures import Pictures
lazy from movielights.tasks.ingest.sound import ShotSounds


class Decoder(Protocol):
    """An `Ingester`, on this machine or on others."""

    readers: int

    def pictures(
        self, video: Probe, edges_s: np.ndarray | None, *, dense: bool, accept_short: bool, on_progress: OnProgress
    ) -> Pictures: ...
    def sound(self, video: Probe, edges_s: np.ndarray, on_progress: OnProgress) -> ShotSounds: ...
    def pace(self) -> str | None: ...


@dataclass(frozen=True)
class Ingest:
    """The steps that decode one video. Each takes the recipes of the files that it writes."""

    store: Store
    entry: Entry
    settings: Settings
    decoder: Decoder
    on_progress: OnProgress = ignore

    def pictures(self, recipe: Recipe, of_embeddings: Recipe) -> None:
        """The embeddings come from the same decode as the shots."""
        key, before, video = self.entry.video_id, stamp(self.entry.path), probe(self.entry.path)
        pictures = self._decode(video, None)
        self.store.remove("shots", key)
        read = {"stamp": before, "checksum": pictures.checksum}
        write_video_row(self.store, self.entry, video, pictures.shots[-1].end_s, read)
        shots = self._rows([vars(shot) for shot in pictures.shots], of_embeddings)
        blocks = [{"video_id": key, "times_s": times_s, "pixels": pixels} for times_s, pixels in pictures.fingerprints]
        for table, rows in {"shots": shots, "fingerprints": blocks, "thumbnails": shots}.items():
            self.store.write_rows(table, key, rows, recipe)
        self.store.write_rows("visual_features", key, shots, of_embeddings)

    def embeddings(self, recipe: Recipe) -> None:
        pictures = self._decode(probe(self.entry.path), shot_edges_s(self.store, key := self.entry.video_id))
        self.store.write_rows("visual_features", key, self._rows(list(map(vars, pictures.shots)), recipe), recipe)

    def sound(self, recipe: Recipe) -> None:
        key, video = self.entry.video_id, probe(self.entry.path, recipe["audio_track"])
        with self._unchanged():
            sounds = self.decoder.sound(video, edges_s := shot_edges_s(self.store, key), on_progress=self.on_progress)
        self.store.remove("audio_features", key)
        write_video_row(self.store, self.entry, video, edges_s[-1], {})
        rows = [{"embedding": a, "loudness_db": b} for a, b in zip(sounds.embeddings, sounds.loudness_db, strict=True)]
        self.store.write_rows("audio_features", key, self._rows(rows, recipe), recipe)

    def _decode(self, video: Probe, edges_s: np.ndarray | None) -> Pictures:
        dense, short = self.entry.kind == "trailer", self.settings.accepts_short(self.entry.title, self.entry.path)
        with self._unchanged():
            return self.decoder.pictures(video, edges_s, dense=dense, accept_short=short, on_progress=self.on_progress)

    def _rows(self, shots: list[dict[str, Any]], recipe: Recipe) -> list[dict[str, Any]]:
        shared = {"video_id": self.entry.video_id, "encoder": recipe["encoder"]}
        return [shot | shared | {"shot": number} for number, shot in enumerate(shots)]

    @contextmanager
    def _unchanged(self) -> Iterator[None]:
        """A file that is written to meanwhile gives no result, and is not to blame for any error."""
        before = stamp(path := self.entry.path)[:2]
        try:
            yield
        finally:
            if stamp(path)[:2] != before or video_id(path) != self.entry.video_id:
                raise PassingFaultError("it changed while it was being read, and waits for the next run")
