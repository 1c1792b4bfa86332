"""What a store remembers about itself."""

from pathlib import Path

from pydantic import BaseModel

#: Format 2 keeps the picture encoder out of the recipe of `shots`. Format 1 is read as it is.
FORMAT_VERSION = 2
MANIFEST_FILES = ("store.json", "store.backup.json")


class Manifest(BaseModel):
    """`encoders` has the ids of the "visual" and the "audio" encoder. An exported data set has no `library`."""

    format_version: int = FORMAT_VERSION
    library: Path | None = None
    overlay: Path | None = None
    overlay_has_files: bool | None = None  # format 1 does not say
    visual_encoder: str = "clip"
    audio_encoder: str = "panns"
    encoders: dict[str, str] = {}
    synthetic: bool = False
    model_id: str | None = None
    pinned: bool = False
    tag_model_id: str | None = None
    tag_pinned: bool = False
