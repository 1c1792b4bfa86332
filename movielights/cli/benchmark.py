"""The commands that run the papers' public benchmarks."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from clc_model.config import PRESETS, VARIANTS
from movielights.cli.options import Device, Json

app = Typer(help="Run a paper's public benchmark.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def youtube_highlights(
    folder: Annotated[Path, Argument(metavar="DIR", help="The features and labels, in UMT's layout.")],
    preset: Annotated[Literal["default", "paper"], Option(help="The settings to train with.")] = "default",
    noise: Annotated[
        Literal["clean", "slight", "severe"], Option(help="The training labels, as in Table 5.")
    ] = "clean",
    variant: Annotated[str, Option(help=f"An ablation or a baseline: {', '.join(VARIANTS)}.")] = "clc",
    seeds: Annotated[int, Option(min=1, help="How many seeds to average over.")] = 1,
    device: Device = None,
    as_json: Json = False,
    store: Annotated[
        Path | None, Option(hidden=True, help="Every command takes it; this one has no use for it.")
    ] = None,
) -> None:
    """Train and score CLC on YouTube Highlights, beside Tables 4 and 5 of its paper."""
    from movielights.cli.show import console
    from movielights.youtube_highlights import run, tables
    from tasks.compute import training_on
    from tasks.progress import by_shares, progress_bar
    from tasks.settings import load_settings

    with training_on(load_settings(device=device).device, PRESETS[preset]) as chosen, progress_bar(1) as advance:
        result = run(
            folder,
            preset=preset,
            noise=noise,
            variant=variant,
            seeds=range(seeds),
            device=chosen,
            on_progress=by_shares(advance),
        )
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        console.print(*tables([result]), soft_wrap=False)
