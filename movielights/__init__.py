"""Highlight labels from trailers, a Parquet feature store, and the CLC highlight detector.

`flows`, `tasks`, `clc_model` and `storage` lie beside this folder and are linked into it, so that they install
under its name.
"""

import os

lazy from movielights.api import FeatureStore, Film, predict, write
lazy from movielights.dataset import FilmDataset
lazy from movielights.storage.errors import MovieLightsError
lazy from movielights.tasks.highlights.moments import Moment
lazy from movielights.tasks.highlights.prediction import Prediction

__all__ = ["FeatureStore", "Film", "FilmDataset", "Moment", "MovieLightsError", "Prediction", "predict", "write"]

os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
