"""Telling a fault in a file's own bytes from one of the machine, after which another try may work."""

import errno
import os
import re
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from movielights.storage.errors import BadFileError, PassingFaultError

# ffmpeg's own error codes are negative, and it also uses these of the system's for content that it cannot take.
_CONTENT_ERRNOS = {errno.EINVAL, errno.EPERM, errno.ERANGE, errno.EDOM, errno.ENOSYS}
# ffmpeg exits with the low byte of its error. These are no decoder, a missing feature, invalid data, an early end,
# and then the status for too many frames that failed. 255 is left out: EPERM shares it with a signal that was caught.
_CONTENT_STATUSES = {8, 176, 183, 187, 69} | {256 - each for each in _CONTENT_ERRNOS - {errno.EPERM}}
_SYSTEM_ERRORS = "|".join(re.escape(os.strerror(each)) for each in errno.errorcode if each not in _CONTENT_ERRNOS)
# ffmpeg takes a failed read for the end of the file, skips a frame that it has no memory for, and may then exit with 0.
_MACHINE_FAULT = re.compile(
    rf"(?:demuxing|opening input files?).*: (?:{_SYSTEM_ERRORS})$"
    r"|: (?:Cannot allocate memory|Resource temporarily unavailable|No space left on device)$|malloc of size"
    r"|CUDA_ERROR_|hardware accelerated|hwaccel.*failed|Failed to transfer data|Device creation failed"
)


def is_about_content(error: av.FFmpegError) -> bool:
    return error.errno not in errno.errorcode or error.errno in _CONTENT_ERRNOS


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the errors of PyAV and of the system into ours."""
    try:
        path.open("rb").close()  # PyAV reports a refusal to open (EPERM) as it does some damage
        yield
    except av.FFmpegError as error:
        if not is_about_content(error):
            raise PassingFaultError(f"the file cannot be read: {error.strerror}") from error
        if isinstance(error, av.InvalidDataError | av.error.ArgumentError | av.EOFError):
            raise BadFileError("the file is not a video, or its header is damaged or missing") from error
        raise BadFileError(f"the file cannot be decoded: {error.strerror}") from error
    except OSError as error:
        raise PassingFaultError(f"the file cannot be read: {error.strerror}") from error
    except MemoryError as error:
        raise PassingFaultError("there was not enough memory to read the file") from error


def check_exit(status: int, log: Iterable[str], *, gave_output: bool) -> bool:
    """Raise the failure of an ffmpeg that has ended, if it failed. The result is whether it met errors and went on."""
    if status < 0:
        raise PassingFaultError(f"ffmpeg was killed ({signal.strsignal(-status)}), perhaps for want of memory")
    first_error = ""
    for line in map(str.strip, log):
        if _MACHINE_FAULT.search(line):
            raise PassingFaultError(f"ffmpeg failed for a cause outside the file: {line}")
        first_error = first_error or line
    if status and status not in _CONTENT_STATUSES:
        raise PassingFaultError(f"ffmpeg was stopped, with exit status {status}. {first_error}".strip())
    if status or not gave_output:
        raise BadFileError(f"ffmpeg cannot decode it: {first_error or 'it gave no output'}")
    return bool(first_error)
