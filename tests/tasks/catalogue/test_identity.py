"""The videos of one film get one `film_id` and one role, and those of different films do not."""

import shutil

import numpy as np
import pytest

from benchmarks.harness import ffmpeg
from movielights.demo.footage import title_card, write_video
from movielights.flows.evaluate import evaluate_clc
from movielights.storage.store import Store
from movielights.tasks.catalogue.twins import search
from movielights.tasks.catalogue.twins.compare import Signature, are_twins


def films_and_roles(site):
    rows = site.sql("select title, film_id, role from videos left join splits using (film_id) where in_library")
    found = {title: (film_id, role) for title, film_id, role in rows}
    assert len(set(rows)) == len(found), "a film's videos and trailers must agree"
    return found


def one_with(role, films):
    return next(title for title, (_, its_role) in films.items() if its_role == role)


def test_another_encode_joins_its_film_and_is_not_scored_by_a_model_that_saw_that(site, monkeypatch):
    before = films_and_roles(site)
    assert len({film_id for film_id, _ in before.values()}) == 4
    seen = one_with("train", before)
    write_video(logo := site.folder / "logo.mp4", [title_card("STUDIO")] * 3)
    (folder := site.library / "Abroad").mkdir()
    broadcast = "concat,setpts=PTS*24/25,scale=192:108,pad=192:144:0:18"
    inputs = ["-i", logo, "-i", site.library / seen / f"{seen}.mp4"]
    ffmpeg(*inputs, "-filter_complex", broadcast, "-an", "-r", 25, "-q:v", 6, folder / "film.mpg")
    (folder / "highlights.csv").write_text("start,end\n5,10\n")
    (site.library / seen / "trailers").rename(site.library / "inbox")

    site.build()
    assert films_and_roles(site) == before | dict.fromkeys([seen, "Abroad"], (before[seen][0], "test"))
    assert {seen, "Abroad"} <= evaluate_clc(site.store.path).left_out.keys()

    written = site.written()
    monkeypatch.delattr(search, "find_twins")
    assert (site.build().done, site.written()) == ({}, written)


def test_a_test_film_that_becomes_part_of_a_training_film_is_never_trained_on(site):
    before = films_and_roles(site)
    seen = one_with("train", before)
    (site.library / "A/A.mp4").rename(site.library / seen / f"{seen} - Other version.mp4")
    shutil.rmtree(site.library / "A")
    site.build()
    assert films_and_roles(site)[seen] == (before[seen][0], "test")
    assert site.sql("select count(*) from splits") == [(3,)]


def scenery(seed, seconds):
    """Pictures that drift, with a cut every two seconds."""
    random = np.random.default_rng(seed)
    shots = random.normal(0, 25, (seconds // 2, 1, 240)) + random.normal(0, 3, (seconds // 2, 20, 240)).cumsum(axis=1)
    return shots.reshape(-1, 240)


def reel(*parts):
    return Signature(np.clip(128 + np.concatenate(parts), 0, 255).astype(np.uint8))


FILM, TITLES, STUDIO, BLANK = scenery(0, 200), scenery(1, 60), scenery(2, 2)[0], np.zeros((900, 240))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([FILM], [TITLES, 0.7 * FILM[(np.arange(1900) * 1.0427).round().astype(int)] - 20], True),
        ([FILM], [FILM[1100:]], True),
        ([TITLES, FILM[:600]], [TITLES, FILM[600:1200]], False),
        ([TITLES], [TITLES, FILM, FILM[::-1]], False),
        ([FILM], [FILM[:200], FILM[900:1100], scenery(3, 160)], False),
        (
            [STUDIO + FILM * (np.arange(240) < 20) / 1.5],
            [STUDIO + scenery(3, 200) * (np.arange(240) < 20) / 1.5],
            False,
        ),
        ([BLANK, FILM[:100]], [BLANK, TITLES[:100]], False),
    ],
    ids=["sped up and graded", "a part", "episodes", "the titles alone", "a sequel", "one studio", "mostly blank"],
)
def test_twins_show_the_same_for_most_of_their_length(first, second, expected):
    assert are_twins(reel(*first), reel(*second)) == expected


def test_a_part_is_found_by_its_rhythm_among_films_that_look_alike(tmp_path, monkeypatch):
    random, store, compared = np.random.default_rng(0), Store(tmp_path), []
    lengths_s = {f"film {number:02}": random.lognormal(1, 0.7, 200) for number in range(30)}
    lengths_s["part"] = lengths_s["film 17"][90:] * 24 / 25 + random.uniform(-0.02, 0.02, 110)
    with store.writing():
        for key, each in lengths_s.items():
            ends_s = each.cumsum()
            rows = [
                {"start_s": end - length, "end_s": end, "embedding": [1, 0]}
                for end, length in zip(ends_s, each, strict=True)
            ]
            store.write_rows("shots", key, rows, {})
            store.write_rows("visual_features", key, rows, {})
    monkeypatch.setattr(search, "Footage", lambda _, key: key)
    monkeypatch.setattr(Signature, "of", lambda key: key)
    monkeypatch.setattr(search, "are_twins", lambda *pair: compared.append(pair))
    list(search.find_twins(store, {key: key for key in lengths_s}, {"part"}))
    assert compared[0] == ("part", "film 17")
    assert len(compared) <= 4
