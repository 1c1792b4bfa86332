"""Cuts trailers with known truth from real footage, under the edits that trailer editors make.

The film is 2.39:1 and lacks a fifth of the footage's shots. Each trailer has shots of the film, and as
distractors shots that the film lacks, shots of other footage, and a title card.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import ffmpeg
import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

RATE, WIDTH, HEIGHT = 24, 640, 268
TRUE_SHOTS, WITHHELD_SHOTS, FOREIGN_SHOTS = 14, 3, 2

#: The shape of the picture, and of the frame around it.
FRAMINGS = {
    "letterbox": ((640, 268), (640, 360)),
    "pillarbox": ((360, 270), (480, 270)),
    "crop 16:9": ((480, 270), (480, 270)),
    "crop 1:1": ((270, 270), (270, 270)),
    "crop 9:16": ((152, 270), (152, 270)),
}
LOOKS = [
    "zoom",
    "mirror",
    "regrade",
    "black and white",
    "subtitles and logo",
    "large text",
    "unfinished render",
]
TIMINGS = ["slow", "fast", "fades", "dissolves", "six frames"]
EDITS = ["none", "compressed", *FRAMINGS, *LOOKS, *TIMINGS]


@dataclass(frozen=True)
class Piece:
    """From `start_s` to `end_s`, a trailer shows the film from `film_s` at `speed`; or, with None, not the film."""

    start_s: float
    end_s: float
    kind: str
    film_s: float | None = None
    speed: float = 1.0
    film_shot_s: tuple[float, float] = (0.0, 0.0)


@dataclass
class Source:
    """(frames, 268, 640, 3) pictures, and the first and last-but-one frame of each shot."""

    frames: np.ndarray
    shots: list[tuple[int, int]]
    withheld: list[tuple[int, int]] = field(default_factory=list)


def read_source(path: Path, shots_s: list[tuple[float, float]], scratch: Path) -> Source:
    """The middle band of the picture, through a file so as not to fill the memory."""
    picture = ffmpeg.input(str(path), t=shots_s[-1][1]).filter("crop", "iw", f"min(ih,iw*{HEIGHT}/{WIDTH})")
    picture.output(str(scratch), format="rawvideo", pix_fmt="rgb24", s=f"{WIDTH}x{HEIGHT}").run(
        get_ffmpeg_exe(), quiet=True, overwrite_output=True
    )
    frames = np.memmap(scratch, np.uint8, "r").reshape(-1, HEIGHT, WIDTH, 3)
    return Source(frames, [(round(start * RATE), min(round(end * RATE), len(frames))) for start, end in shots_s])


def write_film(source: Source, path: Path, random: np.random.Generator, *, letterboxed: bool) -> None:
    """Withholds some of the source's shots, and writes the rest."""
    withheld = random.permutation(len(source.shots)) < len(source.shots) // 5
    source.withheld = [shot for shot, out in zip(source.shots, withheld, strict=True) if out]
    source.shots = [shot for shot in source.shots if shot not in source.withheld]
    bars = ((46 * letterboxed,) * 2, (0, 0), (0, 0))
    _encode([np.pad(frame, bars) for start, end in source.shots for frame in source.frames[start:end]], path, RATE)


def write_trailer(
    source: Source, foreign: Source, edits: list[str], path: Path, random: np.random.Generator
) -> list[Piece]:
    rate = 30 if "compressed" in edits else RATE
    film_starts = dict(zip(source.shots, np.cumsum([0, *(end - start for start, end in source.shots)]), strict=False))
    picks = [("card", source, (0, 48))]
    for kind, owner, shots, count in (
        ("film", source, source.shots, TRUE_SHOTS),
        ("withheld", source, source.withheld, WITHHELD_SHOTS),
        ("foreign", foreign, foreign.shots, FOREIGN_SHOTS),
    ):
        usable = [(start, end) for start, end in shots if end - start >= RATE]
        picks += [(kind, owner, usable[each]) for each in random.permutation(len(usable))[:count]]

    frames: list[np.ndarray] = []
    pieces = []
    for kind, owner, (start, end) in (picks[each] for each in random.permutation(len(picks))):
        speed = random.uniform(0.5, 0.8) if "slow" in edits else random.uniform(1.3, 2) if "fast" in edits else 1.0
        step = speed * RATE / rate
        length = 6 if "six frames" in edits else int(min(random.uniform(1, 2) * rate, (end - start - 2) / step))
        first = int(random.integers(start + 1, max(start + 2, end - length * step)))
        look = _look(edits, random)
        numbers = first + (np.arange(length) * step).astype(int)
        clip = [look(_card() if kind == "card" else Image.fromarray(owner.frames[each])) for each in numbers]
        begins = _join(frames, clip, edits, random)
        film_s, shot_s = None, (0.0, 0.0)
        if kind == "film":
            origin = film_starts[start, end]
            film_s, shot_s = (origin + first - start) / RATE, (origin / RATE, (origin + end - start) / RATE)
        pieces.append(Piece(begins / rate, len(frames) / rate, kind, film_s, speed, shot_s))
    _encode(frames, path, rate, **({"crf": 36, "vf": "scale=trunc(iw/4)*2:-2"} if "compressed" in edits else {}))
    return pieces


def mix(random: np.random.Generator) -> list[str]:
    """A framing, two looks and a timing, and half the time heavy compression."""
    edits = [random.choice(list(FRAMINGS)), *random.choice(LOOKS, 2, replace=False), random.choice(TIMINGS)]
    return [str(each) for each in edits] + ["compressed"] * int(random.integers(2))


def _look(edits: list[str], random: np.random.Generator) -> Callable[[Image.Image], np.ndarray]:
    """One shot's treatment, with its own strengths."""
    size, frame = next((FRAMINGS[each] for each in edits if each in FRAMINGS), ((WIDTH, HEIGHT),) * 2)
    window = np.array([HEIGHT * size[0] / size[1], HEIGHT]) / (random.uniform(1.1, 1.4) if "zoom" in edits else 1)
    corner = ([WIDTH, HEIGHT] - window) * random.uniform(0.25, 0.75, 2)
    curves = 255 * random.uniform(0.8, 1.2, (3, 1)) * np.linspace(0, 1, 256) ** random.uniform(0.6, 1.6)
    words = " ".join(random.choice(["THIS", "SUMMER", "NOBODY", "RUNS", "ONE", "WORLD", "HERO"], 2))

    def apply(picture: Image.Image) -> np.ndarray:
        picture = picture.resize(size, Image.Resampling.BILINEAR, (*corner, *(corner + window)))
        if "mirror" in edits:
            picture = ImageOps.mirror(picture)
        if "regrade" in edits:
            picture = picture.point(np.clip(curves, 0, 255).astype(int).ravel().tolist())
        if "black and white" in edits:
            picture = ImageOps.grayscale(picture).convert("RGB")
        if "unfinished render" in edits:  # no texture, flat shading, and a part not yet there
            picture = ImageOps.posterize(picture.filter(ImageFilter.GaussianBlur(3)), 3)
            picture.paste((128, 128, 128), (0, 0, size[0] // 3, size[1] // 2))
        picture = ImageOps.pad(picture, frame) if frame != size else picture
        draw, (width, height) = ImageDraw.Draw(picture), frame
        if "subtitles and logo" in edits:
            font = ImageFont.load_default(height // 14)
            draw.text(
                (width / 2, height * 0.9),
                f"{words.lower()}, and no way back",
                "white",
                font,
                "mm",
                stroke_width=1,
                stroke_fill="black",
            )
            draw.ellipse((width - height * 0.2, height * 0.05, width - height * 0.05, height * 0.2), "white")
        if "large text" in edits:
            draw.text(
                (width / 2, height / 2),
                words,
                "white",
                ImageFont.load_default(min(height // 5, width // 8)),
                "mm",
                stroke_width=1,
            )
        return np.asarray(picture)

    return apply


def _join(frames: list[np.ndarray], clip: list[np.ndarray], edits: list[str], random: np.random.Generator) -> int:
    """Add a clip to the trailer, and give the frame at which it begins to show."""
    span = min(int(random.integers(6, 11)), len(clip) // 3)
    if "fades" in edits:
        gains = np.minimum(1, np.minimum(np.arange(len(clip)), np.arange(len(clip))[::-1]) / span)
        clip = [(frame * np.float32(gain)).astype(np.uint8) for frame, gain in zip(clip, gains, strict=True)]
    overlap = span if "dissolves" in edits and frames else 0
    begins = len(frames) - overlap
    for each in range(overlap):
        share = np.float32((each + 1) / (overlap + 1))
        frames[begins + each] = (frames[begins + each] * (1 - share) + clip[each] * share).astype(np.uint8)
    frames += clip[overlap:]
    return begins


def _card() -> Image.Image:
    card = Image.new("RGB", (WIDTH, HEIGHT))
    ImageDraw.Draw(card).text((WIDTH / 2, HEIGHT / 2), "COMING\nSOON", "white", ImageFont.load_default(36), "mm")
    return card


def _encode(frames: list[np.ndarray], path: Path, rate: int, **options: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    height, width, _ = frames[0].shape
    process = (
        ffmpeg.input("pipe:", format="rawvideo", pix_fmt="rgb24", s=f"{width}x{height}", r=rate)
        .output(
            str(path),
            pix_fmt="yuv420p",
            preset="superfast",
            threads=1,
            loglevel="error",
            **({"crf": 23} | options),
        )
        .run_async(get_ffmpeg_exe(), pipe_stdin=True, overwrite_output=True)
    )
    for frame in frames:
        process.stdin.write(frame.tobytes())
    process.communicate()
