"""How often real frames with synthetic titles, credits, subtitles and signs on them are marked as titled.

    TEST_DATA_DIR=DIR python -m benchmarks.titles [--fit]

The settings are chosen on `CHOOSING`. `SCORING` has other shots and other fonts. Neither has any text of its own.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from scipy.special import expit

from benchmarks.harness import ffmpeg, footage
from benchmarks.lettering import KINDS, fonts, lettered
from movielights.tasks.encoders.clip import Clip
from movielights.tasks.encoders.compute import Compute
from movielights.tasks.encoders.title_prompts import TITLE_WEIGHTS
from movielights.tasks.encoders.weights import clip_weights
from movielights.tasks.ingest.content import have_titles, middle_contents, title_area
from movielights.tasks.media.borders import crop, picture_box
from movielights.tasks.settings import Settings

RIDGE = 30  # strong, since the frames are of only three films


@dataclass(frozen=True)
class Material:
    """Each of the `stretches` is a video, a start and an end in seconds, and a number of frames to take."""

    stretches: list[tuple[str, float, float, int]]
    faces: list[Path]

    def samples(self) -> Iterator[list[np.ndarray]]:
        """For each frame, a copy with each of the `KINDS` of text."""
        random = np.random.default_rng(0)
        for name, start_s, end_s, count in self.stretches:
            for time_s in np.linspace(start_s, end_s, count, endpoint=False):
                options = ["-frames:v", 1, "-vf", "scale=640:-2", "-pix_fmt", "rgb24", "-f", "rawvideo", "-"]
                pixels = np.frombuffer(ffmpeg("-ss", time_s, "-i", footage()[name], *options), np.uint8)
                frame = Image.fromarray(crop(pixels := pixels.reshape(-1, 640, 3), picture_box([pixels])))
                yield [np.asarray(lettered(frame, kind, self.faces, random)) for kind in KINDS]


CHOOSING = Material(
    [
        ("bunny", 40, 260, 70),
        ("steel", 0, 35, 60),
        ("sintel trailer", 3, 9, 8),
        ("sintel trailer", 12, 27, 28),
        ("sintel trailer", 30, 39, 14),
    ],
    fonts(
        "DejaVuSans",
        "DejaVuSans-Bold",
        "DejaVuSerif-Bold",
        "DejaVuSansMono-Bold",
        "STIXGeneralItalic",
        "cmb10",
        "cmss10",
    ),
)
SCORING = Material(
    [("bunny", 262, 486, 24), ("steel", 37, 69, 18), ("steel trailer", 1.5, 25, 8)],
    fonts("DejaVuSans-BoldOblique", "DejaVuSerif", "STIXGeneralBol", "cmr10", "cmtt10"),
)


def fit(clip: Clip) -> None:
    """Print the weights of a logistic regression, found by Newton's method."""
    logits = np.vstack([clip.title_logits(clip.embed(list(map(title_area, each)))) for each in CHOOSING.samples()])
    titled, mean = np.resize(np.isin(KINDS, ["title", "credit"]), len(logits)), logits.mean(axis=0)
    terms = np.column_stack([logits - mean, np.ones(len(logits))])
    weights, ridge = np.zeros(len(mean) + 1), 2 * RIDGE * np.diag([1] * len(mean) + [0])
    for _ in range(10):
        chances = expit(terms @ weights)
        hessian = (terms.T * chances * (1 - chances)) @ terms + ridge
        weights -= np.linalg.solve(hessian, terms.T @ (chances - titled) + ridge @ weights)
    rounded = weights[:-1].round(2)
    print("TITLE_WEIGHTS =", dict(zip(TITLE_WEIGHTS, rounded.tolist(), strict=True)))
    print(f"TITLE_BIAS = {weights[-1] - mean @ rounded:.2f}")


def report(clip: Clip) -> None:
    """Print how many frames would be marked, in an opening and at the middle of a later shot."""
    opening, middle = [], []
    for pictures in SCORING.samples():
        opening.append(have_titles(pictures, clip))
        embeddings = clip.embed(list(map(Image.fromarray, pictures)))
        middle.append(middle_contents([[each] for each in pictures], embeddings, clip))
    print(f"| text, on {len(opening)} frames | titled in an opening | titled at a shot's middle | or a card there |")
    for kind, found, contents in zip(KINDS, np.transpose(opening), np.transpose(middle), strict=True):
        print(f"| {kind} | {found.sum()} | {np.sum(contents == 'titled')} | {np.sum(contents == 'card')} |")


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the marking of titles, or fit its weights.")
    parser.add_argument("--fit", action="store_true")
    (fit if parser.parse_args().fit else report)(Clip(clip_weights(Settings()), Compute(torch.device("cpu"))))


if __name__ == "__main__":
    main()
