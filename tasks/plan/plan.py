"""Working out which steps have work to do, by comparing each file's recipe with the one that it should have."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from movielights.storage.errors import UsageError
from movielights.storage.journal import read_journal
from movielights.storage.schemas import Kind
from movielights.storage.store import Recipe, Store, digest
from movielights.storage.video_id import stamp
from movielights.tasks.catalogue.entries import Catalogue, Entry
from movielights.tasks.encoders.registry import encoder_ids
from movielights.tasks.project import Project
from movielights.tasks.settings import names
lazy from movielights.tasks.ingest.features import Ingest

_CAUSES = {
    "encoder": "the encoder changed",
    "shot_threshold": "`shot_threshold` changed",
    "kind": "it moved between films and trailers",
    "audio_track": "`audio_tracks` changed",
}


@dataclass(frozen=True, kw_only=True)
class Step:
    """Makes the tables that it `writes` from those that it `reads`, for each video of some `kinds`.

    `recipe` gives all else that a video's files depend on, or None if it gets none. Raise `version` when the step would
    give other results than before. A step that is run `for_all` does not heed `--only`. Before one
    that works `by_film`, the new videos are compared and grouped into films.
    """

    name: str
    version: int = 1
    kinds: tuple[Kind, ...] = ("movie", "trailer")
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...]
    recipe: Callable[[Plan, Entry], Recipe | None] = lambda plan, video: {}
    run: Callable[[Job], None]
    decodes: Literal["picture", "sound"] | None = None
    for_all: bool = False
    by_film: bool = False


@dataclass(frozen=True)
class Job:
    """One step's work on one video. The job of a step that decodes is given `ingest` when its turn comes."""

    plan: Plan
    entry: Entry
    recipe: Recipe
    ingest: Ingest = None  # type: ignore[assignment]

    @property
    def key(self) -> str:
        return self.entry.video_id

    @property
    def store(self) -> Store:
        return self.plan.store


class Plan:
    """`jobs` has each step's work, supposing that the steps before it succeed. `revise` brings it up to date.

    A plan `for_trailers` puts off new films that have no trailer, and videos that have proved bad before.
    """

    def __init__(
        self,
        project: Project,
        catalogue: Catalogue,
        steps: Sequence[Step],
        only: str | None = None,
        for_trailers: bool = False,
    ) -> None:
        self.project, self.catalogue, self.steps = project, catalogue, steps
        self.store, self.settings, self.encoders = project.store, project.settings, encoder_ids(project.settings)
        entries = catalogue.entries.items()
        self.chosen = {key for key, each in entries if not only or names(f"*{only}*", title=each.title or each.name)}
        if only and not self.chosen:
            raise UsageError(f"--only {only!r} matches no title. `build --dry-run` lists them.")
        if for_trailers:
            self.chosen = self._needed_by_trailers()
        #: The name of the step and the id of the video, for each job that failed.
        self.failed: set[tuple[str, str]] = set()
        self.renew({})

    def renew(self, misread: dict[str, list[str]]) -> None:
        """Revise the plan, so that it decodes again these videos, which an earlier release decoded."""
        self._renewed = {key for key in misread if key in self.chosen}
        self.revise()

    def revise(self) -> None:
        self.jobs: dict[str, list[Job]] = {step.name: [] for step in self.steps}
        #: For each table, the recipe that each video's file has or is about to have.
        self.expected: dict[str, dict[str, Recipe]] = defaultdict(dict)
        self._due: dict[str, set[str]] = defaultdict(set)
        for name in ("films", "trailers"):
            vars(self).pop(name, None)
        for step in self.steps:
            self._plan(step)

    def made_from(self, table: str, entry: Entry) -> str:
        """A digest of the expected recipe of a video's file, for the recipes of later steps."""
        return digest(self.expected[table][entry.video_id])

    @cached_property
    def films(self) -> list[dict[str, str]]:
        """Each film's movies that can be matched, with what their embeddings are made from."""
        films: dict[str | None, dict[str, str]] = defaultdict(dict)
        for movie in sorted(self.catalogue.of_kind("movie"), key=lambda each: each.video_id):
            if movie.video_id in self.expected["visual_features"]:
                films[movie.film_id][movie.video_id] = self.made_from("visual_features", movie)
        return list(films.values())

    @cached_property
    def trailers(self) -> dict[str, dict[str, str]]:
        """For each movie, the trailers that are matched against it, with what their matches are made from."""
        trailers: dict[str, dict[str, str]] = defaultdict(dict)
        for trailer, recipe in (self.store.recipes("matches") | self.expected["matches"]).items():
            for movie in recipe.get("movies", ()):
                trailers[movie][trailer] = digest(recipe)
        return trailers

    def put_off(self) -> dict[Path, str]:
        """The videos that have no shots and are left out of this plan, each with the reason to show."""
        left_out = self.catalogue.entries.keys() - self.chosen - self.expected["shots"].keys()
        why = "it is not ingested yet, and waits for a `build` that takes it in"
        return {self.catalogue.entries[key].path: why for key in left_out}

    def attempt(self, entry: Entry) -> str:
        """A digest of all that decides whether a video can be decoded."""
        return digest([self.steps[0].version, stamp(entry.path), self.settings.accepts_short(entry.title, entry.path)])

    def decoded_again(self) -> dict[str, int]:
        """For each reason, how many stored films would be decoded again."""
        films = defaultdict(set)
        for step in filter(lambda step: step.decodes, self.steps):
            stored = self.store.recipes(step.writes[0])
            for job in self.jobs[step.name]:
                before = stored.get(job.key, job.recipe)
                for name in job.recipe.keys() & _CAUSES.keys() if job.entry.kind == "movie" else ():
                    if before.get(name) != job.recipe[name]:
                        films[f"{step.decodes}, because {_CAUSES[name]}"].add(job.key)
        return {reason: len(keys) for reason, keys in films.items()}

    def _plan(self, step: Step) -> None:
        stored = self.store.recipes(step.writes[0])
        whole = set(stored).intersection(*map(self.store.keys, step.writes[1:]))
        for key, entry in self.catalogue.entries.items():
            inputs = [table for table in step.reads if table != "matches"]  # which is keyed by trailer
            if entry.kind not in step.kinds or not all(key in self.expected[table] for table in inputs):
                continue
            if (recipe := step.recipe(self, entry)) is None:
                continue
            # A stored recipe may say more than is asked, and an upgrade alone never causes a decode.
            asked = recipe if step.decodes and key not in self._renewed else recipe | {"version": step.version}
            if key in whole and stored[key] | asked == stored[key] and not any(key in self._due[at] for at in inputs):
                recipe = stored[key]
            elif (key in self.chosen or step.for_all) and (step.name, key) not in self.failed:
                self.jobs[step.name].append(Job(self, entry, recipe := {"version": step.version} | recipe))
                for table in step.writes:
                    self._due[table].add(key)
            else:
                continue
            for table in step.writes:
                self.expected[table][key] = recipe

    def _needed_by_trailers(self) -> set[str]:
        refused, entries = read_journal(self.store).refused, self.catalogue.entries
        untried = {key: each for key, each in entries.items() if refused.get(key) != self.attempt(each)}
        needed = {*self.store.keys("shots"), *(movie for each in untried.values() for movie in each.movies)}
        return {key for key, each in untried.items() if each.kind == "trailer" or key in needed}
