"""The flow `train-clc`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from prefect import flow

from flows.stages import predict_missing, say, step
from storage.models import StoredModel
from storage.store import Recipe, Store, digest
from tasks import training
from tasks.progress import progress_bar
from tasks.settings import settings_of


@dataclass(frozen=True)
class TrainReport:
    """`trained` is false if the store had this very model already."""

    model: StoredModel
    trained: bool


@flow(name="train-clc", persist_result=False)
def train_clc(
    store: Path,
    preset: Literal["default", "paper"] | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    device: str | None = None,
) -> TrainReport:
    """Train CLC on a store's training films, put it in use, and score every film with it.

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
        recipe = training.training_recipe(opened, settings)
        model = StoredModel(opened, digest(recipe))
        if is_new := not model.exists():
            _train(opened, recipe, settings.device)
        model.put_in_use()
        predict_missing(opened, model, settings.device)
    return TrainReport(model, is_new)


@step(name="train", task_run_name="train")
def _train(store: Store, recipe: Recipe, device: str) -> None:
    videos = sum(movie["role"] == "train" for movie in recipe["movies"])
    say(f"Training: {videos} video{'s' * (videos > 1)}")
    with progress_bar(recipe["config"]["epochs"]) as advance:
        training.train_model(store, recipe, device, lambda _: advance(1))
