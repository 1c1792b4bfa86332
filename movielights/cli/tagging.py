"""The commands that learn segment tags from film tags."""

import json
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Exit, Option, Typer
lazy from rich import box
lazy from rich.table import Table

from movielights.clc_model.tagging.config import Attention, Method, Pooling
from movielights.cli.options import DEFAULT_STORE, Device, Json, StorePath
from movielights.storage.wording import counted
lazy from movielights.cli.show import console, show_reasons
lazy from movielights.flows.server import check_server
lazy from movielights.flows.tagging import TaggingFailedError, tag_segments
lazy from movielights.storage.errors import MovieLightsError
lazy from movielights.storage.models import TAGS, StoredModel, model_in_use
lazy from movielights.storage.store import Store
lazy from movielights.tasks.learning.tags.films import read_tagged
lazy from movielights.tasks.learning.tags.results import TagEvaluation, evaluate_tags, tag_peaks
lazy from movielights.tasks.learning.training import scores_left
lazy from movielights.tasks.project import project_of

app = Typer(help="Find the segments that show each tag in tags.csv.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def train(
    store: StorePath = DEFAULT_STORE,
    pooling: Annotated[
        list[str] | None, Option(help=f"One of {', '.join(get_args(Pooling))}. Repeat it for an ensemble.")
    ] = None,
    segments: Annotated[int | None, Option(min=1, max=32, help="How many segments pre-training sees together.")] = None,
    attention: Annotated[Attention | None, Option(help="How it combines them, if there are several.")] = None,
    method: Annotated[Method | None, Option(help="How timed tags are learned from.")] = None,
    alpha: Annotated[float | None, Option(min=0, help="The weight of film-level tags in noise learning.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="Of pre-training.")] = None,
    seed: Annotated[int | None, Option(min=0, help="The same seed and data give the same model.")] = None,
    device: Device = None,
) -> None:
    """Train a tag model, put it in use unless one is pinned, tag every film, and score it."""
    options = {"segments": segments, "attention": attention, "method": method, "alpha": alpha, "epochs": epochs}
    run_tagging(store, device, seed, pooling=pooling or None, **options)


@app.command()
def evaluate(store: StorePath = DEFAULT_STORE, device: Device = None, as_json: Json = False) -> None:
    """Score the tag model in use against the timed tags of test films that it has not seen."""
    opened, model = _with_every_film_tagged(store, device)
    evaluation = evaluate_tags(opened, model, read_tagged(project_of(opened)))
    if as_json:
        print(evaluation.model_dump_json(indent=2))
    else:
        _show_evaluation(evaluation)
    if evaluation.failed:
        raise Exit(1)


@app.command()
def predict(
    store: StorePath = DEFAULT_STORE,
    top: Annotated[int, Option(min=1, help="How many films to list for each tag.")] = 5,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Bring the `tags` table up to date with the tag model in use, and list each tag's best shots."""
    opened, _ = _with_every_film_tagged(store, device)
    found = tag_peaks(opened, top)
    if as_json:
        print(json.dumps([peak.model_dump() for peaks in found.values() for peak in peaks], indent=2))
        return
    for tag, peaks in found.items():
        console.print(tag, style="bold")
        for each in peaks:
            start = timedelta(seconds=round(each.start_s))
            console.print(f"  {each.score:.2f}  {start}  {each.title}{', trained on' * each.in_training}")
    console.print(f"\nEvery segment's scores are in {opened.path / 'tags'}.")


def run_tagging(store: Path, device: str | None, seed: int | None = None, **options: Any) -> None:
    # A mistake in the paths or the settings is reported before the wait for Prefect.
    opened = Store.open(store)
    project_of(opened, device=device, **{f"tag_{name}": value for name, value in options.items()})

    check_server()
    try:
        report = tag_segments(opened.path, seed=seed, device=device, **options)
    except TaggingFailedError as failure:
        report = failure.report
    assert report is not None
    console.print(f"{report.training.model.folder}\nIts tags: {', '.join(report.training.model.card['tags'])}.")
    _show_evaluation(report.evaluation, report.unlearnable)
    if report.evaluation.failed:
        raise Exit(1)


def _with_every_film_tagged(store: Path, device: str | None) -> tuple[Store, StoredModel]:
    opened = Store.open(store)
    if not (model := model_in_use(opened, TAGS)).fits(opened.manifest().encoders):
        raise MovieLightsError("The tag model was trained on other encoders' features. Run `movielights tag train`.")
    if scores_left(model):
        check_server()
        tag_segments(opened.path, train=False, device=device)
    return opened, model_in_use(opened, TAGS)


def _show_evaluation(evaluation: TagEvaluation, unlearnable: dict[str, str] | None = None) -> None:
    if evaluation.per_tag:
        marked = " (synthetic data, which says nothing of real films)" * evaluation.synthetic
        console.print(f"\nTags, on {counted(evaluation.films, 'held-out film')}{marked}:")
        console.print(f"  MAP@{evaluation.k:,} {evaluation.map:.1f}; chance {evaluation.chance:.1f}", style="bold")
        table = Table("tag", "learned from", box=box.SIMPLE)
        for heading in ("AP", "chance", "films"):
            table.add_column(heading, justify="right")
        for each in evaluation.per_tag:
            source = "film tags and times" if each.timed_in_training else "film tags only"
            table.add_row(each.tag, source, f"{each.ap:.1f}", f"{each.chance:.1f}", str(each.films))
        console.print(table)
    show_reasons("Left out", evaluation.left_out | (unlearnable or {}))
    show_reasons("Cannot be read", evaluation.failed)
    if evaluation.no_score_because:
        console.print(f"\nThere is no score: {evaluation.no_score_because}.")
