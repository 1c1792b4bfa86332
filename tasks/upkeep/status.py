"""What a store holds, in figures."""

from collections import Counter

import pyarrow.compute as pc
from pydantic import BaseModel

from movielights.storage.journal import Run, read_journal
from movielights.storage.library import scan
from movielights.storage.models import HIGHLIGHTS, TAGS, stored_models
from movielights.storage.paths import is_out_of_reach
from movielights.storage.store import Store
from movielights.tasks.labelling.labels import trailer_labels

_NEW = "it is new, and waits for the next run"


class Status(BaseModel):
    """Counts are of what the library still has. `attention` maps a file or a title to what is wrong with it."""

    store: str
    library: str | None
    audio_encoder: str
    synthetic: bool
    films: int
    movies: int
    hours: float
    trailers: int
    labelled_films: int
    trailer_shots: int
    matched_trailer_shots: int
    positive_share: float | None
    splits: dict[str, int]
    model_id: str | None
    last_good_run: Run | None
    stopped_by: str | None
    waiting: dict[str, str]
    failed: dict[str, str]
    attention: dict[str, str]
    same_film: dict[str, list[str]]


def read_status(store: Store) -> Status:
    manifest, rows = store.manifest(), store.videos().values()
    movies, trailers = (
        [row for row in rows if row["in_library"] and row["kind"] == kind] for kind in ("movie", "trailer")
    )
    labels = {row["video_id"]: each for row in movies if (each := trailer_labels(store, row["video_id"])) is not None}
    labelled = {row["film_id"] for row in movies if row["video_id"] in labels}
    films = {row["film_id"] for row in movies}

    matches = store.read_all("matches", ["trailer_id", "trailer_shot", "rejected_because"])
    shots, matched = (
        Counter(each.group_by(["trailer_id", "trailer_shot"]).aggregate([])["trailer_id"].to_pylist())
        for each in (matches, matches.filter(pc.field("rejected_because").is_null()))
    )
    journal = read_journal(store)
    known = {row["path"] for row in rows if row["in_library"]}.union(journal.failed, journal.waiting, journal.skipped)
    paths = map(str, scan(manifest.library, manifest.overlay).videos() if manifest.library else [])
    arrivals = {path: _NEW for path in paths if path not in known}
    models = (model for kind in (HIGHLIGHTS, TAGS) for model in stored_models(store, kind))
    attention = {str(model.folder): damage for model in models if (damage := model.damage())}
    if manifest.overlay and manifest.overlay_has_files and is_out_of_reach(manifest.overlay / "any file"):
        attention[str(manifest.overlay)] = "the overlay is empty. Mount it, or run `build` with --no-overlay"
    if earlier := [row for row in (*movies, *trailers) if row["video_id"] in journal.misread]:
        attention[str(store.path)] = (
            f"an earlier release found the shots of {len(earlier)} of its videos. "
            "`build` with --decode-again finds more of their dissolves and quick cuts"
        )
    for row in earlier:
        if faults := journal.misread[row["video_id"]]:
            way_on = "To mend that, run `build` with --decode-again"
            attention[row["path"]] = f"an earlier release did not notice that {', and that '.join(faults)}. {way_on}"
    for row in trailers:
        if shots[row["video_id"]] and not matched[row["video_id"]]:
            attention[row["path"]] = (
                f"it gives no labels, as it does not match {row['title']}. If it is of another film, move it to inbox/ "
                "and out of any `assign` setting"
                if row["title"]
                else "it matches no film yet, and will be tried against each new one"
            )
    attention |= {row["title"]: "it has no labels from a trailer" for row in movies if row["film_id"] not in labelled}
    attention |= {
        row["path"]: "it is missing, replaced or excluded, and keeps its features until `movielights prune`"
        for row in rows
        if row["kind"] == "movie" and not row["in_library"] and store.has("shots", row["video_id"])
        if row["path"] not in arrivals
    }
    return Status(
        store=str(store.path),
        library=str(manifest.library) if manifest.library else None,
        audio_encoder=manifest.audio_encoder,
        synthetic=manifest.synthetic,
        films=len(films),
        movies=len(movies),
        hours=sum(row["duration_s"] for row in movies) / 3600,
        trailers=len(trailers),
        labelled_films=len(labelled),
        trailer_shots=sum(shots[row["video_id"]] for row in trailers),
        matched_trailer_shots=sum(matched[row["video_id"]] for row in trailers),
        positive_share=sum(each.sum() for each in labels.values()) / sum(map(len, labels.values())) if labels else None,
        splits=Counter(role for film, role in store.roles().items() if film in films),
        model_id=manifest.model_id,
        last_good_run=journal.last_good_run,
        stopped_by=journal.stopped_by,
        waiting=journal.waiting | arrivals,
        failed=journal.failed,
        attention=attention,
        same_film=journal.same_film,
    )
