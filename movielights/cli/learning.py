"""The commands that train models and choose among them."""

from typing import Annotated

from typer import Option, Typer

from movielights.cli.options import DEFAULT_STORE, Device, Preset, StorePath

app = Typer()


@app.command()
def train(
    store: StorePath = DEFAULT_STORE,
    preset: Preset = None,
    epochs: Annotated[int | None, Option(min=1, help="By default the preset's.")] = None,
    seed: Annotated[int | None, Option(min=0, help="The same seed and data give the same model.")] = None,
    device: Device = None,
) -> None:
    """Train CLC on the store's training films, and put it in use."""
    from storage.store import Store

    path = Store.open(store).path

    from flows.serve import check_server
    from flows.train import train_clc

    check_server()
    report = train_clc(path, preset, epochs, seed, device)
    made = "Trained model" if report.trained else "These films, labels and settings already gave model"
    print(f"{made} {report.model.model_id}, which is now in use: {report.model.folder}")
