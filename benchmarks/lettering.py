"""Draws synthetic titles, credits, subtitles and signs over real frames."""

# ruff: noqa: SIM905

import io
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

KINDS = ("nothing", "subtitle", "sign", "title", "credit")
_WORDS = (
    "night river last summer iron garden lost city winter road silent empire red storm house glass long dark sea "
    "king wild heart stone return secret island little fire north shadow golden hour broken crown"
).split()
_NAMES = (
    "Anna Marco Li Sofia James Amara Ivan Yuki Peter Elena Omar Grace Keller Rossi Okafor Novak Tanaka Moreau Brown "
    "Lindgren Haddad Silva"
).split()
_ROLES = "directed by,music by,starring,produced by,written by,edited by,a film by,casting,with,and,".split(",")
_SIGNS = "exit,hotel,open,police,main street,bakery,no entry,platform 4,for sale,danger,taxi,bank,keep out".split(",")
_SPEECH = "I you we they never know want said told it that this what here there why go come back now not can".split()


def fonts(*names: str) -> list[Path]:
    """Some of those that come with Matplotlib."""
    return [Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf") for name in names]


def lettered(frame: Image.Image, kind: str, faces: Sequence[Path], random: np.random.Generator) -> Image.Image:
    """The frame with one of the `KINDS` of text on it, compressed as video is."""
    layer, face = Image.new("RGBA", (2 * frame.width, 2 * frame.height)), faces[random.integers(len(faces))]
    if kind == "sign":
        layer = _sign(layer, face, random, brightness=float(np.percentile(frame.convert("L"), 95)) / 255)
    elif kind == "subtitle":
        text = "\n".join(_some(_SPEECH, 3, 8, random).capitalize() + "." for _ in range(random.integers(1, 3)))
        size, colour = random.uniform(0.04, 0.065), random.choice(["white", "white", "yellow"])
        _write(layer, text, face, size, (0.5, random.uniform(0.92, 0.97)), "md", colour, outline=2)
    elif kind != "nothing":
        _title(layer, kind, face, random, on_white=np.median(frame.convert("L")) > 200)
    layer, jpeg = layer.resize(frame.size, Image.Resampling.LANCZOS), io.BytesIO()
    Image.alpha_composite(frame.convert("RGBA"), layer).convert("RGB").save(jpeg, "JPEG", quality=85)
    return Image.open(jpeg)


def _title(layer: Image.Image, kind: str, face: Path, random: np.random.Generator, *, on_white: bool) -> None:
    if kind == "title":
        lines = [_some(_WORDS, 1, 2, random) for _ in range(random.integers(1, 3))]
        size, place = random.uniform(0.08, 0.24), (0.5, random.uniform(0.3, 0.6))
    else:
        names = [_some(_NAMES, 2, 3, random) for _ in range(random.choice([1, 1, 2, 5]))]
        lines = [random.choice(_ROLES), *names]
        size, place = random.uniform(0.04, 0.075), (random.choice([0.27, 0.5, 0.5, 0.73]), random.uniform(0.25, 0.7))
    text = random.choice([str.upper, str.title])("\n".join(lines).strip())
    colour = "black" if on_white else random.choice(["white"] * 5 + ["gold", "red", "wheat"])
    _write(layer, text, face, size, place, "mm", colour, outline=int(random.random() < 0.25))


def _sign(layer: Image.Image, face: Path, random: np.random.Generator, brightness: float) -> Image.Image:
    """A board on a post, seen at an angle and in the frame's light."""
    paint, ink = [("white", "black"), ("darkgreen", "white"), ("navy", "white"), ("tan", "maroon"), ("red", "white")][
        random.integers(5)
    ]
    font = ImageFont.truetype(face, random.uniform(0.04, 0.1) * layer.height)
    draw, place, text = ImageDraw.Draw(layer), random.uniform(0.25, 0.7, 2) * layer.size, random.choice(_SIGNS).upper()
    board = np.add(draw.textbbox(tuple(place), text, font, "mm"), np.array([-1, -1, 1, 1]) * 0.6 * font.size)
    draw.line([*place, place[0], layer.height], "dimgrey", int(font.size / 4))
    draw.rectangle(board.tolist(), paint, ink, 2)
    draw.text(tuple(place), text, ink, font, "mm")
    slant = random.uniform(-0.2, 0.2)
    layer = layer.transform(layer.size, Image.Transform.AFFINE, (1, 0, 0, slant, 1, -slant * place[0]))
    pixels = np.array(layer.filter(ImageFilter.GaussianBlur(random.uniform(0.5, 1.5))))
    pixels[..., :3] = pixels[..., :3] * brightness * np.linspace(*random.uniform(0.6, 1, 2), layer.width)[:, None]
    return Image.fromarray(pixels)


def _write(
    layer: Image.Image,
    text: str,
    face: Path,
    size: float,
    place: tuple[float, float],
    anchor: str,
    colour: str,
    outline: int,
) -> None:
    """`size` and `place` are shares of the frame. Text that would not fit is made smaller."""
    draw, font = ImageDraw.Draw(layer), ImageFont.truetype(face, size * layer.height)
    width = max(font.getlength(line) for line in text.splitlines())
    font = font.font_variant(size=font.size * min(1, 0.85 * layer.width / width))
    at = place[0] * layer.width, place[1] * layer.height
    draw.text(at, text, colour, font, anchor, align="center", stroke_width=outline, stroke_fill="black")


def _some(words: Sequence[str], fewest: int, most: int, random: np.random.Generator) -> str:
    return " ".join(random.choice(words, random.integers(fewest, most + 1), replace=False))
