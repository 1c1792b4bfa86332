"""One or more trained segment classifiers: scoring, saving and loading."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from os import PathLike

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.torch import load_model, save
from torch import nn

from movielights.clc_model.inputs import Widths
from movielights.clc_model.tagging.config import TagConfig
from movielights.clc_model.tagging.network import Classifier
from movielights.clc_model.tagging.segments import gather, rows_around
from movielights.clc_model.video import Video

METADATA_KEY = "tagger-1"
SCORED_AT_ONCE = 512  # inference batch size, to bound memory on a long film
TOP_TAGS = 100  # predictions kept per segment, as in section 4.1 of the paper


class Tagger:
    """Section 4.3: an ensemble, whose score is the mean of its members' clean heads."""

    def __init__(self, members: Sequence[Classifier]) -> None:
        self.members = members

    @torch.inference_mode()
    def score(self, video: Video, middles: NDArray[np.int64] | None = None) -> NDArray[np.float32]:
        """(segments, C) in [0, 1], for the segments around `middles`, or else around every row."""
        widths, device = self.members[0].widths, self.members[0].visual_mean.device
        widths.check(video)
        rows = rows_around(np.arange(len(video)) if middles is None else middles, len(video))
        scores = []
        for start in range(0, len(rows), SCORED_AT_ONCE):
            batch = gather([(video, rows[start : start + SCORED_AT_ONCE])], widths, device)
            scores.append(torch.stack([member(batch)[:, 0].sigmoid() for member in self.members]).mean(dim=0))
        return torch.cat(scores).cpu().numpy()

    def to_bytes(self) -> bytes:
        """One safetensors file that holds the weights and the settings."""
        members = [[asdict(each.widths), each.tags, asdict(each.config)] for each in self.members]
        weights = {name: tensor.cpu().contiguous() for name, tensor in nn.ModuleList(self.members).state_dict().items()}
        return save(weights, metadata={METADATA_KEY: json.dumps(members)})

    @classmethod
    def load(cls, path: PathLike[str], device: str = "cpu") -> Tagger:
        with safe_open(path, framework="pt") as file:
            described = json.loads(file.metadata()[METADATA_KEY])
        members = [Classifier(Widths(**widths), tags, TagConfig(**config)) for widths, tags, config in described]
        load_model(nn.ModuleList(members), path)
        return cls([member.to(device) for member in members])


def best_tags(scores: NDArray[np.float32], most: int = TOP_TAGS) -> NDArray[np.float32]:
    """Section 4.1: each segment predicts only its `most` best tags. The others' scores become -inf."""
    kept = scores.copy()
    np.put_along_axis(kept, np.argsort(-scores, axis=1, kind="stable")[:, most:], -np.inf, axis=1)
    return kept
