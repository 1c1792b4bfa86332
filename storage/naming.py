"""What the names of files and folders mean, by the conventions of Plex, Jellyfin, Kodi and downloads."""

import re
import unicodedata
from functools import partial

_pattern = partial(re.compile, flags=re.IGNORECASE)
_GAP = "[-._ ]"
_EXTRAS = rf"behind{_GAP}?the{_GAP}?scenes|deleted(?:{_GAP}?scenes?)?|featurettes?|interviews?|samples?|extras?|theme"
_SEASON = rf"(?:season|series|saison|staffel|stagione|temporada|s){_GAP}*\d{{1,2}}(?!\d)"
_TRAILER_NOTE = r"\d{1,2}|h?\d{3,4}p|[248]k|u?hd|[hx]26[45]|final|official|\[[^]]*\]|\((?!\d{4}\))[^)]*\)"

# Each of these must match the whole of a suffix, a folder's name or a file's stem.
VIDEO_SUFFIX = _pattern(
    r"\.(3gp|asf|avi|divx|dv|f4v|flv|m2t|m2ts|m2v|m4v|mk3d|mkv|mov|mp4|mpeg|mpg|mts|mxf|ogm|ogv|qt|ts|vob|webm|wmv)"
)
UNREAD_SUFFIX = _pattern(r"\.(img|iso|m3u8?|rmvb|strm|wtv)")
DISC_FOLDER = _pattern("bdmv|video_ts")
SYSTEM_FOLDER = _pattern(r"[.@](?!.*\(\d{4}\)).*|#recycle|#snapshot|\$recycle\.bin|lost\+found|system volume .*")
TRAILERS_FOLDER = _pattern("trailers?|teasers?")
PART_FOLDER = _pattern(rf"(?:cd|dvd|dis[ck]|part){_GAP}*\d")
SEASON_FOLDER = _pattern(rf"{_SEASON}(?: - .*| \(.*\))?|season{_GAP}*\d{{4}}")
RELEASE_FOLDER = _pattern(rf"(?P<show>.+?){_GAP}+{_SEASON}.*")
EXTRA = _pattern(rf"(?:.*- ?(?:{_EXTRAS})|.*-(?:clip|other|scene|short)|(?:.*[._])?sample|sample-.*|theme)\d*")
TRAILER = _pattern(
    rf"(?:.*{_GAP})?(?:trailer|teaser)(?:[-._ #]*(?:{_TRAILER_NOTE}))*+"
    rf"|.*(?:official|theatrical|teaser){_GAP}+(?:trailer|teaser).*"
)
EPISODE = _pattern(
    rf"(?:(?P<show>.*?){_GAP}+)?"
    rf"(?:s\d+{_GAP}?e\d+.*|\d{{1,2}}x\d\d(?!\d|.*\(\d{{4}}\)).*|(?<= - )\d{{2,3}}(?: \[.*)?)"
)
SHEET = _pattern(rf"(?:(?P<video>.*?){_GAP}+)?(?P<kind>highlights|tags)\.csv")

_EXTRAS_FOLDER = _pattern(f"{_EXTRAS}|backdrops|bonus|(?:bonus|special) features|making{_GAP}?of|plex versions")
# "Shorts" is an extras folder inside a film's folder, and a genre anywhere else.
_EXTRAS_FOLDER_BESIDE_FILM = _pattern("clips|others?|scenes|shorts")
_PART = _pattern(rf"(?:(?P<film>.*?){_GAP}+)?[(\[]?(?:cd|dvd|dis[ck]|part|pt){_GAP}*(?P<number>\d+|[a-d])[)\]]?")
_VERSION_FOLDER = _pattern(r"\d{3,4}[pi]|[248]k|u?hd|sd|3d|dvd|blu-?ray|remux")
_YEAR = re.compile(r"\((\d{4})\)")
_VERSION = _pattern(rf"(?<=\(\d{{4}}\)) - .*|{_GAP}*\{{edition-.*")


def folded(name: str) -> str:
    """For comparing names, whatever their letter case and however their accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def words(name: str) -> tuple[str, ...]:
    """For comparing `Some Film (1999)` with `some.film.1999`."""
    return tuple(re.findall(r"[^-._ ()\[\]{},:']+", folded(name)))


def holds_part_or_version(name: str, parent: str) -> bool:
    """Whether a folder's videos are of the film of its `parent`, as in `CD1/` or `Film (1999)/1080p/`."""
    return bool((parent and PART_FOLDER.fullmatch(name)) or (_YEAR.search(parent) and _VERSION_FOLDER.fullmatch(name)))


def is_own_title(stem: str, folder_name: str) -> bool:
    """Whether a name that ends like a trailer's or an extra's is just a title, as `The Long Trailer` may be."""
    if (year := _YEAR.search(folder_name)) and words(stem) == words(folder_name[: year.start()]):
        return True
    return bool(EPISODE.fullmatch(stem)) and words(stem)[-2:-1] == ("the",)


def loose_extras(stems: list[str], folder_name: str) -> list[bool]:
    """Which of a folder's videos are extras: beside the film of `Film (1999)/`, any that name no year or part."""
    has_film = bool(_YEAR.search(folder_name)) and any(_is_named_after(stem, folder_name) for stem in stems)
    return [
        has_film and not (_is_named_after(stem, folder_name) or _YEAR.search(stem) or _is_piece(stem)) for stem in stems
    ]


def holds_extras(name: str, film_folder: str | None) -> bool:
    """Whether a folder holds extras or trailers. `film_folder` is the name of its parent, if that has a film."""
    if _EXTRAS_FOLDER.fullmatch(name) or TRAILERS_FOLDER.fullmatch(name):
        return True
    if not film_folder or holds_part_or_version(name, film_folder):
        return False
    return bool(_EXTRAS_FOLDER_BESIDE_FILM.fullmatch(name) or (_YEAR.search(film_folder) and not _YEAR.search(name)))


def titles(stems: list[str], folder_name: str | None) -> list[str]:
    """The title of each video in a folder, which is the folder's name if they are all of one film.

    Parts, versions and episodes lose their marks, which leaves nothing of `S01E01`.
    """
    parts = [_PART.fullmatch(stem) for stem in stems]
    begun = {folded(part["film"] or "") for part in parts if part and part["number"].lstrip("0").lower() in ("1", "a")}
    found = []
    for stem, part in zip(stems, parts, strict=True):
        if folder_name and _is_named_after(stem, folder_name):
            found.append(folder_name)
        elif episode := EPISODE.fullmatch(stem):
            found.append(episode["show"] or "")
        elif part and folded(part["film"] or "") in begun:  # with no first part, "Part 2" is a sequel
            found.append(_VERSION.sub("", part["film"] or ""))
        else:
            found.append(_VERSION.sub("", stem))
    if folder_name and len(set(map(folded, found))) == 1 and not _is_shelved_in(found[0], folder_name):
        return [folder_name] * len(found)
    return found


def _is_piece(stem: str) -> bool:
    return bool(_PART.fullmatch(stem) or EPISODE.fullmatch(stem))


def _is_shelved_in(title: str, folder_name: str) -> bool:
    """As `Speed (1994)` is in `Action` or `S`, and is not in `Speed` or `Speed.1994.720p`."""
    if _YEAR.search(folder_name) or not (year := _YEAR.search(title)):
        return False
    name = words(title[: year.start()])
    return words(folder_name)[: len(name)] != name


def _is_named_after(stem: str, folder_name: str) -> bool:
    """As `Film - 4K` is after `Film`, and `Film.1999.720p` after `Film (1999)`."""
    if year := _YEAR.search(folder_name):
        title = words(folder_name[: year.end()])
        return words(stem)[: len(title)] == title
    return folded(stem).startswith(f"{folded(folder_name)} - ")
