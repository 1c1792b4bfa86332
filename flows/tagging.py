"""The flow `tag-segments`."""

from dataclasses import dataclass, field
from pathlib import Path

from prefect import flow

from movielights.clc_model.tagging.config import Attention, Method, Pooling
from movielights.flows import artifacts
from movielights.flows.stages import say, step
from movielights.storage.errors import MovieLightsError
from movielights.storage.models import StoredTagModel, tag_model_in_use
from movielights.storage.store import Recipe, Store, digest
from movielights.storage.wording import counted
from movielights.tasks.labelling.annotations import take_in_annotations
from movielights.tasks.learning.tags import training
from movielights.tasks.learning.tags.films import TaggedLibrary, read_tagged, store_roles
from movielights.tasks.learning.tags.results import TagEvaluation, evaluate_tags
from movielights.tasks.project import project_of
from movielights.tasks.settings import settings_of


@dataclass(frozen=True)
class TagReport:
    """`trained` is false if the store had this very model already. `tagged` counts the movies that got new rows."""

    model: StoredTagModel
    tagged: int
    trained: bool = False
    unlearnable: dict[str, str] = field(default_factory=dict)
    evaluation: TagEvaluation | None = None


class TaggingFailedError(MovieLightsError):
    """Some tags.csv files could not be read. Everything else was done."""

    def __init__(self, report: TagReport, failed: dict[str, str]) -> None:
        super().__init__("; ".join(f"{path}: {cause}" for path, cause in failed.items()))
        self.report = report


@flow(name="tag-segments", persist_result=False)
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
) -> TagReport:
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
    with opened.writing(say):
        if not train:
            model = tag_model_in_use(opened)
            return TagReport(model, _tag_missing(opened, model, settings_of(opened, device=device).device))
        project = project_of(
            opened,
            tag_pooling=pooling or None,
            tag_segments=segments,
            tag_attention=attention,
            tag_method=method,
            tag_alpha=alpha,
            tag_epochs=epochs,
            seed=seed,
            device=device,
        )
        take_in_annotations(opened)
        library, settings = read_tagged(project), project.settings
        if library.failed and opened.manifest().get("tag_model_id"):
            causes = "".join(f"\n  {path}: {cause}" for path, cause in library.failed.items())
            raise MovieLightsError(f"The tag model in use stays, as a new one would lack these files:{causes}")
        recipe = training.tag_recipe(opened, library, settings)
        store_roles(opened, library)
        model = StoredTagModel(opened, digest(recipe))
        if is_new := not model.exists():
            _train(opened, library, recipe, settings.device)
        model.put_in_use()
        tagged = _tag_missing(opened, model, settings.device)
        evaluation = evaluate_tags(opened, model, library)
        model.write("evaluation", evaluation.model_dump(mode="json"))
    artifacts.publish_tag_scores(evaluation)
    report = TagReport(model, tagged, is_new, training.unlearnable_tags(library, settings), evaluation)
    if library.failed:
        raise TaggingFailedError(report, library.failed)
    return report


@step(name="train tags", task_run_name="train tags")
def _train(store: Store, library: TaggedLibrary, recipe: Recipe, device: str) -> None:
    videos = len(recipe["movies"])
    say(heading := f"Learning tags: {counted(videos, 'video')}")
    with artifacts.progress(heading, training.epochs_in(recipe)) as advance:
        training.train_tagger(store, library, recipe, device, lambda: advance(1))


def _tag_missing(store: Store, model: StoredTagModel, device: str) -> int:
    if recipes := training.tags_left(store, model):
        step(training.store_tags, name="tag", task_run_name="tag")(store, model, recipes, device)
    return len(recipes)
