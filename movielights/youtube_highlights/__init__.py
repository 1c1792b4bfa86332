"""The YouTube Highlights benchmark: Tables 4 and 5 of the CLC paper."""

from movielights.youtube_highlights.protocol import run
from movielights.youtube_highlights.report import tables

__all__ = ["run", "tables"]
