"""The commands that run the papers' public benchmarks."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from movielights.clc_model.config import PRESETS, VARIANTS, Config
from movielights.clc_model.tagging.config import TagConfig
from movielights.cli.options import Device, Json
from movielights.storage.errors import UsageError
lazy from movielights import youtube_8m, youtube_highlights
lazy from movielights.cli.show import console
lazy from movielights.tasks.encoders.compute import training_on
lazy from movielights.tasks.progress import by_shares, progress_bar
lazy from movielights.tasks.settings import load_settings
lazy from movielights.youtube_8m.protocol import PAPER

Seeds = Annotated[int, Option(min=1, help="How many seeds to average over.")]
UnusedStore = Annotated[Path | None, Option(hidden=True, help="Every command takes it; this one has no use for it.")]

app = Typer(help="Run a paper's public benchmark.", no_args_is_help=True, rich_markup_mode=None)


@app.command("youtube-highlights")
def run_youtube_highlights(
    folder: Annotated[Path, Argument(metavar="DIR", help="The features and labels, in UMT's layout.")],
    preset: Annotated[Literal["default", "paper"], Option(help="The settings to train with.")] = "default",
    noise: Annotated[
        Literal["clean", "slight", "severe"], Option(help="The training labels, as in Table 5.")
    ] = "clean",
    variant: Annotated[str, Option(help=f"An ablation or a baseline: {', '.join(VARIANTS)}.")] = "clc",
    seeds: Seeds = 1,
    device: Device = None,
    as_json: Json = False,
    store: UnusedStore = None,
) -> None:
    """Train and score CLC on YouTube Highlights, beside Tables 4 and 5 of its paper."""
    with training_on(load_settings(device=device).device, PRESETS[preset]) as chosen, progress_bar(1) as advance:
        options: dict[str, Any] = {"preset": preset, "noise": noise, "variant": variant, "seeds": range(seeds)}
        result = youtube_highlights.run(folder, **options, device=chosen, on_progress=by_shares(advance))
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        console.print(*youtube_highlights.tables([result]), soft_wrap=False)


@app.command("youtube-8m")
def run_youtube_8m(
    folder: Annotated[Path, Argument(metavar="DIR", help="Holds .tfrecord files of any level, at any depth.")],
    seeds: Seeds = 1,
    epochs: Annotated[int, Option(min=1, help="Of pre-training.")] = 5,
    clean_epochs: Annotated[int, Option(min=1, help="Of fine-tuning and of noise learning.")] = 3,
    width: Annotated[int, Option(min=4, help="The models' size: a multiple of 4.")] = TagConfig.width,
    clusters: Annotated[int, Option(min=1, help="Of the poolings.")] = TagConfig.clusters,
    device: Device = None,
    as_json: Json = False,
    store: UnusedStore = None,
) -> None:
    """Train and score the segment classifiers on YouTube-8M, beside Tables 1 to 4 of the noise-learning paper."""
    try:
        config = replace(PAPER, epochs=epochs, clean_epochs=clean_epochs, width=width, clusters=clusters)
    except ValueError as error:
        raise UsageError(f"--{error}") from error
    with training_on(load_settings(device=device).device, Config(width=width)) as chosen, progress_bar(1) as advance:
        result = youtube_8m.run(folder, config, seeds=range(seeds), device=chosen, on_progress=by_shares(advance))
    if as_json:
        print(json.dumps(result, indent=2))
        return
    console.print(*youtube_8m.tables(result), soft_wrap=False)
    console.print(
        f"In percent, on {result['test_segments']:,} held-out {result['level']}s, {result['classes']:,} classes."
    )
    if result["level"] == "video":
        console.print(
            "There is no segment-level file, so whole videos stood in for segments. "
            "These figures do not compare with the published ones."
        )
