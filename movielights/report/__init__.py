"""Static pages about a library and its films. They open from disk, and reach no network."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from movielights.destination import check_destination, new_files
from movielights.report.film import FilmPages, summary_of
from movielights.report.library import library_page
from movielights.report.pictures import chunks, poster, write_chunks
from movielights.report.render import render
from movielights.storage.atomic import staged
from movielights.storage.errors import UsageError
from movielights.storage.store import Store
from movielights.tasks.highlights.prediction import Prediction
from movielights.tasks.progress import progress_bar
from movielights.tasks.settings import names, settings_of


def write_report(store: Store, out: Path, only: str | None = None) -> Path:
    """The library's page, which is returned, and one for each film whose title contains `only`."""
    check_destination(out, store)
    pages = FilmPages(store)
    keys = [key for key, row in pages.movies.items() if names(f"*{only or ''}*", title=row["title"])]
    if only and not keys:
        raise UsageError(f"--only {only!r} matches no title in the store.")
    skip_ending, films = settings_of(store).skip_ending, []
    with new_files(out, "report") as folder, progress_bar(len(keys)) as advance:
        (folder / "films").mkdir()
        for key in keys:
            film, jpegs = pages.of_stored(key, skip_ending)
            write_chunks(jpegs, folder / "films")
            render("film.html", folder / "films" / f"{key}.html", film=film, home="../index.html")
            films.append(summary_of(film, f"films/{key}.html", poster(film, jpegs, folder / "films", "films")))
            advance(1)
        render("library.html", folder / "index.html", films=films, **library_page(store, pages))
    return out / "index.html"


def write_pages(predictions: Sequence[Prediction], store: Store, out: Path) -> None:
    """One video gives one file that holds its pictures. For several, `out` lists pages in a folder beside it."""
    pages = FilmPages(store)
    with staged(out) as page:
        if len(predictions) == 1:
            film, jpegs = pages.of_prediction(predictions[0])
            render("film.html", page, film=film, pictures=chunks(jpegs))
            return
        name, films = f"{out.stem}_files", []
        with new_files(out.with_name(name), "pages") as folder:
            for prediction in predictions:
                film, jpegs = pages.of_prediction(prediction)
                write_chunks(jpegs, folder)
                render("film.html", folder / f"{prediction.video_id}.html", film=film, home=f"../{quote(out.name)}")
                link = f"{quote(name)}/{prediction.video_id}.html"
                films.append(summary_of(film, link, poster(film, jpegs, folder, quote(name))))
        render("videos.html", page, films=films)
