"""The flow `train-clc`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from prefect import flow

from movielights.flows import artifacts
from movielights.flows.stages import predict_missing, say, step
from movielights.storage.models import StoredModel, model_in_use
from movielights.storage.store import Recipe, Store, digest
from movielights.storage.wording import counted
from movielights.tasks.labelling.annotations import take_in_annotations
from movielights.tasks.learning import training
from movielights.tasks.learning.promotion import Decision, promote
from movielights.tasks.settings import Settings, settings_of
lazy from movielights.flows.cluster import connect


@dataclass(frozen=True)
class TrainReport:
    """`trained` is false if the store had this very model already, and `decision` None if it was in use too."""

    model: StoredModel
    trained: bool
    decision: Decision | None

    def __str__(self) -> str:
        made = "Trained model" if self.trained else "These films, labels and settings already gave model"
        if not self.decision:
            return f"{made} {self.model.model_id}, which is in use."
        outcome = "is now in use" if self.decision.taken else "is not put in use"
        return f"{made} {self.model.model_id}, which {outcome}: {self.decision.because}."


@flow(name="train-clc", persist_result=False)
def train_clc(
    store: Path,
    preset: Literal["default", "paper"] | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    device: str | None = None,
) -> TrainReport:
    """Train CLC on a store's training films, put it in use if it is no worse, and score every film.

    Args:
        store: The folder of Parquet tables and models.
        preset: The settings to train with.
        epochs: By default the preset's.
        seed: The same seed and data give the same model.
        device: auto, cpu, cuda or cuda:N.
    """
    opened = Store.open(store)
    settings = settings_of(opened, preset=preset, epochs=epochs, seed=seed, device=device)
    with opened.writing(say):
        for path, cause in take_in_annotations(opened).set_aside.items():
            say(f"Not used: {path}: {cause}")
        recipe = training.training_recipe(opened, settings)
        model = StoredModel(opened, digest(recipe))
        if is_new := not model.exists():
            _train(opened, recipe, settings)
            artifacts.publish_learning_curves(model)
        in_use = opened.manifest().get("model_id") == model.model_id
        report = TrainReport(model, is_new, None if in_use else promote(opened, model, settings.device))
        say(str(report))
        predict_missing(opened, model_in_use(opened), settings.device)
    return report


@step(name="train", task_run_name="train")
def _train(store: Store, recipe: Recipe, settings: Settings) -> None:
    videos = sum(movie["role"] == "train" for movie in recipe["movies"])
    say(heading := f"Training: {counted(videos, 'video')}")
    with artifacts.progress(heading, recipe["config"]["epochs"]) as advance:
        if settings.dask_scheduler:
            with connect(settings) as cluster:
                if cluster.has_gpus:
                    cluster.run(training.train_model, store, recipe, settings.device, lambda _: None, gpus=1)
                    return
        training.train_model(store, recipe, settings.device, lambda _: advance(1))
