"""The commands that train a model and use it."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from movielights.cli.options import DEFAULT_STORE, Device, Json, Preset, StorePath
from storage.errors import BadFileError, UsageError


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

    from flows.learn import train_clc
    from flows.serve import check_server

    check_server()
    report = train_clc(path, preset, epochs, seed, device)
    made = "Trained model" if report.trained else "These films, labels and settings already gave model"
    print(f"{made} {report.model.model_id}, which is now in use: {report.model.folder}")


def evaluate(store: StorePath = DEFAULT_STORE, device: Device = None, as_json: Json = False) -> None:
    """Score the model in use on test films that it has not seen."""
    from movielights.cli.show import show_evaluation
    from storage.models import model_in_use
    from storage.store import Store
    from tasks.evaluation import evaluate as score
    from tasks.training import predictions_left

    opened = Store.open(store)
    if predictions_left(opened, model := model_in_use(opened)):
        from flows.learn import evaluate_clc
        from flows.serve import check_server

        check_server()
        evaluation = evaluate_clc(opened.path, device)
    else:  # nothing to compute or write, so no run to wait for
        evaluation = score(opened, model)
    if as_json:
        print(evaluation.model_dump_json(indent=2))
    else:
        show_evaluation(evaluation, per_film=True)


def predict(
    videos: Annotated[list[Path], Argument(metavar="VIDEO...", help="Any videos, in the library or not.")],
    out: Annotated[Path, Option(metavar="FILE", help="The .json file to write.")],
    store: StorePath = DEFAULT_STORE,
    device: Device = None,
) -> None:
    """Score each shot of some videos with the model in use."""
    from storage.store import Store
    from tasks.prediction import Predictor
    from tasks.progress import by_shares, progress_bar
    from tasks.settings import settings_of

    if out.suffix.lower() != ".json" or out.is_dir() or not out.parent.is_dir():
        raise UsageError(f"--out must name a .json file in a folder that exists, and {out} does not.")
    opened = Store.open(store)
    predictor, predictions = Predictor(opened, settings_of(opened, device=device)), []
    for video in videos:
        try:
            with progress_bar(1) as advance:
                predictions.append(predictor.predict(video.absolute(), by_shares(advance)))
        except BadFileError as error:
            print(f"Failed: {error}", file=sys.stderr)
    if predictions:
        out.write_text(json.dumps([each.as_json() for each in predictions], indent=2) + "\n")
        print(f"Wrote the scores of {sum(len(each.scores) for each in predictions):,} shots to {out}")
    if len(predictions) < len(videos):
        raise Exit(1)
