"""The commands that train and score the highlight detector."""

import sys
from typing import Annotated

from typer import Exit, Option, Typer

from movielights.cli.options import DEFAULT_STORE, Device, Json, Preset, StorePath
lazy from movielights.cli.show import show_evaluation
lazy from movielights.flows.evaluate import evaluate_clc
lazy from movielights.flows.server import check_server
lazy from movielights.flows.train import train_clc
lazy from movielights.storage.store import Store
lazy from movielights.tasks.labelling.annotations import rescan
lazy from movielights.tasks.learning.detector import detector_in_use
lazy from movielights.tasks.learning.evaluation import evaluate as score
lazy from movielights.tasks.learning.training import scores_left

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


@app.command()
def evaluate(store: StorePath = DEFAULT_STORE, device: Device = None, as_json: Json = False) -> None:
    """Score the model in use on test films that it has not seen, with any labels that people have just saved."""
    opened = Store.open(store)
    model, found = detector_in_use(opened), rescan(opened)
    if found.has_news or scores_left(model):
        check_server()
        evaluation = evaluate_clc(opened.path, device)
    else:  # nothing to compute or write, so no run to wait for
        evaluation = score(opened, model, found.set_aside)
        if found.remark:
            print(found.remark, file=sys.stderr)
    if as_json:
        print(evaluation.model_dump_json(indent=2))
    else:
        show_evaluation(evaluation, per_film=True)
    for path, cause in evaluation.set_aside.items():
        print(f"Not used: {path}: {cause}", file=sys.stderr)
    if evaluation.set_aside:
        raise Exit(1)
