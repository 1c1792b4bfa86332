"""The CLC paper's equations 10 to 15, and the robust losses of its Table 2. The losses take logits."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from movielights.clc_model.cleaning import clean_samples
from movielights.clc_model.config import Config
from movielights.clc_model.inputs import ShotTensors
from movielights.clc_model.network import Logits


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Equations 11 to 13: binary cross-entropy per shot, with both the positive and the negative term."""
    return nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")


def smoothed_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Label smoothing (Szegedy et al.) with ε = 0.1."""
    return cross_entropy(logits, 0.9 * labels + 0.05)


def symmetric_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """SCE (Wang et al.): 0.1 × cross-entropy + reverse cross-entropy, taking log 0 as -4."""
    return 0.1 * cross_entropy(logits, labels) + 4 * (logits.sigmoid() - labels).abs()


def consistency(joint: Tensor, visual: Tensor, audio: Tensor, heard: Tensor) -> Tensor:
    """Equations 10 and 14: the uni-modal predictions as detached soft targets for the multi-modal branch."""
    to_visual, to_audio = (cross_entropy(joint, branch.detach().sigmoid()) for branch in (visual, audio))
    return to_visual + to_audio * heard


LABEL_LOSSES = {
    "cross-entropy": cross_entropy,
    "smoothed": smoothed_cross_entropy,
    "symmetric": symmetric_cross_entropy,
}


def mean_over(losses: Tensor, chosen: Tensor) -> Tensor:
    return (losses * chosen).sum() / chosen.sum().clamp(min=1)


def objective(logits: Logits, shots: ShotTensors, config: Config) -> dict[str, Tensor]:
    """Each branch's loss, by name. Their sum is minimised; `joint` is equation 15."""
    label_loss = LABEL_LOSSES[config.loss]
    joint = label_loss(logits.joint, shots.labels)
    if logits.visual is None or logits.audio is None:
        return {"joint": mean_over(joint, shots.rated)}

    visual, audio = label_loss(logits.visual, shots.labels), label_loss(logits.audio, shots.labels)
    groups = [shots.rated & (shots.labels == label) for label in (0, 1)] if config.per_class else [shots.rated]
    clean = torch.stack([clean_samples(visual, audio, g, shots.heard, config.clean_share) for g in groups])
    joint = joint + config.consistency * consistency(logits.joint, logits.visual, logits.audio, shots.heard)
    return {
        "joint": mean_over(joint, clean.any(dim=0)),
        "visual": mean_over(visual, shots.rated),
        "audio": mean_over(audio, shots.rated & shots.heard),
    }


def noise_objective(logits: Logits, shots: ShotTensors, noisy_runs: int, config: Config) -> dict[str, Tensor]:
    """Noise learning's equation 4, for a batch whose first `noisy_runs` are noisy. Only those are cleaned."""
    first, rest = slice(noisy_runs), slice(noisy_runs, None)
    noisy = objective(logits.cut(first), shots.cut(first), config)
    clean = objective(logits.cut(rest), shots.cut(rest), replace(config, clean_share=1.0))
    return {name: clean[name] + config.alpha * noisy[name] for name in clean}
