"""On a real GPU, every file gives the pictures that it gives on a processor, whether or not the card has its codec."""

import numpy as np
import pytest
import torch
from helpers import cosines

from benchmarks.harness import ffmpeg
from movielights.demo import make_film
from movielights.tasks.ingest.ingester import Ingester
from movielights.tasks.media.decode import _nvdec_options, decode_picture
from movielights.tasks.media.probe import probe
from movielights.tasks.settings import Settings

HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=none"
HDR = "-vf setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc -pix_fmt yuv420p10le"
ENCODINGS = {
    "HEVC": HEVC,
    "HEVC HDR": f"{HEVC} {HDR}",
    "HEVC 4:2:2": f"{HEVC} -pix_fmt yuv422p10le",
    "HEVC 4:4:4": f"{HEVC} -pix_fmt yuv444p",
    "HEVC full range": f"{HEVC} -vf scale=out_range=pc -color_range pc",
    "HEVC too small": f"{HEVC} -s 96x54",
    "VP9": "-c:v libvpx-vp9 -deadline realtime",
    "AV1": "-c:v libaom-av1 -usage realtime -cpu-used 8",
    "AV1 4:4:4": "-c:v libaom-av1 -usage realtime -cpu-used 8 -pix_fmt yuv444p",
    "H.264 4K": "-s 3840x2160 -preset veryfast",
    "H.264 8K": "-s 7680x4320 -preset ultrafast",
    "H.264 10-bit": "-s 2560x1440 -preset veryfast -pix_fmt yuv420p10le",
    "H.264 interlaced": "-s 2560x1440 -preset veryfast -vf setfield=tff -flags +ildct",
    "ProRes": "-s 2560x1440 -c:v prores",
}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_gpu_gives_the_same_frames(encoding, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc2=640x360:24:d=2", *ENCODINGS[encoding].split(), path := tmp_path / "a.mkv")
    video, losses_s = probe(path), []
    found, expected = (
        sorted(decode_picture(video, gpu, losses_s.append), key=lambda each: (each.is_preview, each.time_s))
        for gpu in (0, None)
    )
    assert [each.time_s for each in found] == [each.time_s for each in expected]
    for first, second in zip(found, expected, strict=True):
        assert np.abs(first.pixels.astype(int) - second.pixels).mean() < 1
    assert not losses_s


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_a_gpu_finds_the_same_shots_and_embeddings(ingester, tmp_path):
    make_film(tmp_path / "film", 0, scenes=4)
    ffmpeg("-i", tmp_path / "film/film.mp4", "-s", "1920x1080", *HEVC.split(), path := tmp_path / "a.mkv")
    assert _nvdec_options(probe(path), 0), "the processor would decode it"
    on_gpu = Ingester(Settings(device="cuda", audio_encoder="logmel"))
    found, expected = (each.pictures(probe(path)).shots for each in (on_gpu, ingester))
    assert len(found) > 4
    assert [shot.end_s for shot in found] == [shot.end_s for shot in expected]
    assert cosines([shot.embedding for shot in found], [shot.embedding for shot in expected]).min() > 0.99
