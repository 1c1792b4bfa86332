import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from movielights.storage.store import Store
from movielights.tasks.labelling.people import people_labels
from movielights.tasks.labelling.splits import assign_roles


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
    store = Store(tmp_path)
    with store.writing():
        store.write_rows("shots", "v", [{"start_s": at, "end_s": at + 10} for at in (0, 10, 20, 30)], {})
        columns = ("start_s", "end_s", "annotator", "highlight")
        store.write_rows("annotations", "v", [dict(zip(columns, row, strict=True)) for row in rows], {})
    assert people_labels(store, "v").tolist() == expected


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
