"""The videos of one film get one `film_id` and one role, and those of different films do not."""

import shutil
from pathlib import Path

import pytest

from benchmarks.harness import ffmpeg
from movielights.demo.footage import title_card, write_video
from movielights.flows.evaluate import evaluate_clc
from movielights.storage.errors import UsageError
from movielights.storage.kinship import Kinship
from movielights.tasks.catalogue.entries import Catalogue, Entry
from movielights.tasks.catalogue.identity import group_films
from movielights.tasks.catalogue.twins import search
from movielights.tasks.settings import Settings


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
    [(film_id,)] = site.sql(f"select min(video_id) from videos where kind = 'movie' and title in ('{seen}', 'Abroad')")
    assert films_and_roles(site) == before | dict.fromkeys([seen, "Abroad"], (film_id, "test"))
    assert {seen, "Abroad"} <= evaluate_clc(site.store.path).left_out.keys()

    written = site.written()
    monkeypatch.delattr(search, "read_sketch")
    assert "they share much of their footage" in str(site.status().same_film)
    assert (site.build().done, site.written()) == ({}, written)


def films(site):
    """The names of each film's files."""
    query = "select list(parse_filename(path, true)) from videos where kind = 'movie' and in_library group by film_id"
    return sorted("+".join(sorted(names)) for (names,) in site.sql(query))


def test_one_title_is_one_film_only_if_its_videos_share_footage_or_are_parts(site):
    for title, name in {"B": "C - 4K", "D": "C - Remake"}.items():
        shutil.move(site.library / title / f"{title}.mp4", site.library / "C" / f"{name}.mp4")
        shutil.rmtree(site.library / title)
    ffmpeg("-i", site.library / "C/C.mp4", "-ss", 6, "-t", 12, site.library / "C/C - Excerpt.mp4")
    site.update()
    assert films(site) == ["A", "C - 4K", "C - Remake", "C+C - Excerpt"]
    assert site.sql("select count(distinct film_id) from labels join videos using (video_id)") == [(2,)]

    for number, name in enumerate(["C - 4K", "C - Remake"], 1):
        (site.library / "C" / f"{name}.mp4").rename(site.library / "C" / f"C cd{number}.mp4")
    site.update()
    assert films(site) == ["A", "C cd1+C cd2", "C+C - Excerpt"]


def test_a_folder_that_is_used_again_for_another_film_starts_afresh(site):
    before = films_and_roles(site)
    (site.library / "B/B.mp4").replace(site.library / "C/C.mp4")
    site.update()
    assert films_and_roles(site)["C"] == before["B"]


def test_the_settings_join_and_part_films_and_no_seen_footage_is_scored(site, cli):
    before = films_and_roles(site)
    seen = one_with("train", before)
    site.set(f"same_film = [['{seen}', 'a']]")
    site.update()
    assert f"A+{seen}" in films(site) and films_and_roles(site)[seen][1] == "test"
    assert "`same_film` names them" in cli("status", "--store", site.store.path)[1]
    assert evaluate_clc(site.store.path).left_out.keys() == {"A", seen}

    site.set(f"same_film = [['{seen}', 'a']]\ndifferent_films = [['*']]")
    with pytest.raises(UsageError, match="Take them out of one"):
        site.update()

    # The mistake is put right. Then a twin of the seen film arrives, and is said to be another film.
    ffmpeg("-i", site.library / seen / f"{seen}.mp4", "-vf", "scale=192:108", site.library / "Twin.mp4")
    (site.library / "Twin.highlights.csv").write_text("start,end\n5,10\n")
    site.set(f"different_films = [['{seen}', 'Twin']]\nsplits.{seen} = 'train'")
    site.update()
    after = films_and_roles(site)
    assert after.pop("Twin")[1] == "test" and after == before
    assert evaluate_clc(site.store.path).left_out.keys() == {"Twin"}


def test_seasons_that_the_settings_part_stay_joined_within():
    entries = {
        key: Entry(key, Path(f"Show/Show S0{number % 2 + 1}E0{number}.mkv"), "movie", "Show")
        for number, key in enumerate("abcdef")
    }
    catalogue = Catalogue({}, entries, titles={"show": dict.fromkeys(entries, True)})
    group_films(catalogue, Settings(different_films=[["*S01E*", "*S02E*"]]), Kinship())
    assert [entry.film_id for entry in catalogue.entries.values()] == list("ababab")


def test_a_video_that_two_patterns_name_goes_with_the_narrower():
    paths = {"a": "Heat/Heat.mkv", "b": "Heat {edition-Long}/Heat.mkv"}
    entries = {key: Entry(key, Path(path), "movie", "Heat") for key, path in paths.items()}
    catalogue = Catalogue({}, entries, titles={"heat": dict.fromkeys(entries, False)})
    group_films(catalogue, Settings(different_films=[["Heat", "Heat {edition-Long}/*"]]), Kinship())
    assert [entry.film_id for entry in catalogue.entries.values()] == ["a", "b"]
