import json
import shutil

import numpy as np
import pytest
from tfrecord import TFRecordWriter

from benchmarks import ucf_crime
from movielights.clc_model.metrics import map_at_k
from movielights.storage.errors import UsageError
from movielights.youtube_8m import tables
from movielights.youtube_8m.dataset import Dataset
from movielights.youtube_8m.records import read_records

CLASSES = [3, 40, 500]


def write_frames(path, videos):
    writer = TFRecordWriter(str(path))
    for context, rgb, audio in videos:
        writer.write(context, {"rgb": ([*map(bytes, rgb)], "byte"), "audio": ([*map(bytes, audio)], "byte")})
    writer.close()


def synthetic(number, *, rated):
    """Twenty seconds, of which five show the video's class."""
    random, kind = np.random.default_rng(number), number % 3
    codes, start = random.integers(100, 156, (20, 16), np.uint8), 5 * int(random.integers(4))
    codes[start : start + 5, 4 * kind : 4 * kind + 4] += 90
    context = {"id": (b"%d" % number, "byte"), "labels": ([CLASSES[kind], 7], "int")}
    if rated:
        context |= {
            "segment_start_times": ([start, (start + 5) % 20, (start + 10) % 20], "int"),
            "segment_labels": ([CLASSES[kind]] * 3, "int"),
            "segment_scores": ([1.0, 0.0, 0.0], "float"),
        }
    return context, codes[:, :12], codes[:, 12:]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("youtube-8m")
    (root / "3/frame").mkdir(parents=True)
    write_frames(root / "train0.tfrecord", [synthetic(number, rated=False) for number in range(60)])
    write_frames(root / "3/frame/validate0.tfrecord", [synthetic(number, rated=True) for number in range(30, 70)])
    write_frames(root / "3/frame/test0.tfrecord", [({"id": (b"x", "byte")}, *synthetic(0, rated=False)[1:])])
    return root


def test_only_listed_pairs_are_rated_and_test_videos_are_in_no_other_part(folder):
    dataset, random = Dataset(folder), np.random.default_rng(0)
    assert dataset.classes.tolist() == CLASSES
    test, clean, noisy = (
        {each.video.visual.tobytes() for each in part}
        for part in (dataset.test(), dataset.clean(random), dataset.noisy(random))
    )
    assert len(test) + len(clean) == 40 and len(test) + len(noisy) == 70 and not test & (clean | noisy)
    tagged = next(dataset.test())
    [(segment, kind)] = np.argwhere(tagged.labels == 1)
    assert (tagged.labels != -1).sum(axis=0).tolist() == (3 * tagged.tags).tolist()
    assert (tagged.video.visual[tagged.middles[segment] - 2 :][:5, 4 * kind] > 0.9).all()


def test_the_command_gives_the_four_tables(folder, cli):
    options = ("--width", 8, "--clusters", 2, "--epochs", 1, "--clean-epochs", 1, "--json")
    status, output = cli("benchmark", "youtube-8m", folder, *options)
    result = json.loads(output)
    assert status == 0 and result["level"] == "segment"
    assert [table.row_count for table in tables(result)] == [5, 5, 7, 5]
    assert len({row["map"] for rows in result["tables"].values() for row in rows}) > 5
    assert all(0 < row["map"] <= 100 for rows in result["tables"].values() for row in rows)


def test_files_that_are_not_the_data_set_are_named(folder, tmp_path):
    with pytest.raises(UsageError, match=r"no labelled \.tfrecord"):
        Dataset(tmp_path)
    for content in (b"<html>Not found</html>", (folder / "train0.tfrecord").read_bytes()[:-9]):
        (tmp_path / "train.tfrecord").write_bytes(content)
        with pytest.raises(UsageError, match=r"train\.tfrecord cannot be read"):
            Dataset(tmp_path)


def test_the_real_video_level_shard(test_data, tmp_path):
    records = list(read_records(shard := test_data / "data/youtube-8m/validate0000.tfrecord"))
    assert len(records) == 284 and {record.level for record in records} == {"video"}
    assert {(record.video.visual.shape, record.video.audio.shape) for record in records} == {((1, 1024), (1, 128))}
    shutil.copy(shard, tmp_path)
    dataset = Dataset(tmp_path)
    assert not dataset.has_segments
    assert np.concatenate([each.labels for each in dataset.test()]).any(axis=0).all()


def test_real_frames_are_read_back_as_the_starter_code_decodes_them(test_data, tmp_path):
    real = np.load(test_data / "data/youtube-8m/frame_sample_SjJ3.npz")
    context = {"id": (b"SjJ3", "byte"), "labels": (real["labels"], "int")}
    write_frames(tmp_path / "frames.tfrecord", [(context, real["rgb"], real["audio"])])
    [record] = read_records(tmp_path / "frames.tfrecord")
    assert (record.level, record.labels.tolist()) == ("frame", [11])
    for found, name in ((record.video.visual, "rgb"), (record.video.audio, "audio")):
        np.testing.assert_allclose(found, real[name] * (4 / 255) + 4 / 512 - 2, atol=1e-6)


def test_ucf_crimes_halves_share_no_video_and_its_bootstrap_is_map(test_data):
    noisy, rated = ucf_crime.read_videos()
    first, second = ucf_crime.halve(rated)
    assert (len(noisy), len(first), len(second), len({*first, *second})) == (1610, 145, 145, 290)
    random = np.random.default_rng(0)
    scores, counts = random.random((145, 32, 13)), random.integers(1, 3, 145)
    # Two copies of a positive count as found together, so only normal videos are drawn twice here.
    counts[[each.tags.any() for each in first]] = 1
    drawn = np.repeat(np.arange(145), counts)
    expected = map_at_k(np.vstack(scores[drawn]), ucf_crime.labels_of([first[i] for i in drawn]))
    assert ucf_crime.resampled_maps(np.vstack(scores), first, counts[None]) == pytest.approx([100 * expected])
