"""Serving the flows as deployments."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import prefect
from prefect.automations import AutomationCore, EventTrigger, Posture
from prefect.client.orchestration import get_client
from prefect.client.schemas import StateType
from prefect.events.actions import ChangeFlowRunState
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from movielights.flows.build import build_movielights
from movielights.flows.evaluate import evaluate_clc
from movielights.flows.relabel import relabel_movielights
from movielights.flows.server import running_server
from movielights.flows.tagging import tag_segments
from movielights.flows.train import train_clc
from movielights.storage.errors import UsageError
from movielights.tasks.project import Project

_WATCH = "MovieLights: mark a run that has died as Crashed"
_SILENCE = timedelta(minutes=2)  # four heartbeats


def serve(project: Project, port: int, on_ready: Callable[[str, list[str]], None], **options: Any) -> None:
    """Run until interrupted. `on_ready` is given the server's API address and the deployments' names."""
    store = {"store": str(project.store.path), "device": options.get("device")}
    library = {"library": str(project.library), "overlay": project.overlay and str(project.overlay)}
    served: dict[Any, dict[str, Any]] = {
        build_movielights: library | store | options,
        relabel_movielights: library | store | options,
        train_clc: store,
        evaluate_clc: store,
        tag_segments: store,
    }
    schedules = {relabel_movielights: _schedules(project.settings.relabel_cron)}
    with running_server(port) as address:
        deployments: list[Any] = [
            each.to_deployment(
                "default",
                parameters=parameters,
                schedules=schedules.get(each),
                paused=False,
                entrypoint_type=EntrypointType.MODULE_PATH,
            )
            for each, parameters in served.items()
        ]
        for deployment in deployments:
            deployment.apply()
        _watch_heartbeats([each.name for each in served])
        on_ready(address, [f"{each.name}/default" for each in served])
        prefect.serve(*deployments, print_starting_message=False, query_seconds=2)


def _schedules(cron: str) -> list[Schedule]:
    try:
        return [Cron(cron, timezone="UTC")] if cron else []
    except ValueError as error:
        raise UsageError(f"`relabel_cron` is {cron!r}, which is not a cron schedule such as '0 * * * *'.") from error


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
