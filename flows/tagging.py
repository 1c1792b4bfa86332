"""The flow `tag-segments`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from movielights.clc_model.tagging.config import Attention, Method, Pooling
from movielights.flows import artifacts
from movielights.flows.declare import flow
from movielights.flows.runner import PREFECT, log, say
from movielights.storage.errors import MovieLightsError
from movielights.storage.models import TAGS, model_in_use
from movielights.storage.store import Store
from movielights.tasks.labelling.annotations import take_in_annotations
from movielights.tasks.learning.tags.films import read_tagged, store_roles
from movielights.tasks.learning.tags.results import TagEvaluation, evaluate_tags
from movielights.tasks.learning.tags.tagger import tag_recipe, train_tagger, unlearnable_tags
from movielights.tasks.learning.training import TrainReport, learn, store_scores
from movielights.tasks.plan.steps import writing
from movielights.tasks.project import project_of
from movielights.tasks.settings import settings_of
from movielights.tasks.upkeep.summary import tag_evaluation_lines, tag_headline, tag_model_lines


@dataclass(frozen=True)
class TagReport:
    training: TrainReport
    unlearnable: dict[str, str]
    evaluation: TagEvaluation


class TaggingFailedError(MovieLightsError):
    """Some tags.csv files could not be read. Everything else was done."""

    def __init__(self, report: TagReport) -> None:
        super().__init__("; ".join(f"{path}: {cause}" for path, cause in report.evaluation.failed.items()))
        self.report = report


def _headline(report: TagReport | None) -> str:
    return f"{report.training} {tag_headline(report.evaluation)}" if report else "Every film is tagged."


@flow("tag-segments", _headline)
def tag_segments(
    store: Path,
    train: bool = True,
    pooling: list[Pooling] | None = None,
    segments: int | None = None,
    attention: Attention | None = None,
    method: Method | None = None,
    alpha: float | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    device: str | None = None,
) -> TagReport | None:
    """Learn from the library's tags.csv files which segments show each tag, tag every film, and evaluate.

    Args:
        store: The folder of Parquet tables and models.
        train: If false, only tag the films that the model in use has not.
        pooling: The classifiers to train. The scores of several are averaged.
        segments: How many segments of a film pre-training sees together.
        attention: How it combines them, if there are several.
        method: How timed tags are learned from.
        alpha: The weight of film-level tags against timed ones in noise learning.
        epochs: Of pre-training.
        seed: The same seed and data give the same model.
        device: auto, cpu, cuda or cuda:N.
    """
    opened = Store.open(store)
    with writing(opened, say):
        if not train:
            store_scores(model_in_use(opened, TAGS), settings_of(opened, device=device).device, PREFECT)
            return None
        options = {"tag_pooling": pooling or None, "tag_segments": segments, "tag_attention": attention, "seed": seed}
        project = project_of(opened, **options, tag_method=method, tag_alpha=alpha, tag_epochs=epochs, device=device)
        if take_in_annotations(opened).has_news:
            artifacts.publish_failures(opened)
        library, settings = read_tagged(project), project.settings
        if library.failed and opened.manifest().tag_model_id:
            causes = "".join(f"\n  {path}: {cause}" for path, cause in library.failed.items())
            raise MovieLightsError(f"The tag model in use stays, as a new one would lack these files:{causes}")
        recipe = tag_recipe(opened, library, settings)
        store_roles(opened, library)
        fit = partial(train_tagger, opened, library, recipe, settings.device)
        training = learn(opened, TAGS, recipe, fit, settings.device, PREFECT)
        evaluation = evaluate_tags(opened, model := model_in_use(opened, TAGS), library)
        model.write("evaluation", evaluation.model_dump(mode="json"))
    artifacts.publish_tag_scores(evaluation)
    report = TagReport(training, unlearnable_tags(library, settings), evaluation)
    log([*tag_model_lines(training.model), *tag_evaluation_lines(evaluation, report.unlearnable)])
    if library.failed:
        raise TaggingFailedError(report)
    return report
