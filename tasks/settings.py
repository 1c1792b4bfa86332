"""The settings. Options beat MOVIELIGHTS_* variables, which beat movielights.toml."""

import difflib
import tomllib
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError, TomlConfigSettingsSource

from movielights.clc_model.tagging.config import Attention, Method, Pooling, TagConfig
from movielights.storage.errors import UsageError
from movielights.storage.schemas import ROLES, Role
from movielights.storage.store import Store
from movielights.storage.timebase import plain_seconds

SETTINGS_FILE = "movielights.toml"
_ENCODERS = ("visual_encoder", "audio_encoder")
_CHOICES = (*_ENCODERS, "device", "precision", "splits", "preset", "tag_pooling", "tag_attention", "tag_method")
_HINTS = {
    ("device", "string_pattern_mismatch"): "write auto, cpu, cuda or cuda:N",
    ("veto", "list_type"): "head each veto with [[veto]]",
    **{(name, "list_type"): 'write a list of groups, as in [["A", "B"]]' for name in ("same_film", "different_films")},
}


class Veto(BaseModel, extra="forbid"):
    """Rejects the shot of `trailer` that is showing at `at_s`, or without `at_s` all its shots."""

    trailer: str
    at_s: float | None = Field(None, ge=0)

    @field_validator("at_s", mode="before")
    @classmethod
    def _as_people_write_it(cls, value: Any) -> Any:
        return plain_seconds(value) if isinstance(value, str) else value


class Settings(BaseSettings):
    """Every setting, with its default. docs/settings.md explains each."""

    model_config = SettingsConfigDict(env_prefix="MOVIELIGHTS_", extra="forbid")

    visual_encoder: str = "clip"
    audio_encoder: str = "panns"
    clip_weights: Path | None = None
    panns_weights: Path | None = None
    panns_url: str = "https://zenodo.org/record/3987831/files/Cnn14_16k_mAP%3D0.438.pth?download=1"
    panns_sha256: str = "e2ee543a27919542c2ea03eabaa70b24dcd4e6c8e05621de6b67a94e4c5058e6"

    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    readers: PositiveInt | None = None
    shot_threshold: float = Field(0.5, ge=0.2, le=0.8)

    exclude: list[str] = []
    accept_short: list[str] = []
    audio_tracks: dict[str, NonNegativeInt] = {}
    assign: dict[str, str] = {}
    veto: list[Veto] = []
    same_film: list[list[str]] = []
    different_films: list[list[str]] = []

    synthetic: bool = False
    splits: dict[str, Role] = {}
    preset: Literal["default", "paper"] = "default"
    epochs: PositiveInt | None = None
    seed: int = Field(0, ge=0, lt=2**63)
    noise_learning: bool = False
    skip_ending: float = Field(0.2, ge=0, lt=1)

    tag_pooling: list[Pooling] = Field([TagConfig.pooling], min_length=1)
    tag_segments: int = Field(TagConfig.segments, ge=1, le=32)
    tag_attention: Attention = TagConfig.attention
    tag_epochs: PositiveInt = TagConfig.epochs
    tag_method: Method = TagConfig.method
    tag_noisy_per_clean: int = Field(TagConfig.noisy_per_clean, ge=1, le=1000)
    tag_alpha: float = Field(TagConfig.alpha, ge=0, allow_inf_nan=False)

    relabel_cron: str = "0 * * * *"
    dask_scheduler: str | None = None
    decoder_timeout_s: float = Field(300, gt=0)

    @field_validator(*_CHOICES, mode="before")
    @classmethod
    def _in_any_case(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: cls._in_any_case(each) for key, each in value.items()}
        if isinstance(value, list):
            return [cls._in_any_case(each) for each in value]
        return value.lower() if isinstance(value, str) else value

    def role(self, title: str | None) -> Role | None:
        """The role that `splits` gives. A whole title beats wildcards, then the one furthest from training wins."""
        asked = {pattern: role for pattern, role in self.splits.items() if names(pattern, title=title)}
        whole = [role for pattern, role in asked.items() if pattern.casefold() == (title or "").casefold()]
        return max(whole or asked.values(), key=ROLES.index, default=None)

    def accepts_short(self, title: str | None, path: Path) -> bool:
        return any(names(pattern, title=title, path=path) for pattern in self.accept_short)

    def audio_track(self, title: str | None, path: Path) -> int | None:
        """The track chosen for a video. A title stands for its films, but not for their trailers."""
        tracks = (track for pattern, track in self.audio_tracks.items() if names(pattern, title=title, path=path))
        return next(tracks, None)


def load_settings(library: Path | None = None, overlay: Path | None = None, **options: Any) -> Settings:
    """The settings for a library. The overlay's file beats the library's; an option of None is not given."""
    written = _Files(Settings, [folder / SETTINGS_FILE for folder in (library, overlay) if folder])()
    variables = _validate({}, "the MOVIELIGHTS_* variables").model_dump(exclude_unset=True)
    given = {name: value for name, value in options.items() if value is not None}
    return _validate(written | variables | given, "the options")


def settings_of(store: Store, folders: Sequence[Path | None] = (), **options: Any) -> Settings:
    """The settings of a store's library and overlay, or of other `folders`. Encoders default to the store's own."""
    manifest = store.manifest()
    settings = load_settings(*folders or (manifest.library, manifest.overlay), **options)
    return settings.model_copy(update=manifest.model_dump(include=set(_ENCODERS) - settings.model_fields_set))


def names(pattern: str, *, title: str | None = None, path: Path | None = None) -> bool:
    """Whether a user's pattern names this title or the end of this path, as it is or with * and ?."""
    candidates = [title] if title else []
    if path:
        candidates += ["/".join(path.parts[-depth:]) for depth in range(1, len(path.parts))] + [path.as_posix()]
    wildcards = pattern.casefold().replace("[", "[[]")
    return any(fnmatch(candidate.casefold(), wildcards) for candidate in candidates)


class _Files(TomlConfigSettingsSource):
    def _read_file(self, file: Any) -> dict[str, Any]:
        """As people save it: perhaps with a byte-order mark, capitals and hyphens. Paths are relative to the file."""
        try:
            table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise UsageError(f"{file} cannot be read as TOML in UTF-8: {error}") from error
        written = {name.lower().replace("-", "_"): value for name, value in table.items()}
        checked = _validate(written, str(file))
        paths = {name: path for name in written if isinstance(path := getattr(checked, name), Path)}
        return written | {name: file.parent / path.expanduser() for name, path in paths.items()}


def _validate(values: dict[str, Any], source: str) -> Settings:
    for name in values.keys() - Settings.model_fields.keys():
        [nearest] = difflib.get_close_matches(name, Settings.model_fields, n=1, cutoff=0)
        raise UsageError(f"In {source}, there is no setting `{name}`. The nearest is `{nearest}`.")
    try:
        return Settings(**values)
    except SettingsError as error:
        raise UsageError(f"In the MOVIELIGHTS_* variables, a list or a table must be JSON: {error}") from error
    except ValidationError as error:
        faults = [_fault(each) for each in error.errors()]
        raise UsageError(f"In {source}, {'; '.join(faults)}.") from error


def _fault(error: Mapping[str, Any]) -> str:
    setting, *inside = error["loc"]
    if inside and inside[-1] in Settings.model_fields:
        return f"`{inside[-1]}` stands under [{setting}]: move it above the first [heading]"
    hint = _HINTS.get((setting, error["type"]), error["msg"].removeprefix("Value error, ").replace("Input", "it", 1))
    return f"`{'.'.join(map(str, error['loc']))}` is {error['input']!r}: {hint}"
