"""Runs jobs on worker processes as a chain: a source sends each, and a map awaits its batch."""

import atexit
import threading
import time
import weakref
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import count
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

import millstream as ms

from ._fetch import ROW, SERIAL, WANTED, Abandoned, describe
from ._packets import Arrival, Packet
from ._pool import TICK, Pool, Worker
from ._worker import Failure

T = TypeVar("T")


class Job(NamedTuple):
    work: object
    indices: list[Any] | None  # What errors call its samples. A stream has none.


class WorkerTraceback(Exception):
    """The cause of an error from a worker, which shows where it was raised there."""


@dataclass
class _Ticket:
    number: int
    serial: int
    worker: Worker
    indices: list[Any] | None
    # A worker answers in order, so each ticket reads once the one before it has.
    turn: threading.Lock
    read: threading.Lock = field(default_factory=threading.Lock)


class _Made(NamedTuple):
    batch: Any
    nbytes: int  # For the memory limit.


class Flight:
    """Job n goes to worker `first` + n, in a circle. Each has at most `depth` ahead."""

    def __init__(
        self,
        pool: Pool,
        jobs: Generator[Job, None, None],
        first: int,
        depth: int,
        timeout: float,
        finish: Callable[[Any], Any],
    ) -> None:
        self._pool, self._jobs, self._first = pool, jobs, first
        self._timeout, self._finish = timeout, finish
        self._credits: SimpleQueue[None] = SimpleQueue()
        for _ in range(depth * len(pool.workers)):
            self._credits.put(None)
        self._stopped = False
        self._awaited: tuple[int, float] = (-1, 0)  # Which ticket, and since when.
        _flights.add(self)

    def loader(self) -> ms.Loader:
        tickets = ms.source(self._tickets, name="sampler")
        chain = tickets.map(self._collect, name="workers", blocking=True)
        # The source waits for the consumer, so the engine must not wait for a whole chunk.
        loader = ms.Loader(chain, threads=1, rank=0, ranks=1, chunk_size=1)
        return loader._serve_data_loader(len(self._pool.workers))

    def batches(self, loader: ms.Loader) -> Generator[Any, None, None]:
        with closing(iter(loader)) as results:
            try:
                for number in count():
                    self._awaited = number, time.monotonic()
                    if (result := next(results, None)) is None:
                        return
                    self._credits.put(None)
                    yield result.pop("made").batch
            finally:
                self.stop()

    def stop(self) -> None:
        """Wakes the calls that wait, and tells the workers to give up their jobs."""
        if not self._stopped:
            self._stopped = True
            self._credits.put(None)
            for worker in self._pool.workers:
                worker.board[WANTED] = next(self._pool.serials)

    def _tickets(self) -> Iterator[dict[str, Any]]:
        workers = self._pool.workers
        turns = [threading.Lock() for _ in workers]
        with closing(self._jobs), suppress(Abandoned):
            for number in count():
                self._credits.get()
                if self._stopped or (job := next(self._jobs, None)) is None:
                    return
                worker = workers[(self._first + number) % len(workers)]
                serial = next(self._pool.serials)
                ticket = _Ticket(number, serial, worker, job.indices, turns[worker.number])
                ticket.read.acquire()
                turns[worker.number] = ticket.read
                self._send(job, ticket)
                yield {"ticket": ticket}

    def _send(self, job: Job, ticket: _Ticket) -> None:
        # The map reports a dead worker, at the job that it died of.
        with Packet() as packet, suppress(ConnectionError, EOFError):
            packet.pack(job.work)
            self._patiently(lambda: packet.send(ticket.worker.line, ticket.serial), ticket)

    def _collect(self, sample: dict[str, Any]) -> dict[str, Any]:
        ticket: _Ticket = sample["ticket"]
        try:
            arrival = self._arrival(ticket)
        except Abandoned:
            return {}
        batch = arrival.unpack()
        if isinstance(batch, Failure):
            where = describe(batch.row, ticket.indices)
            batch.error.add_note(f"raised in DataLoader worker {ticket.worker.number} {where}")
            raise batch.error from WorkerTraceback(f"\n{batch.trace}")
        return {"made": _Made(self._finish(batch), arrival.nbytes)}

    def _arrival(self, ticket: _Ticket) -> Arrival:
        """Passes over the answers to jobs that an earlier flight gave up."""
        worker = ticket.worker
        # A run that stops may never come to the ticket before this one.
        while not ticket.turn.acquire(timeout=TICK):
            if self._stopped:
                raise Abandoned
        try:
            while True:
                try:
                    arrival = self._patiently(lambda: Arrival(worker.line), ticket)
                except ConnectionResetError:
                    continue  # It died with jobs unread. What it had answered comes next.
                if arrival.serial == ticket.serial:
                    return arrival
        except EOFError:
            raise self._loss(ticket, f"(pid {worker.process.pid}) {worker.fate()}") from None
        finally:
            ticket.read.release()

    def _patiently(self, attempt: Callable[[], T], ticket: _Ticket) -> T:
        while not self._stopped:
            # A child of the worker's may keep its line open after it has died.
            alive = ticket.worker.process.is_alive()
            with suppress(TimeoutError):
                return attempt()
            if not alive:
                raise EOFError
            number, since = self._awaited
            if number == ticket.number and 0 < self._timeout < time.monotonic() - since:
                raise self._loss(ticket, f"timed out after {self._timeout} seconds")
        raise Abandoned

    def _loss(self, ticket: _Ticket, fate: str) -> RuntimeError:
        self._pool.sound = False
        board = ticket.worker.board
        row = board[ROW]
        earlier = board[SERIAL] not in (0, ticket.serial) and row >= 0
        where = "at a job that was given up" if earlier else describe(row, ticket.indices)
        return RuntimeError(f"DataLoader worker {ticket.worker.number} {fate} {where}")


_flights: weakref.WeakSet[Flight] = weakref.WeakSet()


@atexit.register
def _stop_all() -> None:
    for flight in list(_flights):
        flight.stop()
