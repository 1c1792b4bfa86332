"""What a run shows in Prefect's UI: progress, tables and pictures."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prefect.artifacts import (
    create_image_artifact,
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)

from movielights.flows import charts
from movielights.flows.server import blaming_server
from movielights.storage.journal import read_journal
from movielights.storage.models import StoredModel
from movielights.storage.store import Store
from movielights.tasks.learning.evaluation import Evaluation
from movielights.tasks.learning.tags.results import TagEvaluation
from movielights.tasks.progress import progress_bar
from movielights.tasks.upkeep.statistics import table_one
from movielights.tasks.upkeep.summary import against

_MOST_ROWS = 500  # an artifact is one row of Prefect's database
_LONGEST_NAME = 40  # in characters, which leaves most of the width of a table to the next column
_UPDATE_EVERY_S = 2.0  # each update is a request to the server


@contextmanager
def progress(heading: str, total: float) -> Iterator[Callable[[float], None]]:
    """Gives a function that advances a bar on the terminal and one in the UI, from any thread."""
    artifact: Any = create_progress_artifact(0, description=heading)
    done, shown_at, lock = 0.0, time.monotonic(), threading.Lock()

    def advance(amount: float) -> None:
        nonlocal done, shown_at
        advance_bar(amount)
        with lock:
            done += amount
            if is_due := time.monotonic() - shown_at > _UPDATE_EVERY_S:
                shown_at = time.monotonic()
        if is_due:
            with blaming_server():  # this runs inside a video's job
                update_progress_artifact(artifact, round(min(100, 100 * done / total), 1))

    with progress_bar(total) as advance_bar:
        yield advance
    update_progress_artifact(artifact, 100)


def publish_data_set(store: Store, changes: Mapping[str, str]) -> None:
    columns = table_one(store)
    rows = [{"figure": name} | {split: each[name] for split, each in columns.items()} for name in columns["all"]]
    _table("data-set", "The data set, as in Table 1 of the CLC paper", rows)

    videos = store.videos()
    verdicts: dict[tuple[str, int], str | None] = {}
    for row in store.read_all("matches", ["trailer_id", "trailer_shot", "rejected_because"]).to_pylist():
        shot = (row["trailer_id"], row["trailer_shot"])
        if verdicts.get(shot, "") is not None:  # a shot counts as matched if any of its rows is
            verdicts[shot] = row["rejected_because"]
    shots = Counter(trailer for trailer, _ in verdicts)
    reasons = Counter((trailer, reason) for (trailer, _), reason in verdicts.items())

    def named(trailer: str) -> dict[str, str]:
        return {"film": videos[trailer]["title"] or "inbox", "trailer": Path(videos[trailer]["path"]).name}

    worst_first = sorted(shots, key=lambda trailer: reasons[trailer, None] / shots[trailer])
    matches = [named(each) | {"shots": shots[each], "matched": reasons[each, None]} for each in worst_first]
    rejections = [
        named(trailer) | {"rejected because": reason, "shots": count}
        for (trailer, reason), count in reasons.most_common()
        if reason
    ]
    _table("matches", "Trailers, the least matched first", matches)
    _table("rejections", "Trailer shots that give no label", rejections)
    _table("label-changes", "Labels that changed", [{"film": title, "change": how} for title, how in changes.items()])

    labelled = [row for key, row in videos.items() if row["in_library"] and store.has("labels", key)]
    labelled.sort(key=lambda row: (row["title"] not in changes, row["title"], row["path"]))
    if picture := charts.label_timelines(store, labelled):
        create_image_artifact(picture, "label-timelines", "Trailer labels along each film, the changed ones first")


def publish_failures(store: Store) -> None:
    """The whole path comes last, as a long one pushes what follows it out of sight."""
    rows = [
        {"file": _shortened(Path(path).name), "cause": cause, "path": path}
        for path, cause in read_journal(store).failed.items()
    ]
    _table("failures", "Files that could not be used", rows)


def publish_learning_curves(model: StoredModel) -> None:
    picture = charts.learning_curves(model.read("metrics"))
    create_image_artifact(picture, "learning-curves", f"Learning curves of model {model.model_id}")


def publish_scores(evaluation: Evaluation) -> None:
    for name, score in (("people", evaluation.people), ("trailers", evaluation.trailers)):
        if score:
            description = f"Model {evaluation.model_id}: mAP {score.map:.1f} against {against(evaluation, score)}"
            create_image_artifact(charts.scores(score), f"scores-{name}", description)


def publish_tag_scores(evaluation: TagEvaluation) -> None:
    rows = [
        {"tag": each.tag, "AP": round(each.ap, 1), "chance": round(each.chance, 1), "films": each.films}
        for each in evaluation.per_tag
    ]
    _table("tag-scores", "Tags on held-out films, in percent" + " (synthetic)" * evaluation.synthetic, rows)


def _table(key: str, description: str, rows: list[dict[str, Any]]) -> None:
    """An empty table is published too, or an older one would stay the newest."""
    description += f" ({_MOST_ROWS} of {len(rows)})" * (len(rows) > _MOST_ROWS) if rows else ": none"
    create_table_artifact(rows[:_MOST_ROWS], key, description)


def _shortened(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[-half:]}"
