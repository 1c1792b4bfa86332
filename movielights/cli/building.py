"""The commands that make a store and look after it."""

import signal
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option, Typer

from movielights.cli.options import (
    DEFAULT_STORE,
    AudioEncoder,
    Device,
    Json,
    Library,
    Overlay,
    Readers,
    StorePath,
)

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
) -> None:
    """Bring the store up to date with a library, then train and evaluate."""
    options: dict[str, Any] = {"audio_encoder": audio_encoder, "device": device, "readers": readers}
    if dry_run:
        from movielights.cli.show import show_plan
        from tasks.catalogue import take_catalogue
        from tasks.plan import Plan
        from tasks.project import open_project

        project = open_project(library, store, overlay, moved=moved, **options)
        show_plan(Plan(project, take_catalogue(project), only))
    else:
        run_build(library, store, overlay, only=only, train=train, moved=moved, yes=yes, **options)


@app.command()
def status(store: StorePath = DEFAULT_STORE, as_json: Json = False) -> None:
    """Say what the store holds, and what needs attention."""
    from movielights.cli.show import show_status
    from storage.store import Store
    from tasks.status import read_status

    found = read_status(Store.open(store))
    if as_json:
        print(found.model_dump_json(indent=2))
    else:
        show_status(found)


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
    """Serve the flows as Prefect deployments, until Ctrl-C."""
    from flows.serve import serve as serve_flows
    from tasks.project import open_project

    def announce(address: str, deployments: list[str]) -> None:
        print(f"Prefect's UI is at {address.removesuffix('/api')}. To start a run from another terminal:")
        print(f"  export PREFECT_API_URL={address}")
        print("\n".join(f"  prefect deployment run {name}" for name in deployments), flush=True)

    options: dict[str, Any] = {"audio_encoder": audio_encoder, "device": device, "readers": readers}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    serve_flows(open_project(library, store, overlay, **options), port, announce, **options)


def run_build(library: Path, store: Path, overlay: Path | None, *, moved: bool = False, **options: Any) -> None:
    from tasks.project import open_project

    # A mistake in the paths or the settings is reported before the wait for Prefect.
    project = open_project(library, store, overlay, moved=moved)

    from flows.build import BuildFailedError, build_movielights
    from flows.serve import check_server
    from movielights.cli.show import show_build
    from tasks.status import read_status

    check_server()
    try:
        report = build_movielights(project.library, project.store.path, project.overlay, moved=moved, **options)
    except BuildFailedError as failure:
        report = failure.report
    show_build(report, read_status(project.store))
    if report.failed:
        raise Exit(1)
