"""CLIP ViT-B/32: an embedding for a picture, and how much the picture looks like text or a logo."""

import copy
import pickle
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import open_clip
import torch
from PIL import Image
from safetensors import SafetensorError

from movielights.storage.errors import MovieLightsError
from movielights.tasks.encoders.compute import Compute, in_fitting_batches
from movielights.tasks.encoders.protocol import Encoder
from movielights.tasks.encoders.title_prompts import TITLE_BIAS, TITLE_WEIGHTS
from movielights.tasks.encoders.weights import CLIP_MODEL

_CARD_PROMPTS = [
    "a title card with text on a plain background",
    "the end credits of a movie, a list of names",
    "the logo of a film studio",
    "a movie title logo",
]
_FOOTAGE_PROMPTS = [
    "a still from a movie",
    "a dark scene from a movie",
    "a scene from an animated film",
    "a movie scene with subtitles",
    "a photo of a person",
    "a photo of a place",
    "a photo of the sky",
    "an abstract picture",
]


class Clip(Encoder):
    def __init__(self, weights: Path, compute: Compute) -> None:
        # The file is mapped and only the picture tower is copied out of it, which halves the time and the memory.
        with torch.device("meta"):
            model = open_clip.CLIP(**open_clip.get_model_config(CLIP_MODEL)).eval()
        try:
            model.load_state_dict(open_clip.factory.load_state_dict(str(weights)), assign=True)
        except (RuntimeError, EOFError, pickle.UnpicklingError, SafetensorError) as error:
            raise MovieLightsError(f"{weights} is not an open_clip checkpoint of ViT-B/32.") from error
        model.float().attn_mask = torch.nn.Transformer.generate_square_subsequent_mask(model.context_length)
        with torch.inference_mode():
            texts = list(dict.fromkeys([*_CARD_PROMPTS, *_FOOTAGE_PROMPTS, *TITLE_WEIGHTS]))
            prompts = model.encode_text(open_clip.tokenize(texts), normalize=True).numpy()
        self._prompts = prompts[: len(_CARD_PROMPTS + _FOOTAGE_PROMPTS)]
        self._title_prompts = prompts[list(map(texts.index, TITLE_WEIGHTS))]
        self._visual = copy.deepcopy(model.visual).to(compute.device, compute.dtype)
        self._prepare = open_clip.image_transform(224, is_train=False)
        self._compute = compute

    def embed(self, pictures: Sequence[Image.Image]) -> np.ndarray:
        """(pictures, 512) float32, each of unit length. As in CLIP's training, it sees the central square."""
        return in_fitting_batches(self._embed, [self._prepare(picture) for picture in pictures]).numpy()

    def card_probability(self, embeddings: np.ndarray) -> np.ndarray:
        """Zero-shot, for each embedding: that it is of a title card, a logo or credits, and not of footage."""
        odds = np.exp(100 * embeddings @ self._prompts.T, dtype=np.float64)  # 100 is CLIP's learned logit scale
        return odds[:, : len(_CARD_PROMPTS)].sum(axis=1) / odds.sum(axis=1)

    def title_logits(self, embeddings: np.ndarray) -> np.ndarray:
        return 100 * embeddings @ self._title_prompts.T

    def title_log_odds(self, embeddings: np.ndarray) -> np.ndarray:
        """For each embedding: that a title or credits lie over the picture."""
        return self.title_logits(embeddings) @ list(TITLE_WEIGHTS.values()) + TITLE_BIAS

    @torch.inference_mode()
    def _embed(self, pictures: Sequence[torch.Tensor]) -> torch.Tensor:
        batch = self._compute.upload(torch.stack(list(pictures))).to(self._compute.dtype)
        return torch.nn.functional.normalize(self._visual(batch).float()).cpu()
