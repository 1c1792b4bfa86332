"""Clearing away a store's damaged files, so that the steps make them again."""

from movielights.storage.errors import DamagedStoreError
from movielights.storage.location import Location
from movielights.storage.manifest import MANIFEST_FILES
from movielights.storage.models import HIGHLIGHTS, TAGS, stored_models
from movielights.storage.store import Store
from movielights.tasks.progress import Runner

_REMADE = "It is made again if it can be."
_ROLE = "It held a film's role, which cannot be made again. The film gets a new one, unless `splits` gives it."


def mend(store: Store, runner: Runner) -> list[tuple[str, str]]:
    """Name each file that is missing or damaged, and give the table and key of each that was in a table.

    What is left of them is moved to the folder `damaged`.
    """
    if not store.exists():
        return []
    if store.assumed or not (_is_readable(store, MANIFEST_FILES[0]) and store.read_json(MANIFEST_FILES[0])):
        source = "the tables, so pin again any model that was pinned" if store.assumed else "its backup"
        runner.say(f"{store.root / MANIFEST_FILES[0]} is missing or damaged. It is made again from {source}.")
    documents = ["journal.json", "twins.json"]
    for model in (*stored_models(store, HIGHLIGHTS), *stored_models(store, TAGS)):
        documents += [f"{model.folder.relative_to(store.path)}/{name}.json" for name in ("decision", "evaluation")]
    for file in (store.root / name for name in documents if not _is_readable(store, name)):
        runner.say(f"{file} is damaged. It is made again when it is next needed.")
        _set_aside(store, file)
        file.remove()

    lost = [(table, key) for table in store.tables() for key in store.damaged(table)]
    for table, key in lost:
        runner.say(f"{store.file(table, key)} is missing or damaged. {_ROLE if table.endswith('splits') else _REMADE}")
        _set_aside(store, store.file(table, key))
        store.discard(table, key)
    for table, key in lost:  # only now can all the other files be read
        store.remove(table, key)
    return lost


def _is_readable(store: Store, name: str) -> bool:
    try:
        store.read_json(name)
    except DamagedStoreError:
        return False
    return True


def _set_aside(store: Store, file: Location) -> None:
    if file.exists():
        (store.root / f"damaged/{file.name.replace('/', '-')}.part").write_bytes(file.read_bytes())
