"""What the loaders are asked to do, and the parts of it that need no library but NumPy.

A batch is a tuple of arrays, and the first has a row for each sample:

    words, photos   images
    mnist           pixels, labels
    ctr             clicks, then offsets, indices and values of the deep and wide inputs
"""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
Batch = Sequence[Array]

WORD_WIDTH, WORD_HEIGHT = 173, 46
SIDE = 224
AREAS, ASPECTS = (0.08, 1.0), (3 / 4, 4 / 3)
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CTR_SHUFFLE = 500


class Work:
    def __init__(self, name: str, source: Path) -> None:
        self.name, self.source = name, source
        self.antialias = name.endswith("-antialiased")
        name = name.removesuffix("-antialiased")
        self.kind = name if name.startswith("photo") else name.partition("-")[0]
        self.batch_size = {"mnist": 128, "ctr": 10_000}.get(self.kind, 64)
        if self.kind == "words":
            lines = source.read_text().splitlines()
            names = [line.replace("\t", ",").split(",")[0] for line in lines]
            self.paths = [str(source.parent / name) for name in names]
            self.count = len(self.paths)
        elif self.kind == "mnist":
            labels = source.with_name(source.name.replace("images-idx3", "labels-idx1"))
            self.pixels = np.fromfile(source, np.uint8, offset=16).reshape(-1, 784)
            self.labels = np.fromfile(labels, np.uint8, offset=8).astype(np.int32)
            self.count = len(self.labels)
        elif name == "ctr":
            ends = np.flatnonzero(np.fromfile(source, np.uint8) == ord("\n")) + 1
            self.line_starts = np.concatenate([[0], ends])
            self.count = len(ends)
        else:
            self.paths = sorted(map(str, source.iterdir()))
            self.count = len(self.paths)

    def index_batches(self, forever: bool) -> Iterator[Array]:
        """Shuffled rows. Lines stay in order, and are shuffled once they are read."""
        generator = np.random.default_rng()
        for _ in itertools.count() if forever else range(1):
            order = np.arange(self.count)
            if self.name != "ctr":
                generator.shuffle(order)
            for start in range(0, self.count, self.batch_size):
                yield order[start : start + self.batch_size]

    def digits(self, rows: Array) -> Batch:
        return scaled_digits(self.pixels.take(rows, axis=0)), self.labels.take(rows)

    def impressions(self, rows: Array) -> Batch:
        start, end = self.line_starts[[rows[0], rows[-1] + 1]]
        with self.source.open("rb") as file:
            file.seek(start)
            lines = np.array(file.read(end - start).splitlines(keepends=True), object)
        return parsed_lines(b"".join(np.random.permutation(lines).tolist()))


def scaled_digits(pixels: Array) -> Array:
    floats = pixels.astype(np.float32)
    floats *= 2 / 255
    floats -= 1
    return floats


def parsed_lines(text: bytes) -> Batch:
    """Parses all the numbers at once, and sorts them by the byte that ends each."""
    number = np.float64 if b"." in text or b"e" in text else np.int32
    numbers = np.fromstring(text.replace(b":", b" "), number, sep=" ")
    codes = np.frombuffer(text, np.uint8)
    ends = codes.compress((codes <= ord(" ")) | (codes == ord(":")))
    last_deep, last_wide, clicks = np.flatnonzero(ends < ord(" ")).reshape(-1, 3).T
    wide = np.flatnonzero(ends == ord(":"))
    is_deep = np.ones(len(numbers), bool)
    is_deep[wide] = is_deep[wide + 1] = is_deep[clicks] = False
    deep = numbers[is_deep].astype(np.int32, copy=False)
    return (
        numbers[clicks].astype(np.float32),
        np.append(0, np.cumsum(last_deep - np.append(-1, clicks[:-1]))),
        deep,
        np.ones(len(deep), np.float32),
        np.append(0, np.cumsum((last_wide - last_deep) // 2)),
        numbers[wide].astype(np.int32, copy=False),
        numbers[wide + 1].astype(np.float32),
    )


def random_region(width: int, height: int) -> tuple[int, int, int, int]:
    """Left, top, width and height, distributed as torchvision's, which is far slower."""
    for _ in range(10):
        area = width * height * random.uniform(*AREAS)
        aspect = math.exp(random.uniform(*map(math.log, ASPECTS)))
        w, h = round(math.sqrt(area * aspect)), round(math.sqrt(area / aspect))
        if 0 < w <= width and 0 < h <= height:
            return random.randint(0, width - w), random.randint(0, height - h), w, h
    w = min(width, round(height * ASPECTS[1]))
    h = min(height, round(width / ASPECTS[0]))
    return (width - w) // 2, (height - h) // 2, w, h
