"""The commands that look after a store: what it holds, and what it need not."""

from typing import Annotated
lazy from contextlib import nullcontext

from typer import Argument, Option, Typer

from movielights.cli.options import DEFAULT_STORE, Json, StorePath
lazy from movielights.cli.show import show_pruning, show_reasons, show_status
lazy from movielights.storage.store import Store
lazy from movielights.tasks.plan.steps import writing
lazy from movielights.tasks.upkeep import pruning
lazy from movielights.tasks.upkeep.status import read_status

app = Typer()


@app.command()
def status(store: StorePath = DEFAULT_STORE, as_json: Json = False) -> None:
    """Say what the store holds, what is waiting, and what needs attention."""
    found = read_status(Store.open(store))
    if as_json:
        print(found.model_dump_json(indent=2))
    else:
        show_status(found)


@app.command()
def prune(
    titles: Annotated[
        list[str] | None, Argument(metavar="[TITLE]...", help="Films to remove; by default all that left the library.")
    ] = None,
    store: StorePath = DEFAULT_STORE,
    yes: Annotated[bool, Option("--yes", help="Remove them. Without this, they are only listed.")] = False,
) -> None:
    """Remove videos' features from the store. People's labels stay."""
    opened = Store.open(store)
    with writing(opened) if yes else nullcontext():
        videos = pruning.find_prunable(opened, titles or ())
        if yes:
            pruning.prune(opened, videos)
    show_pruning(videos, removed=yes)
    if not titles:
        show_reasons("Spared", pruning.spared(opened, videos))
