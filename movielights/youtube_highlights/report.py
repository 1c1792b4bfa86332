"""Results laid out as the paper's Tables 4 and 5, beside the published figures."""

from collections.abc import Sequence
from statistics import stdev
from typing import Any

from rich import box
from rich.table import Table

DOMAINS = {
    "dog": "dog",
    "gymnastics": "gym.",
    "parkour": "park.",
    "skating": "ska.",
    "skiing": "ski.",
    "surfing": "surf.",
}

# Gan et al., Table 5, whose clean rows are those of Table 4: the six domains, then their mean.
PUBLISHED = {
    "clean": {
        "UMT": (65.90, 75.20, 81.60, 71.80, 72.30, 82.70, 74.90),
        "CLC": (70.51, 79.43, 83.85, 83.51, 79.46, 83.56, 80.05),
    },
    "slight": {
        "UMT": (65.93, 74.31, 81.58, 71.84, 70.24, 82.46, 74.39),
        "CLC": (69.41, 80.73, 78.50, 85.36, 81.11, 83.16, 79.71),
    },
    "severe": {
        "UMT": (63.78, 76.16, 75.02, 73.62, 69.99, 81.59, 73.36),
        "CLC": (66.92, 80.44, 85.92, 82.33, 78.05, 81.72, 79.22),
    },
}
TITLES = {
    "clean": "Table 4: clean labels",
    "slight": "Table 5: slight noise (borderline clips)",
    "severe": "Table 5: severe noise (MTurk votes)",
}
FIGURES = {"held_out": "held-out", "best_epoch": "best epoch on test"}


def tables(results: Sequence[dict[str, Any]]) -> list[Table]:
    """A table for each kind of training label among `results`, which are what `run` returns."""
    by_noise = {noise: [result for result in results if result["noise"] == noise] for noise in TITLES}
    return [_table(noise, rows) for noise, rows in by_noise.items() if rows]


def _table(noise: str, results: list[dict[str, Any]]) -> Table:
    first = results[0]
    caption = (
        f"mAP in percent; ± is the standard deviation over seeds. Chance is {first['chance_map']:.1f}. "
        f"{first['training_videos']} training and {first['test_videos']} test videos."
    )
    table = Table("", title=TITLES[noise], caption=caption, box=box.SIMPLE, collapse_padding=True)
    for heading in (*DOMAINS.values(), "mean"):
        table.add_column(heading, justify="right", no_wrap=True)
    for method, figures in PUBLISHED[noise].items():
        table.add_row(f"{method}, published", *(f"{figure:.2f}" for figure in figures))
    for result in results:
        table.add_section()
        table.add_row(f"{result['preset']}, {result['variant']}")
        for figure, name in FIGURES.items():
            table.add_row(f"  {name}", *_cells(result, figure))
    return table


def _cells(result: dict[str, Any], figure: str) -> list[str]:
    by_domain, by_seed = result[f"{figure}_by_domain"], result[f"{figure}_by_seed"]
    spread = f" ± {stdev(by_seed):.1f}" if len(by_seed) > 1 else ""
    cells = [f"{by_domain[domain]:.1f}" if domain in by_domain else "" for domain in DOMAINS]
    return [*cells, f"{result[f'{figure}_map']:.1f}{spread}"]
