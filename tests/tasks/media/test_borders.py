import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from movielights.tasks.media.borders import WHOLE_FRAME, crop, picture_box, without_borders


def framed(rows, columns, level=120):
    picture = np.full((360 - 2 * rows, 640 - 2 * columns, 3), level, np.uint8)
    return np.pad(picture, ((rows, rows), (columns, columns), (0, 0)))


@given(st.just(0) | st.integers(4, 100), st.just(0) | st.integers(4, 220))
def test_borders_are_removed_exactly(rows, columns):
    frame = framed(rows, columns)
    assert crop(frame, picture_box([frame])).shape == (360 - 2 * rows, 640 - 2 * columns, 3)


def test_subtitles_in_a_border_do_not_hide_it():
    frame = framed(46, 0)
    frame[330:345, 120:520:2] = 255
    assert picture_box([frame])[1] == pytest.approx(46 / 360)


def test_a_dark_picture_is_not_a_border():
    y, x = np.mgrid[-180:180, -320:320]
    moon, night_sky = np.hypot(x, y) < 70, y > -60
    for lit in (moon, night_sky, np.zeros_like(moon)):
        assert picture_box([np.repeat(lit[..., None], 3, axis=2).astype(np.uint8) * 200]) == WHOLE_FRAME


def test_a_dark_shot_keeps_the_borders_before_it_only_while_they_stay_black():
    before = picture_box([framed(46, 0)])
    assert picture_box([framed(46, 0, level=3)], before) == before
    assert picture_box([framed(0, 0)], before) == WHOLE_FRAME


def test_tiny_frames_lose_their_borders_but_not_a_dark_background():
    frames = np.random.default_rng(0).integers(100, 200, (5, 27, 48, 3), np.uint8)
    assert without_borders(frames) is frames
    y, x = np.mgrid[-13:14, -24:24] + np.array([0, 0.5])[:, None, None]
    assert without_borders(frames * ((abs(y) < 10) & (abs(x) < 18))[..., None]).min() >= 100
    subtitled = frames * ((abs(y) < 8) | ((y == 11) & (abs(x) < 15)))[..., None]
    assert without_borders(subtitled).min() >= 100
    assert without_borders(dark_sky := frames * (y > -8)[..., None]) is dark_sky
    assert without_borders(moon := frames * (np.hypot(x, y) < 10)[..., None]) is moon
