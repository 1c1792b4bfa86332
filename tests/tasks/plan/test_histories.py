"""Whatever has happened to a library, its store ends as a fresh build does, and no person's label is lost."""

import itertools
import os
import random
import shutil

import numpy as np
import pytest
from helpers import Site

from benchmarks.harness import ffmpeg
from movielights.demo.footage import make_scene, write_video
from movielights.storage.errors import MovieLightsError
from movielights.storage.video_id import video_id
from movielights.tasks.matching import step

PLACES = {
    "movie": ["One/One", "One/One - 4K", "Two/Two", "Disk/Three/Three cd1", "Disk/Three/Three cd2", "Disk/One/One"],
    "trailer": ["One/trailers/a", "Two/Two-trailer", "Disk/Three/trailer", "inbox/a", "../overlay/inbox/b"],
}
PRESENT = "semi join (from videos where in_library) v on v.video_id ="
QUERIES = [
    "select video_id, film_id, kind, title, parse_filename(path) from videos where in_library",
    f"select * exclude (score) from matches {PRESENT} trailer_id",
    f"from labels {PRESENT} labels.video_id",
    f"from annotations {PRESENT} annotations.video_id",
]


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """A synthetic film, another encode, its sequel and a third. The teaser shows the film, and more of the sequel."""
    folder, generator = tmp_path_factory.mktemp("videos"), np.random.default_rng(7)
    film, sequel, third = (
        [shot.cut(0, 24) for on_fire in (True, False) for shot in make_scene(generator, on_fire)[:3]] for _ in range(3)
    )
    movies = {"film": film, "sequel": sequel, "third": third}
    trailers = {"trailer": film[4:], "teaser": [*film[:2], *sequel[1:4]], "spot": third[:2]}
    for name, shots in (movies | trailers).items():
        write_video(folder / f"{name}.mp4", shots)
    ffmpeg("-i", folder / "film.mp4", "-vf", "scale=192:108", folder / "encode.mp4")
    kinds = {"movie": [*movies, "encode"], "trailer": trailers}
    return {kind: {name: folder / f"{name}.mp4" for name in names} for kind, names in kinds.items()}


@pytest.fixture
def match_once(monkeypatch, matched={}):  # noqa: B006
    """The real result for each pair of videos, kept for the whole session."""

    def remembering(function):
        def call(trailer, movie, *more):
            if (key := (function, trailer.embeddings.tobytes(), movie.embeddings.tobytes())) not in matched:
                matched[key] = function(trailer, movie, *more)
            return matched[key]

        return call

    for name in ("match_shots", "may_show"):
        monkeypatch.setattr(step, name, remembering(getattr(step, name)))


def put(video, site, place):
    (path := site.library / f"{place}.mp4").parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(video, path)


def results(site):
    tables = {file.parent.name for file in site.store.path.glob("*/*.parquet")}
    return [
        sorted(site.sql(query), key=str) if table in tables else []
        for table, query in zip(("videos", "matches", "labels", "annotations"), QUERIES, strict=True)
    ]


def change(site, videos, choose):
    """Add, replace or restore; rename; remove; or unmount or mount a disk."""
    kind, action = choose(["movie", "trailer"]), choose(["put", "put", "put", "rename", "remove", "mount"])
    there = [path for place in PLACES[kind] if (path := site.library / f"{place}.mp4").exists()]
    if action == "mount":
        disk = choose([site.library / "Disk", site.folder / "overlay"])
        if (away := site.folder / f"{disk.name} away").exists():
            shutil.rmtree(disk)
            away.rename(disk)
        else:
            disk.rename(away)
            disk.mkdir()
        return
    place = choose(PLACES[kind])
    if (site.folder / f"{place.strip('./').split('/')[0]} away").exists():
        return
    if action == "put":
        put(choose(list(videos[kind].values())), site, place)
    elif there and action == "rename":
        (site.library / place).parent.mkdir(parents=True, exist_ok=True)
        choose(there).replace(site.library / f"{place}.mp4")
    elif there:
        choose(there).unlink()


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", 4))))
def test_any_history_ends_as_a_fresh_build(videos, tmp_path, decode_once, match_once, seed):
    site, choose, labelled = Site(tmp_path), random.Random(seed).choice, set()
    options = {"overlay": tmp_path / "overlay", "audio_encoder": "logmel"}
    for folder in (site.library / "Disk", options["overlay"] / "inbox"):
        folder.mkdir(parents=True)
    for name, video in videos["movie"].items():
        review = f"start,end,annotator,highlight,purpose,review_of\n0,2,ana,yes,test,{video_id(video)}"
        ((site.library / "Disk" if name == "third" else options["overlay"]) / f"{name} highlights.csv").write_text(
            review
        )
    for kind, place in itertools.product(videos, (0, 2, 3)):
        put(choose(list(videos[kind].values())), site, PLACES[kind][place])

    for _ in range(12):
        try:
            site.update(**options)
        except MovieLightsError as error:
            assert "nothing was changed" in str(error)
        else:
            fresh = Site(tmp_path / "fresh")
            shutil.rmtree(fresh.folder, ignore_errors=True)
            fresh.library = site.library
            fresh.update(**options)
            (*ours, our_annotations), (*theirs, their_annotations) = results(site), results(fresh)
            assert ours == theirs
            assert set(our_annotations) >= set(their_annotations)  # those on a disk that is away stay too
        assert labelled <= (labelled := set(site.store.keys("annotations")))
        for _ in range(choose([1, 2, 3])):
            change(site, videos, choose)


def test_a_misfiled_trailer_finds_its_film_from_the_inbox(videos, tmp_path, decode_once, match_once):
    site = Site(tmp_path)
    put(videos["movie"]["sequel"], site, "Sequel/Sequel")
    put(videos["movie"]["third"], site, "Other/Other")
    misfiled = put(videos["trailer"]["teaser"], site, "Other/trailer")
    site.update(audio_encoder="logmel")
    assert "move it to inbox/" in site.status().attention[str(misfiled)]
    (site.library / "inbox").mkdir()
    misfiled.rename(site.library / "inbox/trailer.mp4")
    assert site.update().failed == {} and site.positives().keys() == {"Sequel"}


def test_an_inbox_teaser_goes_to_the_sequel_when_that_arrives(videos, tmp_path, decode_once, match_once):
    site = Site(tmp_path)
    put(videos["movie"]["film"], site, "Film/Film")
    put(videos["trailer"]["teaser"], site, "inbox/teaser")
    site.update(audio_encoder="logmel")
    assert site.positives().keys() == {"Film"}
    sequel = put(videos["movie"]["sequel"], site, "Sequel/Sequel")
    site.update()
    assert site.positives().keys() == {"Sequel"}
    sequel.unlink()
    site.update()
    assert site.positives().keys() == {"Film"}
