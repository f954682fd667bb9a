"""PyTorch's DataLoader. `style` is `ordinary` (with OpenCV) or `pillow` for a data set, which
gives one sample at a time, or `batched` for one that makes each whole batch by hand."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import with_opencv
from harness import Batches, Choices, contest
from PIL import Image
from work import SIDE, WORD_HEIGHT, WORD_WIDTH, Array, Batch, Work, random_region

Impression = tuple[float, list[int], list[int], list[float]]
Load = Callable[[Work, int], Array]


class Dataset:
    def __init__(self, item: Callable[[Any], object]) -> None:
        self.item = item

    def __getitem__(self, key: Any) -> object:
        return self.item(key)


def with_pillow(work: Work, index: int) -> Array:
    image = Image.open(work.paths[index])
    if work.kind == "words":
        image.draft("L", None)
        image = image if image.mode == "L" else image.convert("L")
        return np.array(image.resize((WORD_WIDTH, WORD_HEIGHT), Image.BILINEAR))
    image = image if image.mode == "RGB" else image.convert("RGB")
    box = None
    if work.kind == "photo-crops":
        left, top, width, height = random_region(*image.size)
        box = left, top, left + width, top + height
    return np.array(image.resize((SIDE, SIDE), Image.BILINEAR, box))


def impression(line: bytes) -> Impression:
    deep, wide, click = line.split(b"\t")
    pairs = wide.replace(b":", b" ").split()
    indices, values = list(map(int, pairs[::2])), list(map(float, pairs[1::2]))
    return float(click), list(map(int, deep.split())), indices, values


def collate_impressions(samples: list[Impression]) -> Batch:
    clicks, deep, wide, values = zip(*samples)

    def offsets(rows: Any) -> Array:
        return np.cumsum([0, *map(len, rows)])

    def joined(rows: Any, dtype: type) -> Array:
        return np.fromiter(itertools.chain.from_iterable(rows), dtype)

    indices = joined(deep, np.int32)
    arrays = (
        np.array(clicks, np.float32),
        *(offsets(deep), indices, np.ones(len(indices), np.float32)),
        *(offsets(wide), joined(wide, np.int32), joined(values, np.float32)),
    )
    return [torch.from_numpy(array) for array in arrays]


def ordinary(work: Work, load: Load) -> Callable[[int], object]:
    if work.kind == "ctr":
        lines = work.source.read_bytes().splitlines()
        np.random.shuffle(lines)
        return lambda index: impression(lines[index])
    if work.kind == "mnist":
        pixels, labels = work.pixels, work.labels.tolist()
        return lambda i: (pixels[i].astype(np.float32) * (2 / 255) - 1, labels[i])
    if work.kind == "words":
        return lambda index: (with_opencv.scaled_words(load(work, index)),)
    return lambda index: (load(work, index),)


def batches(
    work: Work,
    forever: bool,
    workers: int,
    prefetch: int = 2,
    style: str = "ordinary",
    load: Load = with_opencv.image,
) -> Batches:
    torch.set_num_threads(1)
    rows = work.index_batches(forever)
    options: dict[str, object] = {"num_workers": workers}
    if workers:
        options |= {"prefetch_factor": prefetch, "in_order": False}
    if style == "batched":
        dataset = Dataset(lambda rows: with_opencv.whole_batch(work, rows))
        options |= {"sampler": rows, "batch_size": None}
    else:
        dataset = Dataset(ordinary(work, with_pillow if style == "pillow" else load))
        options["batch_sampler"] = (batch.tolist() for batch in rows)
        if work.kind == "ctr":
            options["collate_fn"] = collate_impressions
    for batch in torch.utils.data.DataLoader(dataset, **options):
        yield with_opencv.finished(work, batch) if style == "batched" else batch


def choices(work: Work) -> Choices:
    if work.kind == "mnist":
        return {"workers": [0, 2]}
    return {"workers": [2, 3], "prefetch": [2, 4]}


if __name__ == "__main__":
    contest(batches, choices)
