"""Trains a ResNet-50 on a GPU, fed by each loader in turn: resnet.py FEED_LIBRARY PHOTOS

PHOTOS has a folder for each class. Each loader takes an antialiased random crop, flips it,
and sends it to the GPU as uint8. Each line of the input is a loader's name and a list
of cores, and the answer is the rate of a fresh loader that is pinned to them.
"""

import ctypes
import json
import os
import sys
import time
from collections.abc import Generator
from contextlib import closing, suppress
from itertools import islice

import torch
from torch import Tensor
from torch.utils.data import DataLoader, RandomSampler
from torchvision import datasets, io, models
from torchvision.transforms import v2

BATCH, SIDE = 256, 224
# DataLoader's batches come in bursts of one for each worker, so these are multiples of 16.
LEAD_IN, TIMED = 16, 32

Batches = Generator[tuple[Tensor, Tensor], None, None]


def resident(_photos: str, _cores: int) -> Batches:
    """No loader at all: one batch that stays on the GPU."""
    images = torch.randint(256, (BATCH, SIDE, SIDE, 3), device="cuda").byte()
    labels = torch.randint(1000, (BATCH,), device="cuda")
    while True:
        yield images.permute(0, 3, 1, 2), labels


def millstream(photos: str, cores: int) -> Batches:
    library = ctypes.CDLL(sys.argv[1])
    library.photo_feed_open.restype = ctypes.c_void_p
    library.photo_feed_column.restype = ctypes.c_void_p
    capsule = ctypes.pythonapi.PyCapsule_New
    capsule.restype = ctypes.py_object
    feed = ctypes.c_void_p(library.photo_feed_open(os.fsencode(photos), BATCH, cores))

    def column(name: bytes) -> Tensor:
        managed = ctypes.c_void_p(library.photo_feed_column(feed, name))
        return torch.from_dlpack(capsule(managed, b"dltensor", None))

    try:
        while True:
            yield column(b"image").permute(0, 3, 1, 2), column(b"label").long()
            library.photo_feed_advance(feed)
    finally:
        library.photo_feed_close(feed)


def dataloader(photos: str, cores: int) -> Batches:
    dataset = datasets.ImageFolder(
        photos,
        v2.Compose([v2.RandomResizedCrop(SIDE), v2.RandomHorizontalFlip()]),
        loader=lambda path: io.decode_image(path, io.ImageReadMode.RGB),
    )
    sampler = RandomSampler(dataset, num_samples=1 << 30)
    loader = DataLoader(
        dataset, BATCH, sampler=sampler, num_workers=cores, pin_memory=True
    )
    for images, labels in loader:
        yield images.cuda(non_blocking=True), labels.cuda(non_blocking=True)


def pin(cores: list[int]) -> None:
    """Every thread of this process, and so every later thread and child."""
    for thread in os.listdir("/proc/self/task"):
        with suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread), cores)


def main() -> None:
    torch.set_num_threads(1)
    torch.backends.cudnn.benchmark = True
    model = models.resnet50().to("cuda", memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9, fused=True)

    def train(batches: Batches, count: int) -> float:
        start = time.perf_counter()
        for images, labels in islice(batches, count):
            pixels = images.contiguous(memory_format=torch.channels_last)
            with torch.autocast("cuda", torch.bfloat16):
                scores = model((pixels - 114.0) / 58)
                loss = torch.nn.functional.cross_entropy(scores, labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        torch.cuda.synchronize()
        return count * BATCH / (time.perf_counter() - start)

    # cuDNN chooses its algorithms, and oneTBB counts the cores before any are taken away.
    with closing(millstream(sys.argv[2], len(os.sched_getaffinity(0)))) as batches:
        train(batches, 3)
    loaders = {load.__name__: load for load in (resident, millstream, dataloader)}
    for line in sys.stdin:
        name, *cores = line.split()
        pin(list(map(int, cores)))
        with closing(loaders[name](sys.argv[2], len(cores))) as batches:
            train(batches, LEAD_IN)
            print(json.dumps(train(batches, TIMED)), flush=True)


if __name__ == "__main__":
    main()
