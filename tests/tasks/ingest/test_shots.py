from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from movielights.tasks.ingest.shots import ShotCutter, chunks
from movielights.tasks.media.decode import Frame

PIXELS = np.zeros((1, 1, 3), np.uint8)


def cut(frames, marked, previewed):
    stream = []
    for frame in range(frames):
        stream += [Frame(frame / 24, PIXELS, False), *[Frame(frame / 24, PIXELS, True)] * previewed(frame)]
    cutter, shots = ShotCutter(), []
    for chunk in chunks(stream):
        times_s = chunk.times_s[chunk.own]
        shots += cutter.feed(times_s, np.isin(np.round(times_s * 24), marked), chunk.previews)
    return [*shots, cutter.close(frames / 24)]


@given(st.lists(st.integers(2, 30) | st.integers(30, 3000), min_size=1, max_size=6))
def test_shots_tile_the_video_and_have_a_preview_near_their_middle(lengths):
    edges = np.cumsum([0, *lengths])
    shots = cut(edges[-1], edges[1:-1] - 1, lambda frame: frame % 11 == 0 or frame in edges.tolist())
    assert [(shot.start_s, shot.end_s) for shot in shots] == list(pairwise(edges / 24))
    for shot in shots:
        frame_s = shot.previews[0].time_s
        assert shot.start_s <= frame_s < shot.end_s
        assert abs(frame_s - (shot.start_s + shot.end_s) / 2) <= max(0.25, 0.05 * (shot.end_s - shot.start_s))


def test_a_twenty_minute_shot_holds_few_previews():
    [shot] = cut(20 * 60 * 24, [], lambda frame: frame % 11 == 0)
    assert len(shot.previews) < 15


def test_a_dissolve_is_divided_at_its_middle_even_across_chunks():
    assert [round(shot.end_s * 24) for shot in cut(2000, range(1532, 1541), lambda frame: True)] == [1537, 2000]
