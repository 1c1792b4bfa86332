"""The training loop: learning curves, best-epoch selection, and resuming from a checkpoint."""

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
    """Train, load the best epoch's weights into `learner.average`, and return the curves and that epoch's number.

    The best epoch has the highest `select_by` metric. The later epoch wins a tie, or if there is no such metric.
    A checkpoint is resumed only if its `fingerprint`, which identifies the data and settings, matches.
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
        return {}  # the checkpoint is missing or damaged: train from the start
    return state if state.get("fingerprint") == fingerprint else {}
