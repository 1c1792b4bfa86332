"""Which film's folder, or *home*, a file belongs to. Seasons, discs, versions, trailers and extras lie below it."""

from dataclasses import dataclass, field
from pathlib import PurePath

from movielights.storage import extras, naming
from movielights.storage.naming import YEAR, short_names, words


@dataclass
class Layout:
    """What is known of a library's folders, which are relative to its top."""

    with_film: set[PurePath] = field(default_factory=set)
    titled: set[PurePath] = field(default_factory=set)
    """The folders such as `Extras` that are a show's or a film's own."""

    def find_titles(self, place: PurePath, files: list[str]) -> None:
        """Add to `titled` the folder above these files, if they show that its name is a title."""
        for at, name in enumerate(place.parts):
            if extras.EXTRAS_FOLDER_OR_TITLE.fullmatch(name):
                folder = PurePath(*place.parts[: at + 1])
                videos = (path for path in map(PurePath, files) if naming.VIDEO_SUFFIX.fullmatch(path.suffix))
                if any(_is_title(folder, place, video.stem) for video in videos):
                    self.titled.add(folder)
                return

    def home(self, place: PurePath, stem: str) -> tuple[PurePath, bool]:
        """The home of a file in the folder `place`, and whether the file is among its trailers or extras."""
        if not (parts := place.parts):
            return place, False
        home, series = PurePath(), None
        for depth, name in enumerate(parts, 1):
            folder = place if depth == len(parts) else home / name
            series = series or _series(folder, home, place, stem)
            film_folder = home.name if not series and home in self.with_film else ""
            if _holds_extras(name, film_folder) and (series or folder not in self.titled):
                return series or home, True
            home = folder
        while not series and len(home.parts) > 1 and _holds_part_or_version(*home.parts[-2:]):
            home = home.parent
        return series or home, False


def _holds_extras(name: str, film_folder: str) -> bool:
    """Whether a folder holds extras or trailers. `film_folder` is the name of its parent, if that has a film."""
    if extras.EXTRAS_FOLDER.fullmatch(name) or extras.TRAILERS_FOLDER.fullmatch(name):
        return True
    if not film_folder or naming.is_shelf(film_folder) or _holds_part_or_version(film_folder, name):
        return False
    return bool(
        extras.EXTRAS_FOLDER_BESIDE_FILM.fullmatch(name) or (YEAR.search(film_folder) and not YEAR.search(name))
    )


def _holds_part_or_version(parent: str, name: str) -> bool:
    """Whether a folder's videos are of the film of its `parent`, as in `CD1/` or `Film (1999)/1080p/`."""
    return bool(naming.PART_FOLDER.fullmatch(name) or (YEAR.search(parent) and naming.VERSION_FOLDER.fullmatch(name)))


def _is_title(folder: PurePath, place: PurePath, stem: str) -> bool:
    """Whether a video in `place` shows that `folder`, which is named like a folder of extras, is named by a title."""
    name, parent, show = words(folder.name), folder.parent.name, naming.show_of(stem)
    if YEAR.search(parent):
        return False
    if show and name == short_names(show)[0]:  # Extras S01E01.mkv
        return True
    if parent and not naming.is_shelf(parent):  # it may be the show that these are extras of
        return False
    return show == "" or name in short_names(stem) or bool(naming.SEASON_FOLDER.fullmatch(place.name))


def _series(folder: PurePath, parent: PurePath, place: PurePath, stem: str) -> PurePath | None:
    """The series' home, if `folder` is a season or an episode. That of `TV/Show.S01.720p` is `TV/Show`."""
    name = folder.name
    if naming.SEASON_FOLDER.fullmatch(name) or (name.lower() == "specials" == place.name.lower() and parent.name):
        return parent
    release = naming.RELEASE_FOLDER.fullmatch(name)
    if release and any(naming.show_of(each) is not None for each in (stem, place.name)):
        return parent if words(parent.name)[:1] == words(release["show"])[:1] else parent / release["show"]
    if (show := naming.show_of(name)) is not None and parent.name and not naming.is_shelf(parent.name):
        is_date = name[0].isdigit()  # a folder of one day's videos
        return parent if (words(show) in short_names(parent.name) if show else not is_date) else None
    return None
