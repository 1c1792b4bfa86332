"""Recall and time when the film of `benchmarks.matching` is hidden in two hours of other footage.

    python -m benchmarks.matching_long WORK_DIR [--part tuning]     # after benchmarks.matching

The other footage is synthetic: the part's films upside down, each time under another crop. Its shots keep their
embeddings, with noise, so CLIP cannot tell them from the true ones.
"""

import argparse
import re
import shutil
from collections import Counter, defaultdict
from itertools import count, cycle
from pathlib import Path

import numpy as np
from scipy.ndimage import affine_transform

from benchmarks.harness import ffmpeg, ids_by_path, timed
from benchmarks.matching import PARTS, Claim, cells, generate, mark
from movielights.storage import fingerprints
from movielights.storage.footage import Footage
from movielights.storage.store import Store
from movielights.storage.video_id import video_id
from movielights.tasks.catalogue.entries import Entry
from movielights.tasks.ingest.features import Ingest
from movielights.tasks.ingest.ingester import Ingester
from movielights.tasks.matching.verdict import match_shots
from movielights.tasks.settings import Settings

STYLES = "none|zoom|crop 9 by 16|on blur|split screen|panning|huge titles|three frames|reversed"


def write_long_film(store: Store, key: str, others: list[str]) -> str:
    random, films = np.random.default_rng(0), [Footage(store, each) for each in (key, *others)]
    shots, embeddings, blocks, start_s = [], [], [], 0.0
    for copy, film in zip(count(), cycle(films), strict=False):
        if start_s > 7200:
            break
        pixels, vectors = film.pixels(np.arange(len(film.times_s))), film.embeddings
        if copy:
            scale = np.array([1, -1, random.choice([-1, 1])]) * [1, *random.uniform(0.6, 1, 2)]
            middle = np.array([0, 13, 23.5])
            pixels = affine_transform(
                pixels, scale, middle * (1 - scale) + [0, 0, random.uniform(-4, 4)], order=1, mode="mirror"
            )
            vectors = vectors + random.normal(0, 0.02, vectors.shape).astype(np.float32)
        for part in np.array_split(np.arange(len(pixels)), 1 + len(pixels) // 256):
            blocks.append(
                {"times_s": start_s + film.times_s[part], "pixels": fingerprints.pack(pixels[part].astype(np.uint8))}
            )
        embeddings += [{"embedding": each / np.linalg.norm(each)} for each in vectors]
        for shot, content in enumerate(film.content):
            edges_s = dict(zip(("start_s", "end_s"), start_s + film.edges_s[shot : shot + 2], strict=True))
            shots.append(edges_s | {"content": content, "picture_box": films[0].usual_box})
        start_s += film.edges_s[-1]
    tables = {
        "videos": store.read("videos", key).to_pylist(),
        "shots": shots,
        "fingerprints": blocks,
        "visual_features": embeddings,
    }
    for table, rows in tables.items():
        store.write_rows(table, f"long {key}", rows, {})
    return f"long {key}"


def ingest_repeated(store: Store, trailer: Path, work: Path) -> str:
    ffmpeg("-stream_loop", -1, "-i", trailer, "-t", 150, "-c", "copy", path := work / "long trailer.mp4")
    settings = Settings(audio_encoder="logmel")
    with store.writing():
        Ingest(store, Entry(key := video_id(path), path, "trailer"), settings, Ingester(settings)).pictures(
            {}, {"encoder": ""}
        )
    return key


def main(work: Path, part: str) -> None:
    truth = generate(part, work)
    shutil.rmtree(work / "long-store", ignore_errors=True)
    store = Store(shutil.copytree(work / f"{part}-store", work / "long-store"))
    ids, rows = ids_by_path(store), defaultdict(Counter[str])
    keys = {title: ids[work / part / title / "film.mp4"] for title in PARTS[part]}
    for title, key in keys.items():
        with store.writing():
            long = write_long_film(store, key, [each for each in keys.values() if each != key])
        for path, pieces in truth.items():
            if title in path and re.search(STYLES, style := Path(path).stem):
                verdicts = match_shots(Footage(store, ids[Path(path)]), Footage(store, long))
                matched = [each for each in verdicts if each.movie_shots]
                claims = [Claim(at.span.start_s, at.span.end_s, at.movie_start_s, at.movie_end_s) for at in matched]
                rows[style].update(mark(claims, pieces)[0])
        for edit in ("crop 16 by 9", "9 by 16 on blur"):
            trailer = Footage(store, ingest_repeated(store, work / part / title / "trailers" / f"{edit}.mp4", work))
            used_s, _ = timed(match_shots, trailer, Footage(store, long))
            print(f"{title}, {edit}, repeated to 2.5 minutes and {len(trailer.content)} shots: {used_s:.1f} s")
    print("| edit | precision | recall |\n" + "| --- " * 3 + "|")
    for style, counts in (rows | {"all": sum(rows.values(), Counter())}).items():
        print(f"| {style} | {cells(counts)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--part", choices=PARTS, default="held-out")
    arguments = parser.parse_args()
    main(arguments.work.resolve(), arguments.part)
