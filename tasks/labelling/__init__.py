"""Scenes, labels from trailers and from people, and each film's split."""
