"""Training and scoring on YouTube Highlights, giving the held-out and the best-epoch figure."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from movielights.clc_model.config import PRESETS, VARIANTS, Config, variant_of
from movielights.clc_model.detector import Detector
from movielights.clc_model.metrics import chance_average_precision
from movielights.clc_model.training import mean_average_precision, train
from movielights.clc_model.video import Video
from movielights.storage.errors import UsageError
from movielights.youtube_highlights.dataset import ByDomain, Dataset, Noise

EPOCHS = 50  # as in the CLC paper


def run(
    directory: Path,
    *,
    preset: str = "default",
    noise: Noise = "clean",
    variant: str = "clc",
    seeds: Sequence[int] = (0,),
    device: str = "cpu",
    on_progress: Callable[[float], None] | None = None,
) -> dict[str, Any]:
    """One row of Table 4 or 5 as a JSON-able dict, with every mAP in percent and averaged over `seeds`.

    `held_out_map` is the test score after the preset's own number of epochs, which is fixed beforehand.
    `best_epoch_map` takes each domain's best test score of 50 epochs, so it is chosen on the test set.
    `on_progress` gets the share of the work done, from 0 to 1.
    """
    _check_choice("preset", preset, list(PRESETS))
    _check_choice("noise", noise, get_args(Noise))
    _check_choice("variant", variant, list(VARIANTS))
    if not seeds:
        raise UsageError("Expected at least one seed.")
    dataset = Dataset.open(Path(directory))
    training, test = dataset.training(noise), dataset.test()
    config = variant_of(PRESETS[preset], variant)
    # The paper trains a detector for each domain. The default preset trains one for them all.
    groups = [[domain] for domain in test] if preset == "paper" else [list(test)]
    epochs_done = 0

    def on_epoch(_: object) -> None:
        nonlocal epochs_done
        epochs_done += 1
        if on_progress:
            on_progress(epochs_done / (len(seeds) * len(groups) * EPOCHS))

    def curves_of(seed: int, domains: list[str]) -> NDArray[np.float64]:
        videos = [video for domain in domains for video in training[domain]]
        scored = {domain: test[domain] for domain in domains}
        return domain_curves(videos, scored, replace(config, seed=seed, epochs=EPOCHS), device, on_epoch)

    curves = np.array([np.vstack([curves_of(seed, domains) for domains in groups]) for seed in seeds])
    return {
        "preset": preset,
        "variant": variant,
        "noise": noise,
        "seeds": list(seeds),
        **_summary("held_out", curves[..., config.epochs - 1], list(test)),
        **_summary("best_epoch", curves.max(axis=-1), list(test)),
        "chance_map": float(np.mean([_chance(videos) for videos in test.values()])),
        "training_videos": sum(map(len, training.values())),
        "test_videos": sum(map(len, test.values())),
        "config": {name: value for name, value in asdict(config).items() if name != "seed"},
    }


def domain_curves(
    training: Sequence[Video],
    scored: ByDomain,
    config: Config,
    device: str = "cpu",
    on_epoch: Callable[..., None] | None = None,
) -> NDArray[np.float64]:
    """(domains, epochs): one detector's mAP in percent on the `scored` videos, which do not affect it."""

    def observe(detector: Detector) -> dict[str, Any]:
        return {"maps": [mean_average_precision(detector, videos) for videos in scored.values()]}

    trained = train(training, [], config, device=device, on_epoch=on_epoch, observe=observe)
    return 100 * np.array([curve["maps"] for curve in trained.curves], dtype=np.float64).T


def _summary(name: str, maps: NDArray[np.float64], domains: list[str]) -> dict[str, Any]:
    """`maps` is (seeds, domains)."""
    return {
        f"{name}_map": float(maps.mean()),
        f"{name}_by_seed": maps.mean(axis=1).tolist(),
        f"{name}_by_domain": dict(zip(domains, maps.mean(axis=0).tolist(), strict=True)),
    }


def _chance(videos: list[Video]) -> float:
    return 100 * float(np.nanmean([chance_average_precision(video.labels) for video in videos]))


def _check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"Unknown {name} {value!r}. Choose one of: {', '.join(choices)}.")
