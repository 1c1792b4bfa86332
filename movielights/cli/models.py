"""The commands that list, compare and pin a store's models: `models`, and `tag models`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from movielights.cli.options import DEFAULT_STORE, Device, Json, StorePath
from movielights.storage.errors import UsageError
lazy from movielights.cli.show import show_comparison, show_models
lazy from movielights.storage.models import HIGHLIGHTS, TAGS, ModelKind, model_in_use, model_named, stored_models
lazy from movielights.storage.store import Store
lazy from movielights.tasks.learning import promotion
lazy from movielights.tasks.learning.training import store_scores
lazy from movielights.tasks.plan.steps import writing
lazy from movielights.tasks.progress import Runner
lazy from movielights.tasks.settings import settings_of

app = Typer(rich_markup_mode=None)
ModelId = Annotated[str, Argument(metavar="MODEL", help="A model's id, or its first few characters.")]
OwnStorePath = Annotated[Path | None, Option("--store", help="The folder of tables and models.")]


@app.callback(invoke_without_command=True)
def models(context: Context, store: StorePath = DEFAULT_STORE, as_json: Json = False) -> None:
    """List the store's models, or compare or pin them."""
    context.obj = store
    if context.invoked_subcommand is None:
        summaries = [model.summary() for model in stored_models(Store.open(store), _kind(context))]
        if as_json:
            print(json.dumps(summaries, indent=2))
        else:
            show_models(summaries, _kind(context))


@app.command()
def compare(
    context: Context, first: ModelId, second: ModelId, store: OwnStorePath = None, device: Device = None
) -> None:
    """Score two models on today's labels of the validation films that neither was trained on."""
    opened = Store.open(store or context.obj)
    both = [model_named(opened, name, _kind(context)) for name in (first, second)]
    try:
        scores = promotion.compare(opened, both, settings_of(opened, device=device).device)
    except promotion.IncomparableError as error:
        raise UsageError(f"The models cannot be compared, as {error}.") from error
    show_comparison([model.model_id for model in both], scores)


@app.command()
def pin(context: Context, model_id: ModelId, store: OwnStorePath = None, device: Device = None) -> None:
    """Put a model in use, and keep it there whatever is trained later."""
    opened = Store.open(store or context.obj)
    model, chosen = model_named(opened, model_id, _kind(context)), settings_of(opened, device=device).device
    with writing(opened):
        if not model.fits(opened.manifest().encoders):
            raise UsageError(f"Model {model.model_id} needs features from other encoders than the store's.")
        model.put_in_use(pinned=True)
        store_scores(model, chosen, Runner())
    print(f"Model {model.model_id} is in use, and pinned.")


@app.command()
def unpin(context: Context, store: OwnStorePath = None) -> None:
    """Let a newly trained model replace the one in use."""
    with writing(opened := Store.open(store or context.obj)):
        (model := model_in_use(opened, _kind(context))).put_in_use(pinned=False)
    print(f"Model {model.model_id} stays in use, and a newly trained one may replace it.")


def _kind(context: Context) -> ModelKind:
    return TAGS if context.find_root().invoked_subcommand == "tag" else HIGHLIGHTS
