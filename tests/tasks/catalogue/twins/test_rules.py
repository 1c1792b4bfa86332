"""How much footage makes one film, and how few pairs are compared, on random pictures that are stored directly."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from benchmarks.twin_videos import store_grey
from movielights.storage.fingerprints import SHAPE
from movielights.storage.store import Store
from movielights.tasks.catalogue.twins.index import HashIndex
from movielights.tasks.catalogue.twins.search import find_twins, share_footage
from movielights.tasks.catalogue.twins.sketch import store_sketch


def scenery(seed, seconds):
    """Pictures that drift, twelve a second, with a cut every two seconds."""
    random, shots = np.random.default_rng(seed), seconds // 2
    noise = random.normal(0, 100, (shots, 1, *SHAPE)) + random.normal(0, 12, (shots, 24, *SHAPE)).cumsum(axis=1)
    return gaussian_filter(noise.reshape(-1, *SHAPE), 1.2, axes=(1, 2))


def stored(path, videos):
    with (store := Store(path)).writing():
        for key, parts in videos.items():
            store_grey(store, key, np.clip(128 + np.concatenate(parts), 0, 255).astype(np.uint8))
            store_sketch(store, key, {})
    return store


FILM, OTHER, TITLES, BLANK = scenery(0, 60), scenery(1, 60), scenery(2, 20), np.zeros((360, *SHAPE))
SCENES = np.split(FILM, 10)


@pytest.mark.parametrize(
    ("first", "second", "are_twins", "are_versions"),
    [
        ([FILM], [TITLES, 0.7 * FILM[(np.arange(680) * 1.0427).round().astype(int)] - 20], True, True),
        ([FILM], [FILM[400:]], True, True),
        ([FILM], [*SCENES[8::-2], SCENES[1], OTHER[:288]], True, True),
        ([TITLES, FILM[:240]], [TITLES, OTHER[:240]], False, True),
        ([TITLES[:120], FILM, TITLES[120:]], [TITLES[:120], OTHER, TITLES[120:]], False, False),
        ([TITLES], [TITLES, FILM, OTHER], False, True),
        ([FILM], [SCENES[0], OTHER[:288], SCENES[5], OTHER[432:]], False, False),
        ([FILM[:288]], [*[FILM[:48], OTHER[:48]] * 8], False, False),
        ([FILM[:96]] * 8, [TITLES[:30], *[FILM[:96]] * 8], True, True),
        ([BLANK, FILM[:60]], [BLANK, OTHER[:60]], False, False),
        ([FILM[::48].repeat(48, axis=0)], [FILM[::48].repeat(40, axis=0)], True, True),
    ],
    ids=[
        "sped up and graded",
        "a part",
        "a heavy re-edit",
        "episodes that are half titles",
        "episodes with titles and credits",
        "the titles alone",
        "a sequel",
        "one shot many times",
        "a loop",
        "mostly blank",
        "a slide show",
    ],
)
def test_how_much_must_be_shared(tmp_path, first, second, are_twins, are_versions):
    store = stored(tmp_path, {"a": first, "b": second})
    assert list(find_twins(store, ["b", "a"], {"b"})) == [("a", "b")] * are_twins
    assert share_footage(store, "a", "b") == are_versions


def test_only_the_fingerprints_of_kin_are_read_among_episodes_and_many_copies(tmp_path):
    episodes = {f"episode {number}": [TITLES[:48], scenery(number + 10, 10)] for number in range(30)}
    copies = {f"copy {number}": episodes["episode 7"] for number in range(6)}
    store = stored(tmp_path, episodes | copies)
    for key in episodes.keys() - {"episode 7"}:
        store.file("fingerprints", key).remove()
    twins = list(find_twins(store, store.keys("sketches"), set(episodes)))
    assert twins == [(copy, "episode 7") for copy in copies]


def test_the_index_finds_what_comparing_every_pair_does():
    random = np.random.default_rng(0)
    hashes = random.integers(256, size=(300, 16), dtype=np.uint8)
    changed = hashes ^ np.packbits(random.random((300, 128)) < 0.15, axis=1)
    differences = changed[:, None] ^ hashes
    expected = (np.bitwise_count(differences).sum(axis=2) <= 24) & (differences.view(np.uint16) == 0).any(axis=2)
    found = np.zeros_like(expected)
    found[HashIndex(hashes).search(changed)] = True
    assert 0 < expected.sum() < 300
    assert (found == expected).all()
