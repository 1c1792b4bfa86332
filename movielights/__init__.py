"""Highlight labels from trailers, a Parquet feature store, and the CLC highlight detector."""

import importlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

# Our sister packages have common names. Import them from beside this one, before a user's tasks.py is found.
sys.path.insert(0, str(Path(__file__).parent.parent))
for _package in ("storage", "clc_model", "tasks", "flows"):
    importlib.import_module(_package)
del sys.path[0]

if TYPE_CHECKING:
    from movielights.api import FeatureStore, Film, predict, write
    from movielights.dataset import FilmDataset
    from storage.errors import MovieLightsError
    from tasks.moments import Moment
    from tasks.prediction import Prediction

__all__ = ["FeatureStore", "Film", "FilmDataset", "Moment", "MovieLightsError", "Prediction", "predict", "write"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts at once and only `FilmDataset` loads torch."""
    if name not in __all__:
        raise AttributeError(f"module 'movielights' has no attribute {name!r}")
    modules = {"FilmDataset": "movielights.dataset", "MovieLightsError": "storage.errors", "Moment": "tasks.moments"}
    return getattr(importlib.import_module(modules.get(name, "movielights.api")), name)
