"""Training the tag model, and filling the `tags` table with its scores."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import pyarrow as pa

from movielights.clc_model.config import Config
from movielights.clc_model.tagging.config import TagConfig, suited_to
from movielights.storage.errors import MovieLightsError
from movielights.storage.models import StoredTagModel
from movielights.storage.shots import shot_edges_s
from movielights.storage.store import Recipe, Store, digest
from movielights.tasks.learning.corpus import features_digest, load_video, stored_movies
from movielights.tasks.learning.tags.films import TaggedLibrary, TaggedMovie, shot_labels
from movielights.tasks.settings import Settings
lazy from movielights.clc_model.tagging.network import Classifier
lazy from movielights.clc_model.tagging.segments import Stream, TaggedVideo
lazy from movielights.clc_model.tagging.tagger import Tagger, best_tags
lazy from movielights.clc_model.tagging.training import pretrain, refine
lazy from movielights.tasks.encoders.compute import choose_devices, training_on

_VERSION = 1


def unlearnable_tags(library: TaggedLibrary, settings: Settings) -> dict[str, str]:
    """The reason for each tag that the training films cannot teach."""
    training, reasons = library.for_training(), {}
    timed = {tag for each in training for tag in each.timed if settings.tag_method != "none"}
    for tag in sorted({tag for each in library.movies for tag in each.tags} - timed):
        if not any(tag in each.tags for each in training):
            reasons[tag] = "only test films have it"
        elif all(tag in each.tags for each in training):
            reasons[tag] = "every training film has it, so it needs times, or a tagged film that lacks it"
    return reasons


def tag_recipe(store: Store, library: TaggedLibrary, settings: Settings) -> Recipe:
    """All that decides the model: its members' settings, and the features and tags of the movies it learns from."""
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
        "encoders": store.manifest()["encoders"],
        "tags": tags,
        "movies": [
            {
                "role": "train",
                "video_id": each.movie.video_id,
                "film_id": each.movie.film_id,
                "features": features_digest(store, each.movie.video_id),
                "labels": digest(each.tags),
            }
            for each in training
        ],
    }


def epochs_in(recipe: Recipe) -> int:
    return sum(each["epochs"] + each["clean_epochs"] * (each["method"] != "none") for each in recipe["members"])


def train_tagger(
    store: Store, library: TaggedLibrary, recipe: Recipe, device: str, on_epoch: Callable[[], None]
) -> None:
    """Train and store the model of a recipe. Every training movie is noisy data, and those with times clean too."""
    training = library.for_training()
    noisy = _stream(store, training, recipe["tags"])
    clean = _stream(store, [each for each in training if each.timed], recipe["tags"])
    members: list[Classifier] = []
    curves: list[dict[str, float]] = []

    def note(curve: dict[str, float]) -> None:
        curves.append({"member": len(members)} | curve)
        on_epoch()

    for config in (TagConfig(**member) for member in recipe["members"]):
        with training_on(device, Config(width=config.width)) as chosen:
            pretrained = pretrain(noisy, config, device=chosen, on_epoch=note)
            members.append(refine(pretrained, noisy, clean, config, device=chosen, on_epoch=note))
    StoredTagModel(store, digest(recipe)).create(
        Tagger(members).save,
        model=recipe,
        metrics={"curves": curves},
        labels={each.movie.video_id: each.tags for each in training},
    )


def tags_left(store: Store, model: StoredTagModel) -> dict[str, Recipe]:
    """The recipe of each movie that the model can tag and has not."""
    card, seen = model.card, model.seen()
    recipes = {
        movie.video_id: {
            "model_id": model.model_id,
            "in_training": bool(seen & {movie.film_id, movie.video_id}),
            "features": features_digest(store, movie.video_id),
        }
        for movie in stored_movies(store)
        if movie.encoders == card["encoders"]
    }
    return {key: recipe for key, recipe in recipes.items() if store.recipe("tags", key) != recipe}


def store_tags(store: Store, model: StoredTagModel, recipes: dict[str, Recipe], device: str) -> None:
    tagger, tags = Tagger.load(model.weights, str(choose_devices(device)[0])), pa.array(model.card["tags"])
    for key, recipe in recipes.items():
        scores, edges_s = best_tags(tagger.score(load_video(store, key))), shot_edges_s(store, key)
        shot, tag = np.nonzero(scores != -np.inf)
        columns = {"video_id": [key] * len(shot), "start_s": edges_s[shot], "end_s": edges_s[shot + 1]}
        store.write("tags", key, columns | {"tag": tags.take(tag), "score": scores[shot, tag]}, recipe)


def _stream(store: Store, movies: list[TaggedMovie], tags: list[str]) -> Stream:
    def load(tagged: TaggedMovie) -> TaggedVideo:
        labels = shot_labels(store, tagged, tags)
        middles = np.arange(len(labels) if tagged.timed else 0)
        listed = np.array([tag in tagged.tags for tag in tags], np.int8)
        return TaggedVideo(load_video(store, tagged.movie.video_id), listed, middles, labels[middles])

    return lambda random: (load(movies[index]) for index in random.permutation(len(movies)))
