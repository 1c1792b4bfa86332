"""Finding the films, trailers and annotations in a library, by the conventions of Plex, Jellyfin and Kodi."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path, PurePath
from typing import Any

from movielights.storage import extras, naming, titles
from movielights.storage.annotations import reviewed_videos
from movielights.storage.ignore import IgnoreFile, ignored_by
from movielights.storage.layout import Layout
from movielights.storage.naming import YEAR, folded, short_names, words
from movielights.storage.walk import Listing, printable, walk

_CONVERT = "copy the film into an MKV or MP4 file"


@dataclass
class Title:
    """One title. `movies` holds its parts, versions or episodes, each with its highlights.csv if any.

    `tags` has the tags.csv of those that have one. `pieces` are those whose name or folder marks a part or an episode.
    """

    title: str
    movies: dict[Path, Path | None] = field(default_factory=dict)
    trailers: list[Path] = field(default_factory=list)
    tags: dict[Path, Path] = field(default_factory=dict)
    pieces: set[Path] = field(default_factory=set)


@dataclass
class Library:
    """What a library holds. `inbox` has the trailers whose film is unknown, and the rest a reason per file."""

    films: list[Title] = field(default_factory=list)
    inbox: list[Path] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)
    unusable: dict[Path, str] = field(default_factory=dict)
    reviews: dict[Path, set[str]] = field(default_factory=dict)
    """The files saved from the report's review page, each with the ids of the videos that it names."""

    def videos(self) -> list[Path]:
        return [*self.inbox, *(path for film in self.films for path in (*film.movies, *film.trailers))]


@dataclass
class _Folder:
    """What a film's folder, its *home*, holds, with its seasons, discs and trailers.

    A file's *place* is the folder that it lies in. Both are relative to the library.
    """

    movies: dict[Path, PurePath] = field(default_factory=dict)
    ignored: dict[Path, PurePath] = field(default_factory=dict)
    trailers: list[Path] = field(default_factory=list)
    sheets: dict[tuple[PurePath, str, str], Path] = field(default_factory=dict)
    """Each highlights.csv and tags.csv, by its place, the video that its name gives, if any, and its kind."""


def scan(root: Path, overlay: Path | None = None) -> Library:
    """List a library, with its overlay laid over it. No video is opened."""
    library = Library()
    folders = _read_folders(root, overlay, library)
    above_films = {home.parts[:at] for home, each in folders.items() if each.movies for at in range(len(home.parts))}
    shelves = _shelves(folders)
    editions: dict[tuple[tuple[str, ...], str], Title] = {}
    for home, folder in sorted(folders.items(), key=lambda item: item[0].parts):
        name = None if home.parts in above_films else home.name or None
        is_shelf = folded(home.name) in shelves
        films = _gather_films(folder, home, name, is_shelf)
        _attach_sheets(folder, home, films, library)
        _attach_trailers(folder, name, is_shelf, films, library)
        for film in {film.title: film for film in films.values()}.values():
            first = film
            if film.title == name:
                first = editions.setdefault((home.parts[:-1], folded(titles.EDITION.sub("", name))), film)
            if first is film:
                library.films.append(film)
            else:
                _add_edition(first, film)
    return library


def _read_folders(root: Path, overlay: Path | None, library: Library) -> dict[PurePath, _Folder]:
    """What each home holds. An overlay's folders are the library's, however they are spelt."""
    sorter = _Sorter(library)
    listings = list(walk(root, library.unusable))
    for listing in listings:
        sorter.layout.find_titles(listing.place, listing.files)
    for listing in listings:
        sorter.add(listing, listing.place)
    if overlay:
        places = [*(listing.place for listing in listings), *sorter.folders]
        spelling = {folded(str(place)): place for place in places}
        for listing in walk(overlay, library.unusable):
            place = PurePath()
            for part in listing.place.parts:
                place = spelling.get(folded(str(place / part)), place / part)
            sorter.add(listing, place)
    for home in sorter.folders:
        sorter.remove_loose_extras(home)
    return sorter.folders


@dataclass
class _Sorter:
    """Puts each file with its home's in `folders`, or else in the library's inbox, reviews or files left out."""

    library: Library
    layout: Layout = field(default_factory=Layout)
    folders: dict[PurePath, _Folder] = field(default_factory=lambda: defaultdict(_Folder))

    def add(self, listing: Listing, place: PurePath) -> None:
        videos: dict[PurePath, list[Path]] = defaultdict(list)
        for file in listing.files:
            stem, dot, ending = file.rpartition(".")
            if naming.NOT_VIDEO_SUFFIX.fullmatch(dot + ending) or (dot and not stem):
                if ending.lower() == "csv" or "highlight" in file.lower():
                    self._add_sheet(listing.path / file, place)
            elif home := self._add_video(path := listing.path / file, place, listing.ignore_files):
                videos[home].append(path)
        for home, paths in videos.items():
            beside = [movie.stem for movie, its_place in self.folders[home].movies.items() if its_place == place]
            for path, kind in zip(paths, extras.kinds([path.stem for path in paths], home.name, beside), strict=True):
                self._add_as(kind, path, place, home)

    def remove_loose_extras(self, home: PurePath) -> None:
        if not YEAR.search(home.name):
            return
        movies = self.folders[home].movies
        beside = [movie for movie, place in movies.items() if place == home]
        for movie, kind in zip(beside, extras.loose([movie.stem for movie in beside], home.name), strict=True):
            if kind != "movie":
                self._add_as(kind, movie, movies.pop(movie), home)

    def _add_video(self, path: Path, place: PurePath, ignore_files: list[IgnoreFile]) -> PurePath | None:
        """Add a file whose ending or folder says what it is. For one that may be a film, only return its home."""
        library, shown, suffix, parts = self.library, printable(path), path.suffix, place.parts
        home, is_aside = self.layout.home(place, path.stem)
        if ignore_files and (ignore_file := ignored_by(path, ignore_files)):
            library.skipped[shown] = f"it is ignored by {printable(ignore_file)}"
            self.folders[home].ignored[path] = place
        elif naming.UNREAD_SUFFIX.fullmatch(suffix):
            library.skipped[shown] = f"{suffix} files are not read: {_CONVERT}"
        elif not naming.VIDEO_SUFFIX.fullmatch(suffix):
            library.skipped[shown] = "its ending is not known: if it is a video, copy it into an MKV or MP4 file"
        elif shown is not path:
            library.unusable[shown] = "its path is not valid UTF-8: rename it"
        elif any(map(naming.DISC_FOLDER.fullmatch, parts)):
            library.skipped[path] = f"a disc's folders are not read: {_CONVERT}"
        elif parts and parts[0].lower() == "inbox":
            library.inbox.append(path)
        elif is_aside:
            in_trailers = any(map(extras.TRAILERS_FOLDER.fullmatch, parts))
            is_trailer = in_trailers or extras.kinds([path.stem], home.name) == ["trailer"]
            self._add_as("trailer" if is_trailer else "extra", path, place, home)
        else:
            return home
        return None

    def _add_as(self, kind: extras.Kind, path: Path, place: PurePath, home: PurePath) -> None:
        if kind == "movie":
            self.folders[home].movies[path] = place
            self.layout.with_film.add(home)
        elif kind == "trailer":
            self.folders[home].trailers.append(path)
        else:
            self.library.skipped[path] = "a sample or an extra, not a film"

    def _add_sheet(self, path: Path, place: PurePath) -> None:
        if printable(path) is not path:
            return
        if videos := reviewed_videos(path):
            self.library.reviews[path] = videos
        elif sheet := naming.SHEET.fullmatch(folded(path.name)):
            home, _ = self.layout.home(place, path.stem)
            self.folders[home].sheets[place, sheet["video"] or "", sheet["kind"]] = path
        elif "highlight" in path.name.lower():
            self.library.skipped[path] = "annotations are read only from highlights.csv"


def _shelves(folders: dict[PurePath, _Folder]) -> set[str]:
    """The names of the folders that sort films: genres and the like, and any that holds other films on each disk."""
    namesakes: dict[str, list[PurePath]] = defaultdict(list)
    for home in folders:
        namesakes[folded(home.name)].append(home)

    def hold_unrelated_films(homes: list[PurePath]) -> bool:
        stems = [movie.stem for home in homes for movie, place in folders[home].movies.items() if place == home]
        return titles.are_unrelated(stems, homes[0].name)

    return {
        name
        for name, homes in namesakes.items()
        if not YEAR.search(name) and (naming.is_shelf(name) or (len(homes) > 1 and hold_unrelated_films(homes)))
    }


def _gather_films(folder: _Folder, home: PurePath, name: str | None, is_shelf: bool) -> dict[Path, Title]:
    """The film of each of a folder's videos. `name` is the folder's, unless it also holds other films' folders."""
    stems = [movie.stem for movie in folder.movies]
    found = titles.titles(stems, name, is_shelf=is_shelf)
    sharing, are_several = Counter(folder.movies.values()), len(set(map(folded, found))) > 1
    films: dict[str, Title] = {}
    film_of = {}
    for (movie, place), stem, title in zip(folder.movies.items(), stems, found, strict=True):
        is_below = place != home  # in the folder of a season, a part or a version
        if is_below and naming.PART_FOLDER.fullmatch(place.name):  # unless it is a disk with films of its own
            is_own = (is_shelf or are_several) and titles.only_file_names_film(title, home.name, is_shelf=is_shelf)
            is_below = sharing[place] == 1 and not is_own
        elif is_below and is_shelf and naming.show_of(stem):  # TV/Season 1/Show S01E01.mkv
            is_below = not titles.only_file_names_film(title, home.name, is_shelf=True)
        if is_below or not title:
            title = home.name or movie.parents[len(place.parts)].name
        film = film_of[movie] = films.setdefault(folded(title), Title(title))
        film.movies[movie] = None
        in_piece_folder = is_below and not (naming.VERSION_FOLDER.fullmatch(place.name) and place.parent == home)
        if in_piece_folder or titles.is_piece(stem, title):
            film.pieces.add(movie)
    return film_of


def _add_edition(film: Title, other: Title) -> None:
    """Join the films of `Film (1999)/` and `Film (1999) {edition-Extended}/`."""
    film.title = titles.EDITION.sub("", film.title)
    film.movies |= other.movies
    film.trailers += other.trailers
    film.tags |= other.tags
    film.pieces |= other.pieces


def _attach_sheets(folder: _Folder, home: PurePath, films: dict[Path, Title], library: Library) -> None:
    """A sheet lies beside its video or in the film's folder, and must fit no other video there."""
    if not folder.sheets:
        return
    fitting: dict[tuple[PurePath, str], set[Path]] = defaultdict(set)
    for movie, place in (folder.movies | folder.ignored).items():
        for key in product((place, home), (folded(movie.stem), "")):
            fitting[key].add(movie)
    for (place, stem, kind), sheet in folder.sheets.items():
        movies = {movie for movie in fitting[place, stem] if movie in films}
        if fitting[place, stem] and not movies:
            library.skipped[sheet] = "its video is ignored"
        elif len(movies) != 1:
            library.unusable[sheet] = (
                f"it is not clear which video it is about: call it VIDEO.{kind}.csv, and put it beside that video"
                if films
                else "its folder holds no film"
            )
        else:
            [movie] = movies
            sheets: dict[Path, Any] = films[movie].movies if kind == "highlights" else films[movie].tags
            if sheets.get(movie):
                library.unusable[sheets[movie]] = f"{sheet} is about the same video: keep one of the two"
            sheets[movie] = sheet


def _attach_trailers(
    folder: _Folder, name: str | None, is_shelf: bool, films: dict[Path, Title], library: Library
) -> None:
    """A trailer goes with the one film that it names, the longest title that it starts with, or the only film."""
    if not folder.trailers:
        return
    by_title = {words(film.title): film for film in films.values()}
    by_short_name: dict[tuple[str, ...], list[Title]] = defaultdict(list)
    for film in by_title.values():
        _, _, without_franchise = film.title.partition(" - ")
        for short_name in {*short_names(film.title), *short_names(without_franchise)} - {()}:
            by_short_name[short_name].append(film)
    for trailer in folder.trailers:
        subject = extras.subject(stem := trailer.stem)
        if len(by_short_name[subject]) == 1:
            by_short_name[subject][0].trailers.append(trailer)
        elif starts := naming.starts_among(words(stem), by_title):
            by_title[starts[-1]].trailers.append(trailer)
        elif name and len(by_title) == 1 and (not is_shelf or naming.PLAIN_NAME.fullmatch(" ".join(subject))):
            next(iter(films.values())).trailers.append(trailer)
        elif films or not name:
            library.inbox.append(trailer)
        else:
            library.skipped[trailer] = "its folder holds no film"
