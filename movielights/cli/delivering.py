"""The commands that make files for people: highlights, reports and data sets."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from movielights.cli.options import DEFAULT_STORE, Device, StorePath
from storage.errors import BadFileError, UsageError

app = Typer()


@app.command()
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
