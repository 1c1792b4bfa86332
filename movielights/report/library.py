"""What the library's page shows: statistics, scores, and what needs attention."""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from movielights.report.film import FilmPages
from movielights.storage.models import model_in_use
from movielights.storage.store import Store
from movielights.tasks.learning.evaluation import evaluate
from movielights.tasks.learning.training import scores_left
from movielights.tasks.upkeep.statistics import table_one
from movielights.tasks.upkeep.status import Status, read_status

_POOR_MATCH = 1 / 3  # of a trailer's shots of footage


def library_page(store: Store, pages: FilmPages) -> dict[str, Any]:
    status, evaluation = read_status(store), None
    no_score: str | None
    if not status.model_id:
        no_score = "There is no model yet. Run movielights train."
    elif scores_left(model := model_in_use(store)):
        no_score = "The model has not scored every film yet. Run movielights evaluate, and make this report again."
    else:
        evaluation = evaluate(store, model)
        no_score = evaluation.no_score_because and f"There is no score: {evaluation.no_score_because}."
    return {
        "name": Path(status.library or status.store).name,
        "now": datetime.now(UTC),
        "status": status,
        "statistics": table_one(store),
        "evaluation": evaluation,
        "no_score": no_score,
        "attention": _attention(store, status, pages),
    }


def _attention(store: Store, status: Status, pages: FilmPages) -> dict[str, dict[str, str]]:
    """Under each heading, a file or a title and what is wrong with it."""
    titles = {row["title"] for row in pages.movies.values()}
    trailers = {row["path"]: key for key, row in pages.videos.items() if row["kind"] == "trailer"}
    poor = {path: reason for path, key in trailers.items() if (reason := _why_poor(store, key))}
    groups = {
        "Failed files": status.failed,
        "Films without labels": {name: why for name, why in status.attention.items() if name in titles},
        "Trailers that match poorly": poor | {name: why for name, why in status.attention.items() if name in trailers},
        "One film present twice": _present_twice(pages),
        "Other files": {
            name: why for name, why in status.attention.items() if name not in titles and name not in trailers
        },
    }
    inside = f"{status.library}/"
    return {
        heading: {name.removeprefix(inside): why for name, why in items.items()}
        for heading, items in groups.items()
        if items
    }


def _why_poor(store: Store, trailer: str) -> str | None:
    """Title cards and black are in every trailer, and do not count against it."""
    if not store.has("matches", trailer):
        return None
    content = store.read("shots", trailer, ["content"])["content"].to_pylist()
    rows = store.read("matches", trailer, ["trailer_shot", "rejected_because"]).to_pylist()
    matched = {row["trailer_shot"] for row in rows if row["rejected_because"] is None}
    footage = matched | {shot for shot, kind in enumerate(content) if kind == "footage"}
    if len(matched) >= _POOR_MATCH * len(footage):
        return None
    return f"only {len(matched)} of its {len(footage)} shots of footage are in the film. It may be of another cut"


def _present_twice(pages: FilmPages) -> dict[str, str]:
    titles: dict[str, dict[str, str]] = defaultdict(dict)
    for row in pages.movies.values():
        titles[row["film_id"]].setdefault(row["title"].casefold(), row["title"])
    return {
        first: f"it is the same film as {' and '.join(others)}. They stay on one side of the split"
        for first, *others in (each.values() for each in titles.values())
        if others
    }
