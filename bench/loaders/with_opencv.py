"""The work written by hand with OpenCV and NumPy, for loaders that call a function."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from work import SIDE, WORD_HEIGHT, WORD_WIDTH, Array, Batch, Work, random_region

cv2.setNumThreads(0)  # The loader's workers already fill the cores.
AS_STORED = cv2.IMREAD_IGNORE_ORIENTATION


def grey(work: Work, encoded: Array) -> Array:
    if work.name == "words-jpeg":
        return cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE | AS_STORED)
    # This is faster than libpng's own conversion.
    colour = cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB | AS_STORED)
    return cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)


@cache
def torch_on_one_thread() -> Any:
    """It is imported only where it is used, since its memory counts against the loader."""
    import torch

    torch.set_num_threads(1)
    return torch


def antialiased(photo: Array, out: Array) -> Array:
    """OpenCV antialiases only with INTER_AREA, which takes three times as long as torch."""
    torch = torch_on_one_thread()
    planes = torch.from_numpy(np.ascontiguousarray(photo)[None]).permute(0, 3, 1, 2)
    scaled = torch.nn.functional.interpolate(
        planes, (SIDE, SIDE), mode="bilinear", antialias=True
    )
    pixels = scaled[0].permute(1, 2, 0).numpy()
    if out is not None:
        out[...] = pixels
    return pixels


def image(work: Work, index: int, out: Array = None) -> Array:
    with open(work.paths[index], "rb", buffering=0) as file:
        encoded = np.frombuffer(file.read(), np.uint8)
    if work.kind == "words":
        return cv2.resize(grey(work, encoded), (WORD_WIDTH, WORD_HEIGHT), out)
    photo = cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB | AS_STORED)
    if work.kind == "photo-crops":
        left, top, width, height = random_region(photo.shape[1], photo.shape[0])
        photo = photo[top : top + height, left : left + width]
    if work.antialias:
        return antialiased(photo, out)
    return cv2.resize(photo, (SIDE, SIDE), out)


def whole_batch(work: Work, rows: Array) -> Batch:
    """Words stay bytes until `finished`, so that less passes between processes."""
    if work.kind == "mnist":
        return work.digits(rows)
    if work.kind == "ctr":
        return work.impressions(rows)
    shape = (WORD_HEIGHT, WORD_WIDTH) if work.kind == "words" else (SIDE, SIDE, 3)
    images = np.empty((len(rows), *shape), np.uint8)
    for index, out in zip(rows.tolist(), images):
        image(work, index, out)
    return (images,)


def finished(work: Work, batch: Batch) -> Batch:
    return (scaled_words(np.asarray(batch[0])),) if work.kind == "words" else batch


def scaled_words(images: Array) -> Array:
    return np.multiply(images, np.float32(1 / 255), dtype=np.float32)
