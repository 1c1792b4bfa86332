"""Finding the films, trailers and annotations in a library, by the conventions of Plex, Jellyfin and Kodi."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from storage.annotations import reviewed_videos

_VIDEO_SUFFIX = re.compile(
    r"\.(3gp|asf|avi|divx|dv|flv|m2t|m2ts|m4v|mkv|mov|mp4|mpeg|mpg|mts|mxf|ogv|ts|vob|webm|wmv)", re.IGNORECASE
)
_EXTRAS = r"behind ?the ?scenes|deleted(?: ?scenes?)?|featurettes?|interviews?|samples?|extras?|theme"
_EXTRAS_FOLDER = re.compile(f"{_EXTRAS}|backdrops|bonus", re.IGNORECASE)
# "Shorts" is an extras folder inside a film's folder, and a genre anywhere else.
_EXTRAS_FOLDER_BESIDE_FILM = re.compile("clips|others?|scenes|shorts", re.IGNORECASE)
_EXTRA = re.compile(rf"(?:.*-(?:{_EXTRAS}|clip|other|scene|short)|(?:.*[._])?sample|theme)\d*", re.IGNORECASE)
_TRAILERS_FOLDER = re.compile("trailers?|teasers?", re.IGNORECASE)
_TRAILER = re.compile(r"(?:(.*?)[-._ ]+)?(?:trailer|teaser)[-._ ]*\d*", re.IGNORECASE)
_SEASON_FOLDER = re.compile(r"(?:season|series|s)[-._ ]*\d+|specials", re.IGNORECASE)
_PART_OR_EPISODE = re.compile(
    r"(?:^|[-._ ]+)(?:(?:cd|dvd|dis[ck]|part|pt)[-._ ]*\d+$|s\d+e\d+.*|\{edition-.*)", re.IGNORECASE
)
_VERSION = re.compile(r"(?<=\(\d{4}\)) - .*")
_SHEET = re.compile(r"(?:(?P<video>.*?)[-._ ]+)?(?P<kind>highlights|tags)\.csv")
_NOT_FOR_PEOPLE = re.compile(r"[.@#].*|\$RECYCLE\.BIN|lost\+found")


@dataclass
class Film:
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

    films: list[Film] = field(default_factory=list)
    inbox: list[Path] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)
    unusable: dict[Path, str] = field(default_factory=dict)
    reviews: dict[Path, set[str]] = field(default_factory=dict)
    """The files saved from the report's review page, each with the ids of the videos that it names."""


@dataclass
class _Folder:
    movies: list[Path] = field(default_factory=list)
    trailers: list[Path] = field(default_factory=list)
    sheets: dict[tuple[str, str], Path] = field(default_factory=dict)
    """Each highlights.csv and tags.csv, by the video that its name gives, if any, and by its kind."""


def scan(root: Path, overlay: Path | None = None) -> Library:
    """List a library, with its overlay laid over it. No video is opened."""
    library = Library()
    folders: dict[PurePath, _Folder] = defaultdict(_Folder)
    for path in _files(root, library):
        _sort_file(path, path.parent.relative_to(root), folders, library)
    spelling = {str(place).casefold(): place for place in folders}
    for path in _files(overlay, library) if overlay else []:
        place = PurePath()
        for name in path.parent.parts[len((overlay or root).parts) :]:
            place = spelling.get(str(place / name).casefold(), place / name)
        _sort_file(path, place, folders, library)
    shelves = {parent for place, folder in folders.items() if folder.movies for parent in place.parents}
    for place, folder in sorted(folders.items()):
        _gather_films(folder, None if place in shelves else place.name or None, library)
    return library


def _files(top: Path, library: Library) -> Iterator[Path]:
    """Every file under `top`, following links but entering no folder twice."""

    def note(error: OSError) -> None:
        library.unusable[Path(error.filename)] = f"the folder cannot be read: {error.strerror}"

    entered: set[Path] = set()
    for name, folders, files in os.walk(top, onerror=note, followlinks=True):
        folder = Path(name)
        if (real := folder.resolve()) in entered:
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(
            each for each in folders if not _NOT_FOR_PEOPLE.fullmatch(each) or re.search(r"\(\d{4}\)", each)
        )
        for path in (folder / file for file in sorted(files) if not file.startswith("._")):
            if (readable := Path(os.fsencode(path).decode(errors="replace"))) == path:
                yield path
            elif _VIDEO_SUFFIX.fullmatch(path.suffix):
                library.unusable[readable] = "its path is not valid UTF-8: rename it"


def _sort_file(path: Path, place: PurePath, folders: dict[PurePath, _Folder], library: Library) -> None:
    """File `path` under the folder of the film that it belongs to. `place` is its folder in the library."""
    in_trailers = bool(_TRAILERS_FOLDER.fullmatch(place.name))
    home = place.parent if in_trailers else place
    if _SEASON_FOLDER.fullmatch(home.name):
        home = home.parent

    if videos := reviewed_videos(path):
        library.reviews[path] = videos
    elif sheet := _SHEET.fullmatch(path.name.lower()):
        folders[home].sheets[sheet["video"] or "", sheet["kind"]] = path
    elif not _VIDEO_SUFFIX.fullmatch(path.suffix):
        if path.suffix.lower() in {".iso", ".img", ".strm", ".m3u", ".m3u8"}:
            library.skipped[path] = "disc images and playlists are not read"
        elif "highlight" in path.name.lower():
            library.skipped[path] = "annotations are read only from highlights.csv"
    elif place.parts and place.parts[0].lower() == "inbox":
        library.inbox.append(path)
    elif in_trailers or _TRAILER.fullmatch(path.stem):
        folders[home].trailers.append(path)
    elif _EXTRA.fullmatch(path.stem) or any(_holds_extras(each, folders) for each in (place, *place.parents)):
        library.skipped[path] = "a sample or an extra, not a film"
    else:
        folders[home].movies.append(path)


def _holds_extras(place: PurePath, folders: dict[PurePath, _Folder]) -> bool:
    beside_film = bool(place.parent.name and folders[place.parent].movies)
    return bool(
        _EXTRAS_FOLDER.fullmatch(place.name) or (beside_film and _EXTRAS_FOLDER_BESIDE_FILM.fullmatch(place.name))
    )


def _gather_films(folder: _Folder, name: str | None, library: Library) -> None:
    """Make a folder's videos into films. `name` is the folder's, unless it also holds other films' folders."""
    titles = {movie: _title(movie, name) for movie in folder.movies}
    if name and len(set(titles.values())) == 1:
        titles = dict.fromkeys(titles, name)
    films = {title: Film(title) for title in titles.values()}
    used = set()
    for movie, title in titles.items():
        stems = [movie.stem.lower(), ""] if len(titles) == 1 else [movie.stem.lower()]
        highlights, tags = (
            next((folder.sheets[stem, kind] for stem in stems if (stem, kind) in folder.sheets), None)
            for kind in ("highlights", "tags")
        )
        films[title].movies[movie] = highlights
        films[title].tags |= {movie: tags} if tags else {}
        used |= {highlights, tags}
    library.films += films.values()

    for (_, kind), file in folder.sheets.items():
        if file not in used:
            library.unusable[file] = (
                f"it is not clear which video it is about: call it VIDEO.{kind}.csv"
                if films
                else "its folder holds no film"
            )

    for trailer in folder.trailers:
        named = [title for title in films if trailer.stem.lower().startswith(title.lower())]
        if named or (name and len(films) == 1):
            films[max(named or films, key=len)].trailers.append(trailer)
        elif films or not name:
            library.inbox.append(trailer)
        else:
            library.skipped[trailer] = "its folder holds no film"


def _title(movie: Path, folder_name: str | None) -> str:
    """The title that a file's name gives, without its part, version or episode."""
    if _SEASON_FOLDER.fullmatch(movie.parent.name):
        return movie.parent.parent.name
    if folder_name and re.match(rf"{re.escape(folder_name)} - ", movie.stem, re.IGNORECASE):
        return folder_name
    return _VERSION.sub("", _PART_OR_EPISODE.sub("", movie.stem)) or movie.parent.name
