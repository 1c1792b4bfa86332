"""Running ffmpeg as a source of bytes, and stopping it when it hangs or is no longer wanted."""

import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import av
from imageio_ffmpeg import get_ffmpeg_exe

from movielights.storage.errors import BadFileError, PassingFaultError

_LOOK_EVERY_S = 0.25
# ffmpeg takes a failed read for the end of the file, and exits as if all were well.
_DISK_FAULT = re.compile(r"(?:demuxing|opening input).*: (Input/output error|Stale file handle|Host is down)")


@dataclass(frozen=True)
class _Supervision:
    timeout_s: float
    is_cancelled: Callable[[], bool]


_supervision: ContextVar[_Supervision | None] = ContextVar("supervision", default=None)


@contextmanager
def supervised(timeout_s: float, is_cancelled: Callable[[], bool]) -> Iterator[None]:
    """Stop any ffmpeg that this thread starts, if it is silent for `timeout_s` or once the work is cancelled."""
    token = _supervision.set(_Supervision(timeout_s, is_cancelled))
    try:
        yield
    finally:
        _supervision.reset(token)


class Pipe:
    """ffmpeg's output, which knows how long its reader has been kept waiting."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self._asked: float | None = None
        self.stopped_by: Exception | None = None
        #: Whether ffmpeg met errors and went on. It is known once ffmpeg has ended.
        self.met_damage = False

    def read(self, size: int = -1) -> bytes:
        assert self._process.stdout is not None
        self._asked = time.monotonic()
        content = self._process.stdout.read(size)
        self._asked = None
        return content

    def watch(self, supervision: _Supervision, finished: threading.Event) -> None:
        while not (self.stopped_by or finished.wait(_LOOK_EVERY_S)):
            if supervision.is_cancelled():
                self.stopped_by = InterruptedError("the run was stopped")
            elif (asked := self._asked) and time.monotonic() - asked > supervision.timeout_s:
                self.stopped_by = PassingFaultError(
                    f"ffmpeg gave no output for {supervision.timeout_s:g} s (`decoder_timeout_s`), and was stopped"
                )
        self._process.kill()


@contextmanager
def running(output: Any) -> Iterator[Any]:
    """ffmpeg's output, as a file to `read`. ffmpeg is stopped if the reader gives up, and its failure is raised."""
    command = output.global_args("-nostdin", "-loglevel", "error", "-filter_complex_threads", "1")
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(command.compile(get_ffmpeg_exe()), stdout=subprocess.PIPE, stderr=log) as process,
    ):
        pipe, finished, unreadable = Pipe(process), threading.Event(), False
        if supervision := _supervision.get():
            threading.Thread(target=pipe.watch, args=(supervision, finished), daemon=True).start()
        try:
            try:
                yield pipe
            except av.FFmpegError:
                unreadable = True
            while pipe.read(1 << 20):
                pass
            status = process.wait()
        finally:
            finished.set()
            process.kill()
        if pipe.stopped_by:
            raise pipe.stopped_by
        log.seek(0)
        first_error = log.readline().strip()
        log.seek(0)
        if fault := next(filter(None, map(_DISK_FAULT.search, log)), None):
            raise PassingFaultError(f"the file cannot be read: {fault[1]}")
        if status == -9:
            raise PassingFaultError("ffmpeg was killed, perhaps for want of memory")
        if status or unreadable:
            raise BadFileError(f"ffmpeg cannot decode it: {first_error or 'it gave no output'}")
        pipe.met_damage = bool(first_error)
