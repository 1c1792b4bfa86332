"""Pictures for Prefect's UI, each as a `data:` address. They are SVG, so the browser's fonts draw any script."""

import base64
import io
import textwrap
import warnings
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
lazy import matplotlib
lazy from matplotlib.figure import Figure

from movielights.storage.shots import shot_edges_s
from movielights.storage.store import Store
from movielights.tasks.learning.evaluation import Score

_MOST_FILMS = 30
_GREY, _AMBER, _RUST, _BLUE = "#d9dde3", "#f2b544", "#a8441c", "#2f6fd0"


def label_timelines(store: Store, movies: Sequence[dict[str, Any]]) -> str | None:
    """For the first of these rows of `videos` that have labels; None if none has."""
    labelled = ((row, labels) for row in movies if len(labels := store.read("labels", row["video_id"])))
    if not (shown := list(islice(labelled, _MOST_FILMS))):
        return None
    figure = _figure(1.1 + 0.3 * len(shown))
    axes = figure.subplots()
    for line, (row, labels) in enumerate(shown):
        edges_min = shot_edges_s(store, row["video_id"]) / 60
        layers = {
            "film": (np.ones(len(labels), bool), _GREY),
            "positive scene": (labels["label"].to_numpy() == 1, _AMBER),
            "shot in a trailer": (labels["in_trailer"].to_numpy(), _RUST),
        }
        for name, (marked, colour) in layers.items():
            spans = edges_min[np.flatnonzero(np.diff(marked, prepend=False, append=False))].reshape(-1, 2)
            bars = [(start, end - start) for start, end in spans]
            axes.broken_barh(bars, (line - 0.35, 0.7), facecolor=colour, label=None if line else name)
    _name_rows(axes, [row["title"] for row, _ in shown], "minutes")
    return _address(figure)


def learning_curves(metrics: dict[str, Any]) -> str:
    curves, figure = metrics["curves"], _figure(3)
    epochs, (losses, validation) = [each["epoch"] for each in curves], figure.subplots(1, 2)
    for name in (name for name in curves[0] if name.endswith("_loss")):
        losses.plot(epochs, [each[name] for each in curves], label=name.replace("_", " "))
    scores = 100 * np.array([each["validation_map"] for each in curves], float)
    validation.plot(epochs, scores, "o-", color=_RUST, label="validation mAP")
    validation.axvline(metrics["chosen_epoch"], color=_GREY, zorder=0, label="epoch kept")
    for axes in (losses, validation):
        axes.set_xlabel("epoch")
    return _address(figure)


def scores(score: Score) -> str:
    films = sorted(score.per_film, key=lambda film: -film.ap)
    figure = _figure(1.4 + 0.3 * len(films))
    axes, lines = figure.subplots(), range(len(films) + 1)
    axes.barh(lines, [score.map, *(film.ap for film in films)], 0.7, color=_BLUE, label="CLC")
    for name, marker in (("chance", "D"), ("loudness", "o"), ("cut_rate", "^")):
        figures = [getattr(row, name) for row in (score, *films)]
        axes.plot(figures, lines, marker, color=_AMBER, markeredgecolor="black", label=name.replace("_", " "))
    axes.set_xlim(0, 100)
    _name_rows(axes, ["mean", *(film.title for film in films)], "average precision, %")
    return _address(figure)


def _figure(height_in: float) -> Figure:
    return Figure((9, height_in), layout="constrained")


def _name_rows(axes: Any, titles: list[str], x_label: str) -> None:
    short = [textwrap.wrap(title, 40, max_lines=1, placeholder="…") for title in titles]
    axes.set_yticks(range(len(titles)), ["".join(each) for each in short], parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel(x_label)
    axes.spines[["top", "right"]].set_visible(False)


def _address(figure: Figure) -> str:
    figure.legend(loc="outside upper center", ncols=6, frameon=False)
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(svg, format="svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
