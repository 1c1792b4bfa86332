"""The command that trains a model."""

from typing import Annotated

from typer import Option, Typer

from movielights.cli.options import DEFAULT_STORE, Device, Preset, StorePath
lazy from movielights.flows.server import check_server
lazy from movielights.flows.train import train_clc
lazy from movielights.storage.store import Store

app = Typer()


@app.command()
def train(
    store: StorePath = DEFAULT_STORE,
    preset: Preset = None,
    epochs: Annotated[int | None, Option(min=1, help="By default the preset's.")] = None,
    seed: Annotated[int | None, Option(min=0, help="The same seed and data give the same model.")] = None,
    device: Device = None,
) -> None:
    """Train CLC on the store's training films, and put it in use if it is no worse."""
    path = Store.open(store).path

    check_server()
    print(train_clc(path, preset, epochs, seed, device).model.folder)
