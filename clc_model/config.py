"""The detector's hyperparameters. Importing this module does not import torch."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args, get_origin, get_type_hints

MIN_BATCHES = 16  # per epoch, so that a small library gets enough steps without needing more epochs


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The optimisation settings that the detector and the tag models share."""

    seed: int = 0
    epochs: int = 10
    optimiser: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = 0.001
    weight_decay: float = 0.1
    averaging: float = 0.995

    def __post_init__(self) -> None:
        for name, kind in get_type_hints(type(self)).items():
            if get_origin(kind) is Literal:
                self._expect(name, getattr(self, name) in get_args(kind), f"one of {get_args(kind)}")
        self._expect_positive("epochs", "learning_rate")
        self._expect_not_negative("seed", "weight_decay")
        self._expect_share("averaging")

    def _expect_positive(self, *names: str) -> None:
        for name in names:
            self._expect(name, getattr(self, name) is None or getattr(self, name) > 0, "more than 0")

    def _expect_not_negative(self, *names: str) -> None:
        for name in names:
            self._expect(name, getattr(self, name) >= 0, "0 or more")

    def _expect_share(self, name: str) -> None:
        self._expect(name, 0 <= getattr(self, name) < 1, "a number in [0, 1)")

    def _expect(self, name: str, holds: bool, expected: str) -> None:
        if not holds:
            raise ValueError(f"{name}: expected {expected}, got {getattr(self, name)!r}")


@dataclass(frozen=True, kw_only=True)
class Config(Schedule):
    """The `default` preset, cross-validated on YouTube Highlights. Fields are JSON scalars; see docs/model.md."""

    batch_windows: int = 8

    centre: bool = True
    position: bool = True
    window_shots: int | None = 128
    crop_shots: int | None = 32

    width: int = 64
    cross_propagation: bool = True
    correlation: Literal["sum", "mean"] = "mean"
    residual: bool = True
    audio_gain: float = 0.3
    dropout: float = 0.85

    loss: Literal["cross-entropy", "symmetric", "smoothed"] = "cross-entropy"
    cleaning: bool = True
    clean_share: float = 0.8
    per_class: bool = True
    consistency: float = 0.1

    noise_learning: bool = False
    clean_windows: int = 2
    alpha: float = 1.0

    median_radius: int = 4
    shots_per_radius: int | None = 30

    def __post_init__(self) -> None:
        super().__post_init__()
        self._expect_positive("batch_windows", "clean_windows", "window_shots", "crop_shots", "shots_per_radius")
        self._expect_not_negative("audio_gain", "consistency", "alpha", "median_radius")
        self._expect_share("dropout")
        self._expect("clean_share", 0 < self.clean_share <= 1, "a number in (0, 1]")
        self._expect("width", self.width > 0 and self.width % 2 == 0, "an even number above 0")


PRESETS: dict[str, Config] = {
    "default": Config(),
    "paper": Config(
        epochs=50,
        centre=False,
        position=False,
        window_shots=None,
        crop_shots=None,
        width=512,
        correlation="sum",
        residual=False,
        audio_gain=1.0,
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
        shots_per_radius=None,
    ),
}

_CLC_MINUS: dict[str, Any] = {
    "cleaning": False,
    "cross_propagation": False,
    "consistency": 0.0,
    "median_radius": 0,
}

# The CLC paper's ablations: Table 3 from its last row to its first, then the two other baselines of Table 2.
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
    """`config` with the overrides of one of `VARIANTS` applied."""
    return replace(config, **VARIANTS[variant])
