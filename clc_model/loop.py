"""The loop over epochs: learning curves, choosing an epoch, and resuming."""

import copy
import io
import pickle
from collections.abc import Callable
from typing import Any, Protocol

import torch

from movielights.clc_model.learner import Learner

Curve = dict[str, Any]


class Checkpoint(Protocol):
    """A file that keeps a run's state between epochs."""

    def read_bytes(self) -> bytes: ...
    def write_bytes(self, content: bytes, /) -> object: ...


def fit(
    learner: Learner,
    run_epoch: Callable[[], Curve],
    *,
    select_by: str | None = None,
    fingerprint: str = "",
    checkpoint: Checkpoint | None = None,
    on_epoch: Callable[[Curve], None] | None = None,
) -> tuple[list[Curve], int]:
    """Run the epochs, leave the chosen one's weights in `learner.average`, and give the curves and its number.

    The last epoch with the highest `select_by` is chosen; the last of all if there is no such figure.
    A checkpoint is used only if it has this `fingerprint` of the data and settings.
    """
    state = _resume(checkpoint, fingerprint)
    if state and len(state["curves"]) <= learner.config.epochs:
        learner.load_state_dict(state["learner"])
    else:
        state = {"fingerprint": fingerprint, "curves": []}
    curves = state["curves"]
    for epoch in range(len(curves) + 1, learner.config.epochs + 1):
        curves.append({"epoch": epoch} | run_epoch())
        merit = curves[-1].get(select_by)
        if merit is None or merit >= max(curve[select_by] for curve in curves):
            state |= {"epoch": epoch, "weights": copy.deepcopy(learner.average.state_dict())}
        if checkpoint:
            torch.save(state | {"learner": learner.state_dict()}, saved := io.BytesIO())
            checkpoint.write_bytes(saved.getvalue())
        if on_epoch:
            on_epoch(curves[-1])
    learner.average.load_state_dict(state["weights"])
    return curves, state["epoch"]


def _resume(checkpoint: Checkpoint | None, fingerprint: str) -> dict[str, Any]:
    try:
        state = torch.load(io.BytesIO(checkpoint.read_bytes()), "cpu", weights_only=True) if checkpoint else {}
    except RuntimeError, EOFError, OSError, ValueError, pickle.UnpicklingError:
        return {}  # a missing or damaged checkpoint costs only the time to train again
    return state if state.get("fingerprint") == fingerprint else {}
