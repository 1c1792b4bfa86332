from pathlib import Path

import pytest

from movielights.storage.errors import UsageError
from movielights.tasks.settings import Settings, load_settings, names


def test_options_beat_variables_which_beat_the_overlay_and_the_library(tmp_path, monkeypatch):
    (overlay := tmp_path / "overlay").mkdir()
    (tmp_path / "movielights.toml").write_text("seed = 1\nepochs = 1\nreaders = 1\nshot_threshold = 0.3")
    (overlay / "movielights.toml").write_text("\ufeffSeed = 2\nepochs = 2\nreaders = 2\npanns-weights = 'a.pth'")
    monkeypatch.setenv("MOVIELIGHTS_SEED", "3")
    monkeypatch.setenv("MOVIELIGHTS_EPOCHS", "3")
    settings = load_settings(tmp_path, overlay, seed=4, readers=None)
    assert (settings.seed, settings.epochs, settings.readers, settings.shot_threshold) == (4, 3, 2, 0.3)
    assert settings.panns_weights == overlay / "a.pth"


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("audio_encodr = 'logmel'", "nearest is `audio_encoder`"),
        ("epochs = 0", "`epochs` is 0"),
        ("seed = ", "TOML"),
        ("device = 'gpu'", "write auto, cpu"),
        ("[splits]\nepochs = 3", "move it above"),
    ],
)
def test_a_fault_is_named(tmp_path, toml, cause):
    (tmp_path / "movielights.toml").write_text(toml)
    with pytest.raises(UsageError, match=cause):
        load_settings(tmp_path)


def test_names_and_choices_may_be_in_any_case(tmp_path):
    (tmp_path / "movielights.toml").write_text("Audio-Encoder = 'LogMel'\ntag_pooling = ['DBoF']\nsplits.Heat = 'Test'")
    settings = load_settings(tmp_path)
    assert (settings.audio_encoder, settings.tag_pooling, settings.splits) == ("logmel", ["dbof"], {"Heat": "test"})


def test_a_whole_title_beats_wildcards_and_then_testing_wins():
    settings = load_settings(splits={"Heat": "test", "Hulk": "train", "H*": "validation", "*": "train"})
    assert [settings.role(title) for title in ("heat", "Hulk", "Her", "Up")] == ["test", "train", "validation", "train"]


def test_a_veto_takes_a_time_as_people_write_it():
    assert load_settings(veto=[{"trailer": "a.mp4", "at_s": "1:02.5"}]).veto[0].at_s == 62.5


def test_patterns_name_a_title_or_the_end_of_a_path():
    video = {"title": "[REC] (2007)", "path": Path("/films/[REC] (2007)/trailers/one.mp4")}
    assert all(names(each, **video) for each in ["[rec] (2007)", "*2007*", "one.mp4", "trailers/*.mp4"])
    assert not any(names(each, **video) for each in ["REC", "ne.mp4", "R (2007)"])


def test_every_setting_is_documented():
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"| `{name}` |" not in page] == []
