"""Finding the stored videos that an earlier release decoded: it found fewer shots, and read some files wrongly.

They are decoded again only if the user asks.
"""

from contextlib import suppress

from movielights.storage.errors import BadFileError
from movielights.storage.journal import read_journal
from movielights.tasks.plan.plan import Plan
lazy from movielights.tasks.media.probe import probe


def decoded_by_earlier_release(plan: Plan) -> list[str]:
    """The ids of the library's videos for which a step that decodes has been changed since it ran."""
    stored = [(step.version, plan.store.recipes(step.writes[0])) for step in plan.steps if step.decodes]
    return [
        key
        for key in plan.catalogue.entries
        if any(key in recipes and recipes[key].get("version", 0) < version for version, recipes in stored)
    ]


def find_misread(plan: Plan) -> dict[str, list[str]]:
    """For each such video, what that release did not notice: most often nothing. The journal spares a second look."""
    found, keys = read_journal(plan.store).misread, decoded_by_earlier_release(plan)
    for key in set(keys) - found.keys():
        track = (plan.store.recipe("audio_features", key) or {}).get("audio_track")
        with suppress(BadFileError):  # then it cannot be decoded again either
            found[key] = list(probe(plan.catalogue.entries[key].path, track).corrections)
    return {key: found[key] for key in keys if key in found}
