"""A stream that changes part-way keeps its shapes, its levels and its times, when decoded and in a reel."""

import numpy as np
import pytest

from benchmarks.harness import ffmpeg
from movielights.storage.errors import BadFileError
from movielights.tasks.media.cut import Cutter
from movielights.tasks.media.probe import probe
from tests.tasks.media.watching import level_db, played, previews, reel_of, samples_of

MPEG2, H264 = "-c:v mpeg2video -q:v 2 -g 6", "-c:v libx264 -preset ultrafast -g 6"
#: For each of three seconds, the aspect ratio and the coded size.
SHAPES = {
    "a narrow break.ts": (MPEG2, [(16 / 9, "176:144"), (4 / 3, "176:144"), (16 / 9, "176:144")]),
    "a narrow start.mkv": (H264, [(4 / 3, "176:144"), (16 / 9, "176:144"), (16 / 9, "176:144")]),
    "a wide end.mp4": (H264, [(4 / 3, "192:144"), (4 / 3, "192:144"), (16 / 9, "256:144")]),
    "anamorphic and then square.ts": (H264, [(16 / 9, "176:144"), (16 / 9, "512:288"), (16 / 9, "512:288")]),
}
STEREO, SURROUND = "pan=stereo|FL=c0|FR=c0", "pan=5.1|FC=1.414*c0"
SOUNDS = {
    "stereo to 5.1": (STEREO, SURROUND),
    "5.1 to stereo": (SURROUND, STEREO),
    "stereo to 44.1 kHz": (STEREO, f"{STEREO},aresample=44100"),
    "mono to 32 kHz": ("anull", "aresample=32000"),
    "mono to stereo": ("anull", STEREO),
}


def recording(path, parts, restarts=False):
    """Parts of a second each, as a source and its options, end to end in a transport stream."""
    streams = [
        ffmpeg("-f", "lavfi", "-i", source, *options.split(), "-f", "mpegts", *clock, "-")
        for second, (source, options) in enumerate(parts)
        for clock in [("-output_ts_offset", 10 + second * (not restarts))]
    ]
    (joined := path.with_name("joined.ts")).write_bytes(b"".join(streams))
    ffmpeg("-i", joined, "-c", "copy", path)
    return joined if path.suffix == ".ts" else path


def squareness(pixels, aspect_ratio):
    """The width of what is white over its height, in a picture that is shown at `aspect_ratio`."""
    white = pixels.min(axis=2) > 160
    return white.any(axis=0).mean() / white.any(axis=1).mean() * aspect_ratio


@pytest.mark.parametrize(("name", "restarts"), [*((name, False) for name in SHAPES), ("a narrow break.ts", True)])
def test_a_square_stays_square_and_moving_through_a_change_of_shape(tmp_path, name, restarts):
    codec, shapes = SHAPES[name]
    square = "color=navy:{}x144:24:1[back];color=white:96x96:24:1[box];[back][box]overlay=8+3*n:24,scale={}"
    parts = [(square.format(round(144 * aspect), size), codec) for aspect, size in shapes]
    path = recording(tmp_path / name, parts, restarts)
    usual = np.median([aspect for aspect, _ in shapes])
    assert probe(path).aspect_ratio == pytest.approx(usual, abs=0.01)
    assert probe(path).corrections == ("its picture changes size or shape part-way",)
    for each in previews(path):
        assert squareness(each.pixels, each.pixels.shape[1] / len(each.pixels)) == pytest.approx(1, abs=0.04)

    frames, _ = played(reel_of(path, [(0.5, 3)], 3))
    assert [squareness(each, usual) for each in frames] == pytest.approx([1] * 60, abs=0.1)
    assert np.abs(np.diff(frames, axis=0)).mean(axis=(1, 2, 3)).min() > 0.3


@pytest.mark.parametrize("name", SOUNDS)
def test_sound_keeps_its_level_and_its_time_through_a_change_and_a_gap(tmp_path, name):
    """The last 0.2 s before the change are lost."""
    source = "testsrc2=64x36:24:d=1,scroll=h=0.03[out0];aevalsrc=0.2*sin(3000*t):s=48000:d={},{}[out1]"
    before, after = SOUNDS[name]
    options = f"{H264} -c:a ac3 -center_mixlev 0.707 -pes_payload_size 0"
    path = recording(tmp_path / "a.ts", [(source.format(*each), options) for each in [(0.8, before), (1, after)]])
    assert probe(path).corrections == ("its sound changes layout or sample rate part-way",)
    frames, in_reel = played(reel_of(path, [(0, 2)], 2))
    assert len(frames) == 48 and np.abs(np.diff(frames, axis=0)).mean(axis=(1, 2, 3)).min() > 0.3
    for samples, rate in ((samples_of(path), 16_000), (in_reel, 48_000)):
        first, gap, last = (
            level_db(samples[int(start_s * rate) : int(end_s * rate)])[0]
            for start_s, end_s in [(0.1, 0.7), (0.85, 0.95), (1.05, 1.95)]
        )
        # A film that is mono throughout is shared between a reel's two channels at half power.
        expected_db = -20 if name == "mono to 32 kHz" and samples is in_reel else -17
        assert (first, last) == pytest.approx((expected_db, expected_db), abs=0.5)
        assert gap < -60


def test_a_clip_whose_picture_ends_early_is_refused(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc2=64x36:24:d=1", path := tmp_path / "short.mkv")
    with pytest.raises(BadFileError, match=r"from 0\.50 to 3\.00 s came out with 0\.\d+ s of picture.*not 2\.50 s"):
        Cutter(probe(path), 3).write_clip(0.5, 3, tmp_path / "clip.mp4", "00:00:00:00")


def test_a_clip_may_lie_in_a_held_frame_and_long_after_the_sound(tmp_path):
    source = "testsrc2=64x36:24:d=9,select='not(between(t,5,8))'[out0];sine=d=1[out1]"
    ffmpeg("-f", "lavfi", "-i", source, *H264.split(), "-fps_mode", "vfr", path := tmp_path / "held.mkv")
    frames, sound = played(reel_of(path, [(4.5, 6), (7, 9)], 9))
    assert len(frames) == 84 and not sound.any()
