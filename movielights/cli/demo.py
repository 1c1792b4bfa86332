"""The command that shows the whole job on a synthetic library."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from movielights.cli.building import run_build
from movielights.cli.options import Device
from movielights.cli.tagging import run_tagging
lazy from movielights.demo import make_library

app = Typer()


@app.command()
def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put it.")] = Path("movielights-demo"),
    store: Annotated[Path | None, Option(help="By default DIR/store.")] = None,
    device: Device = None,
) -> None:
    """Make a small synthetic library and run everything on it."""
    library, store = folder / "library", store or folder / "store"
    print(
        f"Making a synthetic library in {library}. Its sound goes through `logmel`, which needs no weights.",
        flush=True,
    )
    make_library(library)
    run_build(library, store, None, device=device, audio_encoder="logmel")
    print()
    run_tagging(store, device)
