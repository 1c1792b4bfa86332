"""The commands that make files for people: highlights, reports and data sets."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from movielights.cli.options import DEFAULT_STORE, Device, StorePath
from movielights.storage.errors import BadFileError, UsageError
from movielights.storage.wording import counted
lazy from movielights.export import export as write_data_set
lazy from movielights.outputs import Output
lazy from movielights.report import write_report
lazy from movielights.storage.store import Store
lazy from movielights.tasks.highlights.moments import Wanted
lazy from movielights.tasks.highlights.prediction import Prediction, Predictor
lazy from movielights.tasks.learning.corpus import movies_named
lazy from movielights.tasks.progress import by_shares, progress_bar
lazy from movielights.tasks.settings import settings_of

app = Typer()


@app.command()
def predict(
    out: Annotated[
        str, Option(metavar="FILE", help="Ends in .json, .csv, .otio, .edl, .mp4 or .html; or is a folder for clips.")
    ],
    videos: Annotated[
        list[Path] | None, Argument(metavar="VIDEO...", help="Any video files, or titles of stored films.")
    ] = None,
    whole_store: Annotated[bool, Option("--all", help="Every film in the store.")] = False,
    count: Annotated[int | None, Option(help="The most moments of each video; 10 unless --length is given.")] = None,
    length: Annotated[float | None, Option(metavar="SECONDS", help="The most time in all from each video.")] = None,
    min_clip: Annotated[float | None, Option(metavar="SECONDS", help="The shortest moment; by default 5.")] = None,
    max_clip: Annotated[float | None, Option(metavar="SECONDS", help="The longest moment; by default 20.")] = None,
    skip_ending: Annotated[
        float | None, Option(metavar="SHARE", help="How much of the film's end to leave out; by default 0.2.")
    ] = None,
    store: StorePath = DEFAULT_STORE,
    device: Device = None,
) -> None:
    """Score each shot of some videos with the model in use, and write their best moments."""
    if bool(videos) == whole_store:
        raise UsageError("Either name some videos, or give --all for every film in the store.")
    opened, paths = Store.open(store), [video.absolute() for video in videos or []]
    output, settings = Output.at(out, opened, paths), settings_of(opened, device=device, skip_ending=skip_ending)
    predictor = Predictor(
        opened, settings, Wanted.of(count, length, min_clip, max_clip, skip_ending=settings.skip_ending)
    )
    jobs = [partial(predictor.predict_stored, key) for key in (movies_named(opened, "*") if whole_store else [])]
    for video in videos or []:
        named = [] if video.is_file() else movies_named(opened, str(video))
        stored = [partial(predictor.predict_stored, key) for key in named]
        jobs += stored or [partial(predictor.predict, video.absolute())]

    predictions, failed = {}, False
    with progress_bar(len(jobs)) as advance:
        for job in jobs:
            try:
                prediction = job(by_shares(advance))
                output.check(prediction)
                predictions[prediction.video_id] = prediction
            except BadFileError as error:
                print(f"Failed: {error}", file=sys.stderr)
                failed = True
    for prediction in predictions.values():
        print(_summary(prediction))
    if predictions:
        output.write(list(predictions.values()))
        print(f"Wrote {output.path}")
    if failed or not predictions:
        raise Exit(1)


@app.command()
def report(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the pages.")] = Path("movielights-report"),
    only: Annotated[
        str | None, Option(metavar="PATTERN", help="Pages only for the titles that contain this; * and ? work.")
    ] = None,
    store: StorePath = DEFAULT_STORE,
) -> None:
    """Write pages about the library and each film, on which scenes can also be reviewed."""
    print(f"Open {write_report(Store.open(store), out, only).absolute().as_uri()}")


@app.command()
def export(
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")] = Path("movielights-dataset"),
    store: StorePath = DEFAULT_STORE,
) -> None:
    """Write a data set of features, labels and splits, with no picture or sound."""
    movies = write_data_set(Store.open(store), out)
    print(f"Wrote {counted(movies, 'video')} to {out}. Its README.md is the data card: add your licence.")


def _summary(prediction: Prediction) -> str:
    if not (moments := prediction.moments):
        return (
            f"{prediction.title}: no moment, as no run of whole shots of footage has the length asked for. "
            "Try --min-clip, --max-clip or --skip-ending."
        )
    total_s = sum(moment.end_s - moment.start_s for moment in moments)
    return f"{prediction.title}: {counted(len(moments), 'moment')}, {total_s:.1f} s"
