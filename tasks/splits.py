"""Giving each labelled film a role, once."""

from collections import Counter
from collections.abc import Iterable

from storage.schemas import Role
from storage.store import Store
from tasks.catalogue import Catalogue
from tasks.labels import trailer_labels
from tasks.settings import Settings, names

_SHARES: dict[Role, float] = {"test": 0.15, "validation": 0.1}
_FEWEST_FOR_A_SCORE = 3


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
    """The settings come first, then the rule that an annotated film is for testing, then the stored role."""
    stored = {row["film_id"]: row["role"] for row in store.read_all("splits").to_pylist()}
    settled, chosen, films = dict(stored), {}, set()
    for movie in catalogue.of_kind("movie"):
        assert movie.film_id is not None
        if store.has("annotations", movie.video_id):
            settled[movie.film_id] = "test"
            films.add(movie.film_id)
        elif movie.highlights in catalogue.failed and movie.film_id not in stored:
            continue  # it may be meant for testing, so it waits until its annotations can be read
        elif trailer_labels(store, movie.video_id) is not None:
            films.add(movie.film_id)
        for pattern, role in settings.splits.items():
            if names(pattern, title=movie.title):
                chosen[movie.film_id] = role
    for film, role in assign_roles(settled | chosen, films).items():
        if stored.get(film) != role:
            store.write_rows("splits", film, [{"film_id": film, "role": role}], {"film_id": film})
