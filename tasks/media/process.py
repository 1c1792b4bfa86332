"""Running ffmpeg as a source of bytes."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import av
from imageio_ffmpeg import get_ffmpeg_exe

from storage.errors import BadFileError


@contextmanager
def running(output: Any) -> Iterator[IO[bytes]]:
    """ffmpeg's output. It is stopped if the reader gives up, and its failure becomes a BadFileError."""
    command = output.global_args("-nostdin", "-loglevel", "error", "-filter_complex_threads", "1")
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(command.compile(get_ffmpeg_exe()), stdout=subprocess.PIPE, stderr=log) as process,
    ):
        assert process.stdout is not None
        try:
            yield process.stdout
            failed = process.wait() != 0
        except av.FFmpegError:
            failed = True
        finally:
            process.kill()
        if failed:
            log.seek(0)
            raise BadFileError(f"ffmpeg cannot decode it: {log.readline().strip() or 'it gave no output'}")
