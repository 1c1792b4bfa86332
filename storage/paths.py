"""Checking a path that a user gave."""

import re
from pathlib import Path

from movielights.storage.errors import UsageError

# `Path` turns "s3://x" into "s3:/x", and "s3://" into "s3:". A scheme of one letter is a Windows drive.
_URL = re.compile(r"([a-z][a-z0-9+.-]+):(?:[/\\]+|$)", re.IGNORECASE)


def refuse_url(path: Path | str, what: str) -> None:
    """A URL would be taken for a local folder named after its scheme. `what` names the path, as in "the store"."""
    if url := _URL.match(str(path)):
        raise UsageError(
            f"{url[1]}://{url.string[url.end() :]} is a URL, and {what} must be on a disk. "
            "Give a local path, or mount that storage and give its path."
        )
