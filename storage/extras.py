"""Telling trailers and extras from films by their names.

A title may hold any word (`The Big Short`, `Trailer Park Boys`). So a word marks a trailer or an extra only where no
title would have it, or where it follows the name of a film that is there.
"""

from collections.abc import Iterable
from itertools import takewhile
from typing import Literal

from movielights.storage import naming
from movielights.storage.naming import GAP, YEAR, pattern, short_names, words

type Kind = Literal["movie", "trailer", "extra"]

_TRAILER = rf"trailer|teaser|tv{GAP}?spot|bande{GAP}annonce|tráiler|трейлер|予告編?|预告片?"
_TRAILER_NOTE = r"\d{1,2}s?|h?\d{3,4}p|[248]k|u?hd|[hx]26[45]|final|official|youtube|\[[^]]*\]|\((?!\d{4}\))[^)]*\)"
_EXTRA = rf"behind{GAP}?the{GAP}?scenes|deleted(?:{GAP}?scenes?)?|featurettes?|sample"
_EXTRA_OR_TITLE = "interviews?|extras?|samples|theme"
_BREAK = r"(?: [-–—] |\s*[|｜]\s*)"

TRAILERS_FOLDER = pattern(rf"trailers?|teasers?|tv{GAP}?spots")
EXTRAS_FOLDER = pattern(
    f"{_EXTRA}|{_EXTRA_OR_TITLE}|backdrops|bonus|(?:bonus|special) features|making{GAP}?of|plex versions"
)
EXTRAS_FOLDER_OR_TITLE = pattern("interviews?|extras|bonus")
# "Shorts" is an extras folder inside a film's folder, and a genre anywhere else.
EXTRAS_FOLDER_BESIDE_FILM = pattern("clips|others?|scenes|shorts")

# These are searched for in a name, and need no film beside it.
_TRAILER_MARK = pattern(
    rf"(?<![^\W_])(?:(?:{_TRAILER})(?:[-._ #]*(?:{_TRAILER_NOTE}))*+(?:$|{_BREAK})"
    rf"|(?:official|theatrical|teaser){GAP}+(?:trailer|teaser)|tv{GAP}spot|(?<=[(\[【])(?:{_TRAILER})[ #\d]*[)\]】]"
    r"|(?:tlr|tsr)\d\w?_h?\d{3,4}p)"  # Apple's downloads
)
_EXTRA_MARK = pattern(
    rf"(?<!^the)- ?(?:{_EXTRA})\d*$|(?<![^._ ])(?<!\bthe.)sample\d*$|^sample-|^theme\d*$|[(\[](?:{_EXTRA})[)\]]"
)
# Plex's endings, which are also the last words of titles that have hyphens for spaces.
_EXTRA_ENDING = pattern(rf"-(?: ?(?:{_EXTRA_OR_TITLE})|clip|other|scene|short)\d*$")
_WORD_GAP = pattern("[._ ]")
# These are searched for in the words that follow a film's name.
_TRAILER_WORD = pattern(rf"\b(?:{_TRAILER}|tlr)s?\d*\b|\b(?:promo|preview|commercial|spot)[ \d]*$")
_EXTRA_WORD = pattern(
    rf"\b(?:{_EXTRA}|(?<!the )interviews?|making of|bloopers|outtakes|gag reel|b roll|music video|sneak peek"
    r"|(?:official|movie) clip)\d*\b|\b(?:alternate ending|clip|extras?|bonus(?: features?)?|scene \d)[ \d]*$"
)
_END_OF_SUBJECT = pattern(rf"(?:{_TRAILER}|tlr|tv|spot|promo|official|theatrical)s?\d*")


def kinds(stems: list[str], folder_name: str, beside: Iterable[str] = ()) -> list[Kind]:
    """What each video in a folder is. `beside` has the films that are already known to lie there."""
    marks = [_marked(stem, folder_name) for stem in stems]
    films = [*beside, *(stem for stem, mark in zip(stems, marks, strict=True) if not mark)]
    names = {name for film in films for name in short_names(film)}
    is_films_folder = False
    if folder_name and not naming.is_shelf(folder_name):
        own = short_names(folder_name)
        is_films_folder = any(
            YEAR.search(folder_name) or words(film) in own or naming.PLAIN_NAME.fullmatch(film)
            for film in films
            if not _EXTRA_ENDING.search(film)
        )
        names.update(own)
    return [
        mark or _labelled(stem, names, folder_name if is_films_folder else None)
        for stem, mark in zip(stems, marks, strict=True)
    ]


def loose(stems: list[str], folder_name: str) -> list[Kind]:
    """What each video is in a folder with a year. Beside its film, one with no year, part or episode is no film."""
    if len(stems) < 2 or not any(naming.is_named_after(stem, folder_name) for stem in stems):
        return ["movie"] * len(stems)

    def kind(stem: str) -> Kind:
        part = naming.part_of(stem)
        is_piece = naming.show_of(stem) is not None or (part and words(part.film)[:1] in ((), words(folder_name)[:1]))
        if is_piece or YEAR.search(stem) or naming.is_named_after(stem, folder_name):
            return "movie"
        return "trailer" if _TRAILER_WORD.search(" ".join(words(stem))) else "extra"

    return list(map(kind, stems))


def subject(trailer_stem: str) -> tuple[str, ...]:
    """The words that name a trailer's film: `heat` in `Heat - Official Trailer 2`."""
    return tuple(takewhile(lambda word: not _END_OF_SUBJECT.fullmatch(word), words(trailer_stem)))


def _marked(stem: str, folder_name: str) -> Kind | None:
    """What a name says by itself."""
    kind: Kind
    if _TRAILER_MARK.search(stem):
        kind = "trailer"
    elif _EXTRA_MARK.search(stem) or (_EXTRA_ENDING.search(stem) and _WORD_GAP.search(stem)):
        kind = "extra"
    else:
        return None
    is_folders_title = words(stem) in short_names(folder_name)[:-1]  # The Long Trailer (1954)/The Long Trailer.mkv
    is_episodes_title = naming.show_of(stem) is not None and words(stem)[-2:-1] == ("the",)
    return None if is_folders_title or is_episodes_title else kind


def _labelled(stem: str, names: set[tuple[str, ...]], film_folder: str | None) -> Kind:
    """What the words after a film's name say. `film_folder` is the folder's name, if it is one film's."""
    name = words(stem)
    if film_folder and name in short_names(film_folder):
        return "movie"
    starts = naming.starts_among(name, names)
    if naming.show_of(stem) is not None:  # its own title follows the show's name, so only a whole episode's counts
        starts, film_folder = [start for start in starts if naming.show_of(" ".join(start)) is not None], None
    label = " ".join(name[len(starts[0]) :]) if starts else ""
    if _TRAILER_WORD.search(label):
        return "trailer"
    if _EXTRA_WORD.search(label) or ((label or film_folder) and _EXTRA_ENDING.search(stem)):
        return "extra"
    return "movie"
