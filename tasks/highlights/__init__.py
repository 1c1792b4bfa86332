"""Scoring any video, and choosing its moments."""
