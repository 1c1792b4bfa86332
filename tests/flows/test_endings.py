"""What a run leaves on the server for someone who has no terminal."""

import json
import shutil

import httpx
import pytest
from helpers import wait_for
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import ArtifactFilter, LogFilter
from prefect.settings import PREFECT_API_URL

from movielights.flows import artifacts
from movielights.flows.build import build_movielights
from movielights.flows.relabel import relabel_movielights
from movielights.flows.train import train_clc
from movielights.storage.errors import MovieLightsError
from movielights.storage.journal import read_journal
from movielights.tasks.plan import steps


def log_of(state):
    def whole_log():
        wanted = LogFilter.model_validate({"flow_run_id": {"any_": [state.state_details.flow_run_id]}})
        with get_client(sync_client=True) as client:
            log = "\n".join(each.message for each in client.read_logs(wanted))
        return f"Finished in state {state}" in log and log

    return wait_for(whole_log)


def newest_table(key):
    with get_client(sync_client=True) as client:
        found = client.read_artifacts(artifact_filter=ArtifactFilter.model_validate({"key": {"any_": [key]}}))
    return json.loads(max(found, key=lambda each: each.created).data)


def test_train_is_advised_only_if_there_is_a_film_to_train_on(site, cli):
    shutil.rmtree(site.store.path / "models")
    site.store.remember(model_id=None)
    commands = [["evaluate"], ["predict", site.library / "B/B.mp4", "--out", site.folder / "b.csv"]]
    assert all("`movielights train`" in cli(*each, "--store", site.store.path)[1] for each in commands)
    for trailers in site.library.glob("*/trailers"):
        shutil.rmtree(trailers)
    site.update()
    for command in commands:
        said = cli(*command, "--store", site.store.path)[1]
        assert "Add such a film or trailer" in said and "`movielights train`" not in said


def test_a_build_that_cannot_train_says_why_and_its_table_adds_up(site, capsys):
    for trailers in site.library.glob("*/trailers"):
        shutil.rmtree(trailers)
    site.remove("splits")
    capsys.readouterr()
    state = build_movielights(site.library, site.store.path, return_state=True)
    assert state.is_completed()
    assert "There is no film to train on" in state.message
    assert (printed := capsys.readouterr().out.strip()) in log_of(state)
    assert "B: it has no labels" in printed
    films = {"figure": "Films", "train": 0, "validation": 0, "test": 1, "no split": 3, "all": 4}
    assert newest_table("data-set")[0] == films


def test_a_relabelling_that_changes_nothing_says_what_waits(site):
    (site.library / "New.mp4").write_text("a film with no trailer")
    (site.library / "inbox").mkdir()
    (site.library / "B/trailers/trailer.mp4").rename(site.library / "inbox/loose.mp4")
    shutil.rmtree(site.library / "B")
    site.update(only="loose")
    site.build(only="A")
    log = log_of(relabel_movielights(site.store.path, return_state=True))
    assert "No label changed" in log
    assert "New.mp4: it is not ingested yet" in log
    assert "loose.mp4: it matches no film yet" in log


@pytest.mark.parametrize(
    ("parameters", "cause"), [({"device": "gpu"}, "`device` is 'gpu'"), ({"epochs": "x"}, "epochs")]
)
def test_a_bad_parameter_gets_a_message_and_no_traceback(built, parameters, cause, caplog):
    state = train_clc(built.store.path, **parameters, return_state=True)
    assert state.is_failed()
    assert cause in state.message
    assert cause in caplog.text and "Traceback" not in caplog.text  # a run that never starts may send no log


def test_a_fault_of_our_own_is_traced_once(site, monkeypatch):
    site.remove("labels", site.store.keys("labels")[0])
    monkeypatch.setattr(steps, "store_labels", lambda *_: 1 / 0)
    state = build_movielights(site.library, site.store.path, train=False, return_state=True)
    assert log_of(state).count("Traceback") == 1


def test_a_connection_that_is_lost_during_a_video_fails_the_run_and_not_the_video(site, monkeypatch):
    def refuse(*_):
        raise httpx.ConnectError("refused", request=httpx.Request("PATCH", f"{PREFECT_API_URL.value()}/artifacts"))

    site.remove("shots", site.store.keys("labels")[0])
    monkeypatch.setattr(artifacts, "update_progress_artifact", refuse)
    monkeypatch.setattr(artifacts, "_UPDATE_EVERY_S", 0)
    with pytest.raises(MovieLightsError, match=r"connection to the Prefect server .* was lost"):
        site.build()
    journal = read_journal(site.store)
    assert (journal.failed, journal.refused) == ({}, {})
    assert "was lost" in journal.stopped_by
