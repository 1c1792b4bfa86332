"""The marks in one file's or folder's name, by the conventions of Plex, Jellyfin, Kodi and downloads.

These are our own patterns, and not guessit's: docs/library.md compares the two.
"""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache, partial
from typing import NamedTuple

pattern = partial(re.compile, flags=re.IGNORECASE)
_cached = lru_cache(maxsize=2**14)  # a scan asks about each name several times; this holds a large folder's names
GAP = "[-._ ]"
YEAR = re.compile(r"\((\d{4})\)")
_WORD = re.compile(r"[^-–—._ ()\[\]{},:'’|｜#&]+")
_ANY_YEAR = r"(?:19|20)\d\d"
_YEARS = set(map(str, range(1900, 2100)))
_SEASON = rf"(?:season|series|saison|staffel|stagione|temporada|s){GAP}*\d{{1,2}}(?!\d)"
_DISC = "cd|dvd|dis[ck]"
_EDIT = "cut|edition|version"
_FORMAT = r"\d{3,4}[pi]|[248]k|u?hd|sd|3d|dvd|blu-?ray|remux"

# Each of these must match the whole of a suffix, a name or a word.
VIDEO_SUFFIX = pattern(
    r"\.(3gp|asf|avi|divx|dv|f4v|flv|m2t|m2ts|m2v|m4v|mk3d|mkv|mov|mp4|mpeg|mpg|mts|mxf|ogm|ogv|qt|ts|vob|webm|wmv)"
)
UNREAD_SUFFIX = pattern(r"\.(img|iso|m3u8?|rm|rmvb|strm|wtv)")
NOT_VIDEO_SUFFIX = pattern(
    r"""\.( ass|idx|lrc|sbv|scc|smi|srt|ssa|stl|sub|sup|ttml|vtt                                # subtitles
          | avif|bif|bmp|gif|heic|ico|jpe?g|png|psd|svg|tbn|thm|tiff?|webp                      # pictures
          | aac|ac3|aiff?|dts|eac3|flac|m4[ab]|mka|mp3|opus|wav|wma                             # sound
          | css|csv|docx?|html?|js|log|md|nfo|ods|pdf|py|rtf|sh|tsv|txt|url|xlsx?               # documents
          | cfg|db|ini|jsonl?|lock|np[yz]|parquet|pth?|safetensors|tfrecord|toml|vsmeta|xmp|ya?ml  # data
          | edl|fcpxml|otio|prproj|xml                                                          # timelines
          | bdmv|bup|clpi|cue|ifo|mpls                                                          # a disc's index
          | aria2|md5|nzb|par2|sfv|sha\d+|srr|torrent                                           # left by downloads
        )""",
    flags=re.IGNORECASE | re.VERBOSE,
)
SHEET = pattern(rf"(?:(?P<video>.*?){GAP}+)?(?P<kind>highlights|tags)\.csv")
DISC_FOLDER = pattern("bdmv|video_ts")
SYSTEM_FOLDER = pattern(r"[.@](?!.*\(\d{4}\)).*|#recycle|#snapshot|\$recycle\.bin|lost\+found|system volume .*")
PART_FOLDER = pattern(rf"(?:{_DISC}|part){GAP}*\d")
VERSION_FOLDER = pattern(_FORMAT)
SEASON_FOLDER = pattern(rf"{_SEASON}(?: - .*| \(.*\))?|season{GAP}*\d{{4}}")
RELEASE_FOLDER = pattern(rf"(?P<show>.+?){GAP}+{_SEASON}.*")
VERSION_WORD = pattern(
    rf"{_FORMAT}|[hx]26[45]|hevc|xvid|hdr\d*|web(?:dl)?|hdtv|(?:bd|br|dvd|web)rip|imax|{_EDIT}"
    "|extended|theatrical|directors?|unrated|uncut|remaster(?:ed)?|restored|dubbed"
)
# What cameras, rippers and people call a file when its folder says which film it is.
PLAIN_NAME = pattern(
    rf"(?:(?:main|full|feature|film|movie|video|vid|img|mvi|dsc|title|track|vts|master|output|final|{_FORMAT})"
    rf"{GAP}*)*+(?:[a-z]?[\d_]*)"
)
# The words of folders that sort films, and are not named after one.
_SHELF_WORD = pattern(
    "action|adventures?|animat(?:ed|ion)|anime|biograph(?:y|ies)|cartoons?|classics?|comed(?:y|ies)|concerts?|crime"
    "|documentar(?:y|ies)|dramas?|family|fantasy|foreign|history|horror|kids|musicals?|myster(?:y|ies)|noir|romance"
    "|sci|fi|scifi|science|fiction|shorts|sports?|thrillers?|war|westerns?|and"
    "|movies|films|filme|videos|tv|shows|series|media|library|archive|downloads?|recordings|misc|new|unsorted"
    rf"|(?:un)?watched|favou?rites|(?:disk|drive|hdd|nas|volume)\d*|{_ANY_YEAR}s?|\d0s|{_FORMAT}"
)
_COLLECTION = pattern(rf".+{GAP}(?:collection|trilogy|box{GAP}?set)|(?:disk|drive|hdd|volume){GAP}\d+")

_MONTH, _DAY = "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_DATE = rf"(?:{_ANY_YEAR}{GAP}{_MONTH}{GAP}{_DAY}|{_DAY}{GAP}{_DAY}{GAP}{_ANY_YEAR})"
_EPISODE_WORD = rf"(?:e|(?:ep|episode|episodio|folge){GAP}*)"
_EPISODE = pattern(
    rf"""(?<![^-._ (\[])(?:
          s\d+{GAP}?ep?\d+ | {_SEASON}{GAP}+ep(?:isode)?{GAP}*\d+
        | \d{{1,2}}x\d\d(?!\d|.*\(\d{{4}}\))                                  # but 10x10 (2018) is a film
        | {_EPISODE_WORD}\d{{2,4}}(?:v\d|e\d+)*(?![^\W_]) | 第\d+[話话集]
        | {_EPISODE_WORD}\d(?![^\W_]|.*\b{_ANY_YEAR}\b)                       # but Saga Episode 1 (1999) is a film
        | (?<=\ -\ )\d{{2,3}}(?:v\d)?(?=$|\ \[|\ [-(](?!.*\b{_ANY_YEAR}\b))   # but Saga - 01 - Name (1999) is a film
        | (?P<date>{_DATE})(?![^\W_]|\ at\ )                                  # "at" and a time is a screen recording
    )""",
    flags=re.IGNORECASE | re.VERBOSE,
)
_PART = pattern(
    rf"""(?<![^-._ (\[])(?:
          (?:{_DISC}|(?:part|pt)(?!.*\b{_ANY_YEAR}\b)){GAP}*                  # Part 1 (2010) is a film
          (?P<number>0*\d{{1,2}}|[a-d](?=[)\]]?$))(?<!dvd[59])(?:\ ?of\ ?\d+)?  # DVD5 and DVD9 are sizes of disc
        | (?P<count>\d){GAP}?of{GAP}?\d
    )(?![^\W_]|\.\d\b)""",
    flags=re.IGNORECASE | re.VERBOSE,
)


class Part(NamedTuple):
    """What stands before and after a mark such as `cd1`."""

    film: str
    is_first: bool
    rest: str


def folded(name: str) -> str:
    """For comparing names, whatever their letter case and however their accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()


@_cached
def words(name: str) -> tuple[str, ...]:
    """For comparing `Some Film (1999)` with `some.film.1999`."""
    return tuple(_WORD.findall(folded(name)))


@_cached
def short_names(name: str) -> tuple[tuple[str, ...], ...]:
    """The words by which other files may name this film, shortest first: those before a year, and all of them."""
    whole = words(name)
    return *(whole[:at] for at, word in enumerate(whole) if at and word in _YEARS), whole


def starts_with(name: tuple[str, ...], start: tuple[str, ...]) -> bool:
    return name[: len(start)] == start


def starts_among(name: tuple[str, ...], others: Container[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Those of `others` that `name` starts with, shortest first."""
    return [name[:length] for length in range(1, len(name) + 1) if name[:length] in others]


@_cached
def show_of(stem: str) -> str | None:
    """The show that an episode's name gives, which is "" for `S01E01`. None if it is no episode."""
    if not (mark := _EPISODE.search(stem)):
        return None
    show = _before(mark)
    if mark["date"] and (PLAIN_NAME.fullmatch(show) if show else mark["date"] != stem):
        return None  # a home video: VID_2020-01-02, or 2020-01-02 Wedding
    return None if words(show) == ("star", "wars") else show  # its films are called episodes


@_cached
def part_of(stem: str) -> Part | None:
    if not (marks := list(_PART.finditer(stem))):
        return None
    mark = marks[-1]  # as in Dune Part 2 cd1
    is_first = (mark["number"] or mark["count"]).lstrip("0").lower() in ("1", "a")
    return Part(_before(mark), is_first, stem[mark.end() :].lstrip(")]"))


@_cached
def is_shelf(folder_name: str) -> bool:
    """Whether a folder's name is a genre, a disk, a decade or the like."""
    if YEAR.search(folder_name) or not (name := words(folder_name)):
        return False
    return all(map(_SHELF_WORD.fullmatch, name)) or bool(_COLLECTION.fullmatch(folder_name))


def is_named_after(stem: str, folder_name: str) -> bool:
    """As `Film.1999.720p` is after `Film (1999)`, and `Film - 4K` after `Film`."""
    if year := YEAR.search(folder_name):
        return starts_with(words(stem), words(folder_name[: year.end()]))
    if not folded(stem).startswith(prefix := f"{folded(folder_name)} - "):
        return False
    label = [word for word in words(folded(stem).removeprefix(prefix)) if word not in _YEARS]
    return not label or bool(VERSION_WORD.fullmatch(label[0]) or re.fullmatch(_EDIT, label[-1]))


def _before(mark: re.Match[str]) -> str:
    return mark.string[: mark.start()].rstrip("-._ ([")
