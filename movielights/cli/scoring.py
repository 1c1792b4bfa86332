"""The command that scores the model in use."""

from typer import Typer

from movielights.cli.options import DEFAULT_STORE, Device, Json, StorePath

app = Typer()


@app.command()
def evaluate(store: StorePath = DEFAULT_STORE, device: Device = None, as_json: Json = False) -> None:
    """Score the model in use on test films that it has not seen."""
    from movielights.cli.show import show_evaluation
    from storage.models import model_in_use
    from storage.store import Store
    from tasks.evaluation import evaluate as score
    from tasks.training import predictions_left

    opened = Store.open(store)
    if predictions_left(opened, model := model_in_use(opened)):
        from flows.evaluate import evaluate_clc
        from flows.serve import check_server

        check_server()
        evaluation = evaluate_clc(opened.path, device)
    else:  # nothing to compute or write, so no run to wait for
        evaluation = score(opened, model)
    if as_json:
        print(evaluation.model_dump_json(indent=2))
    else:
        show_evaluation(evaluation, per_film=True)
