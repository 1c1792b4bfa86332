"""What a shot shows: footage, nothing, a card, or footage with a title or credits over it."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import Literal

import numpy as np
from PIL import Image

from movielights.tasks.encoders.clip import Clip
from movielights.tasks.encoders.compute import Compute
from movielights.tasks.media.borders import crop, picture_box
from movielights.tasks.media.decode import Frame

Content = Literal["footage", "titled", "blank", "card"]

_TITLE_AREA = (0.1, 0.0, 0.9, 0.75)  # titles keep clear of the sides, and two lines of subtitles fit below
_TITLED = (
    1.0  # log odds. One in a hundred frames without a title scored more, of those that the prompts were chosen on.
)
_WORTH_A_LOOK = -1.5  # log odds of the shot's own embedding. Nearly all titles score more, and a tenth of footage.
_OPENING_SHARE, _LONGEST_OPENING_S = 0.1, 600.0  # opening credits seldom run longer
_LOOK_GAP_S = 1.2  # a title stays for about two seconds at least
_BATCH = 8
_FEWEST_WATERMARKED = 10  # shots. Fewer may be a clip of a title sequence.


def middle_contents(previews: Sequence[list[np.ndarray]], embeddings: np.ndarray, clip: Clip) -> list[Content]:
    """For each shot, from its previews without borders, the middle one first, and CLIP's embedding of that one."""
    contents = list(map(_plain_content, previews, clip.card_probability(embeddings), strict=True))
    likely = clip.title_log_odds(embeddings) > _WORTH_A_LOOK
    if shots := [shot for shot, content in enumerate(contents) if content == "footage" and likely[shot]]:
        for shot in np.compress(have_titles([previews[shot][0] for shot in shots], clip), shots):
            contents[shot] = "titled"
    return contents


def _plain_content(pictures: list[np.ndarray], card_probability: float) -> Content:
    """A shot is blank if its grey varies no more than noise. The plainer a card is, the less sure CLIP need be."""
    greys = [each[::3, ::3].mean(axis=2) for each in pictures]
    if max(grey.std() for grey in greys) < 1.5:
        return "blank"
    plain = np.mean(np.abs(greys[0] - np.median(greys[0])) < 4)
    return "card" if card_probability > np.interp(plain, [0.2, 0.6], [0.97, 0.5]) else "footage"


def title_area(picture: np.ndarray) -> Image.Image:
    """Squeezed into CLIP's square, which would otherwise lose the credits at either side."""
    return Image.fromarray(crop(picture, _TITLE_AREA)).resize((224, 224), Image.Resampling.BICUBIC)


def have_titles(pictures: Sequence[np.ndarray], clip: Clip) -> np.ndarray:
    """Whether each picture, without borders, has a title or credits on it."""
    return clip.title_log_odds(clip.embed(list(map(title_area, pictures)))) > _TITLED


class OpeningTitles:
    """Looks at a video's opening about once a second, since a title there may be gone by its shot's middle."""

    def __init__(self, duration_s: float | None, clip: Clip, compute: Compute) -> None:
        self._until_s = min(_OPENING_SHARE * (duration_s or np.inf), _LONGEST_OPENING_S)
        self._clip, self._compute = clip, compute
        self._looks: list[Future[list[float]]] = []

    def watch(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Pass the frames on."""
        due_s, batch = 0.0, []
        for frame in frames:
            if frame.is_preview and due_s <= frame.time_s < self._until_s:
                due_s = frame.time_s + _LOOK_GAP_S
                batch.append(frame)
            if len(batch) == _BATCH:
                self._looks.append(self._compute.submit(self._titled_times_s, batch))
                batch = []
            yield frame
        if batch:
            self._looks.append(self._compute.submit(self._titled_times_s, batch))

    def times_s(self) -> list[float]:
        """When titles were seen, once all the frames have passed."""
        return [time_s for look in self._looks for time_s in look.result()]

    def _titled_times_s(self, frames: list[Frame]) -> list[float]:
        found = have_titles([crop(each.pixels, picture_box([each.pixels])) for each in frames], self._clip)
        return [each.time_s for each, titled in zip(frames, found, strict=True) if titled]


def settled(contents: Sequence[Content], starts_s: Sequence[float], titles_s: Sequence[float]) -> list[Content]:
    """The shots' contents, given the times at which titles were seen. Text over most shots is a watermark."""
    seen = set(np.searchsorted(starts_s, titles_s, side="right") - 1)
    marked: list[Content] = [
        "titled" if content == "footage" and shot in seen else content for shot, content in enumerate(contents)
    ]
    if marked.count("titled") >= max(_FEWEST_WATERMARKED, marked.count("footage")):
        return ["footage" if content == "titled" else content for content in marked]
    return marked
