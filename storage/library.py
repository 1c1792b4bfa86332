"""Finding the films, trailers and annotations in a library, by the conventions of Plex, Jellyfin and Kodi."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path, PurePath
from typing import Any

from movielights.storage import extras, naming, titles
from movielights.storage.annotations import reviewed_videos
from movielights.storage.ignore import IgnoreFile, ignored_by
from movielights.storage.naming import YEAR, folded, short_names, words
from movielights.storage.walk import printable, walk

_CONVERT = "copy the film into an MKV or MP4 file"
_EXTRA = "a sample or an extra, not a film"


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
    folders: dict[PurePath, _Folder] = defaultdict(_Folder)
    for path, files, ignore_files in walk(root, library.unusable):
        _sort_files(path, files, ignore_files, PurePath(*path.parts[len(root.parts) :]), folders, library)
    if overlay:
        homes = [place for home, folder in folders.items() for place in (home, *folder.movies.values())]
        homes += [place for folder in folders.values() for place in folder.ignored.values()]
        spelling = {folded(str(each)): each for place in homes for each in (place, *place.parents)}
        for path, files, ignore_files in walk(overlay, library.unusable):
            place = PurePath()
            for part in path.relative_to(overlay).parts:
                place = spelling.get(folded(str(place / part)), place / part)
            _sort_files(path, files, ignore_files, place, folders, library)

    above_films = {home.parts[:at] for home, each in folders.items() if each.movies for at in range(len(home.parts))}
    shelves = _shelves(folders)
    editions: dict[tuple[tuple[str, ...], str], Title] = {}
    for home, folder in sorted(folders.items(), key=lambda item: item[0].parts):
        name = None if home.parts in above_films else home.name or None
        is_shelf = folded(home.name) in shelves
        beside = [movie for movie, place in folder.movies.items() if place == home]
        for movie, kind in zip(beside, extras.loose([movie.stem for movie in beside], home.name), strict=True):
            if kind != "movie":
                _file_as(kind, movie, folder.movies.pop(movie), folder, library)
        films = _gather_films(folder, home, name, is_shelf)
        _attach_sheets(folder, home, films, library)
        _attach_trailers(folder, name, is_shelf, films, library)
        for film in {film.title: film for film in films.values()}.values():
            title = titles.EDITION.sub("", film.title)
            first = editions.setdefault((home.parts[:-1], folded(title)), film) if film.title == name else film
            if first is film:
                library.films.append(film)
            else:
                _add_edition(first, film)
    return library


def _sort_files(
    directory: Path,
    files: list[str],
    ignore_files: list[IgnoreFile],
    place: PurePath,
    folders: dict[PurePath, _Folder],
    library: Library,
) -> None:
    """File what one directory holds under the folders of the films that it belongs to."""
    videos: dict[PurePath, list[Path]] = defaultdict(list)
    for file in files:
        suffix = file[file.rfind(".") :] if "." in file else ""
        if naming.NOT_VIDEO_SUFFIX.fullmatch(suffix) or suffix == file:
            if suffix.lower() == ".csv" or "highlight" in file.lower():
                _sort_sheet(directory / file, place, folders, library)
            continue
        path = directory / file
        home, is_aside = _home(path.stem, place, folders)
        if ignore_file := ignored_by(path, ignore_files):
            library.skipped[printable(path)] = f"it is ignored by {printable(ignore_file)}"
            folders[home].ignored[path] = place
        elif naming.UNREAD_SUFFIX.fullmatch(suffix):
            library.skipped[printable(path)] = f"{suffix} files are not read: {_CONVERT}"
        elif not naming.VIDEO_SUFFIX.fullmatch(suffix):
            library.skipped[printable(path)] = f"its ending is not a known video's: if it is a video, {_CONVERT}"
        elif printable(path) != path:
            library.unusable[printable(path)] = "its path is not valid UTF-8: rename it"
        elif any(map(naming.DISC_FOLDER.fullmatch, place.parts)):
            library.skipped[path] = f"a disc's folders are not read: {_CONVERT}"
        elif place.parts and place.parts[0].lower() == "inbox":
            library.inbox.append(path)
        elif any(map(extras.TRAILERS_FOLDER.fullmatch, place.parts)):
            folders[home].trailers.append(path)
        elif is_aside:
            [kind] = extras.kinds([path.stem], home.name)
            _file_as("extra" if kind == "movie" else kind, path, place, folders[home], library)
        else:
            videos[home].append(path)
    for home, paths in videos.items():
        beside = [movie.stem for movie, its_place in folders[home].movies.items() if its_place == place]
        for path, kind in zip(paths, extras.kinds([path.stem for path in paths], home.name, beside), strict=True):
            _file_as(kind, path, place, folders[home], library)


def _sort_sheet(path: Path, place: PurePath, folders: dict[PurePath, _Folder], library: Library) -> None:
    if printable(path) != path:
        return
    if videos := reviewed_videos(path):
        library.reviews[path] = videos
    elif sheet := naming.SHEET.fullmatch(folded(path.name)):
        home, _ = _home(sheet["video"] or "", place, folders)
        folders[home].sheets[place, sheet["video"] or "", sheet["kind"]] = path
    elif "highlight" in path.name.lower():
        library.skipped[path] = "annotations are read only from highlights.csv"


def _file_as(kind: extras.Kind, path: Path, place: PurePath, folder: _Folder, library: Library) -> None:
    if kind == "movie":
        folder.movies[path] = place
    elif kind == "trailer":
        folder.trailers.append(path)
    else:
        library.skipped[path] = _EXTRA


def _home(stem: str, place: PurePath, folders: dict[PurePath, _Folder]) -> tuple[PurePath, bool]:
    """The folder of the film or series that a file belongs to, and whether the file is among its extras."""
    home, series = PurePath(), None
    for at, name in enumerate(place.parts):
        series = series or _series(stem, place, home, name)
        if extras.TRAILERS_FOLDER.fullmatch(name):
            return series or home, True
        if extras.EXTRAS_FOLDER.fullmatch(name):
            if series or not _is_title(name, home.name, place.parts[at + 1 :], stem):
                return series or home, True
        elif not series and home.name and home in folders and folders[home].movies:
            is_other = YEAR.search(home.name) and not YEAR.search(name) and not _holds_part_or_version(name, home.name)
            if is_other or extras.EXTRAS_FOLDER_BESIDE_FILM.fullmatch(name):
                return home, True
        home /= name
    if series:
        return series, False
    parts = place.parts
    while len(parts) > 1 and _holds_part_or_version(parts[-1], parts[-2]):
        home, parts = home.parent, parts[:-1]
    return home, False


def _holds_part_or_version(name: str, parent: str) -> bool:
    """Whether a folder's videos are of the film of its `parent`, as in `CD1/` or `Film (1999)/1080p/`."""
    return bool(naming.PART_FOLDER.fullmatch(name) or (YEAR.search(parent) and naming.VERSION_FOLDER.fullmatch(name)))


def _is_title(name: str, parent: str, below: tuple[str, ...], stem: str) -> bool:
    """Whether a folder such as `Extras` or `Interview` is a show's or a film's own, going by a file in it."""
    show = naming.show_of(stem)
    if YEAR.search(parent):
        return False
    if parent and not naming.is_shelf(parent):
        return bool(show) and short_names(show or "")[0] == words(name)
    return (
        show == ""
        or words(name) in short_names(show or stem)[: None if show else -1]
        or any(map(naming.SEASON_FOLDER.fullmatch, below))
    )


def _series(stem: str, place: PurePath, parent: PurePath, name: str) -> PurePath | None:
    """The series' folder, if `name` is a season or an episode in `parent`. That of `TV/Show.S01.720p` is `TV/Show`."""
    if naming.SEASON_FOLDER.fullmatch(name) or (folded(name) == "specials" == folded(place.name) and parent.name):
        return parent
    if (release := naming.RELEASE_FOLDER.fullmatch(name)) and naming.show_of(stem) is not None:
        return parent if words(parent.name)[:1] == words(release["show"])[:1] else parent / release["show"]
    if (show := naming.show_of(name)) is not None and parent.name and not naming.is_shelf(parent.name):
        is_date = name[0].isdigit()  # a folder of one day's videos
        return parent if (words(show) in short_names(parent.name) if show else not is_date) else None
    return None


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
    found = titles.titles([movie.stem for movie in folder.movies], name, is_shelf=is_shelf)
    sharing, are_several = Counter(folder.movies.values()), len(set(map(folded, found))) > 1
    films: dict[str, Title] = {}
    film_of = {}
    for (movie, place), title in zip(folder.movies.items(), found, strict=True):
        is_below = place != home  # in the folder of a season, a part or a version
        if is_below and naming.PART_FOLDER.fullmatch(place.name):  # unless it is a disk with films of its own
            is_own = (is_shelf or are_several) and titles.only_file_names_film(title, home.name, is_shelf=is_shelf)
            is_below = sharing[place] == 1 and not is_own
        elif is_below and is_shelf and naming.show_of(movie.stem):  # TV/Season 1/Show S01E01.mkv
            is_below = not titles.only_file_names_film(title, home.name, is_shelf=True)
        if is_below or not title:
            title = home.name or movie.parents[len(place.parts)].name
        film = film_of[movie] = films.setdefault(folded(title), Title(title))
        film.movies[movie] = None
        is_version = place.parent == home and naming.VERSION_FOLDER.fullmatch(place.name) if is_below else True
        if not is_version or titles.is_piece(movie.stem, title):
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
        without_franchise = film.title.partition(" - ")[2]
        for short_name in {*short_names(film.title), *short_names(without_franchise)} - {()}:
            by_short_name[short_name].append(film)
    for trailer in folder.trailers:
        stem, subject = words(trailer.stem), extras.subject(trailer.stem)
        named = [by_title[stem[:length]] for length in range(len(stem), 0, -1) if stem[:length] in by_title]
        if len(by_short_name[subject]) == 1:
            by_short_name[subject][0].trailers.append(trailer)
        elif named:
            named[0].trailers.append(trailer)
        elif name and len(by_title) == 1 and (not is_shelf or naming.PLAIN_NAME.fullmatch(" ".join(subject))):
            next(iter(films.values())).trailers.append(trailer)
        elif films or not name:
            library.inbox.append(trailer)
        else:
            library.skipped[trailer] = "its folder holds no film"
