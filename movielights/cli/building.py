"""The commands that make a store and keep it up to date."""

import signal
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option, Typer

from movielights.cli.options import DEFAULT_STORE, AudioEncoder, Device, Library, Overlay, Readers, StorePath
lazy from movielights.cli.show import show_plan
lazy from movielights.flows.build import build_movielights
lazy from movielights.flows.relabel import relabel_movielights
lazy from movielights.flows.serve import serve as serve_flows
lazy from movielights.flows.update import BuildFailedError
lazy from movielights.storage.store import Store
lazy from movielights.tasks.catalogue.scan import take_catalogue
lazy from movielights.tasks.labelling.annotations import check_annotations
lazy from movielights.tasks.plan.misread import find_misread
lazy from movielights.tasks.plan.plan import Plan
lazy from movielights.tasks.plan.steps import STEPS
lazy from movielights.tasks.project import library_of, open_project

app = Typer()


@app.command()
def build(
    library: Library,
    store: StorePath = DEFAULT_STORE,
    overlay: Overlay = None,
    audio_encoder: AudioEncoder = None,
    device: Device = None,
    readers: Readers = None,
    only: Annotated[
        str | None, Option(metavar="PATTERN", help="Only the titles that contain this; * and ? work.")
    ] = None,
    train: Annotated[bool, Option(help="Train and evaluate afterwards.")] = True,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the library and the work to do, and change nothing.")
    ] = False,
    moved: Annotated[bool, Option("--moved", help="The store's library has moved to this path.")] = False,
    yes: Annotated[bool, Option("--yes", help="Agree to decode stored films again.")] = False,
    decode_again: Annotated[
        bool, Option("--decode-again", help="Decode again the videos that an earlier release decoded.")
    ] = False,
    no_overlay: Annotated[
        bool, Option("--no-overlay", help="Stop using the overlay that the store remembers.")
    ] = False,
) -> None:
    """Bring the store up to date with a library, then train and evaluate."""
    options: dict[str, Any] = {"audio_encoder": audio_encoder, "device": device, "readers": readers}
    if dry_run:
        project = open_project(library, Store(store), overlay, moved=moved, no_overlay=no_overlay, **options)
        check_annotations(project.store, catalogue := take_catalogue(project))
        plan = Plan(project, catalogue, STEPS, only)
        plan.renew(find_misread(plan) if decode_again else {})
        show_plan(plan)
    else:
        options |= {"only": only, "train": train, "yes": yes, "decode_again": decode_again, "no_overlay": no_overlay}
        run_build(library, store, overlay, moved=moved, **options)


@app.command()
def relabel(store: StorePath = DEFAULT_STORE, device: Device = None, readers: Readers = None) -> None:
    """Take in new trailers and the films they need; retrain if a label changed."""
    opened = Store.open(store)
    library_of(opened)

    _run(partial(relabel_movielights, opened.path, device=device, readers=readers))


@app.command()
def serve(
    library: Library,
    store: StorePath = DEFAULT_STORE,
    overlay: Overlay = None,
    audio_encoder: AudioEncoder = None,
    device: Device = None,
    readers: Readers = None,
    port: Annotated[int, Option(min=1, max=65535, help="For the server started if none is configured.")] = 4200,
) -> None:
    """Serve the flows as Prefect deployments, and relabel on a schedule, until Ctrl-C."""
    options: dict[str, Any] = {"audio_encoder": audio_encoder, "device": device, "readers": readers}
    project = open_project(library, Store(store), overlay, **options)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    serve_flows(project, port, **options)


def run_build(library: Path, store: Path, overlay: Path | None, *, moved: bool = False, **options: Any) -> None:
    # A mistake in the paths or the settings is reported before the wait for Prefect.
    project = open_project(library, Store(store), overlay, moved=moved, no_overlay=options.get("no_overlay", False))

    paths = (project.library, project.store.path, project.overlay)
    _run(partial(build_movielights, *paths, moved=moved, **options))


def _run(flow: Callable[[], object]) -> None:
    """The flow prints its own summary, which lists the files that failed."""
    try:
        flow()
    except BuildFailedError as failure:
        raise Exit(1) from failure
