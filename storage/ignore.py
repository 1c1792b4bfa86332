"""The files by which Plex, Jellyfin, Kodi and Android are told to leave videos out."""

from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from movielights.storage.naming import folded

IGNORE_FILES = (".nomedia", ".ignore", ".plexignore")


@dataclass(frozen=True)
class IgnoreFile:
    """`paths` are patterns from the file's folder down, and `names` patterns for a file's name alone."""

    path: Path
    paths: GitIgnoreSpec | None = None
    names: GitIgnoreSpec | None = None

    @property
    def hides_all(self) -> bool:
        return self.paths is None

    def verdict(self, path: Path) -> bool | None:
        """True if `path` is ignored, False if a `!` pattern brings it back, and None if no pattern fits."""
        if self.paths is None or (self.names and self.names.match_file(folded(path.name))):
            return True
        return self.paths.check_file(folded("/".join(path.parts[len(self.path.parts) - 1 :]))).include


def read_ignore_file(path: Path) -> IgnoreFile:
    """Raises OSError, or ValueError for text that is not UTF-8 or a pattern that is not valid."""
    kind = path.name.lower()
    text = "" if kind == ".nomedia" else folded(path.read_text(encoding="utf-8-sig"))
    if kind != ".plexignore":
        return IgnoreFile(path, GitIgnoreSpec.from_lines(text.splitlines()) if text.strip() else None)
    # Plex has no `!` patterns, and its patterns with a slash always start from the file's folder.
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    paths = GitIgnoreSpec.from_lines(f"/{line.lstrip('/')}" for line in lines if "/" in line)
    return IgnoreFile(path, paths, GitIgnoreSpec.from_lines(f"/{line}" for line in lines if "/" not in line))


def ignored_by(path: Path, ignore_files: list[IgnoreFile]) -> Path | None:
    """Which of the files above `path`, given from the top down, ignores it. Of each kind, the nearest decides."""
    overruled = set()
    for each in reversed(ignore_files):
        verdict = each.verdict(path)
        if verdict and (each.hides_all or each.path.name.lower() not in overruled):
            return each.path
        if verdict is False:
            overruled.add(each.path.name.lower())
    return None
