"""What a scan of the library finds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from movielights.storage.schemas import Kind


@dataclass(frozen=True)
class Entry:
    """A video in the library. A trailer's `movies` are those it is filed with; an inbox trailer has none."""

    video_id: str
    path: Path
    kind: Kind
    title: str | None = None
    film_id: str | None = None
    highlights: Path | None = None
    tags: Path | None = None
    movies: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.path.name if self.path.stem == self.title else f"{self.title or 'inbox'}/{self.path.name}"

    @property
    def in_inbox(self) -> bool:
        return self.kind == "trailer" and not self.movies


@dataclass
class Catalogue:
    """`stored` is the `videos` table by id. `skipped`, `waiting` and `failed` give a reason for each file left out.

    Files that are `waiting` need nothing from the user: they are still being copied, or their film is not ready.
    """

    stored: dict[str, dict[str, Any]]
    entries: dict[str, Entry] = field(default_factory=dict)
    skipped: dict[Path, str] = field(default_factory=dict)
    waiting: dict[Path, str] = field(default_factory=dict)
    failed: dict[Path, str] = field(default_factory=dict)
    idle_settings: list[str] = field(default_factory=list)
    reviews: dict[Path, set[str]] = field(default_factory=dict)
    #: For each folded title, its movies, and whether each is a part or an episode. A copy counts under each title.
    titles: dict[str, dict[str, bool]] = field(default_factory=dict)
    #: By `film_id`, why its videos are held to be one film.
    same_film: dict[str, list[str]] = field(default_factory=dict)

    def of_kind(self, kind: Kind) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.kind == kind]
