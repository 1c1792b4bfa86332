"""Trailers cut from a synthetic film, under the edits that editors make."""

import numpy as np
import pytest

from benchmarks.harness import ffmpeg
from movielights.demo.footage import Take, make_scene, title_card, write_video
from movielights.storage.footage import Footage
from movielights.storage.store import Store
from movielights.storage.video_id import video_id
from movielights.tasks.catalogue.entries import Entry
from movielights.tasks.ingest.features import Ingest
from movielights.tasks.matching.verdict import match_shots
from movielights.tasks.settings import Settings

RANDOM = np.random.default_rng(3)
SHOTS = [shot.cut(0, 24) for on_fire in (False, True, False) for shot in make_scene(RANDOM, on_fire)[:3]]
ZOOMED = ["crop=iw/1.25:ih/1.25:10:20,eq=gamma=1.5", "crop=ih:ih:30:0,pad=256:144:56:0"]
CARD = title_card("STUDIO PRESENTS")


@pytest.fixture(scope="module")
def match(tmp_path_factory, ingester):
    """Matches clips against a film that is a card and then nine shots of one second."""
    folder = tmp_path_factory.mktemp("matching")
    store = Store(folder / "store")

    def footage(clips, kind, edit="null"):
        write_video(plain := folder / "plain.mp4", clips)
        ffmpeg("-i", plain, "-an", "-vf", edit, path := folder / "edited.mp4")
        plain.unlink()
        with store.writing():
            Ingest(store, Entry(video_id(path), path, kind), Settings(), ingester).pictures({}, {"encoder": ""})
        return Footage(store, video_id(path))

    film = footage([CARD, *SHOTS], "movie")
    return lambda clips, edit="null": match_shots(footage(clips, "trailer", edit), film)


@pytest.mark.parametrize(
    "edit",
    [
        "hflip,hue=s=0",
        *ZOOMED,
        "crop=ih*9/16:ih",
        "crop=iw:108,pad=256:144:0:18,fps=30",
        "drawbox=20:110:216:14:white:fill",
        "setpts=1.5*PTS,fps=24",
    ],
)
def test_shots_are_found_under_an_edit(match, edit):
    verdicts = match([SHOTS[7].cut(4, 22), SHOTS[0].cut(2, 20), SHOTS[4].cut(6, 24)], edit)
    assert [each.movie_shots for each in verdicts] == [(8,), (1,), (5,)]
    # On a flat painting, a later frame of a pan is also another crop, so the zoomed edits leave the time open.
    if edit not in ZOOMED:
        starts_s = np.array([8 + 4 / 24, 1 + 2 / 24, 5 + 6 / 24])
        found_s = np.array([(each.movie_start_s, each.movie_end_s) for each in verdicts]) - starts_s[:, None]
        assert 24 * found_s[:, 0] == pytest.approx([0, 0, 0], abs=3)
        assert (24 * found_s[:, 1] > 16).all() and (24 * found_s[:, 1] < 21).all()


PANE = "split[a][b];[a]scale=512:288,crop=256:144,boxblur=8[back];[b]crop=80:144[pane];[back][pane]overlay=88"
SQUARE = "split[a][b];[a]crop=80:144,scale=144:256,boxblur=8[back];[b]crop=144:144[pane];[back][pane]overlay=0:56"


@pytest.mark.parametrize(
    "edit",
    [
        PANE,
        SQUARE,
        "pad=288:512:16:150:orange",
        "drawbox=0:48:256:46:red:fill",
        "crop=80:144:'mod(n,18)*9'",
    ],
)
def test_shots_are_found_in_a_social_format(match, edit):
    verdicts = match([SHOTS[7].cut(4, 22), SHOTS[0].cut(2, 20), SHOTS[4].cut(6, 24)], edit)
    assert [each.movie_shots for each in verdicts] == [(8,), (1,), (5,)]


def test_both_panes_of_a_split_screen_are_found(match):
    halves = [
        Take(np.concatenate([SHOTS[each].frames[:, :, 64:192] for each in pair], axis=2), SHOTS[0].sound)
        for pair in ((7, 1), (4, 6))
    ]
    found = {(each.span.shot, each.movie_shots) for each in match(halves)}
    assert found == {(0, (8,)), (0, (2,)), (1, (5,)), (1, (7,))}


def test_reversed_shots_keep_their_place_in_the_film(match):
    verdicts = match([SHOTS[7].cut(4, 22), SHOTS[0].cut(2, 20)], "reverse")
    assert [each.movie_shots for each in verdicts] == [(1,), (8,)]
    found_s = np.array([(each.movie_start_s, each.movie_end_s) for each in verdicts])
    assert 24 * found_s == pytest.approx(np.array([(26, 44), (196, 214)]), abs=3)


def test_each_flash_cut_has_a_row_of_its_own(match):
    stranger = make_scene(np.random.default_rng(9), False)[0]
    verdicts = match([SHOTS[0], *(each.cut(8, 11) for each in (SHOTS[7], stranger, SHOTS[4])), SHOTS[2]])
    assert [each.movie_shots for each in verdicts] == [(1,), (8,), (), (5,), (3,)]
    assert [24 * each.span.start_s for each in verdicts] == pytest.approx([0, 24, 27, 30, 33])


def test_three_black_frames_after_a_match_are_not_part_of_it(match):
    black = Take(np.zeros_like(CARD.frames), CARD.sound).cut(0, 3)
    first, *_ = match([SHOTS[0], black, CARD, SHOTS[4]])
    assert first.movie_shots == (1,) and first.span.end_s == pytest.approx(1)


def test_a_card_that_the_film_has_too_a_blank_and_a_stranger_are_rejected(match):
    blank = Take(np.zeros_like(CARD.frames), CARD.sound)
    verdicts = match([CARD, SHOTS[1], blank, make_scene(RANDOM, False)[0]])
    assert [each.rejected_because for each in verdicts] == [
        "title card, logo or credits",
        None,
        "blank",
        "not in this film",
    ]


def test_shots_that_fade_into_each_other_are_all_found_and_tile_the_trailer(match):
    gains = np.minimum(1, np.minimum(np.arange(24), np.arange(24)[::-1]) / 6)[:, None, None, None]
    verdicts = match([Take((SHOTS[shot].frames * gains).astype(np.uint8), CARD.sound) for shot in (2, 6, 3, 8)])
    assert list(dict.fromkeys(shot for each in verdicts for shot in each.movie_shots)) == [3, 7, 4, 9]
    assert [each.span.start_s for each in verdicts[1:]] == [each.span.end_s for each in verdicts[:-1]]


def test_a_few_frames_past_a_cut_do_not_mark_the_next_shot(match):
    verdicts = match([SHOTS[0].cut(6, 24), SHOTS[1].cut(0, 2), SHOTS[5]])
    assert {shot for each in verdicts for shot in each.movie_shots} == {1, 6}
