"""What comparing the stored movies' pictures has shown, kept in the store as `twins.json`."""

from pydantic import BaseModel

from movielights.storage.store import Store

FILE = "twins.json"


class Kinship(BaseModel):
    """Facts about pairs of videos, which hold whatever else is in the library. Each pair is sorted.

    `twins` are one film by their footage alone, and are sought among the `compared`. `versions` says, for each
    pair that shares a title, whether it shares footage too.
    """

    version: int = 0
    compared: list[str] = []
    twins: list[tuple[str, str]] = []
    versions: list[tuple[str, str, bool]] = []

    def sharing(self) -> list[tuple[str, str]]:
        return self.twins + [(first, second) for first, second, shares in self.versions if shares]


def read_kinship(store: Store) -> Kinship:
    return Kinship(**store.read_json(FILE))


def write_kinship(store: Store, kinship: Kinship) -> None:
    store.write_json(FILE, kinship.model_dump(mode="json"))
