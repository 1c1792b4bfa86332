"""Which films' labels differ from those of an earlier run."""

import numpy as np

from movielights.storage.journal import Labelled
from movielights.storage.store import Store, digest
from movielights.tasks.labelling.labels import trailer_labels
from movielights.tasks.labelling.people import people_labels
from movielights.tasks.learning.corpus import merged_labels


def labels_in_brief(store: Store, videos: dict[str, dict]) -> dict[str, Labelled]:
    """By `video_id`, for each labelled movie that the library has. `videos` are that table's rows by id."""
    brief = {}
    for key, row in videos.items():
        if row["kind"] == "movie" and row["in_library"]:
            both = [trailer_labels(store, key), people_labels(store, key)]
            if (merged := merged_labels(*both)) is not None:
                content = [None if labels is None else labels.tobytes().hex() for labels in both]
                brief[key] = Labelled(title=row["title"], positives=np.sum(merged == 1), digest=digest(content))
    return brief


def label_changes(before: dict[str, Labelled], after: dict[str, Labelled]) -> dict[str, str]:
    """What happened to each title whose labels changed."""
    both = before | after
    digests = [{(key, each.digest) for key, each in side.items()} for side in (before, after)]
    changes = {}
    for title in sorted({both[key].title for key, _ in digests[0] ^ digests[1]}):
        keys = [key for key, each in both.items() if each.title == title]
        old, new = ([side[key].positives for key in keys if key in side] for side in (before, after))
        if old and new:
            changes[title] = f"its labels changed, from {sum(old)} positive shots to {sum(new)}"
        else:
            changes[title] = f"it is newly labelled, with {sum(new)} positive shots" if new else "its labels are gone"
    return changes
