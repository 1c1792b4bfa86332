"""Where a header is missing, partial or wrong, the content decides."""

import re
from fractions import Fraction

import av
import numpy as np
import pytest

from benchmarks.harness import ffmpeg
from movielights.tasks.media.probe import probe
from tests.tasks.media.watching import played, previews, reel_of

FAST = "-c:v libx264 -preset superfast -g 24"


def pattern(path, rate, options=FAST, length_s=6):
    ffmpeg("-f", "lavfi", "-i", f"testsrc2=64x48:{rate}:d={length_s}", *options.split(), path)
    return path


def difference(path, plain):
    """Between the first previews, and between the reels, in levels of 255."""
    first, plain_first = (previews(each)[0].pixels.astype(float) for each in (path, plain))
    frames, plain_frames = (played(reel_of(each, [(0.5, 1.5)], 3))[0] for each in (path, plain))
    return max(np.abs(first - plain_first).mean(), np.abs(frames - plain_frames).mean())


@pytest.mark.parametrize(
    ("rate", "stated_ms"),
    [
        ("24000/1001", 42),
        ("24000/1001", 1000 / 24),
        ("24", 42),
        ("25", 1000 / 30),
        ("30000/1001", 33),
        ("30", 33),
        ("60000/1001", 1001 / 60),
        ("60000/1001", 17),
        ("60", 17),
        ("120000/1001", 8),
        ("18", 40),
    ],
)
def test_the_timestamps_give_the_frame_rate(tmp_path, rate, stated_ms):
    path = pattern(tmp_path / "a.mkv", rate, "-c:v mpeg4 -bf 2 -write_crc32 0" if rate == "18" else FAST)
    default_duration = b"\x23\xe3\x83" + (b"\x83" if Fraction(rate) > 59.6 else b"\x84")
    content, width = path.read_bytes(), default_duration[-1] & 7
    at = content.index(default_duration) + 4
    stated = min(round(stated_ms * 1e6), 256**width - 1).to_bytes(width)
    path.write_bytes(content[:at] + stated + content[at + width :])
    assert probe(path).frame_rate == pytest.approx(Fraction(rate), rel=1e-3 if rate == "18" else 0)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.ts", "a.avi"])
@pytest.mark.parametrize("rate", ["24000/1001", "24", "30000/1001"])
def test_an_ordinary_file_needs_no_correction(tmp_path, name, rate):
    video = probe(pattern(tmp_path / name, rate, length_s=3))
    assert (video.frame_rate, video.corrections) == (Fraction(rate), ())


def test_a_variable_rate_stays_as_stated(tmp_path):
    path = pattern(tmp_path / "a.mkv", 30, f"{FAST} -vf select='lt(t,3)+not(mod(n,3))' -fps_mode vfr", length_s=9)
    assert (probe(path).frame_rate, probe(path).corrections) == (30, ())


@pytest.mark.parametrize("name", ["a.vob", "a.ts", "a.mkv"])
def test_soft_telecine_is_film(tmp_path, name):
    """As on a DVD, 24 frames are flagged to be shown as 60 fields."""
    film = pattern(tmp_path / "film.m2v", "24000/1001", "-vf scroll=h=0.03,scale=128:96 -q:v 3 -bf 0", length_s=8)
    content = bytearray(film.read_bytes())
    for header in re.finditer(rb"\x00\x00\x01\xb3", content):
        content[header.end() + 3] = content[header.end() + 3] & 0xF0 | 4  # 30000/1001
    for extension in re.finditer(rb"\x00\x00\x01\xb5[\x10-\x1f]", content):
        content[extension.end()] &= ~0x08  # not a progressive sequence
    for frame, extension in enumerate(re.finditer(rb"\x00\x00\x01\xb5[\x80-\x8f]", content)):
        content[extension.end() + 2] |= [0x82, 0x00, 0x02, 0x80][frame % 4]  # top field first, and repeat it
    film.write_bytes(content)
    ffmpeg("-fflags", "+genpts", "-i", film, "-c", "copy", path := tmp_path / name)
    assert probe(path).frame_rate == Fraction(24000, 1001)
    frames, _ = played(reel_of(path, [(3, 5)], 8.008))
    assert len(frames) == 48 and np.abs(np.diff(frames, axis=0)).mean(axis=(1, 2, 3)).min() > 0.3


@pytest.mark.parametrize(
    ("transfer", "name", "lost"),
    [
        ("arib-std-b67", "hlg in the container.mp4", "colour_primaries transfer_characteristics matrix_coefficients"),
        ("smpte2084", "only the transfer.ts", "colour_primaries matrix_coefficients"),
        ("smpte2084", "no transfer.ts", "transfer_characteristics"),
    ],
)
def test_hdr_with_some_tags_missing_looks_as_it_does_with_all(clean, tmp_path, transfer, name, lost):
    to_hdr = f"zscale=tin=709:pin=709:min=709:t={transfer}:p=bt2020:m=2020_ncl:npl=203,format=yuv420p10le"
    tagged = clean.copy(tmp_path / "tagged.mp4", f"-an -vf {to_hdr} {FAST}")
    untag = "h264_metadata=" + ":".join(f"{each}=2" for each in lost.split())
    ffmpeg("-i", tagged, "-c", "copy", "-bsf:v", untag, path := tmp_path / name)
    assert difference(path, tagged) < 0.1
    assert [len(probe(each).corrections) for each in (path, tagged)] == [1, 0]


def test_ten_bits_alone_are_not_hdr(tmp_path):
    assert not probe(pattern(tmp_path / "a.mkv", 24, f"{FAST} -pix_fmt yuv420p10le", 1)).picture.is_hdr


@pytest.mark.parametrize(
    ("name", "packing", "flag"),
    [
        ("top and bottom.mkv", "[l][r]vstack", "-metadata:s:v stereo_mode=top_bottom"),
        ("right eye first.mkv", "[r][l]hstack", "-metadata:s:v stereo_mode=right_left"),
        ("half width.mkv", "[l][r]hstack,scale=iw/2:ih,setsar=1", "-metadata:s:v stereo_mode=left_right"),
        ("flagged in the stream.mp4", "[l][r]vstack,scale=iw:ih/2,setsar=1", "-x264-params frame-packing=4"),
    ],
)
def test_the_left_eye_of_3d_is_the_picture(clean, tmp_path, name, packing, flag):
    eyes = f"split[l][same];[same]scroll=hpos=0.015[r];{packing}"
    path, flat = (
        clean.copy(tmp_path / name, f"-an -vf {eyes} {FAST} -crf 10 {flag}"),
        clean.copy(tmp_path / "2d.mkv", "-c copy"),
    )
    assert probe(path).aspect_ratio == pytest.approx(16 / 9)
    frames, plain = (played(reel_of(each, [(0.5, 1.5)], 3))[0] for each in (flat, path))
    assert np.abs(frames - plain).mean() < 3
    height, width, _ = previews(path)[0].pixels.shape
    assert width / height == pytest.approx(16 / 9, abs=0.03)
    with av.open(tmp_path / "reel.mp4") as reel:
        assert "STEREO3D" not in next(reel.decode(video=0)).side_data


def test_a_flat_picture_that_is_flagged_as_3d_stays_whole(clean, tmp_path):
    path = clean.copy(tmp_path / "flat.mkv", "-c copy -metadata:s:v stereo_mode=left_right")
    assert (probe(path).picture.width, probe(path).corrections) == (256, ())


@pytest.mark.parametrize("name", ["subtitle.mkv", "sound.mkv", "sound.flv", "sound.wmv"])
def test_a_stream_that_outlasts_the_picture_is_not_its_length_unless_the_file_is_cut_short(tmp_path, name):
    (subtitle := tmp_path / "a.srt").write_text("1\n00:00:01,000 --> 00:00:09,000\nThe end\n")
    other = ["-i", subtitle] if "subtitle" in name else ["-f", "lavfi", "-i", "sine=d=9"]
    ffmpeg("-f", "lavfi", "-i", "testsrc2=160x120:24:d=4", *other, "-g", 12, path := tmp_path / name)
    path.write_bytes(content := path.read_bytes().replace(b"DURATION", b"OTHERTAG"))
    assert probe(path).stated_duration_s == pytest.approx(4, abs=0.15)
    path.write_bytes(content[: len(content) // 5])
    assert (probe(path).stated_duration_s or 9) > 8.9 or name.endswith("wmv")
