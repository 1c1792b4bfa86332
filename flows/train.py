"""The flow `train-clc`."""

from functools import partial
from pathlib import Path
from typing import Any, Literal

from movielights.flows import artifacts
from movielights.flows.cluster import connect
from movielights.flows.declare import flow
from movielights.flows.runner import PREFECT, say
from movielights.storage.models import HIGHLIGHTS
from movielights.storage.store import Recipe, Store
from movielights.tasks.labelling.annotations import take_in_annotations
from movielights.tasks.learning.detector import train_detector, training_recipe
from movielights.tasks.learning.training import TrainReport, learn
from movielights.tasks.plan.steps import writing
from movielights.tasks.progress import OnProgress
from movielights.tasks.settings import Settings, settings_of
from movielights.tasks.upkeep.summary import training_headline, training_score, training_settings


@flow("train-clc", training_headline)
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
    with writing(opened, say):
        found = take_in_annotations(opened)
        for path, cause in found.set_aside.items():
            say(f"Not used: {path}: {cause}")
        if found.has_news:
            artifacts.publish_failures(opened)
        recipe = training_recipe(opened, settings)
        say(training_settings(recipe, settings.preset))
        report = learn(opened, HIGHLIGHTS, recipe, partial(_train, opened, recipe, settings), settings.device, PREFECT)
    say(training_score(report.model))
    if report.trained:
        artifacts.publish_learning_curves(report.model)
    return report


def _train(store: Store, recipe: Recipe, settings: Settings, advance: OnProgress) -> Any:
    """On a GPU worker if there is one. That keeps no checkpoint, as only the holder of the lock may write."""
    if settings.dask_scheduler:
        with connect(settings) as cluster:
            if cluster.has_gpus:
                return cluster.run(train_detector, store, recipe, settings.device, gpus=1)
    trained = train_detector(store, recipe, settings.device, checkpoint := store.root / ".training-checkpoint", advance)
    checkpoint.remove()
    return trained
