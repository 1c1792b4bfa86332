"""Results from the `tags` table: MAP@K on held-out films, and each tag's top shots."""

import numpy as np
import pyarrow.compute as pc
from pydantic import BaseModel

from movielights.clc_model.metrics import TOP_SEGMENTS, average_precision_at_k, chance_map
from movielights.storage.models import StoredModel
from movielights.storage.shots import shot_edges_s
from movielights.storage.store import Store
from movielights.tasks.learning.corpus import stored_movies, why_not_scored
from movielights.tasks.learning.tags.films import TaggedLibrary, TaggedMovie, shot_labels


class TagScore(BaseModel):
    """One tag's AP and chance level in percent, over the segments of the test films that have times for it."""

    tag: str
    ap: float
    chance: float
    films: int
    timed_in_training: bool


class TagEvaluation(BaseModel):
    """`map` is MAP@`k` in percent. `left_out` gives the reason for each test film or tag that was not scored."""

    model_id: str
    k: int
    map: float | None
    chance: float | None
    films: int
    per_tag: list[TagScore]
    left_out: dict[str, str]
    failed: dict[str, str]
    no_score_because: str | None
    synthetic: bool


class TagPeak(BaseModel):
    """The shot of one movie that scores highest for a tag."""

    tag: str
    title: str
    video_id: str
    start_s: float
    end_s: float
    score: float
    in_training: bool


def evaluate_tags(store: Store, model: StoredModel, library: TaggedLibrary, k: int = TOP_SEGMENTS) -> TagEvaluation:
    """Evaluate the model's stored predictions against the test films' timed tags."""
    card, left_out = model.card, dict(library.left_out)
    tests = []
    for each in (each for each in library.for_testing() if each.timed):
        if reason := why_not_scored(model, each.movie):
            left_out[each.movie.title] = reason
        else:
            left_out |= {tag: "the model has not learned this tag" for tag in each.timed if tag not in card["tags"]}
            tests += [each] if set(each.timed) & set(card["tags"]) else []

    timed = {tag for tags in model.read("labels").values() for tag, intervals in tags.items() if intervals}
    per_tag = [
        _score(store, movies, tag, k, timed_in_training=tag in timed)
        for tag in card["tags"]
        if (movies := [each for each in tests if tag in each.timed])
    ]
    reason = "no unseen test film gives times for a tag that the model knows. The setting `splits` can name one"
    return TagEvaluation(
        model_id=model.model_id,
        k=k,
        map=float(np.mean([score.ap for score in per_tag])) if per_tag else None,
        chance=float(np.mean([score.chance for score in per_tag])) if per_tag else None,
        films=len({each.movie.film_id for each in tests}),
        per_tag=per_tag,
        left_out=left_out,
        failed=library.failed,
        no_score_because=None if per_tag else reason,
        synthetic=store.manifest().synthetic,
    )


def _score(store: Store, movies: list[TaggedMovie], tag: str, k: int, *, timed_in_training: bool) -> TagScore:
    labels = np.concatenate([shot_labels(store, each, [tag]) for each in movies])
    scores = np.concatenate([_stored_scores(store, each.movie.video_id, tag) for each in movies])
    return TagScore(
        tag=tag,
        ap=100 * average_precision_at_k(scores, labels[:, 0], k),
        chance=100 * chance_map(labels),
        films=len({each.movie.film_id for each in movies}),
        timed_in_training=timed_in_training,
    )


def _stored_scores(store: Store, key: str, tag: str) -> np.ndarray:
    """(shots,), with -inf for a shot that has no row for the tag."""
    rows, starts_s = store.read("tags", key).filter(pc.field("tag") == tag), shot_edges_s(store, key)[:-1]
    scores = np.full(len(starts_s), -np.inf)
    scores[np.searchsorted(starts_s, rows["start_s"].to_numpy())] = rows["score"].to_numpy()
    return scores


def tag_peaks(store: Store, most: int) -> dict[str, list[TagPeak]]:
    """For each tag, the `most` movies that score highest, each with its best shot."""
    found: dict[str, list[TagPeak]] = {}
    for movie in stored_movies(store):
        if recipe := store.recipe("tags", movie.video_id):
            rows = store.read("tags", movie.video_id).sort_by([("score", "descending")])
            for row in rows.take(pc.index_in(rows["tag"].unique(), rows["tag"].combine_chunks())).to_pylist():
                peak = TagPeak(**row, title=movie.title, in_training=recipe["in_training"])
                found.setdefault(peak.tag, []).append(peak)
    return {tag: sorted(found[tag], key=lambda peak: -peak.score)[:most] for tag in sorted(found)}
