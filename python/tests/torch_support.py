"""Data sets for the tests of millstream.torch. They are here so that `spawn` can import them."""

import os
import random
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils import data


class Noisy(data.Dataset):
    """Each sample is its index, and a draw of each global generator."""

    def __init__(self, count: int = 23) -> None:
        self.count = count

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[int, float, float, float]:
        return index, random.gauss(), np.random.normal(), torch.randn(()).item()


class Calling(data.Dataset):
    def __init__(self, function: Callable[[int], Any], count: int = 23) -> None:
        self.function, self.count = function, count

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Any:
        return self.function(index)


class Stream(data.IterableDataset):
    """Divides itself among the workers, and gives the first of them far more."""

    def __init__(self, noisy: bool = False) -> None:
        self.noisy = noisy

    def __iter__(self) -> Iterator[Any]:
        worker = data.get_worker_info()
        for number in range(23):
            if worker is None or (number if number < 12 else 0) % worker.num_workers == worker.id:
                yield (number, random.random()) if self.noisy else number


def plain(value: Any) -> Any:
    """A batch as something that == compares exactly, with every type in it."""
    if isinstance(value, torch.Tensor):
        dense = value.to_dense() if value.is_sparse else value
        return type(value), value.dtype, value.shape, dense.tolist()
    if isinstance(value, np.ndarray):
        return type(value), value.dtype, value.shape, value.tolist()
    if isinstance(value, Mapping):
        return type(value), {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value), [plain(part) for part in value]
    return type(value), value


def rows(batches: Any) -> list[tuple[Any, ...]]:
    """The samples of Noisy, or of a noisy Stream."""
    return [row for batch in batches for row in zip(*(part.tolist() for part in batch))]


def children(parent: int | None = None) -> set[int]:
    """Zombies count too."""
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(fields[1]) == (parent or os.getpid()):
            found.add(int(stat.parent.name))
    return found


def eventually(condition: Callable[[], object], seconds: float = 5) -> bool:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return bool(condition())


def as_rank(monkeypatch: Any, rank: int, ranks: int) -> None:
    monkeypatch.setenv("RANK", str(rank))
    monkeypatch.setenv("WORLD_SIZE", str(ranks))


def write_folder(root: Path, count: int = 12, side: int = 48) -> Path:
    """Smooth PNGs of several sizes, in three classes."""
    from PIL import Image

    generator = np.random.default_rng(0)
    for number in range(count):
        coarse = Image.fromarray(generator.integers(0, 256, (4, 5, 3), np.uint8))
        size = side + 3 * (number % 4), side + 5 * (number % 3)
        folder = root / f"class{number % 3}"
        folder.mkdir(parents=True, exist_ok=True)
        coarse.resize(size, Image.Resampling.BICUBIC).save(folder / f"{number}.png")
    return root
