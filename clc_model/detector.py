"""A trained highlight detector: scoring, estimating label quality, saving and loading."""

import json
from dataclasses import asdict
from os import PathLike

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from movielights.clc_model.config import Config
from movielights.clc_model.inputs import Widths, pad, prepare, windows
from movielights.clc_model.network import Network
from movielights.clc_model.quality import at_base_rate, label_probability
from movielights.clc_model.smoothing import median_filter, radius_for
from movielights.clc_model.video import Video

METADATA_KEY = "clc-detector-1"


class Detector:
    def __init__(self, network: Network) -> None:
        self.network = network

    @property
    def config(self) -> Config:
        return self.network.config

    def score(self, video: Video) -> NDArray[np.float32]:
        """(T,) in [0, 1]; higher is more of a highlight. The video's labels are not read."""
        (joint,) = self._probabilities(video, joint_only=True)
        return median_filter(joint, radius_for(len(video), self.config))

    def label_quality(self, video: Video) -> NDArray[np.float32]:
        """(T,) in [0, 1]; low where the label is probably wrong, NaN where there is none.

        It uses the uni-modal branches (in CLC−, the only branch), shifted to the video's positive rate.
        """
        joint, *unimodal = self._probabilities(video, joint_only=False)
        belief = (
            np.where(self.network.widths.heard(video), np.mean(unimodal, axis=0), unimodal[0]) if unimodal else joint
        )
        return label_probability(at_base_rate(belief, video.labels), video.labels)

    @torch.inference_mode()
    def _probabilities(self, video: Video, *, joint_only: bool) -> NDArray[np.float32]:
        """(branches, T), the multi-modal branch first: the mean over windows that overlap by half."""
        shots = prepare(video, self.network.widths, self.config)
        spans = windows(len(video), self.config.window_shots, overlap=2)
        batch = pad([shots.cut(span) for span in spans], next(self.network.parameters()).device)
        branches = self.network(batch, joint_only=joint_only)
        logits = torch.stack([branch for branch in branches if branch is not None], dim=1)
        total, count = torch.zeros(logits.shape[1], len(video)), torch.zeros(len(video))
        for span, probabilities in zip(spans, logits.sigmoid().cpu(), strict=True):
            total[:, span] += probabilities
            count[span] += 1
        return (total / count).numpy()

    def to_bytes(self) -> bytes:
        """One safetensors file that holds the weights and the settings."""
        weights = {name: tensor.cpu().clone() for name, tensor in self.network.state_dict().items()}
        description = {"config": asdict(self.config), "widths": asdict(self.network.widths)}
        return save(weights, metadata={METADATA_KEY: json.dumps(description)})

    @classmethod
    def load(cls, path: PathLike[str], device: str = "cpu") -> Detector:
        """Load a file written from `to_bytes`. Raises ValueError for any other file."""
        try:
            with safe_open(path, framework="pt") as file:
                description = json.loads((file.metadata() or {})[METADATA_KEY])
                network = Network(Widths(**description["widths"]), Config(**description["config"]))
                network.load_state_dict({name: file.get_tensor(name) for name in network.state_dict()})
        except (SafetensorError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is not a detector saved by this version: {error}") from error
        return cls(network.to(device))
