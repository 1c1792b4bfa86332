"""Awkward files give the shots of a clean copy, with its sound in step."""

import av
import numpy as np
import pytest

from benchmarks.harness import ffmpeg
from movielights.demo.footage import write_video
from movielights.tasks.media.decode import decode_picture
from movielights.tasks.media.probe import probe

HDR = "setparams=color_trc=bt709:color_primaries=bt709:colorspace=bt709,zscale=p=bt2020:m=2020_ncl:npl=203"
FAST = "-preset ultrafast"
COPIES = {
    "hevc.mkv": f"-c:v libx265 {FAST} -crf 18 -x265-params log-level=none -c:a ac3 -ac 6",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -b:v 1M",
    "av1.mp4": "-c:v libaom-av1 -usage realtime -cpu-used 8 -crf 20",
    "prores.mov": "-c:v prores -c:a pcm_s16le -timecode 01:00:00:00",
    "late clock.ts": "-c:v mpeg2video -q:v 2 -bf 2 -output_ts_offset 500",
    "clock that wraps.m2ts": "-c:v copy -c:a ac3 -ar 48000 -output_ts_offset 95441",
    "late clock.mkv": "-c copy -output_ts_offset 500",
    "late clock.mp4": "-c copy -output_ts_offset 500",
    "mpeg2.mpg": "-c:v mpeg2video -q:v 2 -ar 48000",
    "mpeg2.mxf": "-c:v mpeg2video -q:v 2 -ar 48000",
    "mpeg4.avi": "-q:v 2 -bf 2 -c:a libmp3lame -ar 48000",
    "h264.avi": "-c:v libx264 -preset veryfast -c:a pcm_s16le",
    "23.976 frames.mp4": f"-vf fps=24000/1001 {FAST}",
    "25 frames.mp4": f"-vf fps=25 {FAST}",
    "50 frames.mp4": f"-vf fps=50 {FAST}",
    "60 frames.mp4": f"-vf fps=60 {FAST}",
    "variable.mkv": "-vf select='not(between(n,4,10)+between(n,28,33))' -fps_mode vfr",
    "no duration.mkv": "-c copy -live 1",
    "fragments.mp4": "-c copy -movflags frag_keyframe+empty_moov+delay_moov",
    "anamorphic.mkv": "-vf scale=192:144",
    "letterbox.mp4": "-vf pad=256:192:0:24",
    "odd size.mkv": "-vf scale=255:143 -pix_fmt yuv444p",
    "interlaced.ts": "-vf fps=50,scale=512:288,interlace=lowpass=off -flags +ilme+ildct -c:v mpeg2video -q:v 2",
    "hdr10.mkv": f"-vf {HDR}:t=smpte2084,format=yuv420p10le",
    "hlg.mkv": f"-vf {HDR}:t=arib-std-b67,format=yuv420p10le",
    "4k.mp4": f"-vf fps=6,scale=3840:2160:flags=neighbor {FAST}",
    "-50%: [фильм].mp4": "-c copy",
}


def previews(path):
    return np.array([each.pixels for each in decode_picture(probe(path)) if each.is_preview], float)


@pytest.mark.parametrize("name", COPIES)
def test_an_awkward_file_reads_as_the_clean_one(clean, tmp_path, name):
    clean.check(clean.copy(tmp_path / name, COPIES[name]))


def test_a_rotated_picture_is_turned_upright(clean, tmp_path):
    side = clean.copy(tmp_path / "side.mp4", "-vf transpose=1")
    ffmpeg("-display_rotation", 90, "-i", side, "-c", "copy", path := tmp_path / "rotated.mp4")
    assert probe(path).aspect_ratio == pytest.approx(16 / 9)
    clean.check(path)


def test_full_range_gives_the_same_levels(clean, tmp_path):
    path = clean.copy(tmp_path / "full.mkv", "-vf scale=out_range=full -color_range pc -qp 0")
    assert np.abs(previews(path)[0] - previews(clean.path)[0]).mean() < 1.5
    clean.check(path)


def test_interlacing_leaves_no_combs(clean, tmp_path):
    woven = clean.copy(tmp_path / "woven.mkv", "-vf scroll=h=0.05,interlace=lowpass=off -flags +ilme+ildct -crf 10")
    combs, plain = (np.abs(np.diff(previews(each), 2, axis=1)).mean() for each in (woven, clean.path))
    assert combs < 1.5 * plain
    assert not probe(clean.path).picture.is_interlaced


@pytest.mark.parametrize(("name", "mark"), [("marked.mp4", "attached_pic"), ("unmarked.mkv", "0")])
def test_cover_art_is_not_the_picture(clean, tmp_path, name, mark):
    cover = clean.copy(tmp_path / "cover.jpg", "-frames:v 1")
    ffmpeg("-i", cover, "-i", clean.path, "-map", 0, "-map", 1, "-c", "copy", "-disposition:0", mark, tmp_path / name)
    clean.check(tmp_path / name)


def test_borders_may_change_during_the_film(clean, ingester, tmp_path):
    bars = "split[a][b];[a]crop=iw:ih-40,pad=iw:ih+40:0:20[boxed];[b][boxed]overlay=enable='between(n,25,48)'"
    shots = ingester.pictures(probe(clean.copy(tmp_path / "changing.mp4", f"-vf {bars}"))).shots
    assert [shot.end_s for shot in shots] == pytest.approx([1, 2, 3], abs=1 / 24 + 1e-3)
    assert [shot.picture_box[1] for shot in shots] == pytest.approx([0, 20 / 144, 0], abs=0.01)


def test_a_recording_may_change_its_size_and_channels_and_restart_its_clock(clean, tmp_path):
    first = clean.copy(tmp_path / "1.ts", "-t 1 -c:v mpeg2video -q:v 2 -c:a ac3 -ar 48000 -output_ts_offset 900")
    second = clean.copy(tmp_path / "2.ts", "-ss 1 -s 512x288 -c:v mpeg2video -q:v 2 -c:a ac3 -ar 48000 -ac 6")
    (path := tmp_path / "joined.ts").write_bytes(first.read_bytes() + second.read_bytes())
    clean.check(path)


def test_an_understated_duration_loses_nothing(clean, tmp_path):
    path = clean.copy(tmp_path / "understated.mkv", "-c copy")
    path.write_bytes(path.read_bytes().replace(b"00:00:03.", b"00:00:01."))
    assert probe(path).stated_duration_s < 1.5
    clean.check(path)


@pytest.mark.parametrize("name", ["damaged.mp4", "damaged.mkv", "damaged.avi"])
def test_a_damaged_frame_of_picture_and_of_sound_shifts_nothing(clean, tmp_path, name):
    path = clean.copy(tmp_path / name, "-g 12 -c:a ac3 -ar 48000 -q:v 2")
    content = bytearray(path.read_bytes())
    with av.open(path) as file:
        packets = [(packet.stream.type, packet.pos, bytes(packet)) for packet in file.demux()]
    for kind, at_s in (("video", 1.35), ("audio", 0.9)):
        own = [packet for packet in packets if packet[0] == kind]
        _, position, data = own[int(len(own) * at_s / 3)]
        start = content.index(data, position)
        content[start : start + len(data)] = b"\xff" * len(data)
    path.write_bytes(content)
    clean.check(path)


def test_shots_of_three_frames_are_found_each_with_a_preview(clean, ingester, tmp_path):
    first, second, third = clean.clips
    write_video(path := tmp_path / "brief.mp4", [first, *(clip.cut(0, 3) for clip in (second, third, first)), second])
    shots = ingester.pictures(probe(path)).shots
    assert [24 * shot.end_s for shot in shots] == pytest.approx([24, 27, 30, 33, 57], abs=0.1)
    assert all(shot.start_s <= shot.frame_s < shot.end_s for shot in shots)


def test_a_twenty_minute_shot_is_one_shot(clean, ingester, tmp_path):
    slow = "trim=end_frame=24,setpts=PTS*1200,scale=64:36,fps=2"
    hum = "-f lavfi -i sine=r=8000:d=1200 -map 0:v -map 1 -c:a pcm_u8"
    ffmpeg("-i", clean.path, *hum.split(), "-vf", slow, *FAST.split(), path := tmp_path / "long.mkv")
    [shot] = ingester.pictures(probe(path)).shots
    assert (shot.end_s, shot.frame_s) == (pytest.approx(1200, abs=0.5), pytest.approx(600, abs=60))
    assert ingester.sound(probe(path), np.array([0, shot.end_s])).loudness_db == [pytest.approx(-21, abs=0.5)]


@pytest.mark.parametrize("frames", [1, 12])
def test_a_silent_video_under_a_second_is_a_shot_with_missing_sound(clean, ingester, tmp_path, frames):
    video = probe(clean.copy(tmp_path / "brief.mp4", f"-frames:v {frames} -an"))
    [shot] = ingester.pictures(video).shots
    assert (shot.start_s, shot.end_s) == (0, pytest.approx(frames / 24))
    assert ingester.sound(video, np.array([0, shot.end_s])).embeddings == [None]
