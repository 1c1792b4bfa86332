"""What a run did and what a store holds, as lines of text: the same on the terminal and in Prefect's UI.

A headline is the sentence or two that a run ends with.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from movielights.storage.wording import counted
lazy from movielights.storage.models import StoredModel
lazy from movielights.storage.store import Recipe
lazy from movielights.tasks.learning.evaluation import Evaluation, Score
lazy from movielights.tasks.learning.tags.results import TagEvaluation
lazy from movielights.tasks.learning.training import TrainReport
lazy from movielights.tasks.plan.update import BuildReport
lazy from movielights.tasks.upkeep.status import Status

_MOST_AFTER_A_BUILD = 5  # entries of each list, so that the summary fits on a screen
_SYNTHETIC = " (synthetic data, which says nothing of real films)"

# Titles and paths are users' text, never markup.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def show(lines: Iterable[str]) -> None:
    """Print to standard output, with the headings in bold."""
    for line in lines:
        console.print(line, style="bold" if line.endswith(":") else None)


def build_headline(report: BuildReport) -> str:
    score = evaluation_headline(report.evaluation) if report.evaluation else None
    return " ".join(filter(None, [_done(report), report.untrained_because, score]))


def build_lines(report: BuildReport, status: Status) -> Iterator[str]:
    yield f"\n{_done(report)}"
    if report.pace and report.done:
        yield f"The pace was set by {report.pace}."
    yield from status_lines(status, _MOST_AFTER_A_BUILD)
    if report.untrained_because:
        yield f"\n{report.untrained_because}"
    if report.evaluation:
        yield from evaluation_lines(report.evaluation, per_film=False)


def status_lines(status: Status, most: int | None = None) -> Iterator[str]:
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
        yield f"{name:<11}{text}"
    if status.stopped_by:
        yield f"\nThe last run has not finished: {status.stopped_by}"
    yield from reason_lines("One film", {title: "; ".join(why) for title, why in status.same_film.items()}, most)
    yield from reason_lines("Waiting", status.waiting, most)
    yield from reason_lines("Needs attention", status.attention, most)
    yield from reason_lines("Failed", status.failed)


def training_settings(recipe: Recipe, preset: str) -> str:
    config = recipe["config"]
    noise_learning = ", noise learning" * config["noise_learning"]
    return f"Settings: preset {preset}, {counted(config['epochs'], 'epoch')}, seed {config['seed']}{noise_learning}."


def training_score(model: StoredModel) -> str:
    if (score := model.summary()["validation_map"]) is None:
        return "It has no validation score, as no validation film has labels to rank."
    return f"Its validation mAP is {score:.1f}, at epoch {model.read('metrics')['chosen_epoch']}."


def training_headline(report: TrainReport) -> str:
    return f"{report} {training_score(report.model)}"


def evaluation_headline(evaluation: Evaluation) -> str:
    """People's labels are the better judge, so the trailers' count only where there are none."""
    if score := evaluation.people or evaluation.trailers:
        return f"mAP {score.map:.1f} (chance {score.chance:.1f}) against {against(evaluation, score)}."
    return _no_score(evaluation)


def evaluation_lines(evaluation: Evaluation, *, per_film: bool) -> Iterator[str]:
    for score in filter(None, [evaluation.people, evaluation.trailers]):
        interval = ", 95% interval {:.1f} to {:.1f}".format(*score.interval_95) if score.interval_95 else ""
        yield f"\nAgainst {against(evaluation, score)}:"
        yield f"  mAP {score.map:.1f}{interval}; chance {score.chance:.1f}"
        if per_film:
            yield from _film_table(score)
    if per_film and evaluation.annotator_kappa is not None:
        yield f"Agreement between annotators (Cohen's kappa): {evaluation.annotator_kappa:.2f}"
    yield from reason_lines("Left out", evaluation.left_out)
    if evaluation.no_score_because:
        yield f"\n{_no_score(evaluation)}"


def against(evaluation: Evaluation, score: Score) -> str:
    """What one of an evaluation's scores was measured on."""
    people = "the annotations" if evaluation.synthetic else "people's labels"
    labels = people if score is evaluation.people else "trailer labels"
    return f"{labels}, on {counted(score.films, 'held-out film')}{_SYNTHETIC * evaluation.synthetic}"


def tag_headline(evaluation: TagEvaluation) -> str:
    return f"{_tag_score(evaluation)}, {_tagged_films(evaluation)}." if evaluation.per_tag else _no_score(evaluation)


def tag_model_lines(model: StoredModel) -> list[str]:
    return [str(model.folder), f"Its tags: {', '.join(model.card['tags'])}."]


def tag_evaluation_lines(evaluation: TagEvaluation, unlearnable: dict[str, str] | None = None) -> Iterator[str]:
    if evaluation.per_tag:
        yield f"\nTags, {_tagged_films(evaluation)}:"
        yield f"  {_tag_score(evaluation)}"
        sources = {True: "film tags and times", False: "film tags only"}
        rows = [
            (each.tag, sources[each.timed_in_training], f"{each.ap:.1f}", f"{each.chance:.1f}", str(each.films))
            for each in evaluation.per_tag
        ]
        yield from _table(["tag", "learned from"], ["AP", "chance", "films"], rows)
    yield from reason_lines("Left out", evaluation.left_out | (unlearnable or {}))
    yield from reason_lines("Cannot be read", evaluation.failed)
    if evaluation.no_score_because:
        yield f"\n{_no_score(evaluation)}"


def reason_lines(
    heading: str, reasons: Mapping[str, str] | Mapping[Path, str], most: int | None = None
) -> Iterator[str]:
    if reasons:
        yield f"\n{heading}:"
        for name, reason in list(reasons.items())[:most]:
            yield f"  {name}: {reason}"
        if most and len(reasons) > most:
            yield f"  and {len(reasons) - most} more, which `movielights status` lists"


def work(videos_by_step: Mapping[str, int]) -> str:
    return ", ".join(f"{step} of {counted(count, 'video')}" for step, count in videos_by_step.items())


def _done(report: BuildReport) -> str:
    if report.done or report.trained:
        return f"Done: {', '.join(filter(None, [work(report.done), 'training' * report.trained]))}."
    return (
        f"The labels of {counted(len(report.changes), 'film')} changed."
        if report.changes
        else "Nothing was recomputed."
    )


def _no_score(evaluation: Evaluation | TagEvaluation) -> str:
    return f"There is no score: {evaluation.no_score_because}."


def _tag_score(evaluation: TagEvaluation) -> str:
    return f"MAP@{evaluation.k:,} {evaluation.map:.1f}; chance {evaluation.chance:.1f}"


def _tagged_films(evaluation: TagEvaluation) -> str:
    return f"on {counted(evaluation.films, 'held-out film')}{_SYNTHETIC * evaluation.synthetic}"


def _film_table(score: Score) -> list[str]:
    rows = [
        (title, *(f"{each:.1f}" for each in (ap, row.chance, row.loudness, row.cut_rate, row.top_ten_precision)))
        for title, ap, row in [*((film.title, film.ap, film) for film in score.per_film), ("mean", score.map, score)]
    ]
    return _table(["film"], ["AP", "chance", "loudness", "cut rate", "top ten"], rows)


def _table(texts: list[str], figures: list[str], rows: Iterable[Iterable[str]]) -> list[str]:
    """`texts` and `figures` are the headings of the columns that are aligned left and right."""
    table = Table(*texts, box=box.SIMPLE)
    for heading in figures:
        table.add_column(heading, justify="right")
    for row in rows:
        table.add_row(*row)
    return ["".join(segment.text for segment in line).rstrip() for line in console.render_lines(table)]
