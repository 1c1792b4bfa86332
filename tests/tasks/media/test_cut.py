"""Every frame of these synthetic videos shows its own number, and a beep starts with each flash."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import numpy as np
import pytest

from benchmarks.harness import ffmpeg
from movielights.tasks.media.cut import Cutter, Format, is_our_cut, join
from movielights.tasks.media.decode import decode_picture
from movielights.tasks.media.probe import probe
from movielights.tasks.media.process import supervised

FRAMES, FLASH = 150, 96
H264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p -g 40"
KINDS = {
    "23.976.mp4": ("24000/1001", H264),
    "drop frame.mov": ("30000/1001", f"{H264} -timecode 00:59:58;00 -c:a pcm_s16le"),
    "late start.mkv": ("24000/1001", f"{H264} -output_ts_offset 7.3 -c:a flac"),
    "no index.ts": ("25", f"{H264} -output_ts_offset 1000"),
    "program stream.mpg": ("25", "-c:v mpeg2video -bf 2 -q:v 3"),
    "no timestamps.avi": ("25", f"{H264} -c:a pcm_s16le"),
    "variable.mkv": ("30", f"{H264} -vf select='lt(n,70)+not(mod(n,3))' -fps_mode vfr -c:a flac"),
    "silent.mp4": ("24", f"{H264} -an"),
    "odd size.mkv": ("24", "-c:v ffv1 -vf scale=131:75 -ac 6 -c:a flac"),
    "late sound.mkv": ("24", f"{H264} -af atrim=start=3.6 -c:a flac"),
    "master.mxf": (
        "25",
        "-map 0 -map 1 -map 1 -c:v mpeg2video -flags +ildct -q:v 2 -vf setfield=tff,setsar=4/3 -c:a pcm_s24le",
    ),
    "-a:b's %d.mp4": ("60", H264),
    "hdr.mkv": (
        "24",
        "-c:v ffv1 -c:a flac "
        "-vf format=yuv420p10le,setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc",
    ),
}


def make(path, rate, options, first=0):
    bits = (np.arange(first, first + FRAMES)[:, None] >> np.arange(9)) & 1
    frames = np.kron(bits[:, None, :] * 200, np.ones((1, 72, 16))).astype(np.uint8)
    (raw := path.with_name("frames.raw")).write_bytes(frames.tobytes())
    beep_s, length_s = float(FLASH / Fraction(rate)), float(FRAMES / Fraction(rate))
    sound = f"aevalsrc='0.5*sin(6000*t)*between(t,{beep_s},{beep_s + 0.1})':s=48000:d={length_s}"
    picture = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", "144x72", "-r", rate, "-i", raw]
    ffmpeg(*picture, "-f", "lavfi", "-i", sound, *options.split(), f"file:{path}")
    return path


def number(grey):
    row = grey[len(grey) // 2]
    return sum(int(row[int((bit + 0.5) * len(row) / 9)] > 80) << bit for bit in range(9))


def as_ingested(path):
    """The video's probe, the time of each numbered frame, and its length."""
    video = probe(path)
    times_s = {number(each.pixels[..., 1]): each.time_s for each in decode_picture(video) if not each.is_preview}
    return video, times_s, max(times_s.values()) + float(1 / video.frame_rate)


def watch(path):
    """The frames' numbers and times, the starts of the beeps, and the length of the sound."""
    with av.open(path) as file:
        picture, sound = file.streams.video[0], file.streams.audio[0]
        assert (picture.cctx.name, picture.cctx.pix_fmt, picture.cctx.color_trc) == ("h264", "yuv420p", 1)
        assert (sound.cctx.name, sound.cctx.channels) == ("aac", 2)
        sound_s = float(sound.duration * sound.time_base)
        numbers, times_s = zip(
            *((number(each.to_ndarray(format="gray")), each.time) for each in file.decode(picture)), strict=True
        )
    samples = np.frombuffer(ffmpeg("-i", path, "-ac", 1, "-f", "f32le", "-"), np.float32)
    loud_s = np.flatnonzero(abs(samples) > 0.1) / 48000
    return list(numbers), np.array(times_s), loud_s[np.diff(loud_s, prepend=-1) > 0.05], sound_s


@pytest.mark.parametrize("name", KINDS)
def test_a_clip_has_its_own_frames_and_no_other_with_the_sound_in_step(tmp_path, name):
    video, times_s, duration_s = as_ingested(make(tmp_path / name, *KINDS[name]))
    first, stop = (min(each for each in times_s if each >= least) for least in (78, 117))
    Cutter(video, duration_s).write_clip(times_s[first], times_s[stop], out := tmp_path / "clip.mp4", "01:00:00:00")

    numbers, shown_s, beeps_s, sound_s = watch(out)
    if name.startswith("variable"):
        assert numbers == [each - each % 3 for each in range(first, stop)]
    else:
        assert numbers == list(range(first, stop))
    assert beeps_s == pytest.approx([] if "silent" in name else [shown_s[numbers.index(FLASH)]], abs=0.012)
    assert sound_s == pytest.approx(times_s[stop] - times_s[first], abs=0.002)
    assert is_our_cut(out) and not is_our_cut(video.path)


def test_a_stream_whose_clock_restarts_is_cut_where_ingest_saw_it(tmp_path):
    halves = [make(tmp_path / f"{first}.ts", "25", H264, first).read_bytes() for first in (0, FRAMES)]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(halves))
    video, times_s, duration_s = as_ingested(path)
    Cutter(video, duration_s).write_clip(times_s[230], times_s[260], tmp_path / "clip.mp4", "00:00:00:00")
    numbers, shown_s, beeps_s, _ = watch(tmp_path / "clip.mp4")
    assert numbers == list(range(230, 260))
    assert beeps_s == pytest.approx([shown_s[numbers.index(FRAMES + FLASH)]], abs=0.04)


def test_a_reel_does_not_drift_and_takes_the_first_and_last_frames(tmp_path):
    video, times_s, duration_s = as_ingested(make(tmp_path / "film.mkv", "24000/1001", f"{H264} -af atrim=end=4.5"))
    cutter, times_s = Cutter(video, duration_s), times_s | {FRAMES: duration_s}
    spans = [(0, 7), *((90 - each, 103) for each in range(5)), (140, FRAMES), (91, 104)]
    parts = [
        (part := tmp_path / f"{index}.mov", cutter.write_part(times_s[first], times_s[stop], part, cutter.format))
        for index, (first, stop) in enumerate(spans)
    ]
    join(parts, tmp_path / "reel.mp4")
    numbers, shown_s, beeps_s, sound_s = watch(tmp_path / "reel.mp4")
    assert numbers == [each for span in spans for each in range(*span)]
    assert shown_s == pytest.approx(np.arange(len(numbers)) * 1001 / 24000, abs=1e-4)
    assert beeps_s == pytest.approx(shown_s[np.array(numbers) == FLASH], abs=0.004)
    assert sound_s == pytest.approx(len(numbers) * 1001 / 24000, abs=0.002)


def test_a_part_is_fitted_to_another_films_size_and_rate(tmp_path):
    video, times_s, duration_s = as_ingested(make(tmp_path / "film.mp4", "30", H264))
    part = tmp_path / "part.mov"
    length_s = Cutter(video, duration_s).write_part(times_s[30], times_s[60], part, Format(144, 144, Fraction(24)))
    join([(part, length_s)], tmp_path / "reel.mp4")
    numbers = watch(tmp_path / "reel.mp4")[0]
    assert len(numbers) == 24 and set(numbers) <= set(range(30, 60))
    assert probe(tmp_path / "reel.mp4").aspect_ratio == 1


@pytest.mark.parametrize("coding", ["smpte170m:out_range=tv", "bt709:out_range=pc"])
def test_a_clip_is_upright_and_keeps_its_colours(tmp_path, coding):
    colours = f"color=0xC03060:s=96x48:d=1,format=rgb24,scale=out_color_matrix={coding},format=yuv420p"
    ffmpeg("-f", "lavfi", "-i", colours, tmp_path / "flat.mp4")
    ffmpeg("-display_rotation", 90, "-i", tmp_path / "flat.mp4", "-c", "copy", film := tmp_path / "turned.mp4")
    Cutter(probe(film), 1).write_clip(0, 0.4, clip := tmp_path / "clip.mp4", "00:00:00:00")
    with av.open(clip) as file:
        frame = next(file.decode(video=0))
    assert (frame.width, frame.height, frame.rotation, frame.colorspace, frame.color_range) == (48, 96, 0, 1, 1)
    shown = ffmpeg("-i", clip, "-frames:v", 1, "-pix_fmt", "rgb24", "-f", "rawvideo", "-")
    assert list(shown[:3]) == pytest.approx([0xC0, 0x30, 0x60], abs=4)


def test_many_clips_at_once_all_end(tmp_path):
    """ffmpeg's scheduler can deadlock if one process cuts both picture and sound."""
    ffmpeg("-f", "lavfi", "-i", "testsrc2=256x144:24:d=8[out0];sine=d=8[out1]", path := tmp_path / "a.mp4")
    cutter = Cutter(probe(path), 8)

    def cut(number):
        with supervised(60, lambda: False):
            return cutter.write_part(0.5, 1.5, tmp_path / f"{number}.mov", cutter.format)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(cut, range(24))) == [1] * 24
