"""What each step's files should be made from, and so which steps have work to do."""

from dataclasses import dataclass
from pathlib import Path

from movielights.storage.errors import UsageError
from movielights.storage.journal import read_journal
from movielights.storage.schemas import Table
from movielights.storage.store import Recipe, digest
from movielights.tasks.catalogue.scan import Catalogue, Entry
from movielights.tasks.encoders.weights import audio_encoder_id, visual_encoder_id
from movielights.tasks.project import Project
from movielights.tasks.settings import names

#: Raise a step's number when it would give other results than before.
VERSIONS = {"pictures": 2, "sound": 1, "scenes": 1, "matches": 1, "labels": 1}
_PICTURE_TABLES: tuple[Table, ...] = ("shots", "visual_features", "fingerprints", "thumbnails")
_CHANGES = {
    "version": "this release decodes differently",
    "encoder": "the encoder changed",
    "shot_threshold": "`shot_threshold` changed",
    "kind": "it moved between films and trailers",
    "audio_track": "`audio_tracks` changed",
}


@dataclass(frozen=True)
class Job:
    entry: Entry
    recipe: Recipe


class Plan:
    """Each method gives the jobs that a step has left, supposing that the steps before it succeed.

    Ask for a step's jobs when its turn comes: by then the answer leaves out the videos that were `give_up`.
    A plan `for_trailers` puts off new films that have no trailer, and videos that have already proved bad.
    """

    def __init__(
        self, project: Project, catalogue: Catalogue, only: str | None = None, *, for_trailers: bool = False
    ) -> None:
        self.project, self.catalogue = project, catalogue
        self.store, self._settings = project.store, project.settings
        self.visual_encoder = visual_encoder_id(project.settings)
        self.audio_encoder = audio_encoder_id(project.audio_encoder, project.settings)

        entries = catalogue.entries
        self._chosen = {
            key: entry
            for key, entry in entries.items()
            if not only or names(f"*{only}*", title=entry.title or entry.name)
        }
        if only and not self._chosen:
            raise UsageError(f"--only {only!r} matches no title. `build --dry-run` lists them.")
        self._recipes = {key: self._picture_recipe(entry) for key, entry in entries.items()}
        self._undecoded = {
            key
            for key, recipe in self._recipes.items()
            if self.store.recipe("shots", key) != recipe
            or not all(self.store.has(table, key) for table in _PICTURE_TABLES)
        }
        if for_trailers:
            self._chosen = {key: entries[key] for key in self._needed_by_trailers()}
        self.regroup()
        #: The videos whose pictures are stored or about to be, with the digest of their recipe.
        self._usable = {
            key: digest(recipe)
            for key, recipe in self._recipes.items()
            if key in self._chosen or key not in self._undecoded
        }

    def regroup(self) -> None:
        """Follow the catalogue's films, some of which may have proved to be one."""
        self._movies_of: dict[str | None, list[str]] = {}
        for movie in self.catalogue.of_kind("movie"):
            self._movies_of.setdefault(movie.film_id, []).append(movie.video_id)

    def is_chosen(self, entry: Entry) -> bool:
        return entry.video_id in self._chosen

    def give_up(self, entry: Entry) -> None:
        self._usable.pop(entry.video_id, None)

    def put_off(self) -> dict[Path, str]:
        """The videos that have yet to be decoded and are no part of this plan, with what will take them in."""
        left_out = (self.catalogue.entries[key] for key in self._undecoded - self._chosen.keys())
        return {entry.path: "it is not ingested yet, and waits for a `build` that takes it in" for entry in left_out}

    def attempt(self, entry: Entry) -> str:
        """A digest of all that decides whether a video's pictures can be had."""
        return digest([self._recipes[entry.video_id], self._settings.accepts_short(entry.title, entry.path)])

    def pictures(self) -> list[Job]:
        return [Job(entry, self._recipes[key]) for key, entry in self._chosen.items() if key in self._undecoded]

    def sound(self) -> list[Job]:
        return self._left("audio_features", {key: self._sound_recipe(self._chosen[key]) for key in self._keys()})

    def scenes(self) -> list[Job]:
        recipes = {key: {"version": VERSIONS["scenes"], "pictures": self._usable[key]} for key in self._keys("movie")}
        return self._left("scenes", recipes)

    def matches(self) -> list[Job]:
        recipes = {key: self.match_recipe(self._chosen[key], self._movies_for(key)) for key in self._keys("trailer")}
        return self._left("matches", {key: recipe for key, recipe in recipes.items() if recipe["movies"]})

    def labels(self) -> list[Job]:
        """Labels come from every trailer in `matches`, so they follow any that is added, changed or removed."""
        trailers: dict[str, Recipe] = {key: {} for key in self._usable if self.catalogue.entries[key].kind == "movie"}
        pending = {job.entry.video_id: job.recipe for job in self.matches()}
        for trailer in {*self.store.keys("matches"), *pending}:
            recipe = pending.get(trailer) or self.store.recipe("matches", trailer) or {}
            for movie in [] if recipe["searching"] else trailers.keys() & recipe["movies"].keys():
                trailers[movie][trailer] = digest(recipe)
        recipes = {
            key: {
                "version": VERSIONS["labels"],
                "pictures": self._usable[key],
                "scenes": VERSIONS["scenes"],
                "trailers": each,
            }
            for key, each in trailers.items()
            if key in self._chosen or self.store.has("scenes", key)
        }
        return self._left("labels", recipes)

    def match_recipe(self, trailer: Entry, movies: list[str] | None) -> Recipe:
        """With `movies` None, it is of a search of all films that found none."""
        searched = [each.video_id for each in self.catalogue.of_kind("movie")] if movies is None else movies
        vetoes = [each for each in self._settings.veto if names(each.trailer, path=trailer.path)]
        return {
            "version": VERSIONS["matches"],
            "pictures": self._usable[trailer.video_id],
            "searching": movies is None,
            "movies": {key: self._usable[key] for key in searched if key in self._usable},
            "vetoes_s": [each.at_s for each in vetoes],
        }

    def movies_of(self, film_id: str | None) -> list[str]:
        return self._movies_of.get(film_id, [])

    def decoded_again(self) -> dict[str, int]:
        """For each reason, how many films would be decoded again that were stored whole."""
        films: dict[str, set[str]] = {}
        steps: list[tuple[Table, str, list[Job]]] = [
            ("shots", "picture", self.pictures()),
            ("audio_features", "sound", self.sound()),
        ]
        for table, part, jobs in steps:
            for job in jobs:
                if job.entry.kind == "movie" and (before := self.store.recipe(table, job.entry.video_id)):
                    for name in _CHANGES.keys() & {name for name in before if before[name] != job.recipe.get(name)}:
                        films.setdefault(f"{part}, because {_CHANGES[name]}", set()).add(job.entry.video_id)
        return {reason: len(keys) for reason, keys in films.items()}

    def _needed_by_trailers(self) -> list[str]:
        refused, entries = read_journal(self.store).refused, self.catalogue.entries
        untried = [key for key in entries if key not in refused or refused[key] != self.attempt(entries[key])]
        shown = {movie for key in untried for movie in entries[key].movies}
        return [
            key for key in untried if entries[key].kind == "trailer" or key in shown or self.store.has("shots", key)
        ]

    def _keys(self, kind: str | None = None) -> list[str]:
        return [key for key, entry in self._chosen.items() if key in self._usable and kind in (None, entry.kind)]

    def _left(self, table: Table, recipes: dict[str, Recipe]) -> list[Job]:
        return [
            Job(self.catalogue.entries[key], recipe)
            for key, recipe in recipes.items()
            if self.store.recipe(table, key) != recipe
        ]

    def _movies_for(self, trailer_id: str) -> list[str] | None:
        """The movies to match a trailer against, or None for an inbox trailer whose film is still to find."""
        entries = self.catalogue.entries
        if not entries[trailer_id].in_inbox:
            return list(entries[trailer_id].movies)
        if self.store.has("matches", trailer_id):
            rows = self.store.read("matches", trailer_id, ["movie_id", "rejected_because"]).to_pylist()
            for row in rows:
                if row["rejected_because"] is None and row["movie_id"] in self._usable:
                    return self.movies_of(entries[row["movie_id"]].film_id)
        return None

    def _picture_recipe(self, entry: Entry) -> Recipe:
        return {
            "version": VERSIONS["pictures"],
            "video_id": entry.video_id,
            "kind": entry.kind,
            "encoder": self.visual_encoder,
            "shot_threshold": self._settings.shot_threshold,
        }

    def _sound_recipe(self, entry: Entry) -> Recipe:
        return {
            "version": VERSIONS["sound"],
            "pictures": self._usable[entry.video_id],
            "encoder": self.audio_encoder,
            "audio_track": self._settings.audio_track(entry.title if entry.kind == "movie" else None, entry.path),
        }
