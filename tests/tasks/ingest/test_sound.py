from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from movielights.tasks.encoders.compute import Compute, in_fitting_batches
from movielights.tasks.encoders.logmel import LogMel
from movielights.tasks.ingest import sound


@given(
    st.lists(st.integers(1, 700_000), min_size=1, max_size=4),
    st.integers(-9_000, 9_000),
    st.integers(1, 1_500_000),
)
def test_pieces_are_exactly_each_shots_samples(lengths, offset, total):
    samples, edges = np.arange(total, dtype=np.float32), np.cumsum([offset, *lengths])
    pieces = list(sound._pieces(iter(np.array_split(samples, 7)), edges))
    assert all(len(piece) <= 24 * 16_000 for _, piece in pieces)
    for shot in range(len(lengths)):
        own = np.concatenate([samples[:0], *(piece for number, piece in pieces if number == shot)])
        assert np.array_equal(own, samples[max(0, edges[shot]) : max(0, edges[shot + 1])])


def test_a_shot_outside_the_sound_track_is_missing_and_not_silent(monkeypatch):
    tone = np.sin(np.arange(32_000) / 3).astype(np.float32)
    monkeypatch.setattr(sound, "decode_sound", lambda *_: iter([tone]))
    video = SimpleNamespace(sound=SimpleNamespace(starts_at_s=0.9))
    found = sound.embed_sound(video, np.arange(5.0), LogMel(), Compute(torch.device("cpu")))
    assert [each is not None for each in found.embeddings] == [False, True, True, False]
    assert found.loudness_db[1] == pytest.approx(-3.01, abs=0.01)


def test_a_batch_is_halved_until_it_fits():
    def embed(items):
        if len(items) > 2:
            raise torch.OutOfMemoryError
        return torch.tensor(items)

    assert in_fitting_batches(embed, list(range(7))).tolist() == list(range(7))
