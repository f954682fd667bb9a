"""The same data set in PyTorch's DataLoader or in Millstream's, as `loader` says.

photo-recipe    an ImageFolder with torchvision's training recipe
photo-dataset   the same work in a Dataset of one's own, which stays in Python
mnist-dataset   a Dataset whose samples cost a few microseconds each
"""

from typing import Any

import numpy as np
import torch
from harness import Batches, Choices, contest
from PIL import Image
from torchvision import datasets, io
from torchvision.transforms import InterpolationMode, v2
from work import DEVIATION, MEAN, SIDE, Array, Work

RECIPE = v2.Compose(
    [
        v2.RandomResizedCrop(SIDE),
        v2.RandomHorizontalFlip(),
        v2.TrivialAugmentWide(interpolation=InterpolationMode.BILINEAR),
        v2.ToImage(),
        v2.ToDtype(torch.float32, scale=True),
        v2.Normalize(MEAN, DEVIATION),
        v2.RandomErasing(0.1),
        v2.ToPureTensor(),
    ]
)


class Photos:
    def __init__(self, work: Work) -> None:
        self.paths = work.paths

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return RECIPE(Image.open(self.paths[index]).convert("RGB")), 0


class Digits:
    def __init__(self, work: Work) -> None:
        self.pixels, self.labels = work.pixels, work.labels.tolist()

    def __getitem__(self, index: int) -> tuple[Array, int]:
        return self.pixels[index].astype(np.float32) * (2 / 255) - 1, self.labels[index]


def as_tensor(path: str) -> Any:
    return io.decode_image(path, mode=io.ImageReadMode.RGB)


def dataset_for(work: Work, decoder: str) -> Any:
    if work.name != "photo-recipe":
        return Digits(work) if work.kind == "mnist" else Photos(work)
    options = {} if decoder == "pillow" else {"loader": as_tensor}
    return datasets.ImageFolder(work.source.parent, RECIPE, **options)


def batches(
    work: Work,
    forever: bool,
    loader: str,
    workers: int,
    prefetch: int,
    decoder: str = "pillow",
) -> Batches:
    torch.set_num_threads(1)
    kind: Any = torch.utils.data.DataLoader
    if loader == "millstream":
        from millstream.torch import DataLoader

        kind = DataLoader
    order = (index for rows in work.index_batches(forever) for index in rows.tolist())
    options = {"num_workers": workers, "prefetch_factor": prefetch, "in_order": False}
    yield from kind(
        dataset_for(work, decoder), work.batch_size, sampler=order, **options
    )


def choices(work: Work) -> Choices:
    return {"workers": [2, 3], "prefetch": [2, 4]}


contest(batches, choices)
