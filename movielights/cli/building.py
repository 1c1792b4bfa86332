"""The commands that make a store and keep it up to date."""

import signal
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option, Typer

from movielights.cli.options import DEFAULT_STORE, AudioEncoder, Device, Library, Overlay, Readers, StorePath
lazy from movielights.cli.show import show_build, show_plan
lazy from movielights.flows.build import build_movielights
lazy from movielights.flows.relabel import relabel_movielights
lazy from movielights.flows.serve import serve as serve_flows
lazy from movielights.flows.server import check_server
lazy from movielights.flows.update import BuildFailedError
lazy from movielights.storage.store import Store
lazy from movielights.tasks.catalogue.scan import take_catalogue
lazy from movielights.tasks.labelling.annotations import check_annotations
lazy from movielights.tasks.plan.plan import Plan
lazy from movielights.tasks.plan.steps import STEPS
lazy from movielights.tasks.plan.update import BuildReport
lazy from movielights.tasks.project import library_of, open_project
lazy from movielights.tasks.upkeep.status import read_status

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
    no_overlay: Annotated[
        bool, Option("--no-overlay", help="Stop using the overlay that the store remembers.")
    ] = False,
) -> None:
    """Bring the store up to date with a library, then train and evaluate."""
    options: dict[str, Any] = {"audio_encoder": audio_encoder, "device": device, "readers": readers}
    if dry_run:
        project = open_project(library, Store(store), overlay, moved=moved, no_overlay=no_overlay, **options)
        check_annotations(project.store, catalogue := take_catalogue(project))
        show_plan(Plan(project, catalogue, STEPS, only))
    else:
        run_build(
            library, store, overlay, only=only, train=train, moved=moved, yes=yes, no_overlay=no_overlay, **options
        )


@app.command()
def relabel(store: StorePath = DEFAULT_STORE, device: Device = None, readers: Readers = None) -> None:
    """Take in new trailers and the films they need; retrain if a label changed."""
    opened = Store.open(store)
    library_of(opened)

    _run_and_show(partial(relabel_movielights, opened.path, device=device, readers=readers), opened)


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
    cron = project.settings.relabel_cron

    def announce(address: str, deployments: list[str]) -> None:
        print(f"Prefect's UI is at {address.removesuffix('/api')}. To start a run from another terminal:")
        print(f"  export PREFECT_API_URL={address}")
        print("\n".join(f"  prefect deployment run {name}" for name in deployments))
        print(f"Re-labelling is on the schedule {cron!r}, in UTC." if cron else "Re-labelling is on no schedule.")
        print("The UI shows how each run ends. Ctrl-C stops the service.", flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    serve_flows(project, port, announce, **options)


def run_build(library: Path, store: Path, overlay: Path | None, *, moved: bool = False, **options: Any) -> None:
    # A mistake in the paths or the settings is reported before the wait for Prefect.
    project = open_project(library, Store(store), overlay, moved=moved, no_overlay=options.get("no_overlay", False))

    paths = (project.library, project.store.path, project.overlay)
    _run_and_show(partial(build_movielights, *paths, moved=moved, **options), project.store)


def _run_and_show(run: Callable[[], BuildReport], store: Store) -> None:
    check_server()
    try:
        report = run()
    except BuildFailedError as failure:
        report = failure.report
    show_build(report, read_status(store))
    if report.failed:
        raise Exit(1)
