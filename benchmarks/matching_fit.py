"""Fits the weights of the match score, on the tuning part of the generated trailers.

python -m benchmarks.matching_fit WORK_DIR
"""

import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.harness import build, ids_by_path
from benchmarks.matching import generate
from movielights.storage.footage import Footage
from movielights.tasks.matching.align import rival_alignments
from movielights.tasks.matching.retrieve import Retriever
from movielights.tasks.matching.score import signals

RIDGE = 0.002


def main(work: Path) -> None:
    truth, store = generate("tuning", work), build(work / "tuning", work / "tuning-store")
    ids = ids_by_path(store)
    inputs, signs = [], []
    for path, pieces in truth.items():
        trailer, film = (Footage(store, ids[each]) for each in (Path(path), Path(path).parents[1] / "film.mp4"))
        retriever, spans = Retriever(trailer, film), [trailer.span(shot) for shot in range(len(trailer.content))]
        for span, frames in zip(spans, retriever.propose(spans), strict=True):
            for alignment in rival_alignments(trailer, span, film, retriever.candidates(span, frames)):
                middle_s = np.mean([alignment.first_s, alignment.last_s])
                shown = (each.film_shot_s for each in pieces if each.start_s <= middle_s < each.end_s)
                inputs.append(signals(alignment))
                signs.append(1 if any(start <= alignment.film_time_s(middle_s) < end for start, end in shown) else -1)

    margins = np.array(inputs) * np.array(signs)[:, None]
    fit = minimize(lambda w: np.logaddexp(0, -margins @ w).sum() + RIDGE * w[1:] @ w[1:], np.zeros(margins.shape[1]))
    print(f"WEIGHTS = {tuple(fit.x.round(2).tolist())}, from {signs.count(1)} right places of {len(signs)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
