"""The settings of a detector and of its training. Loads without torch."""

from dataclasses import dataclass, replace
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Config:
    """Every field is a JSON scalar. The defaults are the `default` preset; docs/model.md explains each."""

    seed: int = 0
    epochs: int = 15

    centre: bool = True
    window_shots: int | None = 256

    width: int = 32
    cross_propagation: bool = True
    correlation: Literal["sum", "mean"] = "mean"
    dropout: float = 0.3

    loss: Literal["cross-entropy", "symmetric", "smoothed"] = "cross-entropy"
    cleaning: bool = True
    clean_share: float = 0.8
    per_class: bool = True
    consistency: float = 0.1

    optimiser: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = 0.002
    weight_decay: float = 0.1
    batch_windows: int = 8
    averaging: float = 0.98

    median_radius: int = 1


PRESETS: dict[str, Config] = {
    "default": Config(),
    "paper": Config(
        epochs=50,
        centre=False,
        window_shots=None,
        width=512,
        correlation="sum",
        dropout=0.0,
        clean_share=0.8,
        per_class=False,
        consistency=0.1,
        optimiser="sgd",
        learning_rate=0.01,
        weight_decay=0.0,
        batch_windows=4,
        averaging=0.0,
        median_radius=9,
    ),
}

_CLC_MINUS: dict[str, Any] = {
    "cleaning": False,
    "cross_propagation": False,
    "consistency": 0.0,
    "median_radius": 0,
}

# Table 3 from its last row to its first, then the two other baselines of Table 2.
VARIANTS: dict[str, dict[str, Any]] = {
    "clc": {},
    "no-filter": {"median_radius": 0},
    "no-consistency": {"median_radius": 0, "consistency": 0.0},
    "cleaning-only": _CLC_MINUS | {"cleaning": True},
    "clc-minus": _CLC_MINUS,
    "clc-minus-sce": _CLC_MINUS | {"loss": "symmetric"},
    "clc-minus-ls": _CLC_MINUS | {"loss": "smoothed"},
}


def variant_of(config: Config, variant: str) -> Config:
    """`config` with the modules switched off that one of `VARIANTS` lacks."""
    return replace(config, **VARIANTS[variant])
