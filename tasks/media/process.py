"""Running ffmpeg as a source of bytes, and stopping it when it hangs or is no longer wanted."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import av
from imageio_ffmpeg import get_ffmpeg_exe

from movielights.storage.errors import PassingFaultError
from movielights.tasks.media.blame import check_exit, is_about_content
from movielights.tasks.media.graphs import arguments

_LOOK_EVERY_S = 0.25  # soon enough that a cancellation feels immediate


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
    """ffmpeg's output. It times each read, so that `watch` can stop an ffmpeg that hangs."""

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
    command = [get_ffmpeg_exe(), "-nostdin", "-loglevel", "error", "-filter_complex_threads", "1", *arguments(output)]
    with ExitStack() as stack:
        try:
            log = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log))
        except OSError as error:
            raise PassingFaultError(f"ffmpeg cannot be started: {error.strerror}") from error
        pipe, finished, gave_output = Pipe(process), threading.Event(), True
        if supervision := _supervision.get():
            threading.Thread(target=pipe.watch, args=(supervision, finished), daemon=True).start()
        try:
            try:
                yield pipe
            except av.FFmpegError as error:
                if not is_about_content(error):
                    raise PassingFaultError(f"ffmpeg's output cannot be read: {error.strerror}") from error
                gave_output = False
            while pipe.read(1 << 20):
                pass
            status = process.wait()
        except MemoryError as error:
            raise PassingFaultError("there was not enough memory to read ffmpeg's output") from error
        finally:
            finished.set()
            process.kill()
        if pipe.stopped_by:
            raise pipe.stopped_by
        log.seek(0)
        pipe.met_damage = check_exit(status, log, gave_output=gave_output)


def run(output: Any) -> bytes:
    """Run ffmpeg to its end, and give all that it wrote to its pipe."""
    with running(output) as pipe:
        return bytes(pipe.read())
