"""Synthetic footage: slow pans over painted landscapes, with sound."""

import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import ffmpeg
import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe
from PIL import Image, ImageColor, ImageDraw, ImageFilter, ImageFont

RATE, WIDTH, HEIGHT = 24, 256, 144  # a small frame, so that the demo is quick to encode and ingest
WEATHER = ("night", "fog", "rain", "drums")
_SAMPLE_RATE = 24_000  # a whole number of samples per frame
_PER_FRAME = _SAMPLE_RATE // RATE
_CANVAS = (WIDTH + 24, HEIGHT)  # wider than the frame, to leave room for the pan


@dataclass(frozen=True)
class Take:
    """A shot's frames, (frames, height, width, 3) uint8, and its float32 audio samples."""

    frames: np.ndarray
    sound: np.ndarray

    def cut(self, start: int, end: int) -> Take:
        return Take(self.frames[start:end], self.sound[start * _PER_FRAME : end * _PER_FRAME])


def make_scene(random: np.random.Generator, on_fire: bool) -> list[Take]:
    """A few shots of one place, which has its own colours, skyline and tune."""
    hues, skyline, pitch_hz = random.integers(360, size=2), int(random.integers(3)), random.uniform(150, 700)
    shots = []
    for _ in range(random.integers(4, 7)):
        painting, length = _paint(random, hues, skyline, on_fire), int(random.integers(24, 40))
        lefts = np.linspace(0, length // 2, length).astype(int)[:: random.choice([1, -1])]
        frames = np.stack([painting[:, left : left + WIDTH] for left in lefts])
        shots.append(Take(frames, _sound(random, length * _PER_FRAME, pitch_hz, on_fire)))
    return shots


def pick_weather(random: np.random.Generator) -> set[str]:
    """A random subset of `WEATHER`, so that fire is not the only difference between scenes."""
    return {name for name in WEATHER if random.random() < 0.4}


def with_weather(scene: list[Take], weather: Collection[str], random: np.random.Generator) -> list[Take]:
    night, fog, rain, drums = (name in weather for name in WEATHER)
    levels = np.arange(256)[:, None] * ([0.45, 0.55, 0.9] if night else [1, 1, 1])
    levels = (0.55 * levels + 105 if fog else levels).astype(np.uint8)
    takes = []
    for take in scene:
        times_s = np.arange(len(take.sound)) / _SAMPLE_RATE
        sound = take.sound + rain * 0.1 * random.standard_normal(len(times_s))
        sound += drums * 0.3 * np.exp(-20 * (times_s % 0.25)) * np.sin(2 * np.pi * 90 * times_s)
        frames = np.stack([levels[:, channel][take.frames[..., channel]] for channel in range(3)], axis=-1)
        takes.append(Take(frames, sound.astype(np.float32)))
    return takes


def title_card(text: str) -> Take:
    card = Image.new("RGB", (WIDTH, HEIGHT))
    ImageDraw.Draw(card).text((WIDTH / 2, HEIGHT / 2), text, "white", ImageFont.load_default(22), "mm")
    return Take(np.repeat(np.asarray(card)[None], RATE, axis=0), np.zeros(_SAMPLE_RATE, np.float32))


def write_video(path: Path, takes: list[Take]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        np.concatenate([take.sound for take in takes]).tofile(samples := Path(scratch, "sound"))
        ffmpeg.output(
            ffmpeg.input("pipe:", format="rawvideo", pix_fmt="rgb24", s=f"{WIDTH}x{HEIGHT}", r=RATE),
            ffmpeg.input(str(samples), format="f32le", ar=_SAMPLE_RATE),
            f"file:{path}",
            pix_fmt="yuv420p",
            preset="veryfast",
            threads=1,
        ).run(get_ffmpeg_exe(), input=b"".join(take.frames.tobytes() for take in takes), quiet=True)


def _paint(random: np.random.Generator, hues: np.ndarray, skyline: int, on_fire: bool) -> np.ndarray:
    def colour(hue: float, lightness: float) -> tuple[int, ...]:
        return ImageColor.getrgb(f"hsl({hue % 360:.0f}, 45%, {lightness:.0f}%)")

    def clouds(cells: int) -> np.ndarray:
        noise = Image.fromarray(random.standard_normal((cells, 2 * cells)).astype(np.float32))
        return np.asarray(noise.resize(_CANVAS, Image.Resampling.BICUBIC))

    light = random.uniform(-12, 12)
    picture = Image.new("RGB", _CANVAS, colour(hues[0], 65 + light))
    draw = ImageDraw.Draw(picture)
    for layer, ground in enumerate(np.sort(random.uniform(0.35, 1.0, 4)) * HEIGHT):
        shade = colour(hues[1] + 12 * layer, random.uniform(15, 55) + light)
        ridge = ground + 6 * clouds(4)[0] + clouds(20)[0]
        draw.polygon([(0, HEIGHT), *enumerate(ridge), (_CANVAS[0], HEIGHT)], shade)
        for x, size in zip(random.integers(_CANVAS[0], size=4), random.uniform(8, 16 + 6 * layer, 4), strict=True):
            y = ridge[x] + 4
            outlines = (
                [(x - 2 * size, y), (x, y - 1.5 * size), (x + 2 * size, y)],  # mountains
                [(x - size / 2, y), (x, y - 3 * size), (x + size / 2, y)],  # firs
                [
                    (x - size / 2, y),
                    (x - size / 2, y - 2.5 * size),
                    (x + size / 2, y - 2.5 * size),
                    (x + size / 2, y),
                ],
            )
            draw.polygon(outlines[skyline], shade)
    texture = 0.16 * clouds(3) + 0.08 * clouds(9) + 0.04 * clouds(40)
    pixels = np.asarray(picture.filter(ImageFilter.GaussianBlur(0.6))) * (1 + texture[..., None])
    if on_fire:
        heat = np.clip(0.7 * clouds(4) + 0.35 * clouds(14) + 0.15 * clouds(36) - 0.2, 0, 1.5)[..., None]
        pixels = 0.75 * pixels + heat * [420, 170, 20]
    return np.clip(pixels, 0, 255).astype(np.uint8)


def _sound(random: np.random.Generator, samples: int, pitch_hz: float, on_fire: bool) -> np.ndarray:
    times_s = np.arange(samples) / _SAMPLE_RATE
    tune = random.uniform(0.03, 0.2) * np.sin(2 * np.pi * pitch_hz * times_s)
    blasts = random.uniform(0.05, 0.3) * np.exp(-9 * (times_s % 0.4)) if on_fire else random.uniform(0.002, 0.03)
    return (tune + blasts * random.standard_normal(samples)).astype(np.float32)
