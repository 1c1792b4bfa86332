from dataclasses import replace

import numpy as np
import pytest
import torch

from movielights.clc_model.metrics import map_at_k
from movielights.clc_model.tagging import training
from movielights.clc_model.tagging.config import TagConfig
from movielights.clc_model.tagging.segments import TaggedVideo, in_memory
from movielights.clc_model.tagging.tagger import Tagger
from movielights.clc_model.tagging.training import pretrain, refine
from movielights.clc_model.video import Video

SMALL = TagConfig(
    width=16, epochs=4, draws=4, batch_size=64, learning_rate=0.01, dropout=0.1, clean_epochs=1, clean_batch_size=4
)
MARKS = 2 * np.random.default_rng(0).normal(size=(3, 24))


def synthetic(seed, *, sound=True):
    """Two tags, each in one of four scenes of some videos. The first always comes with a decoy in another scene."""
    random = np.random.default_rng(seed)
    tags, scene = np.array([seed % 2, seed // 2 % 2], np.int8), np.repeat(random.permutation(4), 8)
    shown = (scene[:, None] == [0, 1, 2]) * tags[[0, 1, 0]]
    rows = (random.normal(size=(32, 24)) + shown @ MARKS).astype("f4")
    video = Video(rows[:, :16], 5 * rows[:, 16:] - 40, np.full(32, sound), np.zeros(32, np.int8))
    return TaggedVideo(video, tags, np.arange(32), shown[:, :2].astype(np.int8))


NOISY = in_memory([synthetic(seed, sound=seed % 7 > 0) for seed in range(60)])
TEST = [synthetic(seed) for seed in range(100, 116)]
#: Only the first tag has clean labels.
CLEAN = in_memory(
    [replace(each, labels=np.where([True, False], each.labels, -1)) for each in map(synthetic, [201, 203])]
)


def ap(classifier, tag):
    scores = np.concatenate([Tagger([classifier]).score(each.video) for each in TEST])
    return map_at_k(scores[:, [tag]], np.concatenate([each.labels for each in TEST])[:, [tag]])


@pytest.fixture(scope="module")
def pretrained():
    return pretrain(NOISY, SMALL)


@pytest.mark.parametrize(
    "settings",
    [
        {"pooling": "dbof"},
        {"pooling": "netvlad"},
        {"pooling": "nextvlad", "segments": 2, "attention": "early"},
        {"pooling": "mixnextvlad", "segments": 3, "attention": "late"},
    ],
)
def test_video_tags_alone_find_the_segments(settings):
    assert ap(pretrain(NOISY, replace(SMALL, **settings)), 1) > 0.5  # chance is 0.13


@pytest.mark.parametrize("method", ["fine-tuning", "noise-learning"])
def test_clean_segments_tell_a_tag_from_what_comes_with_it(pretrained, method):
    config = replace(SMALL, method=method, alpha=1, clean_epochs=6, clean_learning_rate=0.005)
    before = ap(pretrained, 0)
    assert ap(refine(pretrained, NOISY, CLEAN, config), 0) > max(0.85, before + 0.1)
    assert ap(pretrained, 0) == before


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("pooling", ["dbof", "netvlad", "nextvlad", "mixnextvlad"])
@pytest.mark.parametrize("method", ["fine-tuning", "noise-learning"])
def test_a_gpu_trains_both_stages(pooling, method):
    config = replace(SMALL, pooling=pooling, segments=2, method=method, alpha=1, clean_epochs=6)
    first = pretrain(NOISY, config, device="cuda")
    assert ap(first, 1) > 0.5
    assert ap(refine(first, NOISY, CLEAN, config, device="cuda"), 0) > ap(first, 0)


def test_noise_learning_draws_1_to_20_and_only_the_clean_head_predicts(pretrained, monkeypatch):
    sizes, real = set(), training.noise_losses
    monkeypatch.setattr(training, "noise_losses", lambda *given: sizes.add((given[2], len(given[1]))) or real(*given))
    tagger = Tagger([refine(pretrained, NOISY, CLEAN, SMALL)])
    assert sizes == {(4, 4 + 80)}
    residual, before = tagger.members[0].experts[0].head.residual, tagger.score(TEST[0].video)
    assert residual.weight[0].any() and not residual.weight[1].any()
    residual.weight.fill_(9)
    assert np.array_equal(tagger.score(TEST[0].video), before)


def test_missing_sound_is_never_read(pretrained):
    video, heard = TEST[1].video, np.arange(32) % 3 > 0
    spoilt = replace(video, has_audio=heard, audio=np.where(heard[:, None], video.audio, np.nan))
    score = Tagger([pretrained]).score
    assert np.array_equal(score(spoilt), score(replace(video, has_audio=heard)))
    silent = replace(video, has_audio=np.zeros(32, bool))
    assert np.array_equal(score(replace(silent, audio=video.audio[:, :0])), score(silent))


def test_a_seed_gives_one_model_and_leaves_the_global_generator(pretrained):
    state, video = torch.get_rng_state(), TEST[0].video
    assert np.array_equal(Tagger([pretrain(NOISY, SMALL)]).score(video), Tagger([pretrained]).score(video))
    assert torch.equal(torch.get_rng_state(), state)


def test_a_saved_ensemble_gives_the_mean_of_its_members(pretrained, tmp_path):
    members = [pretrained, pretrain(NOISY, replace(SMALL, pooling="mixnextvlad", segments=2, epochs=1))]
    (tmp_path / "weights").write_bytes(Tagger(members).to_bytes())
    mean = np.mean([Tagger([member]).score(TEST[0].video) for member in members], axis=0)
    assert Tagger.load(tmp_path / "weights").score(TEST[0].video) == pytest.approx(mean)
