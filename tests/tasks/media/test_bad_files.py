"""A file that cannot be used gets a message with the cause."""

import os
import socket

import pytest

from benchmarks.harness import ffmpeg
from movielights.storage.errors import BadFileError
from movielights.storage.video_id import video_id
from movielights.tasks.media.probe import probe


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("short.mkv", "-c copy"),
        ("short.mp4", "-c copy -movflags faststart"),
        ("short.avi", "-g 1"),
        ("short.mxf", "-g 1 -ar 48000"),
    ],
)
def test_a_file_cut_short_is_refused_unless_accepted(clean, ingester, tmp_path, name, options):
    path = clean.copy(tmp_path / name, options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadFileError, match=r"cut short: 1\.\d s decode, and its header states 3\.\d s.*accept_short"):
        ingester.pictures(probe(path))
    assert ingester.pictures(probe(path), accept_short=True).shots[-1].end_s < 2


@pytest.mark.parametrize("name", ["hole.mkv", "hole.mp4"])
def test_a_hole_of_damage_counts_as_missing_and_a_held_frame_does_not(clean, ingester, tmp_path, name):
    ffmpeg("-stream_loop", 2, "-i", clean.path, "-g", 6, path := tmp_path / name)
    ffmpeg("-i", path, "-vf", "select='not(between(t,2,6))'", "-fps_mode", "vfr", held := tmp_path / "held.mkv")
    content, size = bytearray(path.read_bytes()), path.stat().st_size
    content[size // 4 : size // 4 + size // 3] = bytes(size // 3)
    path.write_bytes(content)
    with pytest.raises(BadFileError, match=r"damaged: [56]\.\d s decode, and its header states 9"):
        ingester.pictures(probe(path))
    assert ingester.pictures(probe(held)).shots[-1].end_s > 8.9


def test_what_is_not_a_video_is_named(clean, tmp_path):
    cover = clean.copy(tmp_path / "cover.jpg", "-frames:v 1")
    song = ["-i", cover, "-i", clean.path, "-map", 0, "-map", "1:a", "-c", "copy", "-disposition:v", "attached_pic"]
    ffmpeg(*song, tmp_path / "song.mp4")
    clean.copy(tmp_path / "sound.mkv", "-vn")
    cover.rename(tmp_path / "picture.mkv")
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "no index.mp4").write_bytes(clean.path.read_bytes()[:10_000])
    causes = {"song.mp4": "no picture", "sound.mkv": "no picture", "no index.mp4": "header is damaged or missing"}
    for name, cause in (causes | dict.fromkeys(["picture.mkv", "text.mp4"], "not a video")).items():
        with pytest.raises(BadFileError, match=cause):
            probe(tmp_path / name)


def test_what_cannot_be_read_is_named(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "dangling").symlink_to(tmp_path / "gone")
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    os.mkfifo(tmp_path / "pipe")
    causes = {"empty": "is empty", "dangling": "No such file", "loop": "symbolic links", "pipe": "not an ordinary file"}
    for name, cause in causes.items():
        with pytest.raises(BadFileError, match=cause):
            video_id(tmp_path / name)


def test_a_playlist_opens_no_other_file_and_no_address(clean, tmp_path):
    other = clean.copy(tmp_path / "other.ts", "-c copy")
    hls = "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/other.ts"
        for playlist in [hls.format(other), hls.format(address), "ffconcat version 1.0\nfile other.ts\n"]:
            (tmp_path / "playlist.mkv").write_text(playlist)
            with pytest.raises(BadFileError, match="not a video"):
                probe(tmp_path / "playlist.mkv")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_picture_past_the_limit_is_refused(clean, tmp_path):
    path = clean.copy(tmp_path / "vast.mkv", "-an -frames:v 1 -vf scale=9000:8000:flags=neighbor -c:v mjpeg")
    with pytest.raises(BadFileError, match="9000×8000, and the limit is 71 megapixels"):
        probe(path)


@pytest.mark.parametrize(("name", "options"), [("stated.mkv", ""), ("not stated.mkv", "-live 1"), ("timed.ts", "-g 1")])
def test_a_length_past_the_limit_is_refused(clean, ingester, tmp_path, name, options):
    path = clean.copy(tmp_path / name, f"-an -vf fps=48,setpts=PTS*20000 -fps_mode passthrough {options}")
    with pytest.raises(BadFileError, match="hours, and the limit is 12"):
        ingester.pictures(probe(path))


def test_a_track_that_is_not_there_is_named(clean):
    with pytest.raises(BadFileError, match="asks for track 1, and the file has 1"):
        probe(clean.path, audio_track=1)
