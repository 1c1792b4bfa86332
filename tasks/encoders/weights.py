"""Finding the pretrained weights, and naming encoders by the hash of theirs."""

import hashlib
import pickle
from pathlib import Path

lazy import pooch
lazy from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

from movielights.storage.atomic import staged
from movielights.storage.errors import MovieLightsError, UsageError
from movielights.tasks.settings import Settings
lazy from movielights.tasks.encoders.checkpoint import convert

CLIP_MODEL = "ViT-B-32-quickgelu"
_CLIP_REPOSITORY, _CLIP_FILE = "timm/vit_base_patch32_clip_224.openai", "open_clip_model.safetensors"
_CLIP_SHA256 = "e6d1bd7789aa45192b3bf90570a789b478bae1b74ebcce7eddd908e83a2b7c31"
_LONGEST_WAIT_S = 86_400  # some mirrors ask for a time-out of years, and the hub's client fails on one over 24 days
_NOT_A_CHECKPOINT = (pickle.UnpicklingError, EOFError, RuntimeError, LookupError, TypeError, AttributeError, ValueError)
_WAYS_ON = (
    "Either set `panns_weights` to a copy of Cnn14_16k_mAP=0.438.pth (in movielights.toml, or as "
    "MOVIELIGHTS_PANNS_WEIGHTS), or choose `--audio-encoder logmel`, which needs no weights."
)


def clip_id(settings: Settings) -> str:
    sha256 = _sha256(settings.clip_weights, "clip_weights") if settings.clip_weights else _CLIP_SHA256
    return f"clip-{CLIP_MODEL}@{sha256[:16]}"


def panns_id(settings: Settings) -> str:
    sha256 = _sha256(settings.panns_weights, "panns_weights") if settings.panns_weights else settings.panns_sha256
    return f"panns-Cnn14-16k@{sha256.lower()[:16]}"


def clip_weights(settings: Settings) -> Path:
    """The file in the settings, or else OpenAI's weights, downloaded once."""
    if settings.clip_weights:
        return settings.clip_weights
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_S)
    try:
        cached = try_to_load_from_cache(_CLIP_REPOSITORY, _CLIP_FILE)
        path = Path(cached if isinstance(cached, str) else hf_hub_download(_CLIP_REPOSITORY, _CLIP_FILE))
    except OSError as error:
        raise MovieLightsError(
            f"CLIP's weights cannot be downloaded from huggingface.co/{_CLIP_REPOSITORY}: {error}\n"
            f"Set `clip_weights` to a copy of its {_CLIP_FILE}."
        ) from error
    if (found := _sha256(path, "clip_weights")) != _CLIP_SHA256:
        raise MovieLightsError(_wrong_hash("clip_weights", path, found, _CLIP_SHA256))
    return path


def panns_weights(settings: Settings) -> Path:
    """The checkpoint in the settings, or else the published one, converted once to safetensors."""
    converted = Path(pooch.os_cache("movielights"), f"{panns_id(settings)}.safetensors")
    if not converted.exists():
        checkpoint = settings.panns_weights or _download_panns(settings)
        try:
            with staged(converted) as file:
                convert(checkpoint, file)
        except _NOT_A_CHECKPOINT as error:
            raise MovieLightsError(f"{checkpoint} is not a checkpoint of Cnn14: {error}. {_WAYS_ON}") from error
    return converted


def _download_panns(settings: Settings) -> Path:
    expected = settings.panns_sha256.lower()
    pooch.get_logger().setLevel("WARNING")
    try:
        folder = pooch.os_cache("movielights")
        path = Path(pooch.retrieve(settings.panns_url, None, f"{expected[:16]}.pth", folder, progressbar=True))
    except (OSError, ValueError) as error:
        raise MovieLightsError(
            f"PANN's checkpoint cannot be downloaded from {settings.panns_url} ({type(error).__name__}). {_WAYS_ON}"
        ) from error
    if (found := _sha256(path, "panns_weights")) != expected:
        kept = path.replace(path.with_name(f"{found[:16]}.pth"))
        raise MovieLightsError(f"{_wrong_hash('panns_weights', kept, found, expected)} {_WAYS_ON}")
    return path


def _wrong_hash(setting: str, path: Path, found: str, expected: str) -> str:
    return (
        f"The downloaded weights have SHA-256 {found}, and {expected} was expected. "
        f"They are kept, unused, at {path}. If you trust them, set `{setting}` to that path."
    )


def _sha256(path: Path, setting: str) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UsageError(f"`{setting}` is {path}, which cannot be read: {error.strerror}.") from error
