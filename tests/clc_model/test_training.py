import json
import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from movielights.clc_model.config import PRESETS, VARIANTS, Config, variant_of
from movielights.clc_model.detector import Detector
from movielights.clc_model.learner import Learner
from movielights.clc_model.training import mean_average_precision, train

QUICK = Config(epochs=1, width=8, batch_windows=2, crop_shots=None)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def same_weights(a, b):
    pairs = zip(a.network.parameters(), b.network.parameters(), strict=True)
    return all(torch.equal(*pair) for pair in pairs)


def inverted(video, shots=slice(None)):
    labels = video.labels.copy()
    labels[shots] = 1 - labels[shots]
    return replace(video, labels=labels)


@pytest.fixture(scope="module")
def films(film):
    return [film(seed) for seed in range(6)]


@pytest.fixture(scope="module")
def detector(films):
    """The default preset, trained with one wrong scene in each film."""
    return train([inverted(video, slice(20, 25)) for video in films], [], PRESETS["default"]).detector


@pytest.mark.parametrize(("shots", "sound"), [(50, True), (50, False), (600, True)])
def test_the_default_preset_learns_a_small_noisy_library(detector, film, shots, sound):
    assert mean_average_precision(detector, [film(seed, shots, sound=sound) for seed in range(10, 16)]) > 0.85


def test_wrong_labels_get_a_lower_quality(detector, films):
    quality = np.array([detector.label_quality(inverted(video, slice(20, 25))) for video in films])
    assert (quality[:, 20:25].reshape(-1, 1) < quality[:, 25:].flatten()).mean() > 0.8


@pytest.mark.parametrize("shots", [1, 2, 129])
def test_scores_are_probabilities_that_ignore_the_labels(detector, film, shots):
    video = film(9, shots)
    unrated = replace(video, labels=np.full(shots, -1, dtype=np.int8))
    for values in (detector.score(video), detector.label_quality(video)):
        assert values.shape == (shots,) and values.dtype == np.float32
        assert ((values >= 0) & (values <= 1)).all()
    assert np.array_equal(detector.score(unrated), detector.score(video))
    assert np.isnan(detector.label_quality(unrated)).all()


def test_a_saved_detector_scores_the_same(detector, films, tmp_path):
    (tmp_path / "model").write_bytes(detector.to_bytes())
    loaded = Detector.load(tmp_path / "model")
    assert loaded.config == detector.config
    assert np.array_equal(loaded.score(films[0]), detector.score(films[0]))


def test_another_file_is_not_loaded(tmp_path):
    (tmp_path / "model").write_text("not a model")
    with pytest.raises(ValueError, match="not a detector"):
        Detector.load(tmp_path / "model")


@pytest.mark.parametrize("modality", ["visual", "audio"])
def test_features_of_another_width_are_refused(detector, films, modality):
    with pytest.raises(ValueError, match=rf"{modality}: expected width \d+, got 5"):
        detector.score(replace(films[0], **{modality: np.ones((50, 5), dtype=np.float32)}))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("preset", PRESETS)
def test_every_variant_trains_on_one_film(films, preset, variant):
    config = replace(variant_of(PRESETS[preset], variant), epochs=1, width=8, crop_shots=None)
    trained = train(films[:1], [], config)
    json.dumps(trained.curves, allow_nan=False)
    assert np.isfinite(trained.detector.label_quality(films[0])).all()


def test_a_detector_that_never_heard_sound_ignores_it(film):
    silent = replace(film(0, sound=False), audio=np.zeros((50, 0), dtype=np.float32))
    detector = train([silent], [], QUICK).detector
    assert np.array_equal(detector.score(film(0)), detector.score(silent))
    assert np.array_equal(detector.label_quality(film(0)), detector.label_quality(silent))


def test_training_needs_a_label(films):
    for videos in ([], [replace(films[0], labels=np.full(50, -1, dtype=np.int8))]):
        with pytest.raises(ValueError, match="expected a labelled shot"):
            train(videos, [], QUICK)


def test_the_seed_alone_decides_and_global_state_is_untouched(films):
    def global_state():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    before = global_state()
    first, again, other = (train(films, [], replace(QUICK, seed=seed)).detector for seed in (1, 1, 2))
    assert same_weights(first, again) and not same_weights(first, other)
    assert global_state() == before


def test_validation_chooses_the_epoch_and_nothing_else(films, film):
    config = replace(QUICK, epochs=6, learning_rate=0.01)
    trained = train(films, [inverted(film(9))], config)
    maps = [curve["validation_map"] for curve in trained.curves]
    assert trained.epoch < 6 and maps[trained.epoch - 1] == max(maps)
    assert same_weights(trained.detector, train(films, [], replace(config, epochs=trained.epoch)).detector)


def test_an_interrupted_run_resumes_to_the_same_result(films, tmp_path):
    def interrupt(curve):
        raise KeyboardInterrupt

    arguments, seen = (films[:4], films[4:], replace(QUICK, epochs=2, crop_shots=8)), []
    with pytest.raises(KeyboardInterrupt):
        train(*arguments, checkpoint=tmp_path / "state", on_epoch=interrupt)
    resumed, straight = train(*arguments, checkpoint=tmp_path / "state", on_epoch=seen.append), train(*arguments)
    assert seen == straight.curves[1:] and resumed.curves == straight.curves
    assert same_weights(resumed.detector, straight.detector)


@pytest.mark.parametrize("change", ["labels", "validation", "settings", "fewer epochs", "damage"])
def test_a_checkpoint_of_something_else_is_not_resumed(films, tmp_path, change):
    checkpoint, seen = tmp_path / "state", []
    arguments = {"training": films[:1], "validation": [], "config": replace(QUICK, epochs=2)}
    train(**arguments, checkpoint=checkpoint)
    arguments |= {
        "labels": {"training": [inverted(films[0])]},
        "validation": {"validation": films[1:2]},
        "settings": {"config": replace(QUICK, epochs=2, seed=1)},
        "fewer epochs": {"config": QUICK},
    }.get(change, {})
    if change == "damage":
        checkpoint.write_bytes(checkpoint.read_bytes()[:999])
    train(**arguments, checkpoint=checkpoint, on_epoch=seen.append)
    assert len(seen) == arguments["config"].epochs


@needs_gpu
@pytest.mark.parametrize("noise_learning", [False, True])
def test_a_gpu_trains_a_model_that_scores_alike_on_a_cpu(films, film, tmp_path, noise_learning):
    config, clean = replace(PRESETS["default"], noise_learning=noise_learning), [film(7)] * noise_learning
    detector = train(films, [], config, clean=clean, device="cuda").detector
    assert mean_average_precision(detector, [film(seed) for seed in range(10, 16)]) > 0.85
    (tmp_path / "model").write_bytes(detector.to_bytes())
    for video in (film(9), film(9, 1), film(9, 600, sound=False)):
        assert np.allclose(Detector.load(tmp_path / "model").score(video), detector.score(video), atol=0.01)


@needs_gpu
@pytest.mark.parametrize("preset", PRESETS)
def test_a_gpu_resumes_and_loses_what_a_cpu_does(film, tmp_path, preset):
    """The films are long, as the paper's sums over all shots could overflow float16."""
    films, config = [film(seed, 2000) for seed in range(4)], replace(PRESETS[preset], epochs=3)
    for epochs in (2, 3):
        seen, options = [], {"device": "cuda", "checkpoint": tmp_path / "checkpoint"}
        curves = train(films, [], replace(config, epochs=epochs), on_epoch=seen.append, **options).curves
    assert len(seen) == 1
    expected = [each["loss"] for each in train(films, [], config).curves]
    assert [each["loss"] for each in curves] == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu, id="gpu")])
@pytest.mark.parametrize("optimiser", ["sgd", "adamw"])
def test_a_first_step_that_the_loss_scaler_skips_leaves_no_trace(device, optimiser, monkeypatch):
    monkeypatch.setattr(torch, "empty_like", lambda tensor: torch.full_like(tensor, torch.nan))

    def weights_after(factors):
        network = torch.nn.ParameterList([torch.ones(3)])
        learner = Learner(network, replace(QUICK, optimiser=optimiser), torch.device(device))
        learner.scaler = torch.amp.GradScaler(device)
        learner.learn(factors, lambda factor: {"loss": factor * network[0].square().sum()})
        return network[0].tolist()

    assert weights_after([torch.inf, 1, 1]) == weights_after([1, 1]) != [1, 1, 1]
