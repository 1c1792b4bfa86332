"""What the commands print."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from movielights.storage.wording import counted
lazy from movielights.storage.models import ModelKind
lazy from movielights.tasks.learning.evaluation import Evaluation, Score
lazy from movielights.tasks.plan.plan import Plan
lazy from movielights.tasks.plan.update import BuildReport
lazy from movielights.tasks.upkeep.pruning import Prunable
lazy from movielights.tasks.upkeep.status import Status

# Titles and paths are users' text, never markup.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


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
        work = ", ".join(todo.get(entry.video_id, [])) or (
            "nothing to do" if entry.video_id in plan.chosen else "left out by --only"
        )
        annotated = f", with {entry.highlights.name}" if entry.highlights else ""
        console.print(f"  {entry.kind:<7} {entry.path.name}{annotated}: {work}")
    show_reasons("Skipped", catalogue.skipped)
    show_reasons("Waiting", catalogue.waiting)
    show_reasons("Cannot be read", catalogue.failed)
    for remark in catalogue.idle_settings:
        console.print(remark)
    films = len({entry.film_id for entry in catalogue.of_kind("movie")})
    console.print(f"\n{counted(films, 'film')}, {counted(len(catalogue.of_kind('trailer')), 'trailer')}.")
    console.print(f"To do: {_work({name: len(jobs) for name, jobs in plan.jobs.items() if jobs}) or 'nothing'}.")
    for reason, count in plan.decoded_again().items():
        console.print(f"{counted(count, 'stored film')} would be decoded again for {reason}. That needs --yes.")


def show_build(report: BuildReport, status: Status) -> None:
    console.print()
    if report.done or report.trained:
        console.print(f"Done: {', '.join(filter(None, [_work(report.done), 'training' * report.trained]))}.")
    elif not report.changes:
        console.print("Nothing was recomputed.")
    if report.pace and report.done:
        console.print(f"The pace was set by {report.pace}.")
    show_status(status, most=5)
    if report.untrained_because:
        console.print(f"\n{report.untrained_because}")
    if report.evaluation:
        show_evaluation(report.evaluation, per_film=False)


def show_status(status: Status, most: int | None = None) -> None:
    positive = f", {status.positive_share:.0%} of shots positive by trailers" if status.positive_share else ""
    length = f"{status.hours:.1f} hours" if status.hours >= 1 else f"{60 * status.hours:.0f} min"
    files = f"{status.movies} videos, " * (status.movies != status.films)
    lines = {
        "Library": (status.library or "none: this is an exported data set") + " (synthetic)" * status.synthetic,
        "Store": status.store,
        "Films": f"{status.films} ({files}{length}), with sound by {status.audio_encoder}",
        "Trailers": f"{status.trailers} ({status.matched_trailer_shots:,} of {status.trailer_shots:,} shots matched)",
        "Labelled": counted(status.labelled_films, "film") + positive,
        "Splits": ", ".join(f"{status.splits.get(role, 0)} {role}" for role in ("train", "validation", "test")),
        "Model": str(Path(status.store, "models", status.model_id)) if status.model_id else "none yet",
        "Last good": "{flow}, at {finished}".format(**vars(status.last_good_run)) if status.last_good_run else "none",
    }
    for name, text in lines.items():
        console.print(f"{name:<11}{text}")
    if status.stopped_by:
        console.print(f"\nThe last run has not finished: {status.stopped_by}")
    show_reasons("One film", {title: "; ".join(reasons) for title, reasons in status.same_film.items()}, most)
    show_reasons("Waiting", status.waiting, most)
    show_reasons("Needs attention", status.attention, most)
    show_reasons("Failed", status.failed)


def show_evaluation(evaluation: Evaluation, *, per_film: bool) -> None:
    marked = " (synthetic data, which says nothing of real films)" * evaluation.synthetic
    for labels, score in (("people's", evaluation.people), ("trailer", evaluation.trailers)):
        if score:
            name = "the annotations" if evaluation.synthetic and score is evaluation.people else f"{labels} labels"
            interval = ", 95% interval {:.1f} to {:.1f}".format(*score.interval_95) if score.interval_95 else ""
            console.print(f"\nAgainst {name}, on {counted(score.films, 'held-out film')}{marked}:")
            console.print(f"  mAP {score.map:.1f}{interval}; chance {score.chance:.1f}", style="bold")
            if per_film:
                console.print(_film_table(score))
    if per_film and evaluation.annotator_kappa is not None:
        console.print(f"Agreement between annotators (Cohen's kappa): {evaluation.annotator_kappa:.2f}")
    show_reasons("Left out", evaluation.left_out)
    if evaluation.no_score_because:
        console.print(f"\nThere is no score: {evaluation.no_score_because}.")


def show_models(summaries: list[dict[str, Any]], kind: ModelKind) -> None:
    if not summaries:
        console.print(f"The store has no {kind.name} yet. Run `{kind.command} train`.")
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


def _film_table(score: Score) -> Table:
    table = Table("film", box=box.SIMPLE)
    for heading in ("AP", "chance", "loudness", "cut rate", "top ten"):
        table.add_column(heading, justify="right")
    rows = [*((film.title, film.ap, film) for film in score.per_film), ("mean", score.map, score)]
    for title, ap, row in rows:
        figures = (ap, row.chance, row.loudness, row.cut_rate, row.top_ten_precision)
        table.add_row(title, *(f"{figure:.1f}" for figure in figures), style="bold" if row is score else None)
    return table


def show_reasons(heading: str, reasons: Mapping[str, str] | Mapping[Path, str], most: int | None = None) -> None:
    if reasons:
        console.print(f"\n{heading}:", style="bold")
        for name, reason in list(reasons.items())[:most]:
            console.print(f"  {name}: {reason}")
        if most and len(reasons) > most:
            console.print(f"  and {len(reasons) - most} more, which `movielights status` lists")


def _work(counts: dict[str, int]) -> str:
    return ", ".join(f"{step} of {counted(count, 'video')}" for step, count in counts.items())
