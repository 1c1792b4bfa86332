"""A new step, or a new encoder, is declared in one place."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import movielights
from benchmarks.harness import ffmpeg
from movielights.storage.errors import UsageError
from movielights.storage.shots import shot_edges_s
from movielights.tasks.encoders.protocol import Encoder
from movielights.tasks.encoders.registry import ENCODERS, Registered
from movielights.tasks.plan.plan import Step
from movielights.tasks.plan.steps import STEPS


def count_shots(job):
    rows = [{"video_id": job.key, "shots": len(shot_edges_s(job.store, job.key)) - 1}]
    job.store.write_rows("shot_counts", job.key, rows, job.recipe)


@pytest.fixture
def new_step():
    STEPS.append(Step(name="counts", kinds=("movie",), reads=("shots",), writes=("shot_counts",), run=count_shots))
    yield
    STEPS.pop()


def test_a_new_step_is_planned_run_kept_and_removed_with_its_input(site, cli, new_step):
    assert "To do: counts of 4 videos." in cli("build", site.library, "--store", site.store.path, "--dry-run")[1]
    assert site.build().done == {"counts": 4}
    counted = "select video_id, count(*) from shots semi join labels using (video_id) group by 1 order by 1"
    assert site.sql("from shot_counts order by 1") == site.sql(counted)
    assert site.build().done == {}
    site.remove("shots", key := site.store.keys("shot_counts")[0])
    assert key not in site.store.keys("shot_counts")


class Colours(Encoder):
    def embed(self, items):
        return np.array([np.asarray(picture.resize((4, 2))).ravel() + 1.0 for picture in items], np.float32) / 255


class Level(Encoder):
    def embed(self, items):
        return np.array([[piece.std(), np.abs(np.diff(piece)).mean()] for piece in items], np.float32)


def test_new_encoders_keep_the_shots_and_peoples_work_and_serve_predict(site, monkeypatch):
    monkeypatch.setitem(ENCODERS, "colours", Registered("visual", lambda _: "colours@1", lambda *_: Colours()))
    monkeypatch.setitem(ENCODERS, "level", Registered("audio", lambda _: "level@1", lambda *_: Level()))
    kept = ("shots", "fingerprints", "thumbnails", "annotations", "splits")
    before = {file: time for file, time in site.written().items() if file.parent.name in kept}
    frames = site.sql("select video_id, shot, frame_s from visual_features order by all")

    site.set("visual_encoder = 'colours'\naudio_encoder = 'level'\nepochs = 1")
    with pytest.raises(UsageError, match="4 for picture, because the encoder changed"):
        site.build()
    report = site.build(yes=True, train=True)
    assert (report.done["embeddings"], "pictures" in report.done, report.trained) == (8, False, True)
    assert before.items() <= site.written().items()
    assert site.sql("select video_id, shot, frame_s from visual_features order by all") == frames
    film = movielights.FeatureStore(site.store.path).film("A")
    assert (film.visual.shape[1], film.audio.shape[1]) == (24, 2)

    ffmpeg("-i", shutil.move(site.library / "A/A.mp4", site.folder), "-c", "copy", copy := site.folder / "copy.mov")
    stored, decoded = (movielights.predict(each, site.store.path).scores for each in (film.video_id, copy))
    assert decoded == pytest.approx(stored, abs=0.02)


def test_an_unknown_encoder_is_refused(site):
    with pytest.raises(UsageError, match=r"no audio encoder 'clip'\. Choose from: panns, logmel"):
        site.update(audio_encoder="clip")


def test_an_upgrade_decodes_nothing_and_the_user_may_have_stored_videos_decoded_again(site, cli, monkeypatch):
    reversed_ = site.library / "Reversed.mkv"
    ffmpeg("-i", site.library / "B/B.mp4", "-t", 6, "-vf", "vflip", "-af", "pan=stereo|c0=c0|c1=-1*c0", reversed_)
    site.update()
    later_release = [replace(step, version=step.version + bool(step.decodes)) for step in STEPS]
    for module in ("tasks.plan.update", "cli.building"):
        monkeypatch.setattr(f"movielights.{module}.STEPS", later_release)
    assert site.update().done == {}
    advice = {path: each for path, each in site.status().attention.items() if "--decode-again" in each}
    assert "a channel of its sound is reversed" in advice.pop(str(reversed_))
    [summary], videos = advice.values(), len(site.store.keys("shots"))
    assert f"an earlier release found the shots of {videos} of its videos" in summary

    build = ("build", site.library, "--store", site.store.path, "--no-train", "--decode-again")
    assert f"To do: pictures of {videos} videos, " in cli(*build, "--dry-run")[1]
    assert "Done: pictures of 1 video, sound of 1 video, " in cli(*build, "--only", "Reversed")[1]
    assert f"the shots of {videos - 1} of its videos" in str(site.status().attention)
    assert f"Done: pictures of {videos - 1} videos, " in cli(*build)[1]
    assert "--decode-again" not in str(site.status().attention)
    assert "Nothing was recomputed" in cli(*build)[1]
