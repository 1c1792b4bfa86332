"""The flow `evaluate-clc`."""

from pathlib import Path

from movielights.flows import artifacts
from movielights.flows.declare import flow
from movielights.flows.runner import PREFECT, log, say
from movielights.storage.store import Store
from movielights.tasks.labelling.annotations import Rescan, take_in_annotations
from movielights.tasks.learning.detector import detector_in_use
from movielights.tasks.learning.evaluation import Evaluation, evaluate
from movielights.tasks.learning.training import store_scores
from movielights.tasks.plan.steps import writing
from movielights.tasks.settings import settings_of
from movielights.tasks.upkeep.summary import evaluation_headline, evaluation_lines, reason_lines


@flow("evaluate-clc", evaluation_headline)
def evaluate_clc(store: Path, device: str | None = None, rescan: bool = True) -> Evaluation:
    """Score the model in use on the test films that it has not seen.

    Args:
        store: The folder of Parquet tables and models.
        device: auto, cpu, cuda or cuda:N.
        rescan: First take in any new highlights.csv or review from the library and its overlay.
    """
    opened = Store.open(store)
    with writing(opened, say):
        model = detector_in_use(opened)
        found = take_in_annotations(opened) if rescan else Rescan()
        if found.remark:
            say(found.remark)
        store_scores(model, settings_of(opened, device=device).device, PREFECT)
        evaluation = evaluate(opened, model, found.set_aside)
        model.write("evaluation", evaluation.model_dump(mode="json"))
    if found.has_news:
        artifacts.publish_failures(opened)
    artifacts.publish_scores(evaluation)
    log([*evaluation_lines(evaluation, per_film=True), *reason_lines("Not used", evaluation.set_aside)])
    return evaluation
