"""The rows of the paper's Tables 1 to 4: each row's models and its published MAP."""

from dataclasses import replace
from typing import Any, NamedTuple

from movielights.clc_model.tagging.config import TagConfig

#: `method` defaults to fine-tuning here. The paper's Table 2 shows that "Attention3" is late attention.
MODELS: dict[str, dict[str, Any]] = {
    "NeXtVLAD, mean of 3": {"pooling": "nextvlad", "segments": 3, "attention": "mean"},
    "NeXtVLAD, early 3": {"pooling": "nextvlad", "segments": 3, "attention": "early"},
    "Mix, early 3": {"pooling": "mixnextvlad", "segments": 3, "attention": "early"},
    "Mix": {"pooling": "mixnextvlad"},
    "Mix, late 2": {"pooling": "mixnextvlad", "segments": 2, "attention": "late"},
    "Mix, late 3": {"pooling": "mixnextvlad", "segments": 3, "attention": "late"},
    "Mix, late 4": {"pooling": "mixnextvlad", "segments": 4, "attention": "late"},
    "DBoF": {"pooling": "dbof"},
    "DBoF, noise": {"pooling": "dbof", "method": "noise-learning"},
    "NetVLAD": {"pooling": "netvlad"},
    "NetVLAD, noise": {"pooling": "netvlad", "method": "noise-learning"},
    "NeXtVLAD": {"pooling": "nextvlad"},
    "NeXtVLAD, noise": {"pooling": "nextvlad", "method": "noise-learning"},
}


class Row(NamedTuple):
    """A table row, scored as the ensemble mean of its `members`. `published` is the paper's MAP in percent."""

    name: str
    members: tuple[str, ...]
    published: float


_THREE = ("Mix", "NeXtVLAD, noise", "Mix, late 2")
TABLES: dict[str, list[Row]] = {
    "Table 1: attention over three segments": [
        Row("NeXtVLAD", ("NeXtVLAD, mean of 3",), 76.2),
        Row("NeXtVLAD + early attention", ("NeXtVLAD, early 3",), 77.1),
        Row("MixNeXtVLAD + early attention", ("Mix, early 3",), 77.9),
        Row("MixNeXtVLAD + late attention", ("Mix, late 3",), 78.2),
    ],
    "Table 2: the number of segments": [
        Row("MixNeXtVLAD, 1 segment", ("Mix",), 78.3),
        Row("MixNeXtVLAD + attention, 2", ("Mix, late 2",), 78.1),
        Row("MixNeXtVLAD + attention, 3", ("Mix, late 3",), 78.2),
        Row("MixNeXtVLAD + attention, 4", ("Mix, late 4",), 77.7),
    ],
    "Table 3: noise learning": [
        Row("DBoF + fine-tuning", ("DBoF",), 74.5),
        Row("DBoF + noise learning", ("DBoF, noise",), 76.4),
        Row("NetVLAD + fine-tuning", ("NetVLAD",), 75.8),
        Row("NetVLAD + noise learning", ("NetVLAD, noise",), 76.8),
        Row("NeXtVLAD + fine-tuning", ("NeXtVLAD",), 77.1),
        Row("NeXtVLAD + noise learning", ("NeXtVLAD, noise",), 78.2),
    ],
    "Table 4: ensembles": [
        Row("MixNeXtVLAD + NeXtVLAD noise + attention 2", _THREE, 79.757),
        Row("those + NetVLAD noise", (*_THREE, "NetVLAD, noise"), 79.765),
        Row("those + DBoF noise + attention 3", (*_THREE, "DBoF, noise", "Mix, late 3"), 79.743),
        Row("those + NetVLAD noise + attention 3", (*_THREE, "NetVLAD, noise", "Mix, late 3"), 79.756),
    ],
}


def config_of(model: str, shared: TagConfig) -> TagConfig:
    return replace(replace(shared, method="fine-tuning"), **MODELS[model])


def pretraining_of(config: TagConfig) -> TagConfig:
    """A cache key that is equal for models which can share a pre-trained network."""
    return replace(config, method="none")
