"""Starts and ends worker processes."""

import multiprocessing
import os
import signal
import socket
import time
import weakref
from contextlib import suppress
from itertools import count
from typing import Any

from ._fetch import BOARD_BYTES, ROW, STARTING
from ._packets import pair
from ._worker import Brief, board_in, serve

# How often a thread that waits on a line looks up, in seconds.
TICK = 0.05
# How long workers may take to end by themselves, in seconds.
_GRACE = 0.25


class Worker:
    """The training process's side of one worker."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.line, self._far_end = pair()
        self.process: Any = None
        file = os.memfd_create("millstream")
        try:
            os.ftruncate(file, BOARD_BYTES)
            self.board = board_in(file)
            socket.send_fds(self.line, [b"."], [file])
        finally:
            os.close(file)
        self.board[ROW] = STARTING
        self.line.settimeout(TICK)

    def start(self, context: Any, brief: Brief) -> None:
        arguments = brief, self.number, self._far_end
        process = context.Process(target=serve, args=arguments, daemon=True)
        try:
            process.start()
        finally:
            self._far_end.close()
        self.process = process

    def fate(self) -> str:
        """How the process ended."""
        self.process.join(_GRACE)
        status = self.process.exitcode
        if status is None:
            return "closed its line to the loader"
        if status >= 0:
            return f"exited with status {status}"
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"


class Pool:
    def __init__(self, brief: Brief, context: Any) -> None:
        self.workers: list[Worker] = []
        self.serials = count(1)
        # False once a worker has died or is stuck, and in a forked copy of this process.
        self.sound = True
        _pools.add(self)
        try:
            for number in range(brief.workers):
                self.workers.append(Worker(number))
                self.workers[-1].start(context or multiprocessing, brief)
        except BaseException:
            self.close()
            raise

    def __del__(self) -> None:
        self.close()

    def close(self, gently: bool = True) -> None:
        workers, self.workers, self.sound = self.workers, [], False
        for worker in workers:
            with suppress(OSError):
                worker.line.shutdown(socket.SHUT_RDWR)
            worker.line.close()
        deadline = time.monotonic() + _GRACE * gently
        processes = [worker.process for worker in workers if worker.process is not None]
        for process in processes:
            process.join(max(0, deadline - time.monotonic()))
            process.kill()
        for worker in workers:
            if worker.process is not None:
                worker.process.join()
                worker.process = None

    def disown(self) -> None:
        """Lets go of the workers in a forked copy, since they are the parent's."""
        workers, self.workers, self.sound = self.workers, [], False
        for worker in workers:
            # Open here, a line would hide the parent's end from its worker.
            worker.line.close()
            # Or multiprocessing would terminate the worker when this copy exits.
            vars(multiprocessing.process)["_children"].discard(worker.process)


_pools: weakref.WeakSet[Pool] = weakref.WeakSet()


def _disown_all() -> None:
    for pool in list(_pools):
        pool.disown()


os.register_at_fork(after_in_child=_disown_all)
