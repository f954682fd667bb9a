"""Makes batches from a user's data set, alike in a worker and in the training process."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, NamedTuple, Protocol

from torch.utils.data import Subset

from ._seeding import key_of, seed_all
from ._sharing import Share, deal

# The cells of a board, on which a worker shows what it is at. ROW counts the samples of a
# job, or is one of the phases below. Jobs with a serial number under WANTED are given up.
ROW, SERIAL, WANTED = range(3)
BOARD_BYTES = 3 * 8
STARTING, IDLE, FETCHING, COLLATING = -1, -2, -3, -4


class Abandoned(BaseException):
    """Nobody waits for this job any more."""


class Ended:
    """Stands in place of a batch once a stream has none left."""


class Pick(NamedTuple):
    """A batch of a map-style data set."""

    key: int
    indices: list[Any]
    places: range


class Draw(NamedTuple):
    """The batch `number` of one worker's stream. Another `reading` starts it anew."""

    key: int
    reading: int
    worker: int
    number: int
    share: Share


class Fetcher(Protocol):
    def __call__(self, job: Any, board: memoryview) -> Any: ...


def describe(row: int, indices: list[Any] | None) -> str:
    """What a board's ROW means. A stream has no indices."""
    if row in (STARTING, IDLE):
        return "while it started" if row == STARTING else "between two batches"
    if indices is None:
        return f"at sample {row} of its stream" if row >= 0 else "while it collated a batch"
    if row >= 0:
        return f"at dataset[{indices[row]!r}]"
    shown = ", ".join(map(repr, indices[:8])) + ", ..." * (len(indices) > 8)
    verb = "collated" if row == COLLATING else "fetched"
    return f"while it {verb} the samples [{shown}]"


def _fetches_batches(dataset: object) -> bool:
    """A Subset has __getitems__ whether or not its data set has."""
    while type(dataset) is Subset:
        dataset = dataset.dataset
    return bool(getattr(dataset, "__getitems__", None))


@dataclass
class Picker:
    dataset: Any
    collate: Callable[[Any], Any]
    batched: bool

    def __call__(self, job: Pick, board: memoryview) -> Any:
        dataset, key = self.dataset, job.key
        if self.batched and _fetches_batches(dataset):
            board[ROW] = FETCHING
            seed_all(key, job.places.start)
            samples = dataset.__getitems__(job.indices)
        else:
            samples, serial = [], board[SERIAL]
            for row, place in enumerate(job.places):
                if serial < board[WANTED]:
                    raise Abandoned
                board[ROW] = row
                seed_all(key, place)
                samples.append(dataset[job.indices[row]])
        board[ROW] = COLLATING
        return self.collate(samples if self.batched else samples[0])


@dataclass
class Drawer:
    dataset: Any
    collate: Callable[[Any], Any]
    size: int | None
    drop_last: bool
    # False where worker_init_fn has chosen seeds, by which workers may divide one shuffle.
    seeds: bool = True

    def __post_init__(self) -> None:
        self._reading: int | None = None
        self._number = 0
        self._batches: Iterator[tuple[list[Any], object]] | None = None

    def __call__(self, job: Draw, board: memoryview) -> Any:
        if self._batches is None or job.reading != self._reading:
            samples = _stream(self.dataset, key_of(job.key, job.worker), board, self._seed)
            self._batches = deal(samples, 0, self.size or 1, job.share, self.drop_last)
            self._reading, self._number = job.reading, 0
        # A resumed stream passes over the batches that were consumed.
        found = next(islice(self._batches, job.number - self._number, None), None)
        self._number = job.number + 1
        if found is None:
            return Ended()
        board[ROW] = COLLATING
        self._seed(key_of(job.key, job.worker, job.number, job.share.rank))
        return self.collate(found[0] if self.size else found[0][0])

    def _seed(self, key: int, place: int = 0) -> None:
        if self.seeds:
            seed_all(key, place)


def _stream(
    dataset: Any, key: int, board: memoryview, seed: Callable[[int, int], None]
) -> Iterator[Any]:
    board[ROW] = 0
    seed(key, -1)
    samples = iter(dataset)
    for place in count():
        if board[SERIAL] < board[WANTED]:
            raise Abandoned
        board[ROW] = place
        seed(key, place)
        try:
            sample = next(samples)
        except StopIteration:
            return
        yield sample
