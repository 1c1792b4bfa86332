"""The encoders that the settings can name. Naming one loads no network."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from movielights.storage.errors import UsageError
from movielights.tasks.encoders import weights
from movielights.tasks.encoders.protocol import Encoder
from movielights.tasks.settings import Settings
lazy from movielights.tasks.encoders.clip import Clip
lazy from movielights.tasks.encoders.compute import Compute
lazy from movielights.tasks.encoders.logmel import LogMel
lazy from movielights.tasks.encoders.panns import Panns

Modality = Literal["visual", "audio"]
type Loader = Callable[[Settings, Compute], Encoder]  # a dataclass reads its annotations, which would import torch


@dataclass(frozen=True)
class Registered:
    """`identify` gives the id that is stored with the embeddings. It must change whenever they would."""

    modality: Modality
    identify: Callable[[Settings], str]
    load: Loader


ENCODERS = {
    "clip": Registered("visual", weights.clip_id, lambda settings, on: Clip(weights.clip_weights(settings), on)),
    "panns": Registered("audio", weights.panns_id, lambda settings, on: Panns(weights.panns_weights(settings), on)),
    "logmel": Registered("audio", lambda settings: "logmel@1", lambda settings, on: LogMel()),
}
_loaded: dict[tuple[str, Compute], Encoder] = {}


def chosen(settings: Settings, modality: Modality) -> Registered:
    choices = {name: each for name, each in ENCODERS.items() if each.modality == modality}
    if (name := getattr(settings, f"{modality}_encoder")) not in choices:
        raise UsageError(f"There is no {modality} encoder {name!r}. Choose from: {', '.join(choices)}.")
    return choices[name]


def encoder_ids(settings: Settings) -> dict[str, str]:
    return {modality: chosen(settings, modality).identify(settings) for modality in ("visual", "audio")}


def load(encoder: Registered, settings: Settings, compute: Compute) -> Encoder:
    """A process loads each encoder once per device."""
    if (key := (encoder.identify(settings), compute)) not in _loaded:
        _loaded[key] = encoder.load(settings, compute)
    return _loaded[key]
