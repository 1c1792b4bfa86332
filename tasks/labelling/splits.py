"""Giving each labelled film a role, once."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from movielights.storage.schemas import ROLES, Role
from movielights.storage.store import Store
from movielights.tasks.catalogue.entries import Catalogue
from movielights.tasks.labelling.labels import trailer_labels
from movielights.tasks.labelling.people import annotations_of
from movielights.tasks.settings import Settings

_SHARES: dict[Role, float] = {"test": 0.15, "validation": 0.1}  # about those of the CLC paper
_FEWEST_FOR_A_SCORE = 3  # one film for each role


def assign_roles(settled: dict[str, Role], films: Iterable[str]) -> dict[str, Role]:
    """Roles for `films`. Those not `settled` fill whichever role is short of its share, in order of id."""
    films = sorted(films)
    roles = {film: settled[film] for film in films if film in settled}
    counts = Counter(roles.values())
    for film in films:
        if film not in roles:
            short = [role for role, share in _SHARES.items() if counts[role] < max(1, round(share * len(films)))]
            roles[film] = short[0] if short and counts["train"] and len(films) >= _FEWEST_FOR_A_SCORE else "train"
            counts[roles[film]] += 1
    return roles


def store_splits(store: Store, catalogue: Catalogue, settings: Settings) -> None:
    for film, role in new_roles(store, catalogue, settings).items():
        store.write_rows("splits", film, [{"film_id": film, "role": role}], {"film_id": film})


def new_roles(store: Store, catalogue: Catalogue, settings: Settings) -> dict[str, Role]:
    """The roles that differ from those stored.

    The settings come first, then the rule that a film with labels for testing is a test film, then the stored role.
    Where one film's titles ask for different roles, it gets the one that is furthest from training. A film that is
    new to the splits and has corrected labels is a training film.
    """
    stored = store.roles()
    unread = {key for path, keys in catalogue.reviews.items() if path in catalogue.failed for key in keys}
    corrected: dict[str, Role] = {}
    asked: dict[str, list[Role]] = defaultdict(list)
    films, waiting = set(), set()
    for movie in catalogue.of_kind("movie"):
        assert movie.film_id is not None
        key, film = movie.video_id, movie.film_id
        if named := settings.role(movie.title):
            asked[film].append(named)
        elif annotations_of(store, key, "test"):
            asked[film].append("test")
        elif movie.highlights in catalogue.failed or key in unread:
            waiting.add(film)  # it may be meant for testing, so it gets no first role until they can be read
        if annotations_of(store, key, "training"):
            corrected[film] = "train"
        if store.has("annotations", key) or trailer_labels(store, key) is not None:
            films.add(film)
    chosen = {film: max(roles, key=ROLES.index) for film, roles in asked.items()}
    roles = assign_roles(corrected | stored | chosen, films - (waiting - stored.keys() - chosen.keys()))
    return {film: role for film, role in roles.items() if stored.get(film) != role}
