"""From a checkpoint in the published format, with generated weights, to the stored embedding."""

import hashlib
import os
import pickle
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import torch
from helpers import Site, cosines, free_port
from safetensors.torch import load_file

from benchmarks.harness import ffmpeg
from benchmarks.random_weights import write_panns_checkpoint
from movielights.demo.footage import Take, make_scene, write_video
from movielights.storage.errors import MovieLightsError
from movielights.tasks.encoders.compute import Compute
from movielights.tasks.encoders.panns import Panns
from movielights.tasks.encoders.weights import panns_weights
from movielights.tasks.settings import Settings


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """The package's network, its checkpoint, and the settings that download that from loopback."""
    checkpoint = tmp_path_factory.mktemp("served") / "Cnn14_16k.pth"
    network = write_panns_checkpoint(checkpoint)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=checkpoint.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{checkpoint.name}"
        yield (
            network,
            checkpoint,
            {"panns_url": url, "panns_sha256": hashlib.sha256(checkpoint.read_bytes()).hexdigest()},
        )
        server.shutdown()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")


def stock_embedding(network, samples):
    with torch.no_grad():
        return network(torch.tensor(samples)[None])["embedding"][0].numpy()


def test_stored_embeddings_agree_with_the_package_shot_by_shot(published, tmp_path, prefect_server):
    network, _, settings = published
    site, random = Site(tmp_path), np.random.default_rng(0)
    site.library.mkdir()
    shots = [make_scene(random, on_fire=seed % 2)[0] for seed in range(4)]
    long = Take(
        shots[2].frames[:1].repeat(24 * 26, axis=0),
        np.resize(np.r_[shots[2].sound, shots[1].sound], 26 * 24_000),
    )
    write_video(site.library / "Film.mp4", [shots[0], shots[1], long, shots[3]])
    site.set("\n".join(f"{name} = '{value}'" for name, value in (settings | {"precision": "float32"}).items()))
    site.build()

    raw = ffmpeg("-i", site.library / "Film.mp4", "-ac", 1, "-ar", 16_000, "-f", "f32le", "-")
    samples = np.frombuffer(raw, np.float32)
    rows = site.sql("select start_s, end_s, embedding, encoder from shots join audio_features using (shot) order by 1")
    expected = np.array([stock_embedding(network, samples[round(a * 16_000) : round(b * 16_000)]) for a, b, *_ in rows])
    found = np.array([row[2] for row in rows])
    assert found.shape == (4, 2048)
    assert (cosines(found, expected) > [0.9999, 0.9999, 0.995, 0.9999]).all()  # the long shot is heard in pieces
    # Any two outputs of a ReLU are alike. What tells the shots apart must agree too.
    assert cosines(found - expected.mean(axis=0), expected - expected.mean(axis=0)).min() > 0.98
    assert rows[0][3].endswith(settings["panns_sha256"][:16])


@pytest.mark.parametrize(
    ("device", "precision", "least"),
    [
        ("cpu", "float32", 0.99999),
        ("cpu", "bfloat16", 0.99),
        pytest.param("cuda:0", "auto", 0.99, marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
    ],
)
def test_a_batch_of_unequal_sounds_changes_no_embedding(published, device, precision, least):
    network, checkpoint, _ = published
    sounds = [np.random.default_rng(0).normal(0, 0.1, length).astype(np.float32) for length in (4_960, 7_777, 100)]
    panns = Panns(panns_weights(Settings(panns_weights=checkpoint)), Compute(torch.device(device), precision))
    found = panns.pool(pieces := panns.embed(sounds), pieces)
    assert cosines(found[:2], [stock_embedding(network, each) for each in sounds[:2]]).min() > least
    assert np.isfinite(found[2]).all()


def test_a_download_with_another_hash_is_kept_unused(published, tmp_path):
    with pytest.raises(MovieLightsError, match="set `panns_weights` to that path") as error:
        panns_weights(Settings(panns_url=published[2]["panns_url"]))
    [kept] = (tmp_path / "cache").iterdir()
    assert str(kept) in str(error.value)


def test_with_no_checkpoint_the_build_stops_before_decoding(site, cli):
    site.set(f"panns_url = 'http://127.0.0.1:{free_port()}/none'")
    before = site.written()
    status, output = cli("build", site.library, "--store", site.store.path, "--audio-encoder", "panns", "--yes")
    assert status == 1
    assert "panns_weights" in output and "--audio-encoder logmel" in output
    assert site.written() == before
    assert site.store.manifest().audio_encoder == "logmel"


def test_another_file_is_not_taken_for_the_checkpoint(tmp_path):
    (tmp_path / "other.pth").write_text("not a checkpoint")
    with pytest.raises(MovieLightsError, match="not a checkpoint of Cnn14"):
        panns_weights(Settings(panns_weights=tmp_path / "other.pth"))


def test_a_checkpoint_is_converted_once_and_then_needs_no_download(published, tmp_path):
    converted = panns_weights(Settings(**published[2]))
    [original] = (tmp_path / "cache").glob("*.pth")
    original.unlink()
    assert panns_weights(Settings(**published[2] | {"panns_url": f"http://127.0.0.1:{free_port()}"})) == converted
    assert load_file(converted).keys() == published[0].state_dict().keys()


@pytest.mark.parametrize("place", ["header", "old format", "zip format"])
def test_a_checkpoint_that_names_another_class_is_refused(tmp_path, place):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    if place == "header":
        (tmp_path / "other.pth").write_bytes(pickle.dumps(Call()))
    else:
        content = {"model": {"weight": torch.ones(2)}, "sampler": Call()}
        torch.save(content, tmp_path / "other.pth", _use_new_zipfile_serialization=place == "zip format")
    with pytest.raises(MovieLightsError, match="mkdir, which is not allowed"):
        panns_weights(Settings(panns_weights=tmp_path / "other.pth"))
    assert not (tmp_path / "made").exists() and not list(tmp_path.glob("cache/*"))
