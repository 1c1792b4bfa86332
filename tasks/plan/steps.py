"""The pipeline: each step, declared once. The plan, the order of removal and the Prefect tasks follow from this."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager

from movielights.storage.models import HIGHLIGHTS, TAGS, ModelKind
from movielights.storage.store import Recipe, Store
from movielights.tasks.catalogue.entries import Entry
from movielights.tasks.labelling.labels import store_labels, store_scenes
from movielights.tasks.plan.plan import Plan, Step
from movielights.tasks.progress import console
from movielights.tasks.settings import names
lazy from movielights.tasks.catalogue.twins.sketch import store_sketch
lazy from movielights.tasks.matching.step import store_matches


def _shots_recipe(plan: Plan, video: Entry) -> Recipe:
    return {"video_id": video.video_id, "kind": video.kind, "shot_threshold": plan.settings.shot_threshold}


def _matches_recipe(plan: Plan, trailer: Entry) -> Recipe | None:
    """A trailer is matched against the movies that it is filed with. One in the inbox is tried against every film."""
    filed = (plan.catalogue.entries[key] for key in trailer.movies if key in plan.expected["visual_features"])
    movies = {movie.video_id: plan.made_from("visual_features", movie) for movie in filed}
    if not (movies or trailer.in_inbox):
        return None
    return ({"films": plan.films} if trailer.in_inbox else {"movies": movies}) | {
        "pictures": plan.made_from("visual_features", trailer),
        "vetoes_s": [veto.at_s for veto in plan.settings.veto if names(veto.trailer, path=trailer.path)],
    }


STEPS = [
    Step(
        name="pictures",
        version=3,
        decodes="picture",
        writes=("shots", "fingerprints", "thumbnails"),
        recipe=_shots_recipe,
        run=lambda job: job.ingest.pictures(job.recipe, job.recipe | {"encoder": job.plan.encoders["visual"]}),
    ),
    Step(
        name="embeddings",  # `pictures` writes them too, so this runs only for another encoder
        version=3,
        decodes="picture",
        reads=("shots",),
        writes=("visual_features",),
        recipe=lambda plan, video: _shots_recipe(plan, video) | {"encoder": plan.encoders["visual"]},
        run=lambda job: job.ingest.embeddings(job.recipe),
    ),
    Step(
        name="sound",
        version=2,
        decodes="sound",
        reads=("shots",),
        writes=("audio_features",),
        recipe=lambda plan, video: {
            "pictures": plan.made_from("shots", video),
            "encoder": plan.encoders["audio"],
            "audio_track": plan.settings.audio_track(video.title if video.kind == "movie" else None, video.path),
        },
        run=lambda job: job.ingest.sound(job.recipe),
    ),
    Step(
        name="sketches",
        kinds=("movie",),
        for_all=True,
        reads=("fingerprints",),
        writes=("sketches",),
        run=lambda job: store_sketch(job.store, job.key, job.recipe),
    ),
    Step(
        name="matches",
        version=2,
        by_film=True,
        kinds=("trailer",),
        reads=("fingerprints", "visual_features"),
        writes=("matches",),
        recipe=_matches_recipe,
        run=lambda job: store_matches(job.store, job.key, job.recipe, job.plan.settings.device),
    ),
    Step(
        name="scenes",
        version=2,
        kinds=("movie",),
        reads=("visual_features",),
        writes=("scenes",),
        recipe=lambda plan, movie: {"pictures": plan.made_from("visual_features", movie)},
        run=lambda job: store_scenes(job.store, job.key, job.recipe),
    ),
    Step(
        name="labels",
        kinds=("movie",),
        for_all=True,  # a trailer that leaves one title for another changes the labels of both
        reads=("scenes", "matches"),
        writes=("labels",),
        recipe=lambda plan, movie: {"trailers": plan.trailers[movie.video_id]},
        run=lambda job: store_labels(job.store, job.key, job.recipe),
    ),
]


def writing(store: Store, on_wait: Callable[[str], None] | None = console.print) -> AbstractContextManager[None]:
    """`Store.writing`, with the store told what is made from what. A step's first table carries its others."""
    dependants: dict[str, list[str]] = defaultdict(list)
    makers: list[Step | ModelKind] = [*STEPS, HIGHLIGHTS, TAGS]
    for maker in reversed(makers):
        first, *others = maker.writes
        dependants[first] += others
        for table in maker.reads:
            dependants[table].append(first)
    store.dependants = dependants
    return store.writing(on_wait)
