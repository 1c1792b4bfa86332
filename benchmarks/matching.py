"""Precision and recall of matching on generated trailers, beside the nearest CLIP frame at its best threshold.

    python -m benchmarks.matching WORK_DIR [--part tuning]

The tuning part is the first 250 s of Big Buck Bunny, and the shots of the Tears of Steel teaser that our excerpt of
that film lacks. The held-out part is the rest of Big Buck Bunny, and the excerpt.
"""

import argparse
import json
import re
import tempfile
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from benchmarks import trailer_generator as generator
from benchmarks.harness import build, footage, ids_by_path, test_data
from benchmarks.nearest_frame import nearest_frames
from benchmarks.trailer_generator import Piece
from movielights.storage.store import Store

#: For each film: its footage, the seconds taken from it, and other footage for its trailers' foreign shots.
PARTS = {
    "tuning": {
        "Bunny A": ("bunny", [(0, 250)], "steel trailer"),
        "Steel A": ("steel trailer", [(0.5, 15.7), (21.6, 25.7), (32.3, 35.6)], "sintel trailer"),
    },
    "held-out": {"Bunny B": ("bunny", [(250, 490)], "sintel trailer"), "Steel": ("steel", [(0, 71)], "sintel trailer")},
}
FOREIGN_S = {
    "steel trailer": [(0.6, 2), (2.1, 3.9), (6.6, 9.8), (10, 15.6)],
    "sintel trailer": [(12.4, 13.7), (19, 20.6), (24, 25.6), (32.6, 34.4)],
}
MIXES = 3  # trailers of each film with mixed classic edits, and as many with social ones


@dataclass(frozen=True)
class Claim:
    """That a trailer's shot shows the film from `film_start_s` to `film_end_s`."""

    start_s: float
    end_s: float
    film_start_s: float
    film_end_s: float


def generate(part: str, work: Path) -> dict[str, list[Piece]]:
    """Write the part's library, once, and give the truth of each trailer by its path."""
    truth_file = work / f"{part}.json"
    if not truth_file.exists():
        real, truth = build(test_data() / "films", work / "real-store"), {}
        with tempfile.TemporaryDirectory() as scratch:
            for title, (name, stretches_s, other) in PARTS[part].items():
                random = np.random.default_rng(list(title.encode()))
                source = _source(real, name, stretches_s, Path(scratch, title))
                foreign = generator.read_source(footage()[other], FOREIGN_S[other], Path(scratch, "foreign"))
                folder = work / part / title
                generator.write_film(source, folder / "film.mp4", random, letterboxed=name == "bunny")
                recipes = {edit: [edit] for edit in (*generator.CLASSIC_EDITS, *generator.SOCIAL_EDITS)}
                for number in range(MIXES):
                    recipes[f"mixes {number}"] = generator.mix(random)
                    recipes[f"social mixes {number}"] = generator.social_mix(random)
                for label, edits in recipes.items():
                    path = folder / "trailers" / f"{label.replace(':', ' by ')}.mp4"
                    truth[str(path)] = [
                        asdict(each) for each in generator.write_trailer(source, foreign, edits, path, random)
                    ]
        truth_file.write_text(json.dumps(truth))
    return {path: [Piece(**each) for each in pieces] for path, pieces in json.loads(truth_file.read_text()).items()}


def _source(store: Store, name: str, stretches_s: list[tuple[float, float]], scratch: Path) -> generator.Source:
    shots = store.read("shots", ids_by_path(store)[footage()[name].resolve()]).to_pylist()
    inside = [
        each
        for each in shots
        for start_s, end_s in stretches_s
        if start_s - 0.1 <= each["start_s"] and each["end_s"] <= end_s
    ]
    spans_s = [(each["start_s"], each["end_s"]) for each in inside if each["content"] == "footage"]
    return generator.read_source(footage()[name], spans_s, scratch)


def mark(claims: list[Claim], pieces: list[Piece]) -> tuple[Counter[str], list[float]]:
    """A claim is right if its middle is in the film shot that the trailer shows then. Gives start errors in frames."""
    counts, found, errors = Counter[str](), set(), []
    for claim in claims:
        middle_s = (claim.film_start_s + claim.film_end_s) / 2
        shown = [each for each in pieces if each.start_s < claim.end_s - 0.01 and claim.start_s < each.end_s - 0.01]
        right = [each for each in shown if each.film_shot_s[0] <= middle_s < each.film_shot_s[1]]
        counts["right" if right else "wrong"] += 1
        for piece in right[:1]:
            found.add((piece.start_s, piece.film_s))
            true_s = piece.film_s + piece.speed * max(
                0, (claim.start_s if piece.speed > 0 else claim.end_s) - piece.start_s
            )
            errors.append(abs(claim.film_start_s - true_s) * generator.RATE)
    counts["found"], counts["missed"] = len(found), sum(each.kind == "film" for each in pieces) - len(found)
    return counts, errors


def accepted(store: Store, trailer_id: str) -> list[Claim]:
    return [
        Claim(row["trailer_start_s"], row["trailer_end_s"], row["movie_start_s"], row["movie_end_s"])
        for row in store.read("matches", trailer_id).to_pylist()
        if row["rejected_because"] is None
    ]


def _table(
    claims: dict[str, list[Claim]], truth: dict[str, list[Piece]]
) -> tuple[dict[str, Counter[str]], list[float]]:
    rows, errors = defaultdict(Counter[str]), []
    for path, pieces in truth.items():
        counts, more = mark(claims[path], pieces)
        rows[re.sub(r"(?<=mixes) \d+", "", Path(path).stem.replace(" by ", ":"))].update(counts)
        errors += more
    return {**rows, "all": sum(rows.values(), Counter())}, errors


def cells(counts: Counter[str]) -> str:
    precision = counts["right"] / max(1, counts["right"] + counts["wrong"])
    return f"{precision:.3f} | {counts['found'] / (counts['found'] + counts['missed']):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--part", choices=PARTS, default="held-out")
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    truth = generate(arguments.part, work)
    store = build(work / arguments.part, work / f"{arguments.part}-store")
    ids = ids_by_path(store)

    ours, errors = _table({path: accepted(store, ids[Path(path)]) for path in truth}, truth)
    nearest = {path: nearest_frames(store, ids[Path(path)], Path(path).parents[1] / "film.mp4", work) for path in truth}
    baselines = {}
    for threshold in np.arange(0.5, 1, 0.005):
        claims = {
            path: [Claim(start, end, at, at) for start, end, at, cosine in shots if cosine >= threshold]
            for path, shots in nearest.items()
        }
        baselines[threshold] = _table(claims, truth)[0]
    threshold = min(baselines, key=lambda each: baselines[each]["all"]["wrong"] + baselines[each]["all"]["missed"])

    print("| edit | true shots | precision | recall | baseline precision | baseline recall |\n" + "| --- " * 6 + "|")
    for edit, counts in ours.items():
        figures = f"{cells(counts)} | {cells(baselines[threshold][edit])}"
        print(f"| {edit} | {counts['found'] + counts['missed']} | {figures} |")
    for name, counts in (
        ("MovieLights", ours["all"]),
        (f"baseline at cosine {threshold:.3f}", baselines[threshold]["all"]),
    ):
        print(f"{name}: {counts['wrong']} wrong, {counts['missed']} missed")
    print(f"Start error in frames: median {np.median(errors):.2f}, 90th percentile {np.quantile(errors, 0.9):.1f}")


if __name__ == "__main__":
    main()
