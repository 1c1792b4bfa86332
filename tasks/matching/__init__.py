"""Locate each trailer shot in its film. The thresholds were tuned on generated trailers: see docs/matching.md."""
