"""A small synthetic library: films with scenes, cuts and sound, trailers cut from them, and annotations.

The highlights are the scenes that are on fire. Like real ones, some trailers miss a highlight or show a quiet scene.
The tags are two kinds of weather. Only one training film gives times, and only for fog.
"""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np

from movielights.demo.footage import RATE, Take, make_scene, pick_weather, title_card, with_weather, write_video
from movielights.storage.atomic import staged
from movielights.storage.errors import UsageError
from movielights.tasks.settings import SETTINGS_FILE

TAGS = ("fog", "rain")
#: Title: (the film's tags, the subset that has times in its tags.csv).
FILMS: dict[str, tuple[Collection[str], Collection[str]]] = {
    "Amber": (TAGS, TAGS),
    "Basalt": (TAGS, TAGS),
    "Cobalt": (TAGS, TAGS),
    "Dune": (["rain"], []),
    "Ember": (["fog", "rain"], ["fog"]),
    "Flint": (["fog"], []),
    "Garnet": ([], []),
    "Heath": (["fog", "rain"], []),
}
_ANNOTATED = 3  # the first three films get a highlights.csv, to serve as test labels
_SCENES, _HIGHLIGHTS = 10, 3  # per film; few, so that the demo is quick
_SETTINGS = '# A synthetic library, made by `movielights demo`.\nsynthetic = true\naudio_encoder = "logmel"\n'


def make_library(library: Path) -> None:
    """Generate the demo library, with fixed seeds. An existing demo library is left unchanged."""
    if library.exists():
        settings = library / SETTINGS_FILE
        if settings.is_file() and settings.read_text().startswith(_SETTINGS.splitlines()[0]):
            return
        raise UsageError(f"{library} is not the demo's own. Name another folder for the demo.")

    def make(seed: int, title: str) -> None:
        tags, timed = FILMS[title]
        make_film(folder / f"{title} (synthetic)", seed, annotated=seed < _ANNOTATED, tags=tags, timed=timed)

    with staged(library) as folder, ThreadPoolExecutor(2) as pool:
        list(pool.map(make, range(len(FILMS)), FILMS))
        (folder / SETTINGS_FILE).write_text(_SETTINGS)


def make_film(
    folder: Path,
    seed: int,
    *,
    scenes: int = _SCENES,
    annotated: bool = False,
    tags: Collection[str] | None = None,
    timed: Collection[str] = (),
) -> None:
    """Write a film, its trailer and, if `annotated`, its true highlights.

    If `tags` is given, the other `TAGS` never occur, and a tags.csv is written with times for those in `timed`.
    """
    random = np.random.default_rng(seed)
    exciting = random.permutation(scenes) < max(1, scenes * _HIGHLIGHTS // _SCENES)
    film, weather, absent = [], [], set() if tags is None else set(TAGS) - set(tags)
    for on_fire in exciting:
        shots = make_scene(random, on_fire)
        weather.append(pick_weather(random) - absent)
        film.append(with_weather(shots, weather[-1], random))
    (folder / "trailers").mkdir(parents=True)
    write_video(folder / f"{folder.name}.mp4", [shot for scene in film for shot in scene])

    shown = [*np.flatnonzero(exciting)[: 2 + seed % 2], *np.flatnonzero(~exciting)[: seed % 3 == 1]]
    picks = [film[scene][shot] for scene in shown for shot in random.choice(len(film[scene]), 2, replace=False)]
    picks = [_regrade(picks[each].cut(3, 21)) for each in random.permutation(len(picks))]
    cut_from_the_film = make_scene(random, True)[0]
    trailer = [title_card("COMING SOON"), *picks, cut_from_the_film, title_card(folder.name)]
    write_video(folder / "trailers" / "trailer.mp4", trailer)

    edges_s = np.cumsum([0, *(sum(len(shot.frames) for shot in scene) / RATE for scene in film)])
    times = [f"{start_s:.3f},{end_s:.3f}" for start_s, end_s in pairwise(edges_s)]
    if annotated:
        rows = [f"{times[scene]},synthetic" for scene in np.flatnonzero(exciting)]
        (folder / "highlights.csv").write_text("\n".join(["start,end,annotator", *rows, ""]))
    if tags is not None:
        found = [(tag, when) for tag in tags for when, has in zip(times, weather, strict=True) if tag in has]
        rows = list(dict.fromkeys(f"{tag},{when if tag in timed else ','}" for tag, when in found))
        (folder / "tags.csv").write_text("\n".join(["tag,start,end", *rows, ""]))


def _regrade(take: Take) -> Take:
    return Take((255 * np.linspace(0, 1, 256) ** 1.2).astype(np.uint8)[take.frames], take.sound)
