"""Ingest beside the stock pipeline, bare decoding and PySceneDetect: the time each takes, and whether they agree.

    python -m benchmarks.ingest [INPUT ...] [--device cuda] [--precision float32] [--offline] [--minutes N] [--alone]

Loading the networks is not timed. PANN has random weights. With --offline so has CLIP, and the inputs are
synthetic, so that it runs with no data and no network. --minutes repeats each input to that length.
--alone times nothing but ingest, since the stock pipeline is slow on a long film.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.harness import ffmpeg, footage, timed
from benchmarks.random_weights import write_clip_checkpoint, write_panns_checkpoint
from benchmarks.stock import Stock, Transitions, frame_at, lead_s, sound_of
from movielights.demo import make_film
from movielights.storage.shots import shot_edges_s
from movielights.storage.store import Store, as_matrix
from movielights.storage.video_id import video_id
from movielights.tasks.catalogue.entries import Entry
from movielights.tasks.encoders.compute import choose_devices
from movielights.tasks.encoders.weights import clip_weights
from movielights.tasks.ingest.features import Ingest
from movielights.tasks.ingest.ingester import Ingester
from movielights.tasks.ingest.runs import runs
from movielights.tasks.media.borders import crop
from movielights.tasks.media.probe import Probe, probe
from movielights.tasks.plan.steps import writing
from movielights.tasks.settings import Settings

#: A minute of Big Buck Bunny, encoded again.
ENCODINGS = {
    "1080p": ("mp4", "-vf scale=1920:1080 -preset veryfast -crf 20"),
    "hevc": ("mkv", "-c:v libx265 -preset ultrafast -x265-params log-level=none"),
    "prores": ("mov", "-c:v prores -profile:v 2 -c:a pcm_s16le"),
}
#: A synthetic film with shots of a feature's length: all of it at 720p, or its start with grain, as on a disc.
SYNTHETIC = {
    "synthetic": ("scale=1280:720", ""),
    "synthetic-1080p": ("scale=1920:1080,noise=c0s=6:c0f=t", "-t 60 -preset veryfast -b:v 12M"),
    "synthetic-4k": (
        "scale=3840:2160,noise=c0s=6:c0f=t",
        "-t 20 -c:v libx265 -preset ultrafast -x265-params log-level=none -pix_fmt yuv420p10le -b:v 25M",
    ),
}
REAL = ["bunny", "steel", "bunny trailer", "steel trailer", "sintel trailer"]


def input_file(name: str, scratch: Path) -> Path:
    if name in SYNTHETIC:
        if not (small := scratch / "small/small.mp4").exists():
            make_film(small.parent, 0, scenes=20)
        filters, options = SYNTHETIC[name]
        slower = f"-vf setpts=3*PTS,fps=24,{filters} -af atempo=0.5,atempo=0.667 {options}"
        ffmpeg("-i", small, *slower.split(), path := scratch / f"{name}.mp4")
        return path
    if name in ENCODINGS:
        suffix, options = ENCODINGS[name]
        ffmpeg("-ss", 360, "-t", 60, "-i", footage()["bunny"], *options.split(), path := scratch / f"{name}.{suffix}")
        return path
    return footage()[name]


def repeated(path: Path, minutes: float, scratch: Path) -> Path:
    ffmpeg("-stream_loop", -1, "-i", path, "-t", 60 * minutes, "-c", "copy", long := scratch / f"long {path.name}")
    return long


def ingest(path: Path, store: Store, ingester: Ingester, settings: Settings) -> str:
    """The pictures and sound steps, from file to store."""
    entry = Entry(video_id(path), path, "trailer" if "trailer" in str(path) else "movie")
    steps, recipe = Ingest(store, entry, settings, ingester), {"encoder": "benchmark", "audio_track": None}
    with writing(store):
        steps.pictures(recipe, recipe)
        steps.sound(recipe)
    return entry.video_id


def compare_cuts(stock: Transitions, cuts: np.ndarray) -> Counter[str]:
    """`cuts` are our shots' first frames. A transition is gradual if the stock network spreads it over 3 frames."""
    counts, unused = Counter[str](), set(cuts.tolist())

    def kind(frame: int) -> str:
        return "gradual" if (stock.spread[max(0, frame - 4) : frame + 4] > 0.5).sum() >= 3 else "hard"

    for start, end in runs(stock.single > 0.5):
        if start > 0 and end < len(stock.single):
            near = sorted(unused & set(range(start - 1, end + 3)), key=lambda each: abs(each - end))
            counts[f"{kind(start)} {'found' if near else 'missed'}"] += 1
            counts["moved"] += bool(near) and kind(start) == "hard" and end - start == 1 and near[0] != end
            unused -= set(near[:1])
    counts.update(f"{kind(cut)} extra" for cut in unused)
    return counts


def compare_embeddings(stock: Stock, video: Probe, store: Store, key: str) -> tuple[list[float], list[float]]:
    """The cosine of each shot's stored embeddings to the stock networks', in float32 and at full quality."""

    def cosine(first: np.ndarray, second: np.ndarray) -> float:
        return float(first @ second / np.linalg.norm(first) / np.linalg.norm(second))

    shots, visual = store.read("shots", key).to_pylist(), store.read("visual_features", key).to_pylist()
    sounds, samples = as_matrix(store.read("audio_features", key)["embedding"]), sound_of(video.path)
    edges = np.round((shot_edges_s(store, key) - video.sound.starts_at_s) * 16_000).astype(int).clip(0)
    pictures = [
        crop(frame_at(video.path, row["frame_s"]), shot["picture_box"]) for shot, row in zip(shots, visual, strict=True)
    ]
    return (
        [
            cosine(stock.embed_picture(each), np.array(row["embedding"]))
            for each, row in zip(pictures, visual, strict=True)
        ],
        [
            cosine(stock.embed_sound(samples[edges[shot] : edges[shot + 1]]), each)
            for shot, each in enumerate(sounds)
            if each.any()
        ],
    )


def detect_adaptive(path: Path) -> None:
    import scenedetect

    scenedetect.detect(str(path), scenedetect.AdaptiveDetector())


def f1(counts: Counter[str], *kinds: str) -> str:
    found, missed, extra = (sum(counts[f"{kind} {end}"] for kind in kinds) for end in ("found", "missed", "extra"))
    return f"{2 * found / max(1, 2 * found + missed + extra):.3f} ({found} found, {missed} missed, {extra} extra)"


def main(
    inputs: list[str], device: str, precision: str, offline: bool, minutes: float | None, alone: bool, scratch: Path
) -> None:
    cnn14 = write_panns_checkpoint(scratch / "panns.pth")
    settings = Settings(device=device, precision=precision, panns_weights=scratch / "panns.pth")
    if offline:
        settings.clip_weights = scratch / "clip.safetensors"
        write_clip_checkpoint(settings.clip_weights)
    stock = Stock(clip_weights(settings), cnn14, str(choose_devices(device)[0]), scratch)
    ingester, store = Ingester(settings), Store(scratch / "store")
    if choose_devices(device)[0].type == "cuda":  # CUDA loads its kernels when they are first used
        make_film(scratch / "first", 1, scenes=2)
        ingest(scratch / "first/first.mp4", store, ingester, settings)
        stock.ingest(scratch / "first/first.mp4", 24)

    cuts, clip, panns = Counter[str](), [], []
    print(
        "| input | length, s | ingest, s | stock ÷ ingest | ingest ÷ decoding | ingest ÷ PySceneDetect |\n"
        + "| --- " * 6
        + "|"
    )
    for name in inputs:
        path = input_file(name, scratch)
        video = probe(repeated(path, minutes, scratch) if minutes else path)
        ours_s, key = timed(ingest, video.path, store, ingester, settings)
        if alone:
            print(f"| {name} | {video.stated_duration_s:.0f} | {ours_s:.1f} |{' not run |' * 3}", flush=True)
            continue
        decoding_s, _ = timed(ffmpeg, "-i", video.path, "-f", "null", "-")
        stock_s, transitions = timed(stock.ingest, video.path, float(video.frame_rate))
        other = "not run" if offline else f"{ours_s / timed(detect_adaptive, video.path)[0]:.1f}"
        figures = " | ".join(f"{each:.1f}" for each in (ours_s, stock_s / ours_s, ours_s / decoding_s))
        print(f"| {name} | {video.stated_duration_s:.0f} | {figures} | {other} |", flush=True)
        if name not in ENCODINGS and not minutes:
            cuts_s = shot_edges_s(store, key)[1:-1] + lead_s(video.path)
            cuts += compare_cuts(transitions, np.round(cuts_s * float(video.frame_rate)).astype(int))
            for cosines, more in zip((clip, panns), compare_embeddings(stock, video, store, key), strict=True):
                cosines += more
    if clip:
        print(f"Transitions F1 {f1(cuts, 'hard', 'gradual')}; gradual ones {f1(cuts, 'gradual')}")
        print(f"Hard cuts on another frame: {cuts['moved']}")
        print(f"CLIP cosine: median {np.median(clip):.4f}, least {min(clip):.4f}. PANN: least {min(panns):.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("inputs", nargs="*", help=", ".join([*REAL, *ENCODINGS, *SYNTHETIC]))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--offline", action="store_true")
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--alone", action="store_true")
    options = parser.parse_args()
    chosen = options.inputs or (["synthetic"] if options.offline else [*REAL, *ENCODINGS])
    with tempfile.TemporaryDirectory() as folder:
        main(chosen, options.device, options.precision, options.offline, options.minutes, options.alone, Path(folder))
