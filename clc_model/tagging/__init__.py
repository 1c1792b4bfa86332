"""Segment tags from film tags: Zhang et al., *Noise Learning for Weakly Supervised Segment Classification in Video*."""
