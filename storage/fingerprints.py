"""The storage format of frame fingerprints, which are 48×27 greyscale images.

A block of frames is quantised to 7 bits, delta-encoded between successive frames (modulo 256),
and compressed with Zstandard.
"""

import numpy as np
import pyarrow as pa

SHAPE = (27, 48)  # (height, width): the size at which frames are already decoded for TransNetV2


def pack(grey: np.ndarray) -> bytes:
    """Encode (frames, 27, 48) uint8 as one value of the `pixels` column."""
    differences = np.diff(grey >> 1, axis=0, prepend=np.uint8(0))
    return pa.compress(differences.tobytes(), "zstd", asbytes=True)


def unpack(pixels: bytes, frames: int) -> np.ndarray:
    differences = pa.decompress(pixels, frames * SHAPE[0] * SHAPE[1], "zstd")
    return np.frombuffer(differences, np.uint8).reshape(frames, *SHAPE).cumsum(axis=0, dtype=np.uint8) << 1
