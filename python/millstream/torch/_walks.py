"""Goes through one epoch, and moves its position as each batch is handed over."""

from collections import deque
from collections.abc import Iterator
from typing import Any, Protocol

from ._epochs import Progress
from ._fetch import Ended
from ._maker import Batches, Maker
from ._order import Task
from ._sharing import Share


class Walk(Protocol):
    def next(self) -> Any:
        """The next batch, or an `Ended`. Raises what making the batch raised."""

    def look_ahead(self) -> None:
        """Finds out whether the last batch has been handed over."""

    def halt(self) -> None:
        """Stops the work in progress."""


class TaskWalk:
    """A map-style data set. As with PyTorch, one may go on after a batch that failed."""

    def __init__(
        self,
        maker: Maker,
        progress: Progress,
        stretches: Iterator[tuple[list[Task], bool]],
        key: int,
    ) -> None:
        self._maker, self._progress, self._stretches, self._key = maker, progress, stretches, key
        self._tasks: deque[Task] = deque()
        self._last = False
        self._batches: Batches | None = None

    def next(self) -> Any:
        if not self._tasks and not self._last:
            tasks, self._last = next(self._stretches, ([], False))
            self._tasks.extend(tasks)
        if not self._tasks:
            self._progress.done = self._last
            return Ended()
        if self._batches is None:
            self._batches = self._maker.batches(list(self._tasks), self._key)
        try:
            batch = next(self._batches)
        except Exception:
            self._tasks.popleft()
            raise
        self._progress.position = self._tasks.popleft().end
        if not self._tasks:
            self.halt()
            self._progress.done = self._last
        return batch

    def look_ahead(self) -> None:
        pass

    def halt(self) -> None:
        if self._batches is not None:
            self._batches.close()
        self._batches = None


class StreamWalk:
    """An iterable data set. It has ended once all workers in a row have no batch."""

    def __init__(self, maker: Maker, progress: Progress, share: Share, key: int) -> None:
        self._maker, self._progress, self._share, self._key = maker, progress, share, key
        self._turn = progress.position
        self._batches: Batches | None = None
        self._ahead: list[Any] = []
        self._error: Exception | None = None
        self._broken = False

    def next(self) -> Any:
        self._fetch()
        if self._error is not None:
            error, self._error = self._error, None
            raise error
        if not self._ahead:
            return Ended()
        self._progress.position = self._turn
        return self._ahead.pop()

    def look_ahead(self) -> None:
        if self._batches is not None:
            self._fetch()

    def halt(self) -> None:
        if self._batches is not None:
            self._batches.close()
        self._batches = None

    def _fetch(self) -> None:
        if self._ahead or self._broken or self._progress.done:
            return
        if self._batches is None:
            self._batches = self._maker.stream(self._turn, self._share, self._key)
        try:
            for _ in range(max(self._maker.settings.workers, 1)):
                batch = next(self._batches)
                self._turn += 1
                if not isinstance(batch, Ended):
                    return self._ahead.append(batch)
            self._progress.done = True
        except Exception as error:  # noqa: BLE001
            self._error, self._broken = error, True
        except BaseException:
            self.halt()
            raise
