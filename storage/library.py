"""Finding the films, trailers and annotations in a library, by the conventions of Plex, Jellyfin and Kodi."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress, product
from pathlib import Path, PurePath
from typing import Any

from movielights.storage import naming
from movielights.storage.annotations import reviewed_videos
from movielights.storage.naming import folded, words

_EXTRA = "a sample or an extra, not a film"


@dataclass
class Title:
    """One title. `movies` holds its parts, versions or episodes, each with its highlights.csv if any.

    `tags` has the tags.csv of those that have one.
    """

    title: str
    movies: dict[Path, Path | None] = field(default_factory=dict)
    trailers: list[Path] = field(default_factory=list)
    tags: dict[Path, Path] = field(default_factory=dict)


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
    """What a folder holds, with its seasons, discs and trailers. A file's place is the folder that it lies in."""

    movies: dict[Path, PurePath] = field(default_factory=dict)
    trailers: list[Path] = field(default_factory=list)
    sheets: dict[tuple[PurePath, str, str], Path] = field(default_factory=dict)
    """Each highlights.csv and tags.csv, by its place, the video that its name gives, if any, and its kind."""


def scan(root: Path, overlay: Path | None = None) -> Library:
    """List a library, with its overlay laid over it. No video is opened."""
    library = Library()
    folders: dict[PurePath, _Folder] = defaultdict(_Folder)
    for path in _files(root, library):
        _sort_file(path, path.parent.relative_to(root), folders, library)
    if overlay:
        homes = [place for home, folder in folders.items() for place in (home, *folder.movies.values())]
        spelling = {folded(str(each)): each for place in homes for each in (place, *place.parents)}
        for path in _files(overlay, library):
            place = PurePath()
            for part in path.parent.relative_to(overlay).parts:
                place = spelling.get(folded(str(place / part)), place / part)
            _sort_file(path, place, folders, library)
    shelves = {parent for home, folder in folders.items() if folder.movies for parent in home.parents}
    for home, folder in sorted(folders.items()):
        name = None if home in shelves else home.name or None
        _skip_loose_extras(folder, home, library)
        films = _gather_films(folder, home, name)
        library.films += {film.title: film for film in films.values()}.values()
        _attach_sheets(folder, home, films, library)
        _attach_trailers(folder, name, films, library)
    return library


def _files(top: Path, library: Library) -> Iterator[Path]:
    """Every file under `top`. Links are followed last, and never upwards or into a folder that was entered."""

    def note(error: OSError) -> None:
        library.unusable[Path(error.filename)] = f"the folder cannot be read: {error.strerror}"

    starts, entered = [top], set(map(str, top.resolve().parents))
    for start in starts:
        real_start = str(start.resolve())
        for name, folders, files in os.walk(start, onerror=note):
            if (real := real_start + name.removeprefix(str(start))) in entered:
                folders.clear()
                continue
            entered.add(real)
            folder = Path(name)
            folders[:] = sorted(each for each in folders if not naming.SYSTEM_FOLDER.fullmatch(each))
            starts.extend(folder / each for each in folders if (folder / each).is_symlink())
            for path in (folder / file for file in sorted(files) if not file.startswith("._")):
                if (readable := os.fsencode(path).decode(errors="replace")) == str(path):
                    yield path
                elif naming.VIDEO_SUFFIX.fullmatch(path.suffix):
                    library.unusable[Path(readable)] = "its path is not valid UTF-8: rename it"


def _sort_file(path: Path, place: PurePath, folders: dict[PurePath, _Folder], library: Library) -> None:
    """File `path` under the folder of the film that it belongs to. `place` is its folder in the library."""
    home, aside = _home(path, place, folders)
    is_marked = not naming.is_own_title(path.stem, home.name)
    if videos := reviewed_videos(path):
        library.reviews[path] = videos
    elif sheet := naming.SHEET.fullmatch(folded(path.name)):
        folders[home].sheets[place, sheet["video"] or "", sheet["kind"]] = path
    elif not naming.VIDEO_SUFFIX.fullmatch(path.suffix):
        if naming.UNREAD_SUFFIX.fullmatch(path.suffix):
            library.skipped[path] = f"{path.suffix} files are not read: copy the film into an MKV or MP4 file"
        elif "highlight" in path.name.lower():
            library.skipped[path] = "annotations are read only from highlights.csv"
    elif any(map(naming.DISC_FOLDER.fullmatch, place.parts)):
        library.skipped[path] = "a disc's folders are not read: copy the film into an MKV or MP4 file"
    elif place.parts and place.parts[0].lower() == "inbox":
        library.inbox.append(path)
    elif any(map(naming.TRAILERS_FOLDER.fullmatch, place.parts)) or (is_marked and naming.TRAILER.fullmatch(path.stem)):
        folders[home].trailers.append(path)
    elif aside or (is_marked and naming.EXTRA.fullmatch(path.stem)):
        library.skipped[path] = _EXTRA
    else:
        folders[home].movies[path] = place


def _home(path: Path, place: PurePath, folders: dict[PurePath, _Folder]) -> tuple[PurePath, bool]:
    """The folder of the film or series that a file belongs to, and whether the file is among its extras."""
    home, series = PurePath(), None
    for name in place.parts:
        series = series or _series(path, home, name)
        beside_film = not series and bool(home.name and home in folders and folders[home].movies)
        if naming.holds_extras(name, home.name if beside_film else None):
            return series or home, True
        home /= name
    return series or (home.parent if naming.holds_part_or_version(home.name, home.parent.name) else home), False


def _series(path: Path, parent: PurePath, name: str) -> PurePath | None:
    """The series' folder, if `name` is a season in `parent`. That of `TV/Show.S01.720p` is `TV/Show`."""
    if naming.SEASON_FOLDER.fullmatch(name) or (parent.name and folded(name) == folded(path.parent.name) == "specials"):
        return parent
    if (release := naming.RELEASE_FOLDER.fullmatch(name)) and naming.EPISODE.fullmatch(path.stem):
        return parent if words(parent.name)[:1] == words(release["show"])[:1] else parent / release["show"]
    return None


def _skip_loose_extras(folder: _Folder, home: PurePath, library: Library) -> None:
    beside = [movie for movie, place in folder.movies.items() if place == home]
    for movie in compress(beside, naming.loose_extras([movie.stem for movie in beside], home.name)):
        del folder.movies[movie]
        library.skipped[movie] = _EXTRA


def _gather_films(folder: _Folder, home: PurePath, name: str | None) -> dict[Path, Title]:
    """The film of each of a folder's videos. `name` is the folder's, unless it also holds other films' folders."""
    titles = naming.titles([movie.stem for movie in folder.movies], name)
    sharing = Counter(folder.movies.values())
    films: dict[str, Title] = {}
    found = {}
    for (movie, place), title in zip(folder.movies.items(), titles, strict=True):
        is_shelf = naming.PART_FOLDER.fullmatch(place.name) and sharing[place] > 1  # "Disk 1", with many films
        if not title or (place != home and not is_shelf):
            title = home.name or movie.parents[len(place.parts)].name
        found[movie] = films.setdefault(folded(title), Title(title))
        found[movie].movies[movie] = None
    return found


def _attach_sheets(folder: _Folder, home: PurePath, films: dict[Path, Title], library: Library) -> None:
    """A sheet lies beside its video or in the film's folder, and must fit no other video there."""
    fitting: dict[tuple[PurePath, str], set[Path]] = defaultdict(set)
    for movie, place in folder.movies.items():
        for key in product((place, home), (folded(movie.stem), "")):
            fitting[key].add(movie)
    for (place, stem, kind), sheet in folder.sheets.items():
        if len(movies := fitting[place, stem]) != 1:
            library.unusable[sheet] = (
                f"it is not clear which video it is about: call it VIDEO.{kind}.csv, and put it beside that video"
                if films
                else "its folder holds no film"
            )
            continue
        [movie] = movies
        sheets: dict[Path, Any] = films[movie].movies if kind == "highlights" else films[movie].tags
        if sheets.get(movie):
            library.unusable[sheets[movie]] = f"{sheet} is about the same video: keep one of the two"
        sheets[movie] = sheet


def _attach_trailers(folder: _Folder, name: str | None, films: dict[Path, Title], library: Library) -> None:
    """A trailer goes with the longest title that its name starts with, or with its folder's only film."""
    by_title = {words(film.title): film for film in films.values()}
    for trailer in folder.trailers:
        stem = words(trailer.stem)
        named = [by_title[stem[:length]] for length in range(len(stem), 0, -1) if stem[:length] in by_title]
        if named or (name and len(by_title) == 1):
            (named or list(by_title.values()))[0].trailers.append(trailer)
        elif films or not name:
            library.inbox.append(trailer)
        else:
            library.skipped[trailer] = "its folder holds no film"
