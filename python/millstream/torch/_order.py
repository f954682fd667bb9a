"""Turns a sampler into the tasks of one epoch, a task for each batch."""

import zlib
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from itertools import chain, islice
from numbers import Integral
from typing import Any, NamedTuple, cast

import numpy as np

from ._epochs import Progress
from ._seeding import States, borrowed, seed_all
from ._sharing import Share, Sharing, deal

# A stretch of tasks is read from the sampler at once, and is one run of the engine. These
# bound its memory, for samplers that never end.
_STRETCH_TASKS = 4096
_STRETCH_SAMPLES = 2**20
# So many units at the start of an epoch show whether a sampler repeats its order.
_PROBED = 32


class Task(NamedTuple):
    indices: list[Any]
    places: range  # Where each sample lies in the epoch, which keys its random draws.
    end: int  # The position after this batch.


@dataclass(frozen=True)
class Batching:
    """The sampler gives units: indices to group by `size`, or else whole batches."""

    sampler: Iterable[Any]
    size: int = 1
    drop_last: bool = False
    gives_batches: bool = False

    def count(self, ranks: int) -> int:
        units, whole = len(cast(Sized, self.sampler)), self.size * ranks
        return units // whole if self.drop_last else -(-units // whole)


def _plain(unit: object) -> object:
    """The part of an index or a batch that prints alike in every process."""
    if isinstance(unit, list | tuple):
        return [_plain(part) for part in unit]
    if isinstance(unit, Integral):
        return int(unit)
    return unit if isinstance(unit, str) else None


def _probed(units: Iterator[Any], sharing: Sharing, progress: Progress) -> Iterator[Any]:
    """Notes how the order begins, and refuses to resume in another order."""
    head = list(islice(units, _PROBED))
    whose = f"{sharing.sampled.rank + sharing.apart}/{sharing.sampled.ranks}:"
    probe = f"{whose}{zlib.crc32(repr(_plain(head)).encode()):08x}"
    if progress.position and progress.probe.startswith(whose) and progress.probe != probe:
        raise ValueError(
            f"cannot resume epoch {progress.epoch}: the sampler gives another order than"
            " when the state was saved\nhint: let its order follow from set_epoch(), from"
            " its `generator`, or from the global generators of random, NumPy and torch"
        )
    progress.probe = probe
    return chain(head, units)


def _with_places(batches: Iterator[Iterable[Any]]) -> Iterator[tuple[list[Any], range]]:
    place = 0
    for batch in map(list, batches):
        yield batch, range(place, place + len(batch))
        place += len(batch)


def _among_all(places: range, share: Share) -> range:
    """A DistributedSampler gives every nth sample of one order."""
    rank, ranks = share
    return range(places.start * ranks + rank, places.stop * ranks, places.step * ranks)


def _tasks(batching: Batching, sharing: Sharing, progress: Progress) -> Iterator[Task]:
    ranks = sharing.sampled.ranks
    first, uneven = divmod(progress.position, ranks)
    if uneven:
        raise ValueError(
            f"cannot resume after {progress.position} samples with a sampler for {ranks}"
            " ranks, which does not divide that number\nhint: without a DistributedSampler,"
            " the loader resumes on any number of ranks"
        )
    units = _probed(iter(batching.sampler), sharing, progress)
    if batching.gives_batches:
        units = _with_places(units)
    left = islice(units, first, None)
    for mine, hand in deal(left, first, batching.size, sharing.dealt, batching.drop_last):
        indices, places = mine[0] if batching.gives_batches else (mine, hand.places)
        yield Task(indices, _among_all(places, sharing.sampled), hand.end * ranks)


def stretches(
    batching: Batching, sharing: Sharing, progress: Progress, key: int
) -> Iterator[tuple[list[Task], bool]]:
    """The tasks from `progress` on, each stretch with whether it is the epoch's last.

    The sampler runs on the caller's thread, with the global generators seeded by `key`.
    """
    tasks = _tasks(batching, sharing, progress)
    stand_in = np.random.MT19937(0)
    states = None
    ahead: list[Task] = []
    while True:
        stretch, ahead, samples = ahead, [], 0
        with borrowed(stand_in):
            if states is None:
                seed_all(key)
            else:
                states.restore()
            for task in tasks:
                if len(stretch) >= _STRETCH_TASKS or samples >= _STRETCH_SAMPLES:
                    ahead = [task]
                    break
                stretch.append(task)
                samples += len(task.indices)
            states = States.now()
        yield stretch, not ahead
        if not ahead:
            return
