"""What the commands print."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from rich import box
from rich.table import Table

from movielights.storage.wording import counted
from movielights.tasks.upkeep.summary import console, evaluation_lines, reason_lines, show, status_lines, work
lazy from movielights.storage.models import ModelKind
lazy from movielights.tasks.learning.evaluation import Evaluation
lazy from movielights.tasks.plan.plan import Plan
lazy from movielights.tasks.upkeep.pruning import Prunable
lazy from movielights.tasks.upkeep.status import Status


def show_plan(plan: Plan) -> None:
    catalogue = plan.catalogue
    todo: dict[str, list[str]] = {}
    for name, jobs in plan.jobs.items():
        for job in jobs:
            todo.setdefault(job.entry.video_id, []).append(name)

    title: str | None = ""
    for entry in sorted(catalogue.entries.values(), key=lambda each: (each.in_inbox, each.title, each.kind, each.path)):
        if entry.title != title:
            console.print((title := entry.title) or "inbox", style="bold")
        steps = ", ".join(todo.get(entry.video_id, [])) or (
            "nothing to do" if entry.video_id in plan.chosen else "left out by --only"
        )
        annotated = f", with {entry.highlights.name}" if entry.highlights else ""
        console.print(f"  {entry.kind:<7} {entry.path.name}{annotated}: {steps}")
    show_reasons("Skipped", catalogue.skipped)
    show_reasons("Waiting", catalogue.waiting)
    show_reasons("Cannot be read", catalogue.failed)
    for remark in catalogue.idle_settings:
        console.print(remark)
    films = len({entry.film_id for entry in catalogue.of_kind("movie")})
    console.print(f"\n{counted(films, 'film')}, {counted(len(catalogue.of_kind('trailer')), 'trailer')}.")
    console.print(f"To do: {work({name: len(jobs) for name, jobs in plan.jobs.items() if jobs}) or 'nothing'}.")
    for reason, count in plan.decoded_again().items():
        console.print(f"{counted(count, 'stored film')} would be decoded again for {reason}. That needs --yes.")


def show_status(status: Status) -> None:
    show(status_lines(status))


def show_evaluation(evaluation: Evaluation, *, per_film: bool) -> None:
    show(evaluation_lines(evaluation, per_film=per_film))


def show_models(summaries: list[dict[str, Any]], kind: ModelKind) -> None:
    if not summaries:
        console.print(f"The store has no {kind.name} yet. It takes {kind.needs}, and then `{kind.command} train`.")
        return
    table = Table("model", "trained, UTC", "films", "epochs", "seed", "mAP", "", box=box.SIMPLE, pad_edge=False)
    for each in (each for each in summaries if "damage" not in each):
        score = "" if each["validation_map"] is None else f"{each['validation_map']:.1f}"
        counts = (str(each[name]) for name in ("films", "epochs", "seed"))
        use = "pinned" if each["pinned"] else "in use" * each["in_use"]
        table.add_row(each["model_id"], each["trained"][:16].replace("T", " "), *counts, score, use)
    console.print(table)
    show_reasons("Damaged", {each["model_id"]: each["damage"] for each in summaries if "damage" in each})
    if any(each.get("validation_map") for each in summaries):
        console.print("mAP is on the validation films of each model's day. `movielights models compare` uses today's.")


def show_comparison(model_ids: list[str], scores: dict[str, list[float]]) -> None:
    table = Table("AP on validation film", *model_ids, box=box.SIMPLE)
    for title, figures in scores.items():
        table.add_row(title, *(f"{figure:.1f}" for figure in figures))
    table.add_row("mean", *(f"{fmean(each):.1f}" for each in zip(*scores.values(), strict=True)), style="bold")
    console.print(table)


def show_pruning(videos: list[Prunable], *, removed: bool) -> None:
    for video in videos:
        remarks = ["people's labels stay"] * video.has_people_labels
        remarks += ["the next run ingests it again unless `exclude` lists it"] * video.in_library
        console.print(f"  {video.path}: {'; '.join([f'{video.size_bytes / 1e6:.1f} MB', *remarks])}")
    if not videos:
        console.print("There is nothing to prune.")
    elif removed:
        console.print(f"Removed the features of {counted(len(videos), 'video')}.")
    else:
        console.print(f"Nothing was changed. To remove the features of {counted(len(videos), 'video')}, add --yes.")


def show_reasons(heading: str, reasons: Mapping[str, str] | Mapping[Path, str]) -> None:
    show(reason_lines(heading, reasons))
