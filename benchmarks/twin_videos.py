"""Small videos for `benchmarks.twins` and its tests: other edits and encodes of some footage, and a way to store them.

Each is really encoded, and then decoded as a build does it. The networks are left out, since twins are found from
fingerprints and borders alone, so every two seconds are stored as a shot.
"""

import subprocess
import tempfile
from collections.abc import Iterable
from itertools import batched
from pathlib import Path

import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe

from benchmarks.harness import ffmpeg
from movielights.demo.footage import HEIGHT, RATE, WIDTH, make_scene, pick_weather, with_weather
from movielights.storage import fingerprints
from movielights.storage.store import Store
from movielights.tasks.media.borders import WHOLE_FRAME, picture_box
from movielights.tasks.media.decode import Frame, decode_picture
from movielights.tasks.media.probe import probe

FINGERPRINT_RATE = RATE // 2
PAL = "setpts=PTS*24/25,fps=25"
NARROW = "crop=ih*4/3:ih"
#: ffmpeg's filters for each copy of the whole film.
COPIES = {
    "small and coarse": "scale=128:72,noise=alls=12:allf=t",
    "graded": "eq=gamma=1.3:contrast=0.8:saturation=0.5",
    "letterboxed": "pad=iw:iw*3/4:0:(oh-ih)/2",
    "pillarboxed": "pad=340:ih:(ow-iw)/2:0",
    "stretched": "scale=192:144,setsar=1",
    "PAL speed-up": PAL,
    "30 frames a second": "fps=30000/1001",
    "4:3 crop": NARROW,
    "4:3 crop, off centre": f"{NARROW}:8:0",
    "4:3 pan and scan": f"{NARROW}:'(iw-ow)*mod(floor(t/7)*0.37,1)':0",
    "square crop": "crop=ih:ih",
    "2.39:1 crop": "crop=iw:108",
    "zoomed by a tenth": "crop=iw*0.9:ih*0.9",
    "a channel's logo": "drawbox=216:8:28:14:white@0.7:fill",
}


def real_frames(path: Path, start_s: float, duration_s: float, picture: str = "null") -> np.ndarray:
    """(frames, height, width, 3), filled to the demo's size with the part of the frame that `picture` leaves."""
    filters = f"fps={RATE},{picture},scale=-2:{HEIGHT},crop={WIDTH}:{HEIGHT}"
    raw = ffmpeg(
        "-ss", start_s, "-t", duration_s, "-i", path, "-vf", filters, "-pix_fmt", "rgb24", "-f", "rawvideo", "-"
    )
    return np.frombuffer(raw, np.uint8).reshape(-1, HEIGHT, WIDTH, 3)


def synthetic_frames(seed: int, scenes: int) -> np.ndarray:
    random = np.random.default_rng(seed)
    film = (with_weather(make_scene(random, scene % 3 == 0), pick_weather(random), random) for scene in range(scenes))
    return np.concatenate([shot.frames for scene in film for shot in scene])


def edits(film: np.ndarray, other: np.ndarray) -> dict[str, tuple[list[np.ndarray], str]]:
    """The pieces and the filters of each edit. A scene is a tenth of the film, and `other` is what gets added."""
    scenes, added = np.array_split(film, 10), np.array_split(other[: len(film) * 4 // 10], 4)

    def cut(order: str) -> list[np.ndarray]:
        return [scenes[int(each)] if each.isdigit() else added["abcd".index(each)] for each in order]

    return {
        "a part": (cut("5678"), "null"),
        "a part, cropped": (cut("1234"), NARROW),
        "scenes dropped": (cut("0235689"), "null"),
        "scenes added": (cut("01a234b56c789"), "null"),
        "scenes reordered": (cut("3806195274"), "null"),
        "dropped, added and reordered": (cut("50a29b73c8"), "null"),
        "a recording with breaks": (cut("a012b345c67d89"), f"{PAL},{COPIES['letterboxed']}"),
        "all that, and a 4:3 crop": (cut("50a29b73c8"), f"{PAL},{NARROW},{COPIES['graded']}"),
    }


def encoded(pieces: Iterable[np.ndarray], filters: str = "null") -> Iterable[Frame]:
    """The frames that a build would get from a file of these pieces."""
    options = f"-v error -f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {RATE} -i - -pix_fmt yuv420p -threads 1"
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "video.mkv")
        command = [get_ffmpeg_exe(), *options.split(), "-vf", filters, "-preset", "superfast", "-crf", "28", path]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
            encoder.stdin.writelines(piece.tobytes() for piece in pieces)
        yield from decode_picture(probe(path))


def store_frames(store: Store, key: str, frames: Iterable[Frame]) -> None:
    shots, box = [], WHOLE_FRAME
    frames = list(frames)
    tiny = [each for each in frames if not each.is_preview]
    times_s = np.array([each.time_s for each in tiny]) - tiny[0].time_s
    edges_s = np.append(times_s, times_s[-1] + 1 / RATE)
    for shot in batched(range(len(tiny)), 2 * RATE, strict=False):
        first_s, last_s = tiny[shot[0]].time_s, tiny[shot[-1]].time_s
        if previews := [each.pixels for each in frames if each.is_preview and first_s <= each.time_s <= last_s]:
            box = picture_box(previews, box)
        shots.append({"start_s": edges_s[shot[0]], "end_s": edges_s[shot[-1] + 1], "picture_box": box})
    grey = np.array([each.pixels for each in tiny[::2]]) @ [0.3, 0.59, 0.11]
    _store(store, key, shots, times_s[::2], grey.astype(np.uint8))


def store_grey(store: Store, key: str, grey: np.ndarray) -> None:
    """Store (frames, 27, 48) fingerprints as a video of one shot, with no encode."""
    shot = {"start_s": 0, "end_s": len(grey) / FINGERPRINT_RATE, "picture_box": WHOLE_FRAME}
    _store(store, key, [shot], np.arange(len(grey)) / FINGERPRINT_RATE, grey)


def _store(store: Store, key: str, shots: list[dict], times_s: np.ndarray, grey: np.ndarray) -> None:
    blocks = np.array_split(np.arange(len(grey)), 1 + len(grey) // 256)
    rows = [{"times_s": times_s[block], "pixels": fingerprints.pack(grey[block])} for block in blocks]
    store.write_rows("videos", key, [{"video_id": key}], {})
    store.write_rows("shots", key, shots, {})
    store.write_rows("fingerprints", key, rows, {})
