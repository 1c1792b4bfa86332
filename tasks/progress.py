"""A progress bar with the time left. It shows only on a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_bar(total: float) -> Iterator[Callable[[float], None]]:
    """Gives a function that advances the bar, from any thread."""
    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("left"))
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=600
    ) as progress:
        bar = progress.add_task("", total=total)
        yield lambda amount: progress.advance(bar, amount)


def by_shares(advance: Callable[[float], None], size: float = 1) -> Callable[[float], None]:
    """A function that is told what share of one job is done, and advances the bar by that much of `size`."""
    shown = 0.0

    def show(share: float) -> None:
        nonlocal shown
        advance(size * (min(share, 1) - shown))
        shown = min(share, 1)

    return show
