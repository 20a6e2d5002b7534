"""Arrays of numbers as text, for JSON."""

import base64
import math
import zlib

import numpy as np

from epivane.core.arrays import Floats, Integers


def packed(array: Floats | Integers) -> str:
    """Base64 of zlib of little-endian doubles."""
    return base64.b64encode(zlib.compress(array.astype("<f8").tobytes(), 1)).decode()


def unpacked(text: str, *shape: int) -> Floats:
    """A ValueError unless it holds just that many. No more than that is ever unpacked."""
    try:
        content = zlib.decompressobj().decompress(base64.b64decode(text, validate=True), 8 * math.prod(shape) + 1)
    except zlib.error as error:
        raise ValueError("Its numbers cannot be unpacked") from error
    return np.frombuffer(content, "<f8").reshape(shape)
