"""Which title each video has: its folder's name, or its own without the marks of parts, versions and episodes."""

from collections import Counter
from itertools import takewhile

from movielights.storage import naming
from movielights.storage.naming import GAP, YEAR, folded, pattern, short_names, starts_with, words

_VERSION = pattern(rf"(?<=\(\d{{4}}\)) - .*|{GAP}*\{{edition-.*")
EDITION = pattern(rf"{GAP}*\{{edition-[^}}]*\}}")
_SMALL_WORDS = {"the", "a", "an", "of", "and", "in"}


def titles(stems: list[str], folder_name: str | None, *, is_shelf: bool = False) -> list[str]:
    """The title of each video in a folder, which is the folder's name if they are all of one film.

    It is "" for a name that is only a mark, such as `S01E01`.
    """
    found = _own_titles(stems)
    if not folder_name:
        return found
    # Jellyfin takes any `Film - Label` for a version. With no plain `Film`, they may be the films of a franchise.
    prefix = f"{folded(folder_name)} - " if folded(folder_name) in map(folded, found) else None
    for at, stem in enumerate(stems):
        is_labelled = prefix and folded(stem).startswith(prefix) and len(short_names(stem)) == 1  # it has no year
        if is_labelled or naming.is_named_after(stem, folder_name):
            found[at] = folder_name
    if len(set(map(folded, found))) == 1 and not only_file_names_film(found[0], folder_name, is_shelf=is_shelf):
        return [folder_name] * len(found)
    return found


def only_file_names_film(title: str, folder_name: str, *, is_shelf: bool) -> bool:
    """As `Speed` does in `Action` or `S`, and `Speed (1994)` in any folder but `Speed` or `Speed.1994.720p`."""
    if YEAR.search(folder_name):
        return False
    folder = words(folder_name)
    if is_shelf or (len(folder_name) == 1 and folded(title).startswith(folded(folder_name))):
        return _bare(title) != folder and (title[:1].isdigit() or not naming.PLAIN_NAME.fullmatch(title))
    year = YEAR.search(title)
    return bool(year and not starts_with(folder, words(title[: year.start()])))


def are_unrelated(stems: list[str], folder_name: str) -> bool:
    """Whether the videos in several folders of one name are different films, none of which has that name."""
    found = [title for title in _own_titles(stems) if not naming.PLAIN_NAME.fullmatch(title)]
    if len(found) < 2 or any(set(words(title)).issuperset(words(folder_name)) for title in found):
        return False
    return set.intersection(*(set(_bare(title)) for title in found)) <= _SMALL_WORDS


def is_piece(stem: str, title: str) -> bool:
    """Whether a name marks a part or an episode of `title`. In `Dune Part 2`, the mark belongs to the title."""
    is_marked = naming.show_of(stem) is not None or naming.part_of(stem) is not None
    return is_marked and not starts_with(words(title), words(stem))


def _bare(title: str) -> tuple[str, ...]:
    """A title's words, up to its year or format: `heat` of `Heat.1080p.BluRay`."""
    return tuple(takewhile(lambda word: not naming.VERSION_WORD.fullmatch(word), short_names(title)[0]))


def _own_titles(stems: list[str]) -> list[str]:
    parts = [naming.part_of(stem) for stem in stems]
    sets = [part and (folded(part.film), folded(part.rest)) for part in parts]
    sizes, begun = Counter(sets), {each for each, part in zip(sets, parts, strict=True) if part and part.is_first}
    found = []
    for stem, part, each in zip(stems, parts, sets, strict=True):
        if (show := naming.show_of(stem)) is not None:
            found.append(show)
        # With no first part, `Part 2` is a sequel. `Part 1 - Its Name` is a film unless other parts end alike.
        elif part and each in begun and (not part.rest or sizes[each] > 1):
            found.append(_VERSION.sub("", part.film))
        else:
            found.append(_VERSION.sub("", stem))
    return found
