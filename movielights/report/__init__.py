"""Static pages about a library and its films. They open from disk, and reach no network."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from movielights.destination import check_destination, new_files
from movielights.report.film import FilmPages, Page, summary_of
from movielights.report.library import library_page
from movielights.report.pictures import Pictures, stored_jpegs
from movielights.report.render import render
from movielights.report.stills import Stills
from movielights.storage.atomic import staged
from movielights.storage.errors import UsageError
from movielights.storage.store import Store
from movielights.tasks.highlights.prediction import Prediction
from movielights.tasks.progress import progress_bar
from movielights.tasks.settings import names


def write_report(store: Store, out: Path, only: str | None = None) -> Path:
    """The library's page, which is returned, and one for each film whose title contains `only`.

    With `only`, the pages that other films have in `out` stay, and are still listed.
    """
    for folder in (out, out / "films"):
        check_destination(folder, store)
    pages, stills = FilmPages(store), Stills(store, earlier=out / "films")
    chosen = {key for key, row in pages.movies.items() if names(f"*{only or ''}*", title=row["title"])}
    if only and not chosen:
        raise UsageError(f"--only {only!r} matches no title in the store.")
    listed, films = [key for key in pages.movies if key in chosen or (out / "films" / f"{key}.html").is_file()], []
    with new_files(out, "report", keep_others=bool(only)) as folder, progress_bar(len(listed)) as advance:
        (folder / "films").mkdir()
        for key in listed:
            film = pages.of_stored(key)
            if key in chosen:
                pictures = Pictures(key, stored_jpegs(store, key), stills.add_to(film))
                _write_page(film, pictures, folder / "films", home="../index.html")
            films.append(summary_of(film, "films"))
            advance(1)
        render("library.html", folder / "index.html", films=films, **library_page(store, pages))
    return out / "index.html"


def write_pages(predictions: Sequence[Prediction], store: Store, out: Path) -> None:
    """One video gives one file that holds its pictures. For several, `out` lists pages in a folder beside it."""
    name, films = f"{out.stem}_files", []
    pages, stills = FilmPages(store), Stills(store, earlier=out.with_name(name))

    def page_of(prediction: Prediction) -> tuple[Page, Pictures]:
        film, key = pages.of_prediction(prediction), prediction.video_id
        return film, Pictures(key, prediction.jpegs or stored_jpegs(store, key), stills.add_to(film))

    with staged(out) as page:
        if len(predictions) == 1:
            film, pictures = page_of(predictions[0])
            render("film.html", page, film=film, pictures=pictures.embedded())
            return
        check_destination(out.with_name(name), store)
        with new_files(out.with_name(name), "pages") as folder:
            for film, pictures in map(page_of, predictions):
                _write_page(film, pictures, folder, home=f"../{quote(out.name)}")
                films.append(summary_of(film, quote(name)))
        render("videos.html", page, films=films)


def _write_page(film: Page, pictures: Pictures, folder: Path, home: str) -> None:
    pictures.write(folder)
    render("film.html", folder / f"{film['video_id']}.html", film=film, home=home)
