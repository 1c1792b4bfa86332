"""A small synthetic library: films with scenes, cuts and sound, trailers cut from them, and annotations.

The highlights are the scenes that are on fire. As real trailers do, these miss some and show a quiet moment too.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from movielights.demo.footage import RATE, Clip, make_scene, title_card, with_weather, write_video
from storage.errors import UsageError
from tasks.settings import SETTINGS_FILE

TITLES = ["Amber", "Basalt", "Cobalt", "Dune", "Ember", "Flint", "Garnet", "Heath"]
_ANNOTATED = 3
_SCENES, _HIGHLIGHTS = 10, 3
_SETTINGS = '# A synthetic library, made by `movielights demo`.\nsynthetic = true\naudio_encoder = "logmel"\n'


def make_library(library: Path) -> None:
    """Always the same library. One that is already there is left as it is."""
    if library.exists():
        settings = library / SETTINGS_FILE
        if settings.is_file() and settings.read_text().startswith(_SETTINGS.splitlines()[0]):
            return
        raise UsageError(f"{library} is not the demo's own. Name another folder for the demo.")
    unfinished = library.with_name(".unfinished-demo-library")
    shutil.rmtree(unfinished, ignore_errors=True)
    with ThreadPoolExecutor(2) as pool:
        folders = [unfinished / f"{title} (synthetic)" for title in TITLES]
        list(pool.map(lambda seed: make_film(folders[seed], seed, annotated=seed < _ANNOTATED), range(len(TITLES))))
    (unfinished / SETTINGS_FILE).write_text(_SETTINGS)
    unfinished.rename(library)


def make_film(folder: Path, seed: int, *, scenes: int = _SCENES, annotated: bool = False) -> None:
    """Write a film, its trailer and, if `annotated`, its true highlights."""
    random = np.random.default_rng(seed)
    exciting = random.permutation(scenes) < max(1, scenes * _HIGHLIGHTS // _SCENES)
    film = [with_weather(make_scene(random, on_fire), random) for on_fire in exciting]
    (folder / "trailers").mkdir(parents=True)
    write_video(folder / f"{folder.name}.mp4", [shot for scene in film for shot in scene])

    shown = [*np.flatnonzero(exciting)[: 2 + seed % 2], *np.flatnonzero(~exciting)[: seed % 3 == 1]]
    picks = [film[scene][shot] for scene in shown for shot in random.choice(len(film[scene]), 2, replace=False)]
    picks = [_regrade(picks[each].cut(3, 21)) for each in random.permutation(len(picks))]
    cut_from_the_film = make_scene(random, True)[0]
    trailer = [title_card("COMING SOON"), *picks, cut_from_the_film, title_card(folder.name)]
    write_video(folder / "trailers" / "trailer.mp4", trailer)

    if annotated:
        edges_s = np.cumsum([0, *(sum(len(shot.frames) for shot in scene) / RATE for scene in film)])
        rows = [f"{edges_s[scene]:.3f},{edges_s[scene + 1]:.3f},synthetic" for scene in np.flatnonzero(exciting)]
        (folder / "highlights.csv").write_text("\n".join(["start,end,annotator", *rows, ""]))


def _regrade(clip: Clip) -> Clip:
    return Clip((255 * np.linspace(0, 1, 256) ** 1.2).astype(np.uint8)[clip.frames], clip.sound)
