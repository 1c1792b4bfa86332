"""The tag model: its recipe, its training, and its predictions for the `tags` table."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from movielights.clc_model.config import Config
from movielights.clc_model.tagging.config import TagConfig, suited_to
from movielights.storage.errors import MovieLightsError
from movielights.storage.models import StoredModel
from movielights.storage.shots import shot_edges_s
from movielights.storage.store import Recipe, Store, digest
from movielights.tasks.learning.corpus import load_video
from movielights.tasks.learning.tags.films import TaggedLibrary, TaggedMovie, shot_labels
from movielights.tasks.progress import OnProgress
from movielights.tasks.settings import Settings
lazy from movielights.clc_model.tagging.network import Classifier
lazy from movielights.clc_model.tagging.segments import Stream, TaggedVideo
lazy from movielights.clc_model.tagging.tagger import Tagger, best_tags
lazy from movielights.clc_model.tagging.training import pretrain, refine
lazy from movielights.tasks.encoders.compute import choose_devices, training_on

_VERSION = 1  # part of the recipe: raise it when a code change alters the trained model


def unlearnable_tags(library: TaggedLibrary, settings: Settings) -> dict[str, str]:
    """The tags that cannot be learned from the training films, each with the reason."""
    training, reasons = library.for_training(), {}
    timed = {tag for each in training for tag in each.timed if settings.tag_method != "none"}
    for tag in sorted({tag for each in library.movies for tag in each.tags} - timed):
        if not any(tag in each.tags for each in training):
            reasons[tag] = "only test films have it"
        elif all(tag in each.tags for each in training):
            reasons[tag] = "every training film has it, so it needs times, or a tagged film that lacks it"
    return reasons


def tag_recipe(store: Store, library: TaggedLibrary, settings: Settings) -> Recipe:
    """Everything that determines the model: each ensemble member's config, and the training features and tags."""
    training, unlearnable = library.for_training(), unlearnable_tags(library, settings)
    if not (tags := sorted({tag for each in training for tag in each.tags} - unlearnable.keys())):
        reasons = "".join(f"\n  {name}: {why}" for name, why in (library.failed | library.left_out).items())
        reasons += "".join(f"\n  {tag}: {why}" for tag, why in unlearnable.items())
        raise MovieLightsError(
            "There is no tag to learn. Put a tags.csv, with a column `tag`, beside two or more films "
            f"that are not test films.{reasons}"
        )
    members = [
        TagConfig(
            seed=settings.seed + number,
            pooling=pooling,
            segments=settings.tag_segments,
            attention=settings.tag_attention,
            method=settings.tag_method,
            alpha=settings.tag_alpha,
            noisy_per_clean=settings.tag_noisy_per_clean,
            epochs=settings.tag_epochs,
        )
        for number, pooling in enumerate(settings.tag_pooling)
    ]
    shots = [len(shot_edges_s(store, each.movie.video_id)) - 1 for each in training]
    clean_segments = sum(count for each, count in zip(training, shots, strict=True) if each.timed)
    return {
        "version": _VERSION,
        "members": [asdict(suited_to(config, shots, clean_segments)) for config in members],
        "encoders": store.manifest().encoders,
        "tags": tags,
        "movies": [
            {
                "role": "train",
                "video_id": each.movie.video_id,
                "film_id": each.movie.film_id,
                "features": each.movie.features,
                "labels": digest(each.tags),
            }
            for each in training
        ],
    }


def train_tagger(
    store: Store, library: TaggedLibrary, recipe: Recipe, device: str, advance: OnProgress
) -> tuple[bytes, dict[str, Any]]:
    """Return the weights and their JSON metadata. All movies are noisy data; those with times are also clean data."""
    epochs = sum(each["epochs"] + each["clean_epochs"] * (each["method"] != "none") for each in recipe["members"])
    training = library.for_training()
    noisy = _stream(store, training, recipe["tags"])
    clean = _stream(store, [each for each in training if each.timed], recipe["tags"])
    members: list[Classifier] = []
    curves: list[dict[str, float]] = []

    def note(curve: dict[str, float]) -> None:
        curves.append({"member": len(members)} | curve)
        advance(1 / epochs)

    for config in (TagConfig(**member) for member in recipe["members"]):
        with training_on(device, Config(width=config.width)) as chosen:
            pretrained = pretrain(noisy, config, device=chosen, on_epoch=note)
            members.append(refine(pretrained, noisy, clean, config, device=chosen, on_epoch=note))
    labels = {each.movie.video_id: each.tags for each in training}
    return Tagger(members).to_bytes(), {"metrics": {"curves": curves}, "labels": labels}


def segment_scorer(model: StoredModel, device: str) -> Callable[[str], dict[str, Any]]:
    """Return a function that maps a movie's id to its columns for the `tags` table."""
    tagger, tags = Tagger.load(model.weights, str(choose_devices(device)[0])), pa.array(model.card["tags"])

    def columns(key: str) -> dict[str, Any]:
        scores, edges_s = best_tags(tagger.score(load_video(model.store, key))), shot_edges_s(model.store, key)
        shot, tag = np.nonzero(scores != -np.inf)
        return {"start_s": edges_s[shot], "end_s": edges_s[shot + 1], "tag": tags.take(tag), "score": scores[shot, tag]}

    return columns


def _stream(store: Store, movies: list[TaggedMovie], tags: list[str]) -> Stream:
    def load(tagged: TaggedMovie) -> TaggedVideo:
        labels = shot_labels(store, tagged, tags)
        middles = np.arange(len(labels) if tagged.timed else 0)
        listed = np.array([tag in tagged.tags for tag in tags], np.int8)
        return TaggedVideo(load_video(store, tagged.movie.video_id), listed, middles, labels[middles])

    return lambda random: (load(movies[index]) for index in random.permutation(len(movies)))
