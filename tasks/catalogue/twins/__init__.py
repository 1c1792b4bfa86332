"""Twins are videos that hold the same film in different encodes. `search` proposes pairs, and `compare` decides."""
