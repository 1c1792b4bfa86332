"""Equations 2 to 4. Logits are (B, outputs, C), as the classifier gives them, and labels (B, C)."""

from torch import Tensor

from movielights.clc_model.losses import cross_entropy
from movielights.clc_model.video import UNRATED

TEMPERATURE = 3  # for distillation; higher gives softer targets, with more weight on the less likely tags


def tag_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Equations 2 and 3: cross-entropy, summed over the rated tags and averaged over the samples."""
    losses = cross_entropy(logits, (labels == 1).float()[:, None].expand_as(logits)) * (labels != UNRATED)[:, None]
    return losses.sum() / len(labels) + (distillation(logits) if logits.shape[1] > 1 else 0)


def distillation(logits: Tensor) -> Tensor:
    """Distil MixNeXtVLAD's mixture into its experts: T² Σ KL(mixture ‖ expert), at temperature T (Lin et al.)."""
    softened = (logits / TEMPERATURE).log_softmax(dim=-1)
    teacher, students = softened[:, :1].detach(), softened[:, 1:]
    return TEMPERATURE**2 * (teacher.exp() * (teacher - students)).sum() / len(logits)


def noise_losses(logits: Tensor, labels: Tensor, clean: int, alpha: float) -> dict[str, Tensor]:
    """The terms of equation 4, L_seg + α L_vid, for a batch whose first `clean` samples are the clean ones."""
    return {
        "segment": tag_loss(logits[:clean], labels[:clean]),
        "video": alpha * tag_loss(logits[clean:], labels[clean:]),
    }
