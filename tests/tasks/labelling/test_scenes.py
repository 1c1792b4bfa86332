import itertools
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.scenes import CHANGE_POINT_PENALTIES as PENALTIES
from benchmarks.scenes import TEST_FILM, MarkedFilm, change_points, fit, mean_iou, score_store
from movielights.tasks.labelling.scenes import (
    MAX_SHOTS,
    best_tiling,
    expected_overlaps,
    find_scenes,
    scene_probabilities,
)

seeded = settings(derandomize=True, deadline=None, max_examples=30, database=None)
seeds = st.integers(0, 2**32 - 1)


def make_film(seed: int, *, scenes: int, fewest: int, most: int, noise: float = 0.5) -> MarkedFilm:
    """Return a film of 1 to 2 s shots whose unit features share a large common component, as CLIP's do."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(fewest, most + 1, scenes)
    features = np.repeat(rng.normal(size=(scenes, 64)), sizes, axis=0) + 2 * rng.normal(size=64)
    features += noise * rng.normal(size=features.shape)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    edges_s = np.append(0, rng.uniform(1, 2, len(features)).cumsum())
    cuts_s = edges_s[np.append(0, sizes.cumsum())]
    return MarkedFilm("synthetic", features, edges_s, np.column_stack([cuts_s[:-1], cuts_s[1:]]))


def assert_tiles(firsts: np.ndarray, shots: int) -> None:
    sizes = np.diff(firsts, append=shots)
    assert firsts.dtype == np.int64
    assert firsts[0] == 0
    assert sizes.min() >= 1
    assert sizes.max() <= MAX_SHOTS


@seeded
@given(st.data(), st.integers(1, 40))
def test_scenes_tile_any_shots(data: st.DataObject, shots: int) -> None:
    finite = st.floats(allow_nan=False, allow_infinity=False, width=32)
    features = data.draw(arrays(np.float32, (shots, 3), elements=finite))
    durations_s = data.draw(arrays(np.float64, shots, elements=st.floats(0, 10_000)))
    assert_tiles(find_scenes(features, durations_s), shots)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shots", [1, 2, 3, 300])
@pytest.mark.parametrize("value", [0.0, 0.3])
def test_identical_features_give_no_splinters(shots: int, value: float) -> None:
    firsts = find_scenes(np.full((shots, 8), value), np.ones(shots))
    assert_tiles(firsts, shots)
    assert np.diff(firsts, append=shots).min() >= min(shots, 3)


@seeded
@given(seeds, st.floats(0.1, 100), st.floats(0.1, 100))
def test_scale_and_rotation_change_nothing(seed: int, gain: float, tempo: float) -> None:
    film = make_film(seed, scenes=6, fewest=2, most=12, noise=2)
    rotation, _ = np.linalg.qr(np.random.default_rng(seed).normal(size=(64, 64)))
    durations_s = np.diff(film.edges_s)
    np.testing.assert_array_equal(
        find_scenes(gain * film.features @ rotation, tempo * durations_s),
        find_scenes(film.features, durations_s),
    )


@pytest.mark.parametrize(("scenes", "fewest", "most"), [(9, 4, 7), (30, 5, 13)])
@pytest.mark.parametrize("seed", range(5))
def test_distinct_scenes_are_found_exactly(seed: int, scenes: int, fewest: int, most: int) -> None:
    film = make_film(seed, scenes=scenes, fewest=fewest, most=most)
    np.testing.assert_array_equal(find_scenes(film.features, np.diff(film.edges_s)), film.true_firsts())


def test_shot_and_reverse_shot_stay_in_one_scene() -> None:
    set_ups = np.concatenate([np.tile([2 * scene, 2 * scene + 1], 5) for scene in range(6)])
    assert find_scenes(np.eye(12)[set_ups], np.ones(60)).tolist() == [0, 10, 20, 30, 40, 50]


@seeded
@given(seeds, st.integers(1, 6))
def test_dynamic_programmes_agree_with_listing_every_tiling(seed: int, shots: int) -> None:
    rng = np.random.default_rng(seed)
    scores = rng.uniform(-0.3, 0.3, (shots, MAX_SHOTS))
    edges_s = np.append(0, rng.uniform(1, 5, shots).cumsum())
    tilings = [(0, *cuts) for n in range(shots) for cuts in itertools.combinations(range(1, shots), n)]
    runs = [(np.array(firsts), np.diff(firsts, append=shots) - 1) for firsts in tilings]
    odds = np.exp([scores[run].sum() for run in runs])
    expected = np.zeros_like(scores)
    for run, chance in zip(runs, odds / odds.sum(), strict=True):
        expected[run] += chance

    probabilities, log_normaliser = scene_probabilities(scores)
    np.testing.assert_allclose(probabilities, expected)
    assert log_normaliser == pytest.approx(np.log(odds.sum()))
    assert tuple(best_tiling(scores)) == tilings[odds.argmax()]

    spans_s = {(i, k): edges_s[None, [i, i + k + 1]] for i, k in np.argwhere(expected)}
    overlaps = expected_overlaps(scores, edges_s)
    for run, span_s in spans_s.items():
        overlap = sum(expected[other] * mean_iou(span_s, other_s) ** 2 for other, other_s in spans_s.items())
        assert overlaps[run] == pytest.approx(overlap)


@pytest.mark.parametrize(
    ("features", "durations_s"),
    [
        (np.ones((0, 4)), np.ones(0)),
        (np.ones((3, 4)), np.ones(2)),
        (np.ones(3), np.ones(3)),
        (np.full((3, 4), np.nan), np.ones(3)),
        (np.ones((3, 4)), -np.ones(3)),
    ],
)
def test_malformed_input_is_refused(features: np.ndarray, durations_s: np.ndarray) -> None:
    with pytest.raises(ValueError, match="expected"):
        find_scenes(features, durations_s)


def test_mean_iou_averages_both_directions() -> None:
    true, predicted = np.array([[0, 4]]), np.array([[0, 1], [1, 4]])
    assert mean_iou(true, predicted) == pytest.approx((0.75 + (0.25 + 0.75) / 2) / 2)


def test_a_store_is_scored_on_the_film_and_not_its_trailer(tmp_path: Path) -> None:
    frames = np.array([[0, 47], [48, 119]])
    np.savez(tmp_path / f"{TEST_FILM}.npz", features=np.eye(2), shots=frames, scenes=frames)
    for table in ("videos", "scenes"):
        (tmp_path / table).mkdir()
    for kind in ("movie", "trailer"):
        video = pa.table({"video_id": [kind], "kind": [kind], "title": ["Big Buck Bunny (2008)"]})
        pq.write_table(video, tmp_path / "videos" / f"{kind}.parquet")
    scenes = pa.table({"start_s": [0.0, 2.0], "end_s": [2.0, 5.0]})
    pq.write_table(scenes, tmp_path / "scenes" / "movie.parquet")
    assert score_store(tmp_path, tmp_path) == pytest.approx(1)


def test_settings_fitted_on_some_real_films_beat_change_points_on_others(test_data, monkeypatch) -> None:
    films = [MarkedFilm.read(path) for path in sorted((test_data / "data/scenes").glob("*.npz"))]
    fitted_on, others = films[::2], films[1::2]
    weights, cost = fit(fitted_on)
    monkeypatch.setattr("movielights.tasks.labelling.scenes.WEIGHTS", weights)
    monkeypatch.setattr("movielights.tasks.labelling.scenes.SCENE_COST", cost)
    ours = np.mean([film.score(find_scenes(film.features, np.diff(film.edges_s))) for film in others])
    baselines = [np.mean([film.score(change_points(film.features, p)) for film in others]) for p in PENALTIES]
    assert ours > max(baselines) + 0.05
