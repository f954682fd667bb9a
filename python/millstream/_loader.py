"""Reading a chain, epoch after epoch."""

import logging
import math
import sys
import time
import weakref
from collections.abc import Callable, Generator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

from . import _core, _ranks
from ._calls import explained
from ._delivery import Delivery
from ._errors import Error
from ._foreign_names import LOADER, missing
from ._profile import Advice, Profile, SlowSample, StageProfile
from ._reader import Batches, Reader
from ._unpacking import loop_unpacks
from ._values import AnyPath, Sample

_warn = partial(logging.getLogger("millstream").warning, "%s")

# Each of these is most likely a mistake, but may be meant.
_EMPTY = (
    "the epoch has no samples: look at the source's folder and extensions, at what each filter "
    "returns, at drop_last, and whether a source's function starts afresh in each epoch"
)
_NOT_DECODED = (
    "the column 'image' is ragged, as the bytes of undecoded files are: add decode_image() before "
    "the batch, or rename the field if that is what you want"
)
_SHARDED_TWICE = (
    "the chain keeps this rank's shard, and the Loader divides that among the ranks again: "
    "leave shard out, or give the Loader rank=0, ranks=1"
)


class Loader:
    """Runs a chain. Each loop over the loader is one epoch, and gives dicts of arrays.

    Example::

        loader = ms.Loader(reader, batch_size=64, seed=0, arrays="torch")
        for epoch in range(loader.epoch, 10):
            for batch in loader:
                step(batch["image"], batch["label"])

    **Batches.** They depend only on the data, the chain, the seed and the epoch. `Reader.batch`
    says which arrays each field becomes. The arrays lie in the engine's memory, with no copy, and
    you may keep or change them, because that memory is reused only once all of them are gone.

    **Epochs.** `iter(loader)` costs nothing: the epoch is fixed, and the work starts, at the first
    `next`. Each finished or abandoned epoch is followed by the next, unless you call `set_epoch`.

    **Length.** `len(loader)` is the number of batches in a whole epoch. Its first call may list a
    folder or read a list through. It raises `TypeError` for an endless chain, and where only
    reading the samples would tell: for streams of text or click-through samples, shards without an
    index, a `source` with no `length`, and after `filter`, `flat_map`, `pack_tokens`, `bucket`, a
    batch with `refill` or a `mix` that stops early.

    **Ranks.** A rank is one of the processes that train together. `batch_size`, or else the size of
    the chain's last `batch`, `bucket` or `group`, is for each rank. Together the ranks get the
    batches that one process would get at the sum of their sizes. Every rank gets the same number of
    batches, and none is empty. If the last batch has fewer samples than there are ranks, or all of
    a rank's samples were skipped, that rank gets a copy of another's share. It fetches the copy by
    resuming, which can read a stream again from its start, so give `drop_last=True` for a long
    stream.

    **Errors.** A bad sample raises `Error` at its place in the loop. An exception from your own
    function arrives as the same object, with its traceback and a note that names the stage and the
    sample. Warnings go to the logger "millstream". The manual's page "Runs" has the rules for
    skipping, resuming and memory.

    **Stopping.** Leaving the loop or an exception stops the work, and waits up to half a second for
    calls in progress. Ctrl-C and the interpreter's exit wait a tenth of a second. Slower calls are
    left to finish alone. Only idle threads remain, at most one for each core.

    **Forking and pickling.** You may fork at any moment, even during an epoch or inside a `map`.
    The child can use its parent's loaders, but not an iterator that was under way. A loader can be
    pickled if the functions in its chain can, so it also goes to a process that is started by
    "spawn". The copy starts where the loader's next loop would.

    Args:
        reader: A chain of samples, or of batches if it makes its own.
        batch_size: The number of samples in each rank's batch. Without it, the loader gives the
            reader's samples or batches as they are.
        drop_last: Leaves out the samples at the end that do not fill every rank's batch.
        seed: Decides the order and every random draw. All ranks need the same seed.
        arrays: "numpy" for NumPy's arrays, "torch" for torch's tensors, or "dlpack" for an `Array`,
            which the `from_dlpack` of any library takes. NumPy has no bfloat16, so under "numpy"
            such a column is an `Array`.
        device: "cpu", "cuda", "cuda:N" or a `torch.device`. Batches are copied to a GPU ahead of
            time. The stream that is current when you get a batch waits for its copy, so use the
            batch on that stream. With `arrays="torch"`, images cross as uint8, and torch carries
            out the chain's `normalize` on the GPU with the same arithmetic. Floats cross instead if
            a later stage needs them, as `random_erasing`, `mixup` and your own functions do, or if
            `normalize` directly follows `mnist`, `idx_images` or `npy_rows`. This has not yet run
            on a real GPU; see the manual's page "GPU".
        pin_memory: Puts batches for the CPU in pinned memory. Queue your own copies on the stream
            that was current when the epoch began, and the memory is not reused before they are
            done. This has not yet run on a real GPU.
        prefetch: How many batches to keep ready, beyond those that keep the threads busy.
        threads: The number of threads. With 0, the ranks on this machine divide its cores.
        memory: The limit, in bytes, on all that the engine holds. With 0, the ranks on this machine
            divide half of its memory.
        rank: This process's rank, which must be given together with `ranks`. By default both come
            from `torch.distributed`, or else from the variables `RANK` and `WORLD_SIZE`.
        ranks: The number of ranks. Give `rank=0, ranks=1` to a loader that one process reads alone,
            as for validation on rank 0.
        on_error: With "skip", a sample that fails in the engine or in your function is left out,
            and its batch is one short. `profile().skipped` counts such samples. A `RunFault` is
            never skipped.
        max_skipped: The epoch fails once more than this share of its samples has been skipped.
        on_skip: A function that takes the `Error` of each skipped sample, or the path of a file in
            which to list them. By default each is logged as a warning.
        stall_after: After a wait of this many seconds, a warning names the stage and the file that
            hold up the loop.
        timeout: A wait of this many seconds for one batch raises `TimeoutError`. By default there
            is no limit.
        timeline: Records what each thread did when, for `Profile.trace` and `Profile.slowest`.
        chunk_size: How many samples pass between stages at a time. With 0, the engine chooses from
            their measured cost.
    """

    @explained
    def __init__(
        self,
        reader: Reader | Batches,
        batch_size: int | None = None,
        *,
        drop_last: bool = False,
        seed: int = 0,
        arrays: Literal["numpy", "torch", "dlpack"] = "numpy",
        device: object = "cpu",
        pin_memory: bool = False,
        prefetch: int = 2,
        threads: int = 0,
        memory: int = 0,
        rank: int | None = None,
        ranks: int | None = None,
        on_error: Literal["fail", "skip"] = "fail",
        max_skipped: float = 0.1,
        on_skip: Callable[[Error], object] | AnyPath | None = None,
        stall_after: float = 30,
        timeout: float | None = None,
        timeline: bool = False,
        chunk_size: int = 0,
    ) -> None:
        self._delivery = Delivery(arrays, str(device), pin_memory, prefetch)
        self._chain, self._left = self._delivery.divide(_batched(reader, batch_size, drop_last))
        if isinstance(self._chain, Reader) and (arrays, pin_memory) != ("numpy", False):
            raise ValueError("arrays, device and pin_memory are for batches: give a batch_size")
        if (rank is None) != (ranks is None):
            raise ValueError("give both rank and ranks, or neither")
        if rank is not None and ranks is not None and not 0 <= rank < ranks:
            raise ValueError("rank must be from 0 to ranks - 1")
        if timeout is not None and timeout <= 0:
            raise ValueError("timeout must be above 0: leave it out to wait without limit")
        self._share = None if rank is None or ranks is None else (rank, ranks)
        self._on_skip = on_skip
        self._timeout = math.inf if timeout is None else timeout
        self._options = {
            "threads": _whole("threads", threads),
            "memory": _whole("memory", memory),
            "chunk_size": _whole("chunk_size", chunk_size),
            "on_error": on_error,
            "max_skipped": max_skipped,
            "stall_milliseconds": math.ceil(min(stall_after, 1e9) * 1000),
            "timeline": bool(timeline),
            "data_loader_workers": None,
            "ready_made": self._chain._is_ready_made,
        }
        self._seed = _whole("seed", seed)

        # Where the next loop starts.
        self._next_epoch = 0
        self._position: str | None = None
        self._epoch_is_set = False
        # The latest loop's run, and its epoch for as long as the state describes that run.
        self._run: _core.Epoch | None = None
        self._run_epoch: int | None = None
        # The engine's chain, which keeps its buffers from epoch to epoch, and what it was built for.
        self._built: tuple[object, Any] | None = None

    def __iter__(self) -> Generator[Sample, None, None]:
        """Returns the batches of one epoch. The epoch is fixed, and starts, at the first `next`."""
        if loop_unpacks(sys._getframe().f_back):
            raise TypeError(
                "a batch is a dict, so unpacking it would give the names of its columns\n"
                "hint: write `for batch in loader`, and then batch['image'] and batch['label']"
            )
        return self._loop()

    if not TYPE_CHECKING:  # A type checker would take every name for an attribute.

        def __getattr__(self, name):
            stage = f"{name} is a stage, so call it on the reader before you make the Loader"
            hint = stage if name in dir(Reader) + dir(Batches) else LOADER.get(name)
            raise missing("Loader", name, hint, dir(type(self)))

    def __len__(self) -> int:
        """Returns the number of batches in a whole epoch, which is the same on every rank.

        The first call may list a folder or read a list through. Raises `TypeError` if the chain is
        endless, or if only reading the samples would tell, as after a `filter`.
        """
        length = self._length()
        if length is None:
            raise TypeError(
                "the loader has no length: its chain is endless, or has to be read\n"
                "hint: count the batches as they come, or index the shards"
            )
        return length

    def __bool__(self) -> bool:
        return True

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts where this loader's next loop would."""
        return vars(self) | {"_run": None, "_run_epoch": None, "_built": None}

    @property
    def seed(self) -> int:
        """The seed that the loader was made with, or the seed of the last state that it loaded."""
        return self._seed

    @property
    def epoch(self) -> int:
        """The epoch under way, or after its last batch the next. Start a resumed loop from it."""
        run = self._unfinished_run()
        return self._next_epoch if run is None or self._run_epoch is None else self._run_epoch

    def set_epoch(self, epoch: int) -> None:
        """Chooses the epoch of the next loop, and so its order and its random draws.

        You need not call it, since each finished or abandoned epoch is followed by the next.
        Choosing the epoch of a loaded state keeps its place in that epoch, and any other epoch
        starts from its beginning.
        """
        epoch = _whole("epoch", epoch)
        if epoch != self._next_epoch:
            self._position = None
        self._next_epoch = epoch
        self._epoch_is_set = True
        self._run_epoch = None

    def state_dict(self) -> dict[str, Any]:
        """Returns the place after the last batch that you got, to save with a model.

        The state is a dict of plain values, with the keys "seed", "epoch" and "position". It is
        still right once you have left the loop, and after an epoch's last batch it is the start of
        the next epoch. One rank's state serves every rank, also for another number of ranks if the
        sum of their batch sizes stays the same.
        """
        run = self._unfinished_run()
        position = self._position if run is None else run.position()
        return {"seed": self._seed, "epoch": self.epoch, "position": position}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop go on from a state that `state_dict` has returned, with its seed.

        If the state is from the middle of an epoch, and the chain or the data have changed since,
        that loop raises an error. The manual's page "Runs" says which changes count.
        """
        keys = list(state) if isinstance(state, Mapping) else []
        if "loader" in keys or not {"seed", "epoch", "position"} <= set(keys):
            raise ValueError(
                f"this is not a loader's state: its keys are {keys}\n"
                "hint: give exactly what an ms.Loader's state_dict() returned"
            )
        self._seed = _whole("seed", state["seed"])
        self._next_epoch = _whole("epoch", state["epoch"])
        self._position = state["position"]
        self._epoch_is_set = False
        self._run_epoch = None

    def profile(self) -> Profile:
        """Returns where the time of the latest loop went, so far or in all. Print it for a report.

        Raises:
            RuntimeError: If no loop has started yet.
        """
        if self._run is None:
            raise RuntimeError("the loader has no profile before its first batch")
        values = self._run.profile()
        stages = tuple(StageProfile(**stage) for stage in values.pop("stages"))
        advice = tuple(Advice(*piece) for piece in values.pop("advice"))
        slowest = tuple(SlowSample(*sample) for sample in values.pop("slowest"))
        return Profile(stages, advice=advice, slowest=slowest, **values)

    def origins(self) -> list[str]:
        """Returns where each row of the latest batch came from, as "file" or "file:line".

        Call it inside the loop.
        """
        return [] if self._run is None else self._run.origins()

    def cancel(self) -> None:
        """Ends the loop that is under way, as if its data had run out. Any thread may call it."""
        if self._run is not None:
            self._run.cancel()

    def _serve_data_loader(self, workers: int) -> Self:
        """Has its profile advise a DataLoader's arguments. `workers` are those that it awaits."""
        self._options["data_loader_workers"] = workers
        return self

    def _rank_and_ranks(self) -> tuple[int, int]:
        return self._share or _ranks.launched()

    def _length(self) -> int | None:
        length = self._chain._length(self._rank_and_ranks()[1])
        return None if length is None or length == math.inf else int(length)

    def _unfinished_run(self) -> _core.Epoch | None:
        run = self._run
        if run is None or self._run_epoch is None or run.finished():
            return None
        return None if run.items() == self._length() else run

    def _native(self, ranks: int) -> Any:
        target = self._delivery.target()
        if self._built is None or self._built[0] != (ranks, target):
            native = self._chain._for_ranks(ranks)
            if isinstance(self._chain, Batches):
                native = self._delivery.stage(native, target)
            self._built = (ranks, target), native
        return self._built[1]

    def _loop(self) -> Generator[Sample, None, None]:
        # With no length, a state from after an epoch's last batch shows for what it is only now.
        may_be_over = self._position is not None and not self._epoch_is_set
        was_empty = yield from self._one_epoch()
        if was_empty and may_be_over:
            yield from self._one_epoch()

    def _one_epoch(self) -> Generator[Sample, None, bool]:
        """Returns whether the epoch has ended without an item."""
        patience = _Patience(self._timeout)
        # The run refers to it weakly, since the garbage collector could not see a cycle there.
        on_skip = partial(self._on_skip) if callable(self._on_skip) else None
        rank, ranks = self._rank_and_ranks()
        is_first, is_whole = self._run is None, self._position is None
        if is_first and ranks > 1 and self._chain._is_shard(rank, ranks):
            _warn(_SHARDED_TWICE)
        options = self._options | {
            "seed": self._seed,
            "epoch": self._next_epoch,
            "position": self._position,
            "rank": rank,
            "ranks": ranks,
            "threads": self._options["threads"] or _ranks.usable_cores(),
            "on_skip": on_skip and weakref.proxy(on_skip),
            "quarantine": None if on_skip else self._on_skip,
            "on_warning": _warn,
            "on_wait": patience.check,
        }
        run = self._run = _core.Epoch(self._native(ranks), options)
        self._run_epoch = self._next_epoch
        self._next_epoch += 1
        self._position = None

        empty = True
        patience.renew()
        try:
            while (item := run.next(self._delivery.arrays == "numpy")) is not None:
                if is_first and empty and "image_offsets" in item:
                    _warn(_NOT_DECODED)
                empty = False
                yield self._delivery.converted(item, self._left)
                del item  # Its memory may serve for the batch that is awaited.
                patience.renew()
            if empty and is_whole and run.finished():
                _warn(_EMPTY)
            return empty and run.finished()
        except KeyboardInterrupt:
            run.close(True)
            raise
        finally:
            run.close(False)


class _Patience:
    """Limits the wait for one batch."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._since = 0.0

    def renew(self) -> None:
        self._since = time.monotonic()

    def check(self) -> None:
        if time.monotonic() - self._since > self._seconds:
            raise TimeoutError(f"the loader has waited {self._seconds:g} s for a batch")


def _batched(reader: Reader | Batches, size: int | None, drop_last: bool) -> Reader | Batches:
    if not isinstance(reader, Reader | Batches):
        raise TypeError(
            f"a Loader reads a chain, not a {type(reader).__name__}\n"
            "hint: start one with a source, such as ms.class_folders or ms.indexed, "
            "or give a Dataset to millstream.torch.DataLoader"
        )
    if size is None:
        if drop_last:
            raise ValueError("drop_last needs a batch_size")
        return reader
    if isinstance(reader, Batches):
        raise ValueError("the chain makes its own batches, so leave batch_size out")  # noqa: TRY004
    return reader.batch(size, drop_last=drop_last)


def _whole(name: str, number: float) -> int:
    if not 0 <= number < 2**64 or number != int(number):
        raise ValueError(f"{name} must be a whole number from 0 to 2**64 - 1, not {number!r}")
    return int(number)
