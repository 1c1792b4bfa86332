"""The data card, README.md, which says what a data set holds and how it was made."""

from importlib.metadata import version
from pathlib import Path

import pyarrow.parquet as pq
from jinja2 import StrictUndefined, Template

from movielights.storage.schemas import SCHEMAS
from movielights.storage.store import Store
from movielights.tasks.upkeep.statistics import table_one
from movielights.tasks.upkeep.status import read_status


def write_card(store: Store) -> None:
    tables = {
        table: (sum(pq.read_metadata(store.file(table, key).open()).num_rows for key in keys), schema.names)
        for table, schema in SCHEMAS.items()
        if (keys := store.keys(table))
    }
    text = Path(__file__).with_name("card.md").read_text(encoding="utf-8")
    card = Template(text, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True).render(
        status=read_status(store),
        statistics=table_one(store),
        encoders=store.manifest().encoders,
        tables=tables,
        annotated=len(store.keys("annotations")),
        version=version("movielights"),
    )
    (store.path / "README.md").write_text(card, encoding="utf-8")
