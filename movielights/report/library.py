"""What the library's page shows: statistics, scores, and what needs attention."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from movielights.report.film import FilmPages
from movielights.storage.models import model_in_use
from movielights.storage.store import Store
from movielights.storage.wording import counted
from movielights.tasks.labelling.annotations import Rescan, rescan
from movielights.tasks.learning.detector import NothingToTrainOnError, training_recipe
from movielights.tasks.learning.evaluation import Evaluation, evaluate
from movielights.tasks.learning.training import scores_left
from movielights.tasks.settings import settings_of
from movielights.tasks.upkeep.statistics import table_one
from movielights.tasks.upkeep.status import Status, read_status

_POOR_MATCH = 1 / 3  # of a trailer's shots of footage. Real trailers hold many that were cut, or rendered again.


@dataclass(frozen=True)
class Notice:
    """What is amiss, and any command that puts it right."""

    text: str
    command: str | None = None


def library_page(store: Store, pages: FilmPages) -> dict[str, Any]:
    status, labels = read_status(store), rescan(store)
    evaluation, no_score = _scores(store, status, labels, pages.commands)
    return {
        "name": Path(status.library or status.store).name,
        "now": datetime.now(UTC),
        "status": status,
        "behind": _behind(status, labels, pages.commands.get("build")),
        "statistics": table_one(store),
        "evaluation": evaluation,
        "no_score": no_score,
        "attention": _attention(store, status, labels, pages),
    }


def _behind(status: Status, labels: Rescan, build: str | None) -> Notice | None:
    """The ways in which the store, and so the page, is behind the library."""
    news = ["changes to reviews or roles"] if labels.has_news else []
    news += [counted(len(status.waiting), "video")] if status.waiting else []
    texts = [f"Still waiting, and not in these figures: {', and '.join(news)}."] if news else []
    texts += [f"The last run has not finished ({status.stopped_by})."] if status.stopped_by else []
    if labels.remark:  # the library cannot be read, so a build would not help yet
        return Notice(" ".join([*texts, labels.remark]))
    return Notice(" ".join(texts), build) if texts else None


def _scores(
    store: Store, status: Status, labels: Rescan, commands: dict[str, str]
) -> tuple[Evaluation | None, Notice | None]:
    """The scores if they are up to date, and why there are none if there are none."""
    if labels.has_news:
        command = commands["evaluate" if status.model_id else "build"]
        return None, Notice("There is no score until the changes to reviews or roles are taken in.", command)
    if not status.model_id:
        try:
            training_recipe(store, settings_of(store))
        except NothingToTrainOnError as error:
            return None, Notice(f"There is no model yet. {error}")
        return None, Notice("There is no model yet.", commands["train"])
    if scores_left(model := model_in_use(store)):
        return None, Notice("The model has not scored every film yet.", commands["evaluate"])
    evaluation = evaluate(store, model)
    why = evaluation.no_score_because
    way_on = "A blind review of a film that the model has not seen gives one."
    return evaluation, Notice(f"There is no score: {why}. {way_on}") if why else None


def _attention(store: Store, status: Status, labels: Rescan, pages: FilmPages) -> dict[str, dict[str, str]]:
    """Under each heading, a file or a title and what is wrong with it."""
    titles = {row["title"] for row in pages.movies.values()}
    trailers = {row["path"]: key for key, row in pages.videos.items() if row["kind"] == "trailer"}
    poor = {path: reason for path, key in trailers.items() if (reason := _why_poor(store, key))}
    groups = {
        "Failed files": status.failed | {str(path): why for path, why in labels.set_aside.items()},
        "Waiting": status.waiting,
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
