import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.scenes import EDITS, MarkedFilm, held_out, mean_iou
from movielights.tasks.labelling.scenes import find_scenes
from movielights.tasks.labelling.tilings import MAX_SHOTS, best_tiling, expected_overlaps, scene_probabilities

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


@pytest.mark.parametrize(("scenes", "fewest", "most"), [(4, 4, 6), (9, 4, 7), (30, 5, 13), (8, 25, 50)])
@pytest.mark.parametrize("seed", range(5))
def test_distinct_scenes_are_found_exactly(seed: int, scenes: int, fewest: int, most: int) -> None:
    film = make_film(seed, scenes=scenes, fewest=fewest, most=most)
    np.testing.assert_array_equal(find_scenes(film.features, np.diff(film.edges_s)), film.true_firsts())


@pytest.mark.parametrize("at", range(0, 31, 3))
def test_a_long_still_changes_no_other_scene(at: int) -> None:
    film = make_film(0, scenes=6, fewest=5, most=5, noise=2)
    durations_s = np.diff(film.edges_s)
    before = find_scenes(film.features, durations_s)
    after = find_scenes(np.insert(film.features, at, 1, axis=0), np.insert(durations_s, at, 300))
    its_own = [at, at + 1] if at in before else [at] if at == len(durations_s) else []
    assert len(before) > 3
    assert after.tolist() == sorted({*(before + (before >= at)), *its_own})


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


@pytest.fixture(scope="module")
def real_films(test_data) -> list[MarkedFilm]:
    return [MarkedFilm.read(path) for path in sorted((test_data / "data/scenes").glob("*.npz"))]


def test_weights_fitted_on_some_real_films_beat_change_points_on_others(real_films) -> None:
    baseline, _, ours, _ = held_out(real_films[::2], real_films[1::2]).mean(axis=0)
    assert ours > baseline + 0.05


@pytest.mark.parametrize("edit", EDITS)
def test_the_count_of_real_scenes_holds_when_they_are_halved_or_doubled(real_films, edit: str) -> None:
    films = [film.edited(EDITS[edit]) for film in real_films]
    ratios = [len(find_scenes(film.features, np.diff(film.edges_s))) / len(film.scenes_s) for film in films]
    assert np.median(ratios) == pytest.approx(1, abs=0.25)
