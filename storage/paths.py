"""Checking the paths that users give, and those that a scan no longer finds."""

import os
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


def is_out_of_reach(path: Path, own_folder: str | None = None) -> bool:
    """Whether a file that a scan did not find may still exist: in a folder that is unreadable or is not mounted.

    An empty folder may be a mount point, unless it is the film's `own_folder`.
    """
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    try:
        if nearest == path:
            os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
            return False
        return not any(nearest.iterdir()) and nearest.name != own_folder
    except NotADirectoryError:
        return False
    except OSError:  # which includes a link to a disk that is away
        return True
