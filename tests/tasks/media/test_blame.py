"""A fault of the machine is never blamed on the file, and a GPU is used only for what it can decode."""

import os
import resource
import signal

import numpy as np
import psutil
import pytest
from helpers import decoders_of
from imageio_ffmpeg import get_ffmpeg_exe

from benchmarks.harness import ffmpeg
from movielights.storage.errors import BadFileError, PassingFaultError
from movielights.tasks.media.cut import Cutter
from movielights.tasks.media.decode import decode_picture, decode_sound
from movielights.tasks.media.probe import probe


@pytest.fixture
def video(tmp_path):
    source = "testsrc2=320x180:2:d=40[out0];sine=d=4[out1]"
    ffmpeg("-f", "lavfi", "-i", source, "-c:v", "libvpx-vp9", "-deadline", "realtime", path := tmp_path / "a.webm")
    return probe(path)


@pytest.fixture
def before_ffmpeg(tmp_path, monkeypatch):
    """Runs some lines of bash at the start of each ffmpeg."""

    def install(lines):
        (script := tmp_path / "ffmpeg").write_text(f'#!/bin/bash\n{lines}\nexec "{get_ffmpeg_exe()}" "$@"\n')
        script.chmod(0o755)
        monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(script))

    return install


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGSEGV"])
def test_a_signal_is_a_passing_fault(video, name):
    next(frames := decode_picture(video))
    [decoder] = decoders_of(psutil.Process())
    decoder.send_signal(signal.Signals[name])
    with pytest.raises(PassingFaultError, match=r"killed|stopped"):
        list(frames)


def test_a_vanished_file_is_a_passing_fault(video):
    video.path.unlink()
    for read in (lambda: probe(video.path), lambda: list(decode_picture(video)), lambda: Cutter(video, 4)):
        with pytest.raises(PassingFaultError, match="No such file"):
            read()


def test_too_many_open_files_is_a_passing_fault(video):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    os.close(lowest_free := os.open(os.devnull, os.O_RDONLY))
    for read in (lambda: probe(video.path), lambda: list(decode_sound(video, video.sound))):
        with pytest.raises(PassingFaultError, match="Too many open files"):
            resource.setrlimit(resource.RLIMIT_NOFILE, (lowest_free, limits[1]))
            try:
                read()
            finally:
                resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize("megabytes", [2, 12, 24, 48])
def test_running_out_of_memory_is_a_passing_fault(video, before_ffmpeg, megabytes):
    before_ffmpeg(f"ulimit -d {megabytes * 1024}")
    with pytest.raises(PassingFaultError):
        list(decode_picture(video))


@pytest.mark.parametrize(
    "complaint",
    [
        "[in#0/matroska,webm @ 0x1] Error during demuxing: Input/output error",
        "[vist#0:0/vp9 @ 0x1] Error submitting packet to decoder: Cannot allocate memory",
        "[vp9 @ 0x1] cuvidDecodePicture(decoder, pp) failed -> CUDA_ERROR_UNKNOWN: unknown error",
    ],
)
def test_a_fault_after_which_ffmpeg_goes_on_is_not_taken_for_damage(video, before_ffmpeg, complaint):
    before_ffmpeg(f"echo '{complaint}' >&2")
    with pytest.raises(PassingFaultError, match="outside the file"):
        list(decode_picture(video))


def test_bytes_that_are_no_video_are_the_files_own_fault(video):
    video.path.write_bytes(bytes(5000))
    for read in (lambda: probe(video.path), lambda: list(decode_picture(video))):
        with pytest.raises(BadFileError) as raised:
            read()
        assert raised.type is BadFileError


@pytest.mark.parametrize("has_codec", [False, True])
def test_a_gpu_decodes_only_what_it_can(video, before_ffmpeg, tmp_path, has_codec):
    """The card is simulated."""
    expected = [each.pixels for each in decode_picture(video)]
    answer = 'set -- "${@/#cuda/none}"' if has_codec else "echo 'Function not implemented' >&2; exit 69"
    before_ffmpeg(f'if [[ "$*" = *cuda* ]]; then echo gpu >> {tmp_path}/used; {answer}; fi')
    decoded = [each.pixels for each in decode_picture(video, gpu=0)]
    assert all(np.array_equal(*pair) for pair in zip(decoded, expected, strict=True))
    assert len((tmp_path / "used").read_text().split()) == 1 + has_codec


def test_the_processor_decodes_if_the_gpu_cannot_be_opened(video):
    assert sum(not each.is_preview for each in decode_picture(video, gpu=99)) == 80
