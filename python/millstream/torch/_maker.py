"""Makes an epoch's batches natively, in worker processes, or on the caller's thread."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from typing import Any

import numpy as np
import torch
from torch.utils.data import IterableDataset, default_collate
from torch.utils.data._utils.pin_memory import pin_memory

import millstream as ms

from .._ranks import usable_cores
from ._fetch import BOARD_BYTES, ROW, Draw, Drawer, Fetcher, Pick, Picker, describe
from ._flight import Flight, Job
from ._folder import Folder, Remainder, even_runs, images_of
from ._order import Task
from ._plan import Plan
from ._pool import Pool
from ._seeding import borrowed
from ._sharing import Share
from ._worker import Brief

Batches = Generator[Any, None, None]


@dataclass(frozen=True)
class Settings:
    """The loader's arguments, as they stand when an epoch begins."""

    dataset: Any
    plan: Plan
    collate: Callable[[Any], Any]
    batched: bool
    batch_size: int | None
    drop_last: bool
    workers: int
    initialise: Callable[[int], None] | None
    context: Any
    depth: int
    timeout: float
    pin: bool

    def threads(self) -> int:
        return min(self.workers or usable_cores(), usable_cores())


def _pinned(device: int, batch: Any) -> Any:
    # A new thread is on device 0, where pinning would start a context for every rank.
    torch.accelerator.set_device_index(device)
    return pin_memory(batch)  # type: ignore[no-untyped-call]


class Maker:
    """Starts its workers when it first needs them, and again after `rest`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # What ran last, for its profile.
        self.engine: ms.Loader | None = None
        self._pool: Pool | None = None
        self._readings = count()
        self._finish: Callable[[Any], Any] = lambda batch: batch
        if settings.pin:
            self._finish = partial(_pinned, torch.accelerator.current_device_index())

    def rest(self, gently: bool = True) -> None:
        if self._pool is not None:
            self._pool.close(gently)

    def batches(self, tasks: Sequence[Task], key: int) -> Batches:
        plan = self.settings.plan
        if plan.recipe is None:
            jobs = (Job(Pick(key, t.indices, t.places), t.indices) for t in tasks)
            return self._run(jobs, key)
        folder = Folder(self.settings.dataset, plan.recipe)
        if plan.reason:
            return self._run(self._begun(folder, tasks, key), key)
        return self._native(folder, tasks, key)

    def stream(self, first: int, share: Share, key: int) -> Batches:
        """The workers take turns, as PyTorch's do. `first` counts the turns to pass over."""
        reading, streams = next(self._readings), max(self.settings.workers, 1)
        jobs = (
            Job(Draw(key, reading, turn % streams, turn // streams, share), None)
            for turn in count(first)
        )
        return self._run(jobs, key, first)

    def _native(self, folder: Folder, tasks: Sequence[Task], key: int) -> Batches:
        settings = self.settings
        for run in even_runs(tasks):
            self.engine, targets = folder.read(
                run,
                len(run[0].indices),
                seed=key,
                threads=settings.threads(),
                prefetch=settings.depth,
                timeout=settings.timeout or None,
            )
            with closing(images_of(self.engine, settings.timeout)) as batches:
                for images in batches:
                    labels = default_collate(list(islice(targets, len(images))))
                    yield self._finish([images, labels])

    def _begun(self, folder: Folder, tasks: Sequence[Task], key: int) -> Generator[Job, None, None]:
        """Jobs that hold native images. Those may differ in size, so each is its own batch."""
        settings = self.settings
        loader, targets = folder.read(
            tasks,
            1,
            seed=key,
            threads=settings.threads(),
            prefetch=len(tasks[0].indices),
            timeout=settings.timeout or None,
        )
        if not settings.workers:
            self.engine = loader
        with closing(images_of(loader, settings.timeout)) as images:
            for task in tasks:
                begun = [(next(images)[0], next(targets)) for _ in task.indices]
                yield Job(Pick(key, begun, task.places), task.indices)

    def _fetcher(self) -> Fetcher:
        settings, plan = self.settings, self.settings.plan
        if isinstance(settings.dataset, IterableDataset):
            return Drawer(
                settings.dataset, settings.collate, settings.batch_size, settings.drop_last
            )
        dataset = settings.dataset if plan.recipe is None else Remainder(plan, plan.recipe.form)
        return Picker(dataset, settings.collate, settings.batched)

    def _run(self, jobs: Generator[Job, None, None], key: int, first: int = 0) -> Batches:
        settings = self.settings
        if not settings.workers:
            return self._here(jobs)
        if self._pool is None or not self._pool.sound:
            self.rest()
            brief = Brief(
                self._fetcher(), settings.dataset, settings.initialise, settings.workers, key
            )
            self._pool = Pool(brief, settings.context)
        flight = Flight(self._pool, jobs, first, settings.depth, settings.timeout, self._finish)
        self.engine = flight.loader()
        return flight.batches(self.engine)

    def _here(self, jobs: Generator[Job, None, None]) -> Batches:
        """On the caller's thread, since the global generators serve its training step too."""
        fetch, stand_in = self._fetcher(), np.random.MT19937(0)
        board = memoryview(bytearray(BOARD_BYTES)).cast("q")
        with closing(jobs):
            for work, indices in jobs:
                try:
                    with borrowed(stand_in):
                        batch = fetch(work, board)
                except Exception as error:
                    error.add_note(f"raised in the DataLoader {describe(board[ROW], indices)}")
                    raise
                yield self._finish(batch)
