"""The life of a worker process."""

import os
import pickle
import signal
import socket
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data._utils import collate, worker

from .. import _core
from ._fetch import BOARD_BYTES, IDLE, ROW, SERIAL, WANTED, Abandoned, Drawer, Fetcher
from ._packets import LARGE, Arrival, Packet, bytes_of, is_plain
from ._seeding import States, seed_all


class Failure(NamedTuple):
    """Stands in place of a batch whose making raised `error`."""

    error: Exception
    trace: str
    row: int

    @classmethod
    def of(cls, error: Exception, row: int) -> "Failure":
        trace = "".join(traceback.format_exception(error))
        try:
            return cls(pickle.loads(pickle.dumps(error)), trace, row)
        except Exception:  # noqa: BLE001
            return cls(RuntimeError(f"{type(error).__qualname__}: {error}"), trace, row)


@dataclass(frozen=True)
class Brief:
    """What every worker is given at its start."""

    fetch: Fetcher
    dataset: Any
    initialise: Callable[[int], None] | None
    workers: int
    seed: int


def board_in(file: int) -> memoryview:
    return memoryview(_core.map_file(file, BOARD_BYTES)).cast("q")


class _Stacker:
    """Lets default_collate stack large samples straight into the reply's shared memory."""

    def __init__(self) -> None:
        self.reply: Packet | None = None

    def install(self) -> None:
        table = collate.default_collate_fn_map
        if table[torch.Tensor] is collate.collate_tensor_fn:
            table[torch.Tensor] = self.tensors
            if table[np.ndarray] is collate.collate_numpy_array_fn:
                table[np.ndarray] = self.arrays

    def tensors(self, rows: Sequence[Any], **_: object) -> torch.Tensor:
        first = rows[0]
        if first.is_nested or first.layout != torch.strided:
            stacked: torch.Tensor = collate.collate_tensor_fn(rows)
            return stacked
        if self.reply and self.reply.has_room() and first.nbytes >= LARGE and _alike(rows):
            block = self.reply.block([bytes_of(row.contiguous()) for row in rows])
            return torch.from_numpy(block).view(first.dtype).view(-1, *first.shape)
        return torch.stack(list(rows))

    def arrays(self, rows: Sequence[Any], **options: Any) -> Any:
        """NumPy stacks small arrays sooner than torch wraps each."""
        shape, dtype = rows[0].shape, rows[0].dtype
        alike = (type(r) is np.ndarray and r.shape == shape and r.dtype == dtype for r in rows)
        if rows[0].nbytes < LARGE and dtype.kind in "biuf" and all(alike):
            return torch.from_numpy(np.array(rows))
        return collate.collate_numpy_array_fn(rows, **options)


def _alike(rows: Sequence[Any]) -> bool:
    kind = rows[0].shape, rows[0].dtype
    return all(
        isinstance(row, torch.Tensor) and is_plain(row) and (row.shape, row.dtype) == kind
        for row in rows
    )


def _initialised(brief: Brief, number: int, board: memoryview) -> Failure | None:
    torch.set_num_threads(1)
    seed = brief.seed % 2**62 + number
    seed_all(seed)
    # What torch.utils.data.get_worker_info() returns.
    worker._worker_info = worker.WorkerInfo(
        id=number, num_workers=brief.workers, seed=seed, dataset=brief.dataset
    )
    seeded = _plain_states()
    try:
        if brief.initialise is not None:
            brief.initialise(number)
    except Exception as error:  # noqa: BLE001
        return Failure.of(error, board[ROW])
    if isinstance(brief.fetch, Drawer):
        brief.fetch.seeds = _plain_states() == seeded
    return None


def _plain_states() -> object:
    now = States.now()
    return now.of_random, repr(now.of_numpy.state), now.of_torch.numpy().tobytes()


def serve(brief: Brief, number: int, line: socket.socket) -> None:
    """Answers jobs in their order, until the training process closes the line or ends."""
    # Ctrl-C reaches the whole process group, and is the training process's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    line.settimeout(None)
    with suppress(EOFError, ConnectionError):
        for file in socket.recv_fds(line, 1, 1)[1]:
            board = board_in(file)
            os.close(file)
            _answer(brief, number, line, board)


def _answer(brief: Brief, number: int, line: socket.socket, board: memoryview) -> None:
    stacker = _Stacker()
    stacker.install()
    failure = _initialised(brief, number, board)
    while True:
        board[ROW] = IDLE
        job = Arrival(line)
        board[SERIAL] = job.serial
        with Packet() as stacker.reply:
            try:
                if job.serial < board[WANTED]:
                    raise Abandoned
                stacker.reply.pack(failure or brief.fetch(job.unpack(), board))
            except Abandoned:
                stacker.reply.pack(None)
            except Exception as error:  # noqa: BLE001
                stacker.reply.pack(Failure.of(error, board[ROW]))
            stacker.reply.send(line, job.serial)
        stacker.reply = None
        del job
