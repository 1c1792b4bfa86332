"""The YouTube-8M benchmark: Tables 1 to 4 of the noise-learning paper."""

from movielights.youtube_8m.protocol import run
from movielights.youtube_8m.report import tables

__all__ = ["run", "tables"]
