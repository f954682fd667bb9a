"""Reads an ImageFolder's files through native stages."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch

import millstream as ms

from .. import _core
from ._order import Task
from ._plan import Plan, unwrapped
from ._recognise import Recipe


@dataclass(frozen=True)
class Folder:
    dataset: Any
    recipe: Recipe

    def read(
        self, tasks: Sequence[Task], batch_size: int, **options: Any
    ) -> tuple[ms.Loader, Iterator[Any]]:
        """A loader of the tasks' images, and their targets one by one."""
        folder, subsets = unwrapped(self.dataset)
        indices = [index for task in tasks for index in task.indices]
        for subset in subsets:
            indices = [subset[index] for index in indices]
        samples = [folder.samples[index] for index in indices]
        places = np.fromiter(chain.from_iterable(task.places for task in tasks), np.uint64)
        files = ms.Reader(_core.picked_files, ([path for path, _ in samples], places))
        images = self.recipe.applied_to(files)
        loader = ms.Loader(images, batch_size, arrays="torch", rank=0, ranks=1, **options)
        return loader._serve_data_loader(0), (target for _, target in samples)


def images_of(loader: ms.Loader, timeout: float) -> Generator[torch.Tensor, None, None]:
    with closing(iter(loader)) as batches:
        try:
            for batch in batches:
                yield batch.pop("image")
        except TimeoutError as late:
            raise RuntimeError(f"DataLoader timed out after {timeout} seconds") from late


def even_runs(tasks: Sequence[Task]) -> Iterator[Sequence[Task]]:
    """Cuts the tasks so that `batch` can make each part: only its last may be short."""
    start = 0
    while start < len(tasks):
        size, end = len(tasks[start].indices), start + 1
        while end < len(tasks) and len(tasks[end - 1].indices) == size >= len(tasks[end].indices):
            end += 1
        yield tasks[start:end]
        start = end


@dataclass(frozen=True)
class Remainder:
    """A data set whose index is a native image with its target, and which does the rest."""

    plan: Plan
    form: str

    def __getitem__(self, begun: tuple[torch.Tensor, Any]) -> tuple[Any, Any]:
        image, target = self._as_expected(begun[0]), begun[1]
        for transform in self.plan.rest:
            image = transform(image)
        if self.plan.target_transform is not None:
            target = self.plan.target_transform(target)
        return image, target

    def _as_expected(self, image: torch.Tensor) -> Any:
        if self.form == "pillow":
            from PIL import Image

            return Image.fromarray(image.squeeze(2).numpy())
        if self.form == "tv_tensor":
            from torchvision import tv_tensors

            return tv_tensors.Image(image)
        return image
