"""Fits the match score's weights for narrow panes, on the tuning part of the generated trailers.

python -m benchmarks.matching_fit WORK_DIR
"""

import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

from benchmarks.harness import build, ids_by_path
from benchmarks.matching import generate
from movielights.storage.footage import Footage
from movielights.tasks.matching import search
from movielights.tasks.matching.score import WEIGHTS, narrow_signals, score_of, signals
from movielights.tasks.matching.verdict import match_shots


def main(work: Path) -> None:
    """Every alignment in a wrong place counts. Of those in a right one, only each piece's best does."""
    truth, store = generate("tuning", work), build(work / "tuning", work / "tuning-store")
    ids, right, wrong = ids_by_path(store), {}, []
    for path, pieces in truth.items():
        with patch.object(search, "score_of", wraps=score_of) as scored:
            match_shots(*(Footage(store, ids[each]) for each in (Path(path), Path(path).parents[1] / "film.mp4")))
        for alignment in sorted((call.args[0] for call in scored.call_args_list), key=score_of):
            middle_s = np.mean([alignment.first_s, alignment.last_s])
            shown = (each for each in pieces if each.start_s <= middle_s < each.end_s)
            if found := [
                each for each in shown if each.film_shot_s[0] <= alignment.film_time_s(middle_s) < each.film_shot_s[1]
            ]:
                right[path, found[0].film_s] = alignment
            else:
                wrong.append(alignment)

    alignments, signs = [*right.values(), *wrong], np.repeat([1, -1], [len(right), len(wrong)])
    logits, inputs = np.array(list(map(signals, alignments))) @ WEIGHTS, np.array(list(map(narrow_signals, alignments)))
    fit = minimize(lambda weights: np.logaddexp(0, -signs * (logits + inputs @ weights)).sum(), np.zeros(2))
    print(f"NARROW_WEIGHTS = {tuple(fit.x.round(2).tolist())}, from {len(right)} right places of {len(signs)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
