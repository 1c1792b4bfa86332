"""Real footage in the kinds of file that users of other tools have reported gives the clean copy's results."""

import shutil
import subprocess

import numpy as np
import pytest
from helpers import cosines

from tests.tasks.media.watching import level_db, played, reel_of

KINDS = [
    "layout-changes",
    "three-channels",
    "reversed-channel",
    "hdr-in-container",
    "aspect-changes",
    "late-subtitle",
    "rounded-rate",
    "side-by-side",
]


@pytest.fixture(scope="module")
def library(test_data, tmp_path_factory):
    if not shutil.which("ffmpeg"):
        pytest.skip("there is no ffmpeg on PATH to make the files")
    folder = tmp_path_factory.mktemp("reported")
    subprocess.run(["bash", test_data / "cases/media.sh", folder], check=True)
    return {path.stem: path for path in folder.glob("library/*/*")}


@pytest.fixture(scope="module")
def results(library, ingest):
    known = {}

    def of(kind):
        if kind not in known:
            video, shots, loudness_db = ingest(library[kind])
            reel = reel_of(video.path, [(shots[3].start_s, shots[4].end_s)], shots[-1].end_s)
            known[kind] = video, shots, loudness_db, *played(reel)
        return known[kind]

    return of


@pytest.mark.parametrize("kind", KINDS)
def test_a_reported_file_gives_the_clean_copys_shots_and_reel(results, kind):
    video, shots, loudness_db, frames, sound = results(kind)
    plain, plain_shots, _, plain_frames, _ = results("hdr" if "hdr" in kind else "clean")
    assert (len(video.corrections), plain.corrections) == (1, ())
    assert str(video.frame_rate) == ("24000/1001" if kind == "rounded-rate" else "24")
    assert video.aspect_ratio == pytest.approx(16 / 9)
    assert [shot.end_s * video.frame_rate for shot in shots] == pytest.approx(range(48, 385, 48), abs=0.1)
    assert cosines(*([shot.embedding for shot in each[1:]] for each in (shots, plain_shots))).min() > 0.95
    assert shots[0].picture_box[0] == pytest.approx(1 / 8 if kind == "aspect-changes" else 0, abs=0.01)

    expected_db = -20 if kind == "three-channels" else -17
    assert [*loudness_db, *level_db(sound, parts=8)] == pytest.approx([expected_db] * 16, abs=0.5)
    assert np.abs(frames - plain_frames).mean(axis=(1, 2, 3)).max() < 3


def test_flashes_and_a_strobe_are_no_cuts_and_hide_none(library, ingest):
    _, shots, _ = ingest(library["strobe"])
    assert [24 * shot.end_s for shot in shots] == pytest.approx(range(48, 385, 48), abs=0.1)


def test_long_dissolves_at_a_high_frame_rate_are_divided_near_their_middles(library, ingest):
    _, shots, _ = ingest(library["dissolves"])
    assert [shot.start_s for shot in shots] == pytest.approx([0, 4.58, 10.3], abs=0.3)
