"""The list of the tables' files, by which one that has been deleted is told from one that was never made."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress

from movielights.storage.location import Location


class Inventory:
    """A writer withdraws the list before it removes a file, and saves it when it is done. So it is never too long."""

    def __init__(self, file: Location) -> None:
        self._file, self._is_withdrawn = file, False
        self.reload()

    def reload(self) -> None:
        """A list that is missing or damaged expects nothing. The writer that withdrew it goes by its own copy."""
        if not self._is_withdrawn:
            self._keys: dict[str, set[str]] = defaultdict(set)
            with suppress(OSError, ValueError):
                self._keys |= {table: set(keys) for table, keys in json.loads(self._file.read_bytes()).items()}

    def expected(self, table: str) -> set[str]:
        return self._keys[table]

    def forget(self, table: str, key: str) -> None:
        if key in self._keys[table]:
            self._keys[table].remove(key)
            self._file.remove()
            self._is_withdrawn = True

    def save(self, present: Mapping[str, Iterable[str]]) -> None:
        """A file that is expected and missing stays on the list until a build has dealt with it."""
        listed = {table: sorted({*keys, *self._keys[table]}) for table, keys in present.items()}
        if any(listed.values()) and (self._is_withdrawn or any(set(listed[at]) != self._keys[at] for at in listed)):
            self._file.write_bytes(json.dumps(listed).encode())
        self._is_withdrawn = False
        self.reload()
