"""Learned models, their losses, training loop and metrics. Arrays in, arrays out."""
