"""A store as a torch Dataset."""

from pathlib import Path

import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Dataset

from movielights.api import DEFAULT_STORE, FeatureStore
from movielights.clc_model.video import UNRATED
from movielights.storage.schemas import Role

Item = dict[str, torch.Tensor]


class FilmDataset(Dataset[Item]):
    """An item per movie, read when it is asked for: `Film`'s visual, audio, has_audio, labels, start_s and end_s."""

    def __init__(self, store: Path | str = DEFAULT_STORE, split: Role | None = None) -> None:
        self._store = FeatureStore(store)
        self.films = self._store.films(split)

    def __len__(self) -> int:
        return len(self.films)

    def __getitem__(self, index: int) -> Item:
        film = self._store.film(self.films[index].video_id)
        names = ("visual", "audio", "has_audio", "labels", "start_s", "end_s")
        return {name: torch.tensor(getattr(film, name)) for name in names}

    @staticmethod
    def collate(items: list[Item]) -> Item:
        """Pad films to the longest, for a DataLoader. Padding is labelled -1, and `mask` is false there."""
        width = max(item["audio"].shape[1] for item in items)  # a silent film's is 0
        items = [
            item
            | {"mask": torch.ones_like(item["has_audio"])}
            | {"audio": torch.nn.functional.pad(item["audio"], (0, width - item["audio"].shape[1]))}
            for item in items
        ]
        return {
            name: pad_sequence([item[name] for item in items], True, UNRATED if name == "labels" else 0)
            for name in items[0]
        }
