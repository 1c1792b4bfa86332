"""The command line. Its heavy imports are lazy, so that `--help` answers at once."""

import io
import os
import sys

import typer

from movielights.cli import benchmark, building, delivering, demo, learning, models, tagging, upkeep
from movielights.storage.errors import MovieLightsError, UsageError

app = typer.Typer(
    help="Turn films and trailers into a feature store with highlight labels, and train a highlight detector.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (demo, building, learning, delivering, upkeep):
    app.add_typer(commands.app)
for parent in (app, tagging.app):
    parent.add_typer(models.app, name="models")
app.add_typer(tagging.app, name="tag")
app.add_typer(benchmark.app, name="benchmark")


def main() -> None:
    """Exit with 0 when done, 1 if something failed, and 2 for wrong usage."""
    # Prefect's own log, with its stack traces, goes to its server and stays off the terminal.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a title may be in a script that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="movielights")
    except (MovieLightsError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
