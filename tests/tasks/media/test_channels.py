"""Channels that would cancel or be dropped are heard, and alternative tracks are not mixed."""

import numpy as np
import pytest

from benchmarks.harness import ffmpeg
from movielights.tasks.media.probe import probe
from tests.tasks.media.watching import level_db, played, reel_of, samples_of

MUSIC, SPEECH, BASS = "0.1*sin(2000*t)", "0.1*sin(5000*t)", "0.1*sin(300*t)"
#: The name's container, and the channels of the faulty copy and of the right one.
FAULTS = {
    "left reversed.mp4": (f"-{MUSIC}|{MUSIC}", f"{MUSIC}|{MUSIC}"),
    "wide stereo reversed.mkv": (f"{MUSIC}+0.5*{SPEECH}|-{MUSIC}", f"{MUSIC}+0.5*{SPEECH}|{MUSIC}"),
    "5.1 with left reversed.mkv": (f"-{MUSIC}|{MUSIC}|{MUSIC}|{BASS}|0|0", f"{MUSIC}|{MUSIC}|{MUSIC}|{BASS}|0|0"),
    "5.1 with right reversed.mov": (f"{MUSIC}|-{MUSIC}|{SPEECH}|0|0|0", f"{MUSIC}|{MUSIC}|{SPEECH}|0|0|0"),
    "5.1 with centre reversed.mov": (f"{MUSIC}|{MUSIC}|-{MUSIC}|0|0|0", f"{MUSIC}|{MUSIC}|{MUSIC}|0|0|0"),
    "speech taken for 2.1.mov": (f"0|0|{SPEECH}", f"0|0|{SPEECH}|0|0|0"),
    "speech fourth of six.mkv": (f"0|0|0|{SPEECH}|0|0", f"0|0|{SPEECH}|0|0|0"),
    "nine channels.mkv": (f"{MUSIC}|-{MUSIC}" + "|0" * 7, f"{MUSIC}|{MUSIC}" + "|0" * 7),
}


def film(path, *tracks, options="-c:a pcm_s16le"):
    sounds = [f"aevalsrc='{channels}':s=48000:d=2[out{number}]" for number, channels in enumerate(tracks, 1)]
    source = ";".join(["color=s=32x18:d=2[out0]", *sounds])
    ffmpeg("-f", "lavfi", "-i", source, "-map", 0, "-preset", "ultrafast", *options.split(), path)
    return path


def levels_db(path):
    return level_db(samples_of(path)) + level_db(played(reel_of(path, [(0.4, 1.6)], 2))[1])


@pytest.mark.parametrize("name", FAULTS)
def test_faulty_channels_are_as_loud_as_the_right_ones(tmp_path, name):
    faulty, right = film(tmp_path / name, FAULTS[name][0]), film(tmp_path / "right.mkv", FAULTS[name][1])
    assert levels_db(faulty) == pytest.approx(levels_db(right), abs=0.2)
    assert [len(probe(each).corrections) for each in (faulty, right)] == [1, 0]


def test_surround_channels_may_be_opposed_on_purpose(tmp_path):
    path = film(tmp_path / "a.mkv", f"{MUSIC}|{MUSIC}|{MUSIC}|0|0.4*{SPEECH}|-0.4*{SPEECH}")
    assert probe(path).corrections == ()


def test_a_channel_that_is_reversed_for_a_while_is_heard(tmp_path):
    path = film(tmp_path / "a.mkv", f"{MUSIC}|{MUSIC}*(1-2*gte(t,1.5))")
    assert level_db(samples_of(path), parts=4) == pytest.approx([-23] * 4, abs=0.2)


def test_a_masters_reversed_track_is_heard(tmp_path):
    faulty, right = (film(tmp_path / name, MUSIC, f"{sign}{MUSIC}") for name, sign in [("a.mov", "-"), ("b.mov", "")])
    assert levels_db(faulty) == pytest.approx(levels_db(right), abs=0.2)


@pytest.mark.parametrize(
    ("name", "options", "track"),
    [
        ("a.mkv", "-c:a pcm_s16le", 0),
        ("a.mp4", "-metadata:s:a language=eng", 0),
        ("a.ts", "-c:a ac3", 0),
        ("default.mkv", "-c:a flac -disposition:a:0 0 -disposition:a:1 default", 1),
    ],
)
def test_an_unmarked_mono_commentary_is_not_mixed_in(tmp_path, name, options, track):
    path = film(tmp_path / name, *([MUSIC, SPEECH], [SPEECH, MUSIC])[track], options=options)
    spectrum = np.abs(np.fft.rfft(samples_of(path)[8000:24_000]))
    assert spectrum[round(5000 / 2 / np.pi)] < spectrum.max() / 100
    assert (probe(path).sound.track, len(probe(path).corrections)) == (track, 1)
