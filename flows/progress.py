"""Telling people what a run is doing: on the terminal, and in the run's log in Prefect."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prefect import get_run_logger
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    get_run_logger().info("%s", message)
    _console.print(message)


@contextmanager
def progress_bar(title: str, total: float) -> Iterator[Callable[[float], None]]:
    """Gives a function that advances the bar, from any thread. A log file gets the title alone."""
    say(title)
    columns = (TextColumn(" "), BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("left"))
    with Progress(
        *columns,
        console=_console,
        transient=True,
        disable=not _console.is_terminal,
        speed_estimate_period=600,
    ) as progress:
        bar = progress.add_task(title, total=total)
        yield lambda amount: progress.advance(bar, amount)
