"""Serving the flows as deployments."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from datetime import UTC, datetime, timedelta
from typing import Any, cast
from uuid import UUID

import httpx
from prefect import Flow
from prefect.automations import AutomationCore, EventTrigger, Posture
from prefect.client.orchestration import get_client
from prefect.client.schemas import FlowRun, StateType
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.sorting import FlowRunSort
from prefect.events.actions import ChangeFlowRunState
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from movielights.flows import HEARTBEAT_S
from movielights.flows.build import build_movielights
from movielights.flows.evaluate import evaluate_clc
from movielights.flows.relabel import relabel_movielights
from movielights.flows.server import blaming_server, server_with_ui
from movielights.flows.tagging import tag_segments
from movielights.flows.train import train_clc
from movielights.storage.errors import UsageError
from movielights.tasks.project import Project
from movielights.tasks.upkeep.summary import show

# A schedule with a slug keeps its id when it is registered again. Prefect tells scheduled runs apart by that id, so
# with a new one it may schedule each of them twice.
_SLUG = "relabel-cron"
_ASK_EVERY_S = 2  # for runs to start, and for runs that have ended: soon enough for someone who is watching
_LATEST_ENDINGS = 20  # far more than end between two requests
_WATCH = "MovieLights: mark a run that has died as Crashed"
_SILENCE = timedelta(seconds=4 * HEARTBEAT_S)


def serve(project: Project, port: int, **options: Any) -> None:
    """Run until interrupted, and print how each run ends."""
    cron = project.settings.relabel_cron
    _schedules(cron)  # a mistake in it is reported before the wait for the server
    with server_with_ui(port) as directions, blaming_server():
        flows = register(runner := Runner(query_seconds=_ASK_EVERY_S), project, **options)
        show(directions)
        show(f"  prefect deployment run {name}/default" for name in flows.values())
        show([f"Re-labelling is on the schedule {cron!r}, in UTC." if cron else "Re-labelling is on no schedule."])
        show(["Ctrl-C stops the service."])
        with _showing_endings(flows), suppress(KeyboardInterrupt):
            asyncio.run(runner.start())


def register(runner: Runner, project: Project, **options: Any) -> dict[UUID, str]:
    """Make or update the deployments. Gives the name of each one's flow, by its id."""
    store = {"store": str(project.store.path), "device": options.get("device")}
    library = {"library": str(project.library), "overlay": project.overlay and str(project.overlay)}
    served: dict[Flow[..., Any], dict[str, Any]] = {
        build_movielights: library | store | options,
        relabel_movielights: library | store | options,
        train_clc: store,
        evaluate_clc: store,
        tag_segments: store,
    }
    flows = {}
    for flow, parameters in served.items():
        schedules = _schedules(project.settings.relabel_cron) if flow is relabel_movielights else None
        deployment: Any = flow.to_deployment(
            "default", parameters=parameters, schedules=schedules, entrypoint_type=EntrypointType.MODULE_PATH
        )
        flows[key := cast("UUID", runner.add_deployment(deployment))] = flow.name
        if schedules == []:
            _unschedule(key)
    _watch_heartbeats(list(flows.values()))
    return flows


def _schedules(cron: str) -> list[Schedule]:
    try:
        return [Cron(cron, timezone="UTC", slug=_SLUG)] if cron else []
    except ValueError as error:
        raise UsageError(f"`relabel_cron` is {cron!r}, which is not a cron schedule such as '0 * * * *'.") from error


def _unschedule(deployment_id: UUID) -> None:
    """Prefect keeps a schedule that has a slug, even if the deployment is registered again with none."""
    with get_client(sync_client=True) as client:
        for schedule in client.read_deployment_schedules(deployment_id):
            if schedule.slug == _SLUG:
                client.delete_deployment_schedule(deployment_id, schedule.id)


@contextmanager
def _showing_endings(flows: dict[UUID, str]) -> Iterator[None]:
    """The server is asked, as a run that is killed or cancelled cannot say how it ended."""
    ended = FlowRunFilter.model_validate(
        {"deployment_id": {"any_": list(flows)}, "end_time": {"after_": datetime.now(UTC)}}
    )
    stopping = threading.Event()

    def watch() -> None:
        latest: list[FlowRun] = []
        is_last = False
        with get_client(sync_client=True) as client:
            while not is_last:
                is_last, shown = stopping.wait(_ASK_EVERY_S), {run.state_id for run in latest}
                with suppress(httpx.HTTPError):  # it is for the runner to decide that the server has gone
                    latest = client.read_flow_runs(
                        flow_run_filter=ended, sort=FlowRunSort.END_TIME_DESC, limit=_LATEST_ENDINGS
                    )
                for run in reversed(latest):
                    if run.state_id not in shown and run.deployment_id and (state := run.state) and state.is_final():
                        when = f"{state.timestamp.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
                        show([f"{when}  {flows[run.deployment_id]} {run.name}: {state.name}. {state.message or ''}"])

    (watcher := threading.Thread(target=copy_context().run, args=[watch], daemon=True)).start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()


def _watch_heartbeats(flows: list[str]) -> None:
    """`serve` itself sees a run's process die. If both die, only the server can tell, by the silence."""
    heartbeat = "prefect.flow-run.heartbeat"
    endings = {f"prefect.flow-run.{state}" for state in ("Completed", "Failed", "Cancelled", "Crashed")}
    trigger = EventTrigger(
        match={"prefect.resource.id": "prefect.flow-run.*"},
        match_related={"prefect.resource.role": "flow", "prefect.resource.name": flows},
        after={heartbeat},
        expect={heartbeat, *endings},
        for_each={"prefect.resource.id"},
        posture=Posture.Proactive,
        within=_SILENCE,
    )
    action = ChangeFlowRunState(name=None, state=StateType.CRASHED, message="Its heartbeat stopped.", force=False)
    automation = AutomationCore(name=_WATCH, trigger=trigger, actions=[action])
    with get_client(sync_client=True) as client:
        if earlier := client.read_automations_by_name(_WATCH):
            client.update_automation(earlier[0].id, automation)
        else:
            client.create_automation(automation)
