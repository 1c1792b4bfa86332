import pytest

from storage.library import scan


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


@pytest.mark.parametrize(
    "trailer", ["trailers/a.mp4", "Trailers/a.MP4", "x-trailer.mp4", "TRAILER.mov", "x.trailer2.mkv"]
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
    ],
)
def test_extras_are_skipped_with_a_reason(tmp_path, other):
    library = scan(make(tmp_path, "Film/film.mkv", f"Film/{other}"))
    assert [list(film.movies) for film in library.films] == [[tmp_path / "Film/film.mkv"]]
    assert "extra" in library.skipped[tmp_path / "Film" / other]


def test_clutter_and_link_loops_are_passed_over(tmp_path):
    make(tmp_path, "Film/film.mkv", "Film/._film.mkv", "Film/@eaDir/film.mkv/small.mp4", "Film/film.srt")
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
