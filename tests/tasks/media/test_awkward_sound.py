"""Awkward sound is heard at the clean copy's times, and about as loud."""

import numpy as np
import pytest

from benchmarks.harness import ffmpeg
from movielights.tasks.media.decode import decode_sound
from movielights.tasks.media.probe import probe

COPIES = {
    "late.mkv": "-af atrim=start=0.2 -c:a flac",
    "late.mp4": "-af atrim=start=0.2",
    "late.ts": "-af atrim=start=0.2",
    "ends early.mp4": "-af atrim=end=2.8",
    "gap.mkv": "-af aselect='not(between(t,0.8,1.15))' -c:a pcm_s16le",
    "gap.ts": "-af aselect='not(between(t,0.85,1.15))' -c:a ac3 -ar 48000 -pes_payload_size 0",
    "before the picture.mkv": "-af adelay=500 -bsf:v setts=pts=PTS+0.5/TB:dts=DTS+0.5/TB",
    "5.1 dts.mkv": "-c:a dca -strict -2 -ar 48000 -ac 6",
    "7.1.mkv": "-c:a flac -ac 8",
    "5.1 with stereo in front.mp4": "-af pan=5.1|FL=c0|FR=c0 -c:a eac3 -ar 48000",
    "unnamed channels.mkv": "-af pan=9C|c0=c0|c1=c0 -c:a pcm_s16le",
}


def samples_of(path, audio_track=None):
    video = probe(path, audio_track)
    return np.concatenate(list(decode_sound(video, video.sound)))


@pytest.mark.parametrize("name", COPIES)
def test_awkward_sound_is_heard_as_the_clean(clean, tmp_path, name):
    clean.check_sound(clean.copy(tmp_path / name, f"-c:v copy {COPIES[name]}"))


def test_a_long_gap_in_a_transport_stream_stays_open(clean, tmp_path):
    later = "-af asetpts='PTS+gt(T,1)*15/TB' -c:a ac3 -ar 48000 -pes_payload_size 0"
    clean.check_sound(clean.copy(tmp_path / "gap.ts", f"-c:v copy {later}"), starts_s=(0.25, 16.25, 17.25))


def test_wavering_timestamps_put_no_gap_in_the_sound(clean, tmp_path):
    waver = "asetnsamples=1024,asetpts='PTS+mod(N/1024,2)*0.025/TB'"
    path = clean.copy(tmp_path / "wavering.mkv", f"-af {waver} -c:v copy -c:a pcm_f32le")
    assert np.allclose(samples_of(path)[:40_000], samples_of(clean.path)[:40_000], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "mark"),
    [
        ("titled.mkv", ["-metadata:s:a:0", "title=Director's Commentary"]),
        ("titled.mp4", ["-metadata:s:a:0", "title=Audiokommentar"]),
        ("marked.mkv", ["-disposition:a:0", "comment"]),
        ("described.ts", ["-disposition:a:0", "visual_impaired", "-metadata:s:a", "language=eng"]),
    ],
)
def test_a_commentary_is_passed_over_unless_asked_for(clean, tmp_path, name, mark):
    inputs = ["-i", clean.path, "-f", "lavfi", "-i", "sine=d=3", "-map", "0:v", "-map", "1", "-map", "0:a"]
    ffmpeg(*inputs, "-c:v", "copy", *mark, path := tmp_path / name)
    clean.check_sound(path)
    assert probe(path).sound.track == 1
    assert np.abs(np.fft.rfft(samples_of(path, audio_track=0)[:16_000])).argmax() == 440


@pytest.mark.parametrize("name", ["master.mxf", "master.mov"])
def test_a_masters_mono_tracks_are_one_programme(clean, tmp_path, name):
    """Two tracks have the first tone, two the others, and two are spare."""
    volumes = enumerate(["lt(t,1)", "gt(t,1)", "0"] * 2)
    tracks = " ".join(f"-map 0:a -filter:a:{track} volume='{volume}':eval=frame" for track, volume in volumes)
    clean.check_sound(clean.copy(tmp_path / name, f"-map 0:v {tracks} -c:a pcm_s16le -ar 48000"))


def test_mono_tracks_that_are_alternatives_are_not_mixed(clean, tmp_path):
    inputs = ["-i", clean.path, "-f", "lavfi", "-i", "sine=d=3,volume=6", "-map", "0", "-map", "1", "-c:v", "copy"]
    ffmpeg(*inputs, "-metadata:s:a:0", "language=eng", "-metadata:s:a:1", "language=fra", path := tmp_path / "dub.mkv")
    clean.check_sound(path)
