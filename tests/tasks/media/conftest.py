import numpy as np
import pytest
from helpers import cosines

from benchmarks.harness import ffmpeg
from movielights.demo.footage import Take, make_scene, write_video
from movielights.tasks.ingest.runs import runs
from movielights.tasks.media.decode import SAMPLE_RATE, decode_sound
from movielights.tasks.media.probe import probe

PITCHES_HZ = [300, 700, 1500]


class Clean:
    """Three shots of one second, each with its own tone for the middle half, and checks on copies of it."""

    def __init__(self, path, ingester):
        random, times_s = np.random.default_rng(1), np.arange(24_000, dtype=np.float32) / 24_000
        tones = [0.5 * np.sin(2 * np.pi * pitch * times_s) * (np.abs(times_s - 0.5) < 0.25) for pitch in PITCHES_HZ]
        self.clips = [Take(make_scene(random, shot == 1)[0].frames[:24], tone) for shot, tone in enumerate(tones)]
        write_video(path, self.clips)
        self.path, self._ingester = path, ingester
        self._embeddings = [shot.embedding for shot in ingester.pictures(probe(path)).shots]

    def copy(self, path, options):
        ffmpeg("-i", self.path, "-threads", 1, *options.split(), f"file:{path}")
        return path

    def check(self, path):
        self.check_sound(path)
        shots = self._ingester.pictures(probe(path)).shots
        assert [shot.end_s for shot in shots] == pytest.approx([1, 2, 3], abs=1 / 24 + 1e-3)
        assert cosines([shot.embedding for shot in shots], self._embeddings).min() > 0.9

    @staticmethod
    def check_sound(path, starts_s=(0.25, 1.25, 2.25)):
        video = probe(path)
        samples = np.concatenate(list(decode_sound(video, video.sound)))
        tones = runs(np.convolve(samples**2, np.ones(160) / 160, "same") > 0.01)
        heard_s = video.sound.starts_at_s + tones.ravel() / SAMPLE_RATE
        assert heard_s.tolist() == pytest.approx(np.add.outer(starts_s, [0, 0.5]).ravel().tolist(), abs=0.05)
        for (start, end), pitch_hz in zip(tones, PITCHES_HZ, strict=True):
            assert np.abs(np.fft.rfft(samples[start:end], SAMPLE_RATE)).argmax() == pytest.approx(pitch_hz, abs=5)
            assert 20 * np.log10(samples[start:end].std() / 0.354) == pytest.approx(0, abs=5)


@pytest.fixture(scope="session")
def clean(tmp_path_factory, ingester):
    return Clean(tmp_path_factory.mktemp("media") / "clean.mp4", ingester)


@pytest.fixture(scope="session")
def ingest(ingester):
    """Gives a file's probe, its shots and their loudness, as they would be stored."""

    def read(path):
        video = probe(path)
        shots = ingester.pictures(video).shots
        return video, shots, ingester.sound(video, np.array([0, *(shot.end_s for shot in shots)])).loudness_db

    return read
