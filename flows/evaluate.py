"""The flow `evaluate-clc`."""

from pathlib import Path

from prefect import flow

from flows.stages import predict_missing, say
from storage.models import model_in_use
from storage.store import Store
from tasks.evaluation import Evaluation, evaluate
from tasks.settings import settings_of


@flow(name="evaluate-clc", persist_result=False)
def evaluate_clc(store: Path, device: str | None = None) -> Evaluation:
    """Score the model in use on the test films that it has not seen.

    Args:
        store: The folder of Parquet tables and models.
        device: auto, cpu, cuda or cuda:N.
    """
    opened = Store.open(store)
    with opened.writing(say):
        model = model_in_use(opened)
        predict_missing(opened, model, settings_of(opened, device=device).device)
        evaluation = evaluate(opened, model)
        if model.read("evaluation") != (figures := evaluation.model_dump(mode="json")):
            model.write("evaluation", figures)
    return evaluation
