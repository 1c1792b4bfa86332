"""Titles over a moving picture are marked, wherever in the shot they are. Subtitles and signs are not."""

import numpy as np
import pytest
from PIL import Image

from benchmarks.harness import ffmpeg, footage
from benchmarks.lettering import fonts, lettered
from movielights.tasks.ingest.content import settled
from movielights.tasks.media.probe import probe

RATE = 24


@pytest.fixture(scope="module")
def live_action(test_data):
    """Two seconds each of four shots."""
    options = f"-frames:v {2 * RATE} -vf scale=480:200 -pix_fmt rgb24 -f rawvideo -".split()
    shots = [ffmpeg("-ss", start_s, "-i", footage()["steel"], *options) for start_s in (41.5, 54.3, 61, 38.5)]
    return [np.frombuffer(each, np.uint8).reshape(-1, 200, 480, 3) for each in shots]


def with_text(frames, kind, until=None):
    def draw(frame):
        return np.asarray(lettered(Image.fromarray(frame), kind, fonts("STIXGeneralBol"), np.random.default_rng(0)))

    lasting = until or len(frames)
    return np.stack([*[draw(frames[0])] * lasting, *frames[lasting:]])


def test_titles_are_marked_and_subtitles_and_signs_are_not(live_action, ingester, tmp_path):
    shots = [with_text(live_action[0], "title", until=RATE // 3)]
    shots += [with_text(frames, kind) for kind in ("subtitle", "sign", "credit") for frames in live_action]
    np.concatenate(shots).tofile(raw := tmp_path / "frames")
    ffmpeg("-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "480x200", "-r", RATE, "-i", raw, tmp_path / "film.mp4")
    found = ingester.pictures(probe(tmp_path / "film.mp4"), 2.0 * np.arange(len(shots) + 1)).shots
    contents = [shot.content for shot in found]
    assert contents[:9] == ["titled", *["footage"] * 8]
    assert {"titled"} <= set(contents[9:]) <= {"titled", "card"}  # over a plain picture, credits make a card


def test_a_title_marks_the_footage_that_it_was_seen_in_and_a_card_stays_a_card():
    assert settled(["card", "footage", "footage"], [0, 2, 5], [1, 2, 4.9]) == ["card", "titled", "footage"]


def test_text_over_most_of_a_film_is_a_watermark():
    contents = ["card", *["titled"] * 12, *["footage"] * 4]
    assert settled(contents, range(17), []) == ["card", *["footage"] * 16]
    assert settled(film := contents + ["footage"] * 20, range(37), []) == film
