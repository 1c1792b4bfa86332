"""How a generated trailer shows its shots: framings, looks, and what is laid over them."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

WIDTH, HEIGHT = 640, 268

#: The shape of the picture, and of the frame around it.
FRAMINGS = {
    "letterbox": ((640, 268), (640, 360)),
    "pillarbox": ((360, 270), (480, 270)),
    "crop 16:9": ((480, 270), (480, 270)),
    "crop 1:1": ((270, 270), (270, 270)),
    "crop 9:16": ((152, 270), (152, 270)),
}
SOCIAL_FRAMINGS = {
    "9:16 on blur": ((152, 270), (480, 270)),
    "square on blur": ((270, 270), (270, 480)),
    "on graphics": ((250, 140), (270, 480)),
    "split screen": ((480, 270), (480, 270)),
    "panning 9:16": ((152, 270), (152, 270)),
}
LOOKS = ["zoom", "mirror", "regrade", "black and white", "subtitles and logo", "large text", "unfinished render"]
OVERLAYS = ["huge titles", "opaque bar"]

#: Columns and rows of a split screen, each as often as it is drawn.
_GRIDS = [(2, 1), (2, 1), (2, 1), (1, 2), (3, 1), (2, 2)]
_WORDS = ["THIS", "SUMMER", "NOBODY", "RUNS", "ONE", "WORLD", "HERO"]
_COLOURS = ["white", "white", "yellow", "red", "black"]

Treatment = Callable[[Image.Image, float], Image.Image]
"""From a frame of the film, and how far through its clip that is, from 0 to 1."""


class Style:
    """One shot's treatment, with its own strengths. It shows a frame of the film in each of its `panes`."""

    def __init__(self, edits: list[str], random: np.random.Generator) -> None:
        framings = FRAMINGS | SOCIAL_FRAMINGS
        (width, height), self._frame = next(
            (framings[each] for each in edits if each in framings), ((WIDTH, HEIGHT),) * 2
        )
        columns, rows = random.choice(_GRIDS) if "split screen" in edits else (1, 1)
        gutter = int(random.choice([0, 4])) * ("split screen" in edits)
        size = (width - gutter * (columns - 1)) // columns, (height - gutter * (rows - 1)) // rows
        down = random.uniform(0.3, 0.6) if "on graphics" in edits else 0.5
        left, top = (self._frame[0] - width) // 2, int((self._frame[1] - height) * down)
        self.panes = {
            (left + column * (size[0] + gutter), top + row * (size[1] + gutter)): _treatment(edits, size, random)
            for row in range(rows)
            for column in range(columns)
        }
        self._edits, self._words = edits, " ".join(random.choice(_WORDS, 2))
        self._blur, self._shade = random.uniform(3, 10), random.choice([1, 1, 0.7])
        self._colour, self._backdrop = str(random.choice(_COLOURS)), tuple(random.integers(256, size=3).tolist())
        self._level = random.choice([0.5, 0.5, random.uniform(0.2, 0.8)])
        self._bar = random.uniform(0.15, 0.33)

    def show(self, pictures: list[Image.Image], progress: float) -> np.ndarray:
        shown = [treat(picture, progress) for treat, picture in zip(self.panes.values(), pictures, strict=True)]
        frame = self._background(shown[0])
        for corner, picture in zip(self.panes, shown, strict=True):
            frame.paste(picture, corner)
        self._lay_over(ImageDraw.Draw(frame))
        return np.asarray(frame)

    def _background(self, picture: Image.Image) -> Image.Image:
        width, height = self._frame
        if any("on blur" in each for each in self._edits):
            copy = ImageOps.fit(picture, (width // 2, height // 2)).filter(ImageFilter.BoxBlur(self._blur / 2))
            return ImageEnhance.Brightness(copy).enhance(self._shade).resize(self._frame, Image.Resampling.BILINEAR)
        if "on graphics" not in self._edits:
            return Image.new("RGB", self._frame)
        draw = ImageDraw.Draw(frame := Image.new("RGB", self._frame, self._backdrop))
        draw.text((width / 2, height * 0.1), self._words, self._colour, ImageFont.load_default(30), "mm")
        draw.ellipse((width * 0.1, height * 0.8, width * 0.9, height * 0.95), self._colour)
        return frame

    def _lay_over(self, draw: ImageDraw.ImageDraw) -> None:
        width, height = self._frame

        def write(text: str, level: float, size: float, colour: str = "white", **stroke: object) -> None:
            font = ImageFont.load_default(size)
            draw.text((width / 2, height * level), text, colour, font, "mm", **{"stroke_width": 1} | stroke)

        if "subtitles and logo" in self._edits:
            write(f"{self._words.lower()}, and no way back", 0.9, height // 14, stroke_fill="black")
            draw.ellipse((width - height * 0.2, height * 0.05, width - height * 0.05, height * 0.2), "white")
        if "large text" in self._edits:
            write(self._words, 0.5, min(height // 5, width // 8))
        if "huge titles" in self._edits:  # capitals are 0.7 of a font's size
            outline = {"stroke_fill": "black"} if self._shade < 1 else {}
            write(self._words, self._level, min(height, width) / 3 / 0.7, self._colour, stroke_width=3, **outline)
        if "opaque bar" in self._edits:
            top, bottom = (height * (self._level + side * self._bar / 2) for side in (-1, 1))
            draw.rectangle((0, top, width, bottom), self._backdrop)
            if self._shade == 1:
                write(self._words, self._level, min(height // 9, width // 9), self._colour)


def _treatment(edits: list[str], size: tuple[int, int], random: np.random.Generator) -> Treatment:
    window = np.array(size) * min(WIDTH / size[0], HEIGHT / size[1])
    window /= random.uniform(1.1, 1.4) if "zoom" in edits else 1
    place = random.uniform(0.25, 0.75, 2)
    path = np.array([place, place])
    if "panning 9:16" in edits:
        path[:, 0] = random.permutation([random.uniform(0, 0.4), random.uniform(0.6, 1)])
    is_eased = random.integers(2)
    curves = 255 * random.uniform(0.8, 1.2, (3, 1)) * np.linspace(0, 1, 256) ** random.uniform(0.6, 1.6)

    def treat(picture: Image.Image, progress: float) -> Image.Image:
        along = (1 - np.cos(np.pi * progress)) / 2 if is_eased else progress
        corner = ([WIDTH, HEIGHT] - window).clip(0) * (path[0] + along * (path[1] - path[0]))
        box = (*corner, *np.minimum(corner + window, [WIDTH, HEIGHT]))
        picture = picture.resize(size, Image.Resampling.BILINEAR, box)
        if "mirror" in edits:
            picture = ImageOps.mirror(picture)
        if "regrade" in edits:
            picture = picture.point(np.clip(curves, 0, 255).astype(int).ravel().tolist())
        if "black and white" in edits:
            picture = ImageOps.grayscale(picture).convert("RGB")
        if "unfinished render" in edits:  # no texture, flat shading, and a part not yet there
            picture = ImageOps.posterize(picture.filter(ImageFilter.GaussianBlur(3)), 3)
            picture.paste((128, 128, 128), (0, 0, size[0] // 3, size[1] // 2))
        return picture

    return treat
