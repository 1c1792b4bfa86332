"""The default preset on YouTube Highlights: the paper's Tables 4 and 5, and the rows of its Tables 2 and 3.

python -m benchmarks.clc_tables [DIR]
"""

from typing import get_args

from rich import print

from benchmarks.clc_data import youtube_highlights
from movielights.clc_model.config import VARIANTS
from movielights.youtube_highlights import run, tables
from movielights.youtube_highlights.dataset import Noise

COMPARED = ("clc", "clc-minus")


def main() -> None:
    directory = youtube_highlights()
    rows = [(noise, variant, [0, 1, 2]) for variant in COMPARED for noise in get_args(Noise)]
    rows += [("clean", variant, [0]) for variant in VARIANTS if variant not in COMPARED]
    results = []
    for noise, variant, seeds in rows:
        results.append(run(directory, noise=noise, variant=variant, seeds=seeds))
        by_seed = (results[-1][f"{figure}_by_seed"] for figure in ("held_out", "best_epoch"))
        held_out, best = (" ".join(f"{value:.2f}" for value in values) for values in by_seed)
        print(f"{noise} {variant}: held-out {held_out}; best epoch {best}")
    print(*tables(results))


if __name__ == "__main__":
    main()
