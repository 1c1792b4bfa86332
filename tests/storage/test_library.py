import os
import random
from pathlib import Path

import pytest

from movielights.storage.library import scan

LIBRARIES = [
    [tuple(cell.strip() for cell in line.split("|")) for line in block.splitlines()]
    for block in Path(__file__).with_name("names.txt").read_text(encoding="utf-8").split("\n\n")[1:]
]


def make(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()
    return root


def films_in(root, overlay=None):
    return {
        film.title: (sorted(path.name for path in film.movies), sorted(path.name for path in film.trailers))
        for film in scan(root, overlay).films
    }


def readings(root):
    """The kind, title and path of each file that was listed, as in names.txt."""
    library = scan(root)
    found = [("trailer", "", path) for path in library.inbox]
    found += [("extra", "", path) for path in (*library.skipped, *library.unusable)]
    for film in library.films:
        assert film.pieces <= film.movies.keys()
        found += [("piece" if path in film.pieces else "film", film.title, path) for path in film.movies]
        found += [("trailer", film.title, path) for path in film.trailers]
    return sorted((kind, title, path.relative_to(root).as_posix()) for kind, title, path in found)


@pytest.mark.parametrize("library", LIBRARIES, ids=lambda library: library[0][2])
def test_realistic_names_are_read_as_labelled(tmp_path, library):
    assert readings(make(tmp_path, *(path for _, _, path in library))) == sorted(library)


@pytest.mark.parametrize("seed", range(30))
def test_each_video_is_listed_once_whatever_the_letter_case_and_order(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    known = [Path(path.lower()) for library in LIBRARIES for _, _, path in library]
    folders = sorted({part for path in known for part in path.parent.parts})
    paths = {path.as_posix() for path in rng.sample(known, 25)}
    paths |= {"/".join([*rng.sample(folders, rng.randrange(3)), rng.choice(known).name]) for _ in range(25)}
    paths |= {f"{rng.choice(folders)}/a.{ending}" for ending in ("iso", "xyz")}
    spelling = {part: rng.choice([part, part.upper(), part.title()]) for p in sorted(paths) for part in p.split("/")}
    expected = readings(make(tmp_path / "a" / "library", *paths))
    assert sorted(path for _, _, path in expected) == sorted(paths)

    class Shuffled(list):
        def __init__(self, folder, scandir=os.scandir):
            super().__init__(scandir(folder))
            rng.shuffle(self)

        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

    root = make(tmp_path / "b" / "library", *("/".join(map(spelling.get, path.split("/"))) for path in paths))
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", Shuffled)
        assert sorted(tuple(map(str.lower, each)) for each in readings(root)) == expected


@pytest.mark.parametrize(
    ("file", "text", "ignored"),
    [
        ("Old/.nomedia", "anything", "AB"),
        ("Old/.ignore", "\n", "AB"),
        ("Old/.ignore", "# nothing yet", ""),
        ("Old/.ignore", "*.avi", "B"),
        ("Old/.plexignore", "", ""),
        ("Old/.plexignore", "*", "AB"),
        (".ignore", "old/", "AB"),
        (".ignore", "*.mkv\n!c.mkv", "A"),
        (".plexignore", "\ufeff# B\r\n  *.AVI \r\n", "B"),
        (".plexignore", "Old/*", "AB"),
        (".plexignore", "Old/B/*", "B"),
        (".plexignore", "B/", ""),
        (".plexignore", "*ol*", ""),
        (".plexignore", "*.mkv\n!C.mkv", "AC"),
        (".nomedia", "", ""),
    ],
)
def test_ignore_files_are_honoured_and_named(tmp_path, file, text, ignored):
    videos = {"A": "Old/A/A.mkv", "B": "Old/B/B.avi", "C": "C/C.mkv"}
    (make(tmp_path, *videos.values()) / file).write_text(text, encoding="utf-8")
    library = scan(tmp_path)
    assert {film.title for film in library.films} == videos.keys() - set(ignored)
    assert library.skipped == {tmp_path / videos[each]: f"it is ignored by {tmp_path / file}" for each in ignored}


def test_a_nearer_ignore_file_brings_a_video_back_but_not_from_a_hidden_folder(tmp_path):
    make(tmp_path, "A/A.avi", "B/B.avi", "Old/C/C.avi", "Old/.ignore")
    for folder, text in {".": "*.avi", "A": "!*.avi", "Old/C": "!*.avi"}.items():
        (tmp_path / folder / ".ignore").write_text(text)
    assert films_in(tmp_path).keys() == {"A"}


def test_ignore_files_drop_no_annotations_and_fail_none(tmp_path):
    root = make(tmp_path / "a", "A/A.mkv", "A/highlights.csv", "B/B.mkv", "B/tags.csv", "B/.nomedia", "B/\udce9.avi")
    (root / ".plexignore").write_text("*.csv")
    overlay = make(tmp_path / "b", "b/highlights.csv")
    library = scan(root, overlay)
    assert [film.movies for film in library.films] == [{root / "A/A.mkv": root / "A/highlights.csv"}]
    assert (
        library.skipped[overlay / "b/highlights.csv"] == library.skipped[root / "B/tags.csv"] == "its video is ignored"
    )
    assert not library.unusable


@pytest.mark.parametrize("content", [b"\xff\xfe*", b"a\\"])
def test_an_ignore_file_that_cannot_be_read_is_reported(tmp_path, content):
    (make(tmp_path, "A/A.mkv") / ".ignore").write_bytes(content)
    assert "mend or remove it" in scan(tmp_path).unusable[tmp_path / ".ignore"]


def test_files_with_unknown_endings_are_listed_and_sidecars_are_not(tmp_path):
    unknown = ["A/A.dvr-ms", "B/B.MOD", "C/C", "D/D.mkv.part", "E/Mr. E"]
    make(tmp_path, *unknown, "A/A.en.srt", "A/poster.JPG", "A/A.nfo", "A/.DS_Store", "movielights.toml")
    skipped = scan(tmp_path).skipped
    assert skipped.keys() == {tmp_path / each for each in unknown}
    assert all("ending is not known" in reason for reason in skipped.values())


def test_editions_in_their_own_folders_share_trailers_and_keep_their_annotations(tmp_path):
    folders = ["Film (1999)", "Film (1999) {edition-Extended}"]
    make(tmp_path, "Film (1999)/trailer.mp4", *(f"{f}/{name}" for f in folders for name in ("a.mkv", "highlights.csv")))
    [film] = scan(tmp_path).films
    assert film.movies == {tmp_path / each / "a.mkv": tmp_path / each / "highlights.csv" for each in folders}
    assert film.trailers == [tmp_path / "Film (1999)/trailer.mp4"]


def test_an_overlay_names_trailers_after_the_films_of_the_library(tmp_path):
    root = make(tmp_path / "a", "Heat.mkv", "Extras/Season 1/S01E01.mkv")
    overlay = make(tmp_path / "b", "Heat Trailer English.mp4", "extras/trailer.mp4")
    assert films_in(root, overlay) == {
        "Heat": (["Heat.mkv"], ["Heat Trailer English.mp4"]),
        "Extras": (["S01E01.mkv"], ["trailer.mp4"]),
    }


@pytest.mark.parametrize(
    "trailer",
    [
        "trailers/a.mp4",
        "Trailers/a.MP4",
        "x-trailer.mp4",
        "TRAILER.mov",
        "x.trailer2.mkv",
        "trailers/old/a.mp4",
        "Extras/trailer.mp4",
        "Film Trailer #2 (HD) [x1y2].webm",
        "Film Official Trailer (1999) Some Actor.mp4",
    ],
)
def test_trailers_are_found_by_folder_or_name(tmp_path, trailer):
    make(tmp_path, "Film (1999)/film.mkv", f"Film (1999)/{trailer}")
    assert films_in(tmp_path) == {"Film (1999)": (["film.mkv"], [trailer.split("/")[-1]])}


@pytest.mark.parametrize(
    "other",
    [
        "sample.mkv",
        "film-sample.mkv",
        "Extras/a.mkv",
        "Behind The Scenes/a.mkv",
        "Shorts/a.mkv",
        "film-deleted.mkv",
        "film - Sample.mkv",
        "sample-film.mkv",
        "Plex Versions/Optimized for TV/film.mp4",
    ],
)
def test_extras_are_skipped_with_a_reason(tmp_path, other):
    library = scan(make(tmp_path, "Film/film.mkv", f"Film/{other}"))
    assert [list(film.movies) for film in library.films] == [[tmp_path / "Film/film.mkv"]]
    assert "extra" in library.skipped[tmp_path / "Film" / other]


def test_clutter_and_link_loops_are_passed_over(tmp_path):
    make(tmp_path, "Film/film.mkv", "Film/._film.mkv", "Film/@eaDir/film.mkv/small.mp4", "Film/film.srt")
    make(tmp_path, "#recycle/old.mkv", "$Recycle.Bin/old.mkv", ".Trash-1000/old.mkv", "Film/.@__thumb/film.mkv")
    (tmp_path / "Film/loop").symlink_to(tmp_path)
    assert films_in(tmp_path) == {"Film": (["film.mkv"], [])}


def test_loose_films_in_a_genre_folder_are_separate(tmp_path):
    make(
        tmp_path,
        "Shorts/Up.mkv",
        "Shorts/Up 2.mkv",
        "Shorts/Up 2-trailer.mp4",
        "Shorts/trailers/odd.mp4",
        "Top.mkv",
    )
    assert films_in(tmp_path) == {
        "Top": (["Top.mkv"], []),
        "Up": (["Up.mkv"], []),
        "Up 2": (["Up 2.mkv"], ["Up 2-trailer.mp4"]),
    }
    assert [path.name for path in scan(tmp_path).inbox] == ["odd.mp4"]


@pytest.mark.parametrize(
    "videos",
    [
        ("x cd1.avi", "x cd2.avi"),
        ("Film - 4K.mkv", "Film.mkv"),
        ("Season 01/S01E01.mkv", "Season 02/S02E01.mkv"),
        ("SEASON 1 (2005)/a.mkv", "Specials/b.mkv"),
        ("Film - 1x01 - Pilot.mkv", "film - 1x02 - Next.mkv"),
        ("Film.S01.720p/Film.S01E01.mkv", "Staffel 2/Film.S02E01.HD/Film.S02E01.mkv"),
        ("CD1/a.avi", "cd 2/b.avi"),
        ("X [part 1].avi", "x [Part 2].avi"),
        ("x {edition-Long}.mkv", "x.mkv"),
    ],
)
def test_parts_versions_and_episodes_are_one_film(tmp_path, videos):
    make(tmp_path, "Film/trailers/a.mp4", *(f"Film/{each}" for each in videos))
    assert films_in(tmp_path) == {"Film": ([each.split("/")[-1] for each in videos], ["a.mp4"])}


def test_an_overlay_adds_trailers_and_its_annotations_win(tmp_path):
    root = make(tmp_path / "library", "Film/film.mkv", "Film/highlights.csv")
    overlay = make(tmp_path / "overlay", "film/trailers/a.mp4", "film/Highlights.csv", "inbox/b.mp4")
    library = scan(root, overlay)
    assert library.films[0].movies == {root / "Film/film.mkv": overlay / "film/Highlights.csv"}
    assert library.films[0].trailers == [overlay / "film/trailers/a.mp4"]
    assert library.inbox == [overlay / "inbox/b.mp4"]


def test_annotations_of_a_film_in_parts_must_name_their_part(tmp_path):
    library = scan(make(tmp_path, "F/F cd1.avi", "F/F cd2.avi", "F/highlights.csv", "F/F cd2.highlights.csv"))
    assert list(library.films[0].movies.values()) == [None, tmp_path / "F/F cd2.highlights.csv"]
    assert "which video" in library.unusable[tmp_path / "F/highlights.csv"]


def test_a_name_that_is_not_utf_8_is_reported(tmp_path):
    library = scan(make(tmp_path, "Am\udce9lie.avi", "Other.avi"))
    assert [film.title for film in library.films] == ["Other"]
    assert "UTF-8" in library.unusable[tmp_path / "Am\ufffdlie.avi"]


@pytest.mark.parametrize(
    ("paths", "films"),
    [
        (["Drama/Old/Heat (1995)/a.mkv", "DRAMA/Up (2009)/b.MKV"], {"Heat (1995)": 1, "Up (2009)": 1}),
        (
            ["Heat (1995) {imdb-tt1}/Heat.1995.720p.mkv", "Heat (1995) {imdb-tt1}/heat.1995.4k.mkv"],
            {"Heat (1995) {imdb-tt1}": 2},
        ),
        (["Heat (1995)/a.mkv", "Heat (1995)/On the set/b.mkv"], {"Heat (1995)": 1}),
        (["Dune.mkv", "Dune Part 2.mkv", "Up pt1.avi", "Up pt2.avi"], {"Dune": 1, "Dune Part 2": 1, "Up": 2}),
        (["A/CD1/x.avi", "B/CD1/y.avi", "All/Disk 1/C.mkv", "All/Disk 1/D.mkv"], dict.fromkeys("ABCD", 1)),
        (["TV/A.S01.HD/A.S01E01.mkv", "TV/A.S02.HD/A.S02E01.mkv", "TV/B Season 1/S01E01.mkv"], {"A": 2, "B": 1}),
        (["Open Season 2 (2008)/a.mkv", "Specials/Live (2001)/b.mkv"], {"Open Season 2 (2008)": 1, "Live (2001)": 1}),
        (
            ["The Long Trailer (1954)/The Long Trailer.mkv", "Trailer Park.mkv"],
            {"The Long Trailer (1954)": 1, "Trailer Park": 1},
        ),
        (
            ["#Alive/a.mkv", "...And Then (1979)/b.mkv", "-50%: [七]/c.mkv"],
            {"#Alive": 1, "...And Then (1979)": 1, "-50%: [七]": 1},
        ),
        (["Drama/A/Amadeus (1984).mkv", "Up/Up (2009).mkv"], {"Amadeus (1984)": 1, "Up": 1}),
        (
            ["Tron (1982)/1080p/a.mkv", "Tron (1982)/4K/b.mkv", "Jaws (1975)/4K/c.mkv"],
            {"Tron (1982)": 2, "Jaws (1975)": 1},
        ),
        (["A/Season 2020/2020-01-02.mkv", "B/Season 2020/2020-01-02.mkv"], {"A": 1, "B": 1}),
        (["Films/10x10 (2018).mkv", "Films/8x10 Tasveer (2009).mkv"], {"10x10 (2018)": 1, "8x10 Tasveer (2009)": 1}),
        (["Heat (1995)/Heat (1995).mkv", "Heat (1995)/Making of Heat.mkv"], {"Heat (1995)": 1}),
        (["Lost/Season 01/Lost - S01E04 - The Trailer.mkv", "Lost/Season 01/S01E05-trailer.mkv"], {"Lost": 1}),
        (["A/[G] A - 01 [1080p].mkv", "A/[G] A - 02 [1080p].mkv", "reds-cda.avi", "reds-cdb.avi"], {"A": 2, "reds": 2}),
        (["The Interview (2014)/The-Interview.mkv"], {"The Interview (2014)": 1}),
        (["A/VIDEO_TS/VTS_01_1.VOB", "B/BDMV/STREAM/00001.m2ts", "Trailers/C/c.mp4"], {}),
    ],
)
def test_layouts_give_these_films_with_so_many_videos(tmp_path, paths, films):
    assert {film.title: len(film.movies) for film in scan(make(tmp_path, *paths)).films} == films


def test_a_loose_trailer_goes_only_with_a_whole_title(tmp_path):
    make(tmp_path, "Up.mkv", "Heat (1995).mkv", "Upgrade-trailer.mp4", "heat.1995.trailer.mp4")
    assert films_in(tmp_path) == {
        "Up": (["Up.mkv"], []),
        "Heat (1995)": (["Heat (1995).mkv"], ["heat.1995.trailer.mp4"]),
    }


def test_links_lead_to_films_elsewhere_but_rename_none_and_never_lead_upwards(tmp_path):
    root = make(tmp_path, "library/Heat/a.mkv", "disk/Up/b.mkv", "disk/c.mkv", "private/d.mkv") / "library"
    for link, target in {"Best": "library/Heat", "Up": "disk/Up", "Jaws.mkv": "disk/c.mkv", "Heat/up": ""}.items():
        (root / link).symlink_to(tmp_path / target)
    assert films_in(root).keys() == {"Heat", "Up", "Jaws"}


def test_each_episode_gets_its_own_annotations(tmp_path):
    make(tmp_path, *(f"Show/Season {season}/01.{end}" for season in "12" for end in ("mkv", "highlights.csv")))
    [show] = scan(tmp_path).films
    assert show.movies == {movie: movie.with_suffix(".highlights.csv") for movie in tmp_path.glob("*/*/*.mkv")}


def test_an_overlay_fits_however_its_accents_are_encoded(tmp_path):
    root, overlay = make(tmp_path / "a", "Ame\u0301lie/a.mkv"), make(tmp_path / "b", "Am\xe9lie/trailer.mp4")
    assert list(films_in(root, overlay).values()) == [(["a.mkv"], ["trailer.mp4"])]
