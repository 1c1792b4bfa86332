"""Awkward files give the shots and the sound of a clean copy, and bad ones a message."""

import numpy as np
import pytest
from helpers import cosines

from benchmarks.harness import ffmpeg
from movielights.demo.footage import Clip, make_scene, write_video
from storage.errors import BadFileError
from tasks.media.decode import SAMPLE_RATE, decode_sound
from tasks.media.probe import probe

EDGES_S = np.array([0, 1, 2, 3.0])
HDR = "setparams=color_trc=bt709:color_primaries=bt709:colorspace=bt709,zscale=t=smpte2084:p=bt2020:m=2020_ncl:npl=203"


@pytest.fixture(scope="module")
def clean(tmp_path_factory, ingester):
    """Three shots of one second, of which only the second has any sound, and their embeddings."""
    path, random = tmp_path_factory.mktemp("media") / "clean.mp4", np.random.default_rng(1)
    tone = 0.5 * np.sin(np.arange(24_000) / 5, dtype=np.float32)
    write_video(path, [Clip(make_scene(random, loud)[0].frames[:24], tone * loud) for loud in (0, 1, 0)])
    return path, [shot.embedding for shot in ingester.pictures(probe(path)).shots]


def heard_s(video):
    """When the tone starts and stops."""
    loud = np.flatnonzero(np.abs(np.concatenate(list(decode_sound(video, video.sound)))) > 0.03)
    return video.sound.starts_at_s + loud[[0, -1]] / SAMPLE_RATE


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("hevc.mkv", "-c:v libx265 -x265-params log-level=none -c:a ac3 -ac 6"),
        ("vp9.webm", "-c:v libvpx-vp9 -deadline realtime -b:v 1M"),
        ("prores.mov", "-c:v prores_ks -c:a pcm_s16le -timecode 01:00:00:00"),
        ("mpeg2.ts", "-c:v mpeg2video -q:v 2 -bf 2 -output_ts_offset 500"),
        ("mpeg2.mpg", "-c:v mpeg2video -q:v 2 -ar 48000"),
        ("mpeg2.mxf", "-c:v mpeg2video -q:v 2 -ar 48000"),
        ("mpeg4.avi", "-q:v 2 -c:a pcm_s16le"),
        ("60 frames.mp4", "-r 60"),
        ("variable.mkv", "-vf select='not(between(n,4,10)+between(n,28,33))' -fps_mode vfr"),
        ("anamorphic.mkv", "-vf scale=192:144"),
        ("letterbox.mp4", "-vf pad=256:192:0:24"),
        ("odd size.mkv", "-vf scale=255:143 -pix_fmt yuv444p"),
        ("hdr.mkv", f"-vf {HDR},format=yuv420p10le"),
        ("late sound.mkv", "-af atrim=start=0.6 -c:a flac"),
        ("gap in sound.mkv", "-af aselect='not(between(t,0.2,0.7))' -c:a pcm_s16le"),
        ("-50%: [фильм].mp4", "-c copy"),
    ],
)
def test_an_awkward_file_reads_as_the_clean_one(clean, ingester, tmp_path, name, options):
    ffmpeg("-i", clean[0], *options.split(), f"file:{tmp_path / name}")
    video = probe(tmp_path / name)
    shots = ingester.pictures(video).shots
    assert [0, *(shot.end_s for shot in shots)] == pytest.approx(EDGES_S, abs=1 / 24 + 1e-3)
    assert cosines([shot.embedding for shot in shots], clean[1]).min() > 0.9
    assert heard_s(video) == pytest.approx([1, 2], abs=0.05)


def test_a_rotated_picture_is_turned_upright(clean, ingester, tmp_path):
    ffmpeg("-i", clean[0], "-vf", "transpose=1", tmp_path / "side.mp4")
    ffmpeg("-display_rotation", 90, "-i", tmp_path / "side.mp4", "-c", "copy", tmp_path / "rotated.mp4")
    video = probe(tmp_path / "rotated.mp4")
    assert video.aspect_ratio == pytest.approx(16 / 9)
    assert cosines([shot.embedding for shot in ingester.pictures(video).shots], clean[1]).min() > 0.95


def test_a_commentary_is_passed_over_unless_asked_for(clean, tmp_path):
    inputs = ["-i", clean[0], "-f", "lavfi", "-i", "sine=d=3", "-map", "0:v", "-map", "1", "-map", "0:a"]
    ffmpeg(*inputs, "-metadata:s:a:0", "title=Director's Commentary", path := tmp_path / "two.mkv")
    assert heard_s(probe(path)) == pytest.approx([1, 2], abs=0.05)
    assert heard_s(probe(path, audio_track=0)) == pytest.approx([0, 3], abs=0.1)


def test_a_single_silent_frame_is_a_shot_with_missing_sound(clean, ingester, tmp_path):
    ffmpeg("-i", clean[0], "-frames:v", 1, "-an", path := tmp_path / "still.mp4")
    [shot] = ingester.pictures(probe(path)).shots
    assert (shot.start_s, shot.end_s) == (0, pytest.approx(1 / 24))
    assert ingester.sound(probe(path), np.array([0, shot.end_s])).embeddings == [None]


def test_a_file_cut_short_is_refused_unless_accepted(clean, ingester, tmp_path):
    ffmpeg("-i", clean[0], "-c", "copy", path := tmp_path / "short.mkv")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadFileError, match=r"cut short: 1\.\d s decode, and its header states 3\.\d s"):
        ingester.pictures(probe(path))
    assert ingester.pictures(probe(path), accept_short=True).shots[-1].end_s < 2


def test_what_is_not_a_video_is_named(clean, tmp_path):
    ffmpeg("-i", clean[0], "-vn", tmp_path / "sound.mp4")
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "other.mp4").write_bytes(clean[0].read_bytes())
    (tmp_path / "playlist.mkv").write_text("ffconcat version 1.0\nfile other.mp4\n")
    for name, cause in {
        "sound.mp4": "no picture",
        "text.mp4": "not a video",
        "playlist.mkv": "not a video",
    }.items():
        with pytest.raises(BadFileError, match=cause):
            probe(tmp_path / name)


def test_wavering_timestamps_put_no_gap_in_the_sound(clean, tmp_path):
    waver = "asetnsamples=1024,asetpts='PTS+mod(N/1024,2)*0.025/TB'"
    ffmpeg("-i", clean[0], "-af", waver, "-c:v", "copy", "-c:a", "pcm_f32le", path := tmp_path / "wavering.mkv")
    found, expected = (np.concatenate(list(decode_sound(each, each.sound))) for each in map(probe, (path, clean[0])))
    assert np.allclose(found[:40_000], expected[:40_000], atol=1e-3)
