"""Results laid out as the paper's Tables 1 to 4, beside chance and the published figures."""

from statistics import stdev
from typing import Any

from rich import box
from rich.table import Table


def tables(result: dict[str, Any]) -> list[Table]:
    """`result` is what `run` returns. Figures are MAP in percent, and ± the standard deviation over seeds."""
    made = []
    for title, rows in result["tables"].items():
        table = Table("", title=title, box=box.SIMPLE)
        for heading in (f"MAP, {result['level']} level", "published"):
            table.add_column(heading, justify="right", no_wrap=True)
        for row in rows:
            spread = f" ± {stdev(row['by_seed']):.1f}" if len(row["by_seed"]) > 1 else ""
            table.add_row(row["name"], f"{row['map']:.1f}{spread}", f"{row['published']:.1f}")
        table.add_row("chance", f"{result['chance_map']:.1f}")
        made.append(table)
    return made
