import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from movielights.storage.errors import MovieLightsError
from movielights.storage.schemas import SCHEMAS
from movielights.storage.store import Store
from movielights.tasks.labelling.people import agreements, people_labels, verdicts_by_annotator
from movielights.tasks.labelling.splits import assign_roles

COLUMNS = ("start_s", "end_s", "annotator", "highlight")


def annotated(folder, rows, shots=4):
    """A store with one video, of shots that last 10 s."""
    store = Store(folder)
    with store.writing():
        store.write_rows("shots", "v", [{"start_s": at, "end_s": at + 10} for at in range(0, 10 * shots, 10)], {})
        store.write_rows("annotations", "v", [dict(zip(COLUMNS, row, strict=True)) for row in rows], {})
    return store


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(0, 14, "a", True), (14, 26, "a", False)], [1, 0, 0, -1]),
        ([(0, 3, "a", True), (1, 4, "a", True), (4, 10, "a", False)], [0, -1, -1, -1]),
        ([(0, 30, "a", True), (10, 20, "b", True), (20, 40, "b", False)], [1, 1, 0, 0]),
    ],
    ids=["the larger share wins", "overlaps count once", "annotators are intersected where both looked"],
)
def test_peoples_labels(tmp_path, rows, expected):
    assert people_labels(annotated(tmp_path, rows), "v").tolist() == expected


@given(
    st.lists(st.tuples(st.integers(0, 29), st.integers(1, 20), st.sampled_from("abc"), st.booleans())),
    st.sets(st.integers(1, 29)),
)
def test_verdicts_are_those_of_counting_seconds(rows, cuts):
    names, edges = sorted({row[2] for row in rows}), [0, *sorted(cuts), 30]
    seconds = np.zeros((2, len(names), 30), bool)
    for start, length, name, highlight in rows:
        seconds[: 1 + highlight, names.index(name), start : start + length] = True
    rated, yes = np.add.reduceat(seconds.astype(int), edges[:-1], axis=2)
    table = [dict(zip(COLUMNS, (start, start + length, *rest), strict=True)) for start, length, *rest in rows]
    found = verdicts_by_annotator(pa.Table.from_pylist(table, SCHEMAS["annotations"]), np.array(edges, float))
    assert np.array_equal(found, np.where(2 * rated >= np.diff(edges), 2 * yes >= rated, -1))


def test_agreement_is_of_each_pair_that_has_a_kappa(tmp_path):
    rows = [(0, 20, "a", True), (20, 40, "a", False), (0, 10, "b", True), (10, 40, "b", False), (0, 10, "c", True)]
    assert agreements(annotated(tmp_path, rows), "v") == [0.5]


def test_a_crowd_gives_labels_and_agreement_but_no_table_of_every_verdict(tmp_path):
    rows = [(at, at + 10, str(name), at == 0) for name in range(21_000) for at in (0, 10)]
    store = annotated(tmp_path, rows, shots=10_000)
    assert people_labels(store, "v")[:3].tolist() == [1, 0, -1]
    assert agreements(store, "v") == [1] * (500 * 499 // 2)
    with pytest.raises(MovieLightsError, match="21,000 annotators, and at most 20,000"):
        verdicts_by_annotator(store.read("annotations", "v"), np.arange(10_001) * 10.0)


@given(st.lists(st.text("abcdef", min_size=4), unique=True, min_size=1, max_size=40), st.integers(1, 5))
def test_roles_never_change_as_films_arrive_and_three_films_give_a_score(films, at_a_time):
    roles = {}
    for count in range(at_a_time, len(films) + at_a_time, at_a_time):
        before, roles = roles, assign_roles(roles, films[:count])
        assert before.items() <= roles.items()
        assert "train" in roles.values()
        assert ("test" in roles.values()) == (len(roles) >= 3)


def test_a_large_library_is_split_by_the_stated_shares():
    roles = assign_roles({}, map(str, range(200)))
    assert dict(zip(*np.unique(list(roles.values()), return_counts=True), strict=True)) == {
        "test": 30,
        "train": 150,
        "validation": 20,
    }
