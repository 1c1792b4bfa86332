import json
import shutil

import pytest

from benchmarks.faults import broken_joins
from benchmarks.harness import ffmpeg
from movielights.flows.relabel import relabel_movielights
from movielights.flows.update import BuildFailedError
from movielights.storage.errors import MovieLightsError, PassingFaultError
from movielights.tasks.plan import steps


def role_title(site, role):
    return site.sql(f"select title from splits join videos using (film_id) where role = '{role}'")[0][0]


def test_with_nothing_new_nothing_is_trained_or_written(site, cli):
    site.set("seed = 5")
    before = site.written()
    status, printed = cli("relabel", "--store", site.store.path)
    assert (status, site.written()) == (0, before)
    assert "No label changed" in printed
    assert site.status().last_good_run.flow == "relabel-movielights"


def test_a_removed_trailers_labels_go_and_the_model_is_trained_again(site):
    title = role_title(site, "train")
    site.set("epochs = 1")
    (site.library / title / "trailers/trailer.mp4").unlink()
    report = relabel_movielights(site.store.path)
    assert (report.done, report.changes) == ({"labels": 1}, {title: "its labels are gone"})
    assert report.trained
    assert report.evaluation.people.films == 1


def test_a_new_film_is_taken_in_only_with_a_trailer(site):
    for title in ("Alone", "Paired"):
        (site.library / title).mkdir()
        pattern = "testsrc2" if title == "Alone" else "smptebars"
        ffmpeg("-f", "lavfi", "-i", f"{pattern}=duration=1", site.library / title / "film.mp4")
    ffmpeg("-f", "lavfi", "-i", "rgbtestsrc=duration=1", site.library / "Paired/trailer.mp4")
    assert len(site.status().waiting) == 3
    report = relabel_movielights(site.store.path)
    assert (report.done["pictures"], report.changes, report.training) == (2, {}, None)
    assert list(site.status().waiting) == [str(site.library / "Alone/film.mp4")]


def test_a_change_whose_run_was_stopped_is_trained_on_by_the_next(site, monkeypatch):
    site.set("epochs = 1")
    (site.library / role_title(site, "train") / "trailers/trailer.mp4").unlink()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("movielights.flows.relabel.train_and_evaluate", lambda *_: 1 / 0)
        relabel_movielights(site.store.path)
    assert relabel_movielights(site.store.path).trained


def test_only_a_fault_in_a_file_itself_is_passed_over_by_later_runs(site, monkeypatch):
    (site.library / "B/highlights.csv").write_text("start,end\n5,1\n")
    (site.library / "C/C-trailer.mp4").touch()
    site.remove("labels", site.store.keys("labels")[0])

    def run_out_of_memory(*_):
        raise PassingFaultError("ffmpeg was killed, perhaps for want of memory")

    monkeypatch.setattr(steps, "store_labels", run_out_of_memory)
    monkeypatch.setattr("movielights.flows.runner.may_pass", lambda error: False)  # which spares the wait to retry
    monkeypatch.setattr("movielights.flows.relabel.train_and_evaluate", lambda *_: None)
    for failures in (3, 1):
        with pytest.raises(BuildFailedError, match="memory") as failure:
            relabel_movielights(site.store.path)
        assert len(failure.value.report.failed) == failures


def test_an_unmounted_library_deletes_nothing_and_status_says_so(site, cli):
    before = site.written()
    shutil.rmtree(site.library)
    with pytest.raises(MovieLightsError, match="mounted"):
        relabel_movielights(site.store.path)
    assert site.written() == before
    assert "The last run has not finished: relabel-movielights" in cli("status", "--store", site.store.path)[1]
    assert "nothing to prune" in cli("prune", "--yes", "--store", site.store.path)[1]


def test_prune_previews_then_removes_what_left_and_spares_peoples_labels(site, cli):
    annotations = site.sql("from annotations")
    for title in "AB":
        shutil.rmtree(site.library / title)
    site.build()
    before = site.written()
    assert "A.mp4" in cli("prune", "--store", site.store.path)[1]
    assert site.written() == before
    assert "Removed the features of 4 videos" in cli("prune", "--yes", "--store", site.store.path)[1]
    assert site.sql("select distinct title from shots join videos using (video_id) order by 1") == [("C",), ("D",)]
    assert site.sql("from annotations") == annotations
    assert broken_joins(site.store) == []
    assert "nothing to prune" in cli("prune", "--store", site.store.path)[1]


def test_prune_removes_a_named_film(site, cli):
    assert cli("prune", "Z", "--store", site.store.path)[0] == 2
    assert "unless `exclude` lists it" in cli("prune", "c", "--yes", "--store", site.store.path)[1]
    assert site.positives().keys() == set("ABD")
    assert broken_joins(site.store) == []
    assert relabel_movielights(site.store.path).changes.keys() == {"C"}


def test_prune_spares_a_film_that_is_back(site, cli):
    away = (site.library / "B").rename(site.folder / "B")
    site.build()
    away.rename(site.library / "B")
    assert "nothing to prune" in cli("prune", "--yes", "--store", site.store.path)[1]
    assert site.status().attention == {}


def test_a_worse_model_is_kept_out_of_use_until_it_is_pinned(site, cli):
    def run(*arguments):
        status, printed = cli(*arguments, "--store", site.store.path)
        assert status == 0, printed
        return printed

    def in_use():
        return site.sql("select distinct model_id from predictions")[0][0]

    # Turned upside down, the training films' labels give a model that must be worse.
    first = in_use()
    with site.store.writing():
        for (key,) in site.sql("select video_id from splits join videos using (film_id) where role = 'train'"):
            if site.store.has("labels", key):
                labels = site.store.read("labels", key).to_pydict()
                labels["label"] = [1 - each for each in labels["label"]]
                site.store.write("labels", key, labels, site.store.recipe("labels", key))
    assert "is not put in use: its mAP on 1 validation film is" in run("train")
    assert in_use() == first
    assert site.build(train=True).training is None

    older, newer = json.loads(run("models", "--json"))
    assert (older["in_use"], newer["in_use"]) == (True, False)
    means = run("models", "compare", first[:8], newer["model_id"]).split("mean")[1].split()
    assert float(means[0]) > float(means[1])

    run("models", "pin", newer["model_id"])
    assert "is pinned" in run("train", "--epochs", 1)
    assert in_use() == newer["model_id"]
    assert "pinned" in run("models")
    run("models", "unpin")
    site.set(f"[splits]\n{role_title(site, 'validation')} = 'train'")
    site.build()
    assert "is now in use: it cannot be compared" in run("train", "--epochs", 1)
