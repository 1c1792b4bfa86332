"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

DEFAULT_STORE = Path("movielights-store")

Library = Annotated[Path, Argument(help="The folder of films and trailers. It is only read.")]
StorePath = Annotated[Path, Option("--store", envvar="MOVIELIGHTS_STORE", help="The folder of tables and models.")]
Overlay = Annotated[
    Path | None,
    Option(envvar="MOVIELIGHTS_OVERLAY", help="A second folder for settings, trailers and annotations."),
]
AudioEncoder = Annotated[str | None, Option(help="panns or logmel. By default the store's own, or else panns.")]
Device = Annotated[str | None, Option(help="auto (the best present), cpu, cuda or cuda:N.")]
Readers = Annotated[int | None, Option(min=1, help="The most videos to read at once. Lower it for a slow disk.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Preset = Annotated[Literal["default", "paper"] | None, Option(help="The settings to train with.")]
