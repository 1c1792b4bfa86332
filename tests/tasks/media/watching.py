"""Seeing and hearing a video as a player would, and as MovieLights does."""

import av
import numpy as np

from benchmarks.harness import ffmpeg
from movielights.tasks.media.cut import Cutter, join
from movielights.tasks.media.decode import decode_picture, decode_sound
from movielights.tasks.media.probe import probe


def previews(path, **options):
    return [each for each in decode_picture(probe(path), **options) if each.is_preview]


def samples_of(path, audio_track=None):
    video = probe(path, audio_track)
    return np.concatenate(list(decode_sound(video, video.sound)))


def level_db(samples, parts=1):
    return [10 * np.log10(np.mean(each**2) + 1e-10) for each in np.array_split(samples, parts)]


def reel_of(path, spans_s, duration_s):
    """A reel of the spans, made beside the video."""
    cutter, reel = Cutter(probe(path), duration_s), path.with_name("reel.mp4")
    parts = [path.with_name(f"{number}.mov") for number in range(len(spans_s))]
    join(
        [(part, cutter.write_part(*span, part, cutter.format)) for part, span in zip(parts, spans_s, strict=True)], reel
    )
    return reel


def played(path):
    """Every frame in 64×36 RGB, and the sound through one loudspeaker."""
    with av.open(path) as file:
        frames = [each.to_ndarray(width=64, height=36, format="rgb24") for each in file.decode(video=0)]
    sound = ffmpeg("-i", path, "-af", "pan=mono|c0=0.5*c0+0.5*c1", "-f", "f32le", "-")
    return np.array(frames, float), np.frombuffer(sound, np.float32)
