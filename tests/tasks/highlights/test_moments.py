from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentimelineio import opentime

from movielights.storage.errors import UsageError
from movielights.storage.timebase import Timebase
from movielights.storage.timecode import Clock
from movielights.tasks.highlights.moments import Wanted, choose_moments


def spans(scores, *wishes, cards=(), scene=None, skip_ending=0):
    """The first and last shot of each moment, among shots of 2 s."""
    shots = np.arange(len(scores))
    arrays = (
        2.0 * np.arange(len(scores) + 1),
        np.array(scores) / 10,
        ~np.isin(shots, cards),
        np.array(scene or 0 * shots),
    )
    return [
        (each.first_shot, each.last_shot)
        for each in choose_moments(*arrays, Wanted.of(*wishes, skip_ending=skip_ending))
    ]


def test_a_moment_takes_its_whole_peak_but_stays_in_its_scene():
    scores = [1, 6, 6, 1, 1, 9, 9, 9, 9, 1]
    assert spans(scores, 2, None, 4) == [(5, 8), (1, 2)]
    assert spans(scores, 1, None, 4, scene=[0] * 8 + [1] * 2) == [(5, 7)]


def test_long_credits_do_not_use_up_the_ending_that_is_skipped():
    scores = [1, 1, 5, 1, 1, 1, 1, 1, 9, 9] + [9] * 4
    assert spans(scores, 1, None, 2, cards=range(10, 14), skip_ending=0.2) == [(2, 2)]
    assert spans(scores, 1, None, 2, cards=range(10, 14)) == [(8, 9)]


def test_a_length_is_filled():
    assert sum(2 * (last + 1 - first) for first, last in spans([9, 8, 1, 7, 6, 2, 3, 1, 1], None, 10, 4)) == 10


@pytest.mark.parametrize(
    "wishes", [(0,), (None, -1), (None, float("nan")), (None, None, 9, 8), (None, 4, 5), (1, 9, -1)]
)
def test_an_impossible_wish_is_refused(wishes):
    with pytest.raises(UsageError):
        Wanted.of(*wishes, skip_ending=0)


@given(
    st.lists(st.tuples(st.floats(0.04, 25), st.floats(0, 1), st.integers(0, 9)), min_size=1, max_size=60),
    st.none() | st.integers(1, 8),
    st.none() | st.floats(6, 90),
    st.none() | st.floats(0, 6),
    st.floats(0, 0.9),
)
def test_moments_keep_to_every_wish(shots, count, total_s, min_clip_s, skip_ending):
    lengths_s, scores, kinds = map(np.array, zip(*shots, strict=True))
    edges_s, wanted = np.append(0, np.cumsum(lengths_s)), Wanted.of(count, total_s, min_clip_s, skip_ending=skip_ending)
    moments = choose_moments(edges_s, scores, kinds > 0, np.arange(len(shots)) // 5, wanted)

    assert [each.rank for each in moments] == list(range(1, len(moments) + 1))
    assert all(first.score >= second.score for first, second in pairwise(moments))
    assert len(moments) <= wanted.count and sum(each.end_s - each.start_s for each in moments) <= wanted.total_s + 1e-4
    used = [shot for each in moments for shot in range(each.first_shot, each.last_shot + 1)]
    assert len(used) == len(set(used)) and (kinds[used] > 0).all()
    footage_s = lengths_s * (kinds > 0)
    for each in moments:
        assert (each.start_s, each.end_s) == (edges_s[each.first_shot], edges_s[each.last_shot + 1])
        assert wanted.min_clip_s - 1e-4 <= each.end_s - each.start_s <= wanted.max_clip_s + 1e-4
        assert footage_s[each.last_shot + 1 :].sum() >= skip_ending * footage_s.sum() - 1e-4


@given(
    st.sampled_from([(24000, "01:00:00:00"), (30000, "01:00:00;00"), (30000, "00:59:58:10"), (60000, "09:59:30;04")]),
    st.integers(0, 450_000),
)
def test_timecodes_agree_with_opentimelineio_and_read_back(clock, frame):
    rate, start = Fraction(clock[0], 1001), clock[1]
    timecode = Clock(rate, start).timecode(round(float(frame / rate), 3))  # as Matroska rounds it
    expected = opentime.from_timecode(start, float(rate)) + opentime.RationalTime(frame, float(rate))
    assert timecode == opentime.to_timecode(expected, float(rate), drop_frame=";" in start)
    assert Timebase(1e5, rate, start).seconds(timecode) == pytest.approx(float(frame / rate))
