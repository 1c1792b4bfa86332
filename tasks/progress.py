"""How work is watched: messages, progress bars, and named pieces of work."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

OnProgress = Callable[[float], None]

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def ignore(news: object) -> None:
    """For a caller that wants no progress or no messages."""


@contextmanager
def progress_bar(total: float) -> Iterator[OnProgress]:
    """Gives a function that advances the bar, from any thread. The bar shows only on a terminal."""
    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("left"))
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=600
    ) as progress:
        bar = progress.add_task("", total=total)
        yield lambda amount: progress.advance(bar, amount)


def by_shares(advance: OnProgress, size: float = 1) -> OnProgress:
    """A function that is told what share of one job is done, and advances the bar by that much of `size`."""
    shown = 0.0

    def show(share: float) -> None:
        nonlocal shown
        advance(size * (min(share, 1) - shown))
        shown = min(share, 1)

    return show


@dataclass(frozen=True)
class Runner:
    """By default, work is done in place and shown on the terminal. The flows pass a runner that uses Prefect.

    `progress` takes a heading and a total. `call` takes a step's name, a video's name or None, and the work to do.
    """

    say: Callable[[str], None] = console.print
    progress: Callable[[str, float], AbstractContextManager[OnProgress]] = lambda heading, total: progress_bar(total)
    call: Callable[[str, str | None, Callable[[], Any]], Any] = lambda step, video, work: work()
