"""Twins are videos of one film, in any encode or edit. `search` proposes pairs from sketches, and `compare` decides."""
