"""Reading a chain, epoch after epoch."""

import dis
import logging
import math
import sys
import time
import weakref
from collections.abc import Callable, Generator, Mapping
from functools import partial
from types import FrameType
from typing import TYPE_CHECKING, Any, Literal, Self

from . import _core, _ranks
from ._calls import explained
from ._delivery import Delivery
from ._errors import Error
from ._foreign_names import LOADER, missing
from ._profile import Advice, Profile, SlowSample, StageProfile
from ._reader import Batches, Reader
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
    """Reads a chain. Each loop over it is one epoch, and gives dicts of arrays.

    The batches depend on the data, the chain, the seed and the epoch alone. A batch is yours to
    keep or to change: its memory is reused only once all its arrays are gone. Leaving the loop
    stops the work, and the next loop is the next epoch.

    Args:
        reader: Samples, or batches if the chain makes its own.
        batch_size: For each rank. Without it, the loader gives the reader's items as they are.
        drop_last: Leaves out the samples at the end that do not fill every rank's batch.
        seed: Decides every random draw. All ranks need the same one.
        arrays: "numpy", "torch", or "dlpack" for an `Array` that any library can take.
        device: "cpu", "cuda" or "cuda:N". Copies to a GPU are made ahead, and the current
            stream waits for them. For torch, images cross as uint8 and are normalised there.
        pin_memory: Leaves batches for the CPU in pinned memory, for copies of your own.
        prefetch: How many batches to keep ready, beyond what keeps the threads busy.
        threads: 0 is one for each core, divided among the ranks of this machine.
        memory: The limit in bytes on all that the engine holds. 0 is half of the machine's.
        rank: With `ranks`, this process's place among those that train together. By default
            they are those of torch.distributed, or else RANK and WORLD_SIZE.
        on_error: With "skip", a sample that fails is left out, and its batch is one short.
        max_skipped: The epoch fails once more than this share of its samples has been skipped.
        on_skip: A function that takes the `Error` of each skipped sample, or a file that lists
            them. By default each is a warning of the logger "millstream".
        stall_after: After a wait of this many seconds, a warning names the stage and the file.
        timeout: A wait of this many seconds for one batch raises `TimeoutError`.
        timeline: Keeps what each thread did when, and the slowest samples, for `profile`.
        chunk_size: Samples per message between stages. 0 sizes them from their measured cost.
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
        """Costs nothing: the epoch is fixed, and the work starts, at the first `next`."""
        if _loop_unpacks(sys._getframe().f_back):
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
        """The number of batches in a whole epoch, which is the same on every rank.

        The first call may list a folder or read a list through. Raises `TypeError` if only
        reading the samples would tell, as after a `filter`.
        """
        length = self._length()
        if length is None:
            raise TypeError(
                "the loader has no length: its chain is endless, or has to be read\n"
                "hint: count the batches as they come, or give shards an index and a source its length"
            )
        return length

    def __bool__(self) -> bool:
        return True

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts where this loader's next loop would."""
        return vars(self) | {"_run": None, "_run_epoch": None, "_built": None}

    @property
    def seed(self) -> int:
        """The seed that was given, or that of a state that was loaded since."""
        return self._seed

    @property
    def epoch(self) -> int:
        """The epoch of `state_dict`: the one under way, or after its last batch the next."""
        run = self._unfinished_run()
        return self._next_epoch if run is None or self._run_epoch is None else self._run_epoch

    def set_epoch(self, epoch: int) -> None:
        """Names the epoch of the next loop. That of a loaded state keeps its position."""
        epoch = _whole("epoch", epoch)
        if epoch != self._next_epoch:
            self._position = None
        self._next_epoch = epoch
        self._epoch_is_set = True
        self._run_epoch = None

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch that was delivered, also once the loop has been left.

        It is a few plain values, and one rank's serves all. After an epoch's last batch, it is
        the start of the next epoch.
        """
        run = self._unfinished_run()
        position = self._position if run is None else run.position()
        return {"seed": self._seed, "epoch": self.epoch, "position": position}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop start at that place. It fails there if the chain or data differ."""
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
        """Where the time of the latest loop went, so far or in all."""
        if self._run is None:
            raise RuntimeError("the loader has no profile before its first batch")
        values = self._run.profile()
        stages = tuple(StageProfile(**stage) for stage in values.pop("stages"))
        advice = tuple(Advice(*piece) for piece in values.pop("advice"))
        slowest = tuple(SlowSample(*sample) for sample in values.pop("slowest"))
        return Profile(stages, advice=advice, slowest=slowest, **values)

    def origins(self) -> list[str]:
        """Inside the loop, where each row of the latest batch came from, as "file:line"."""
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


def _loop_unpacks(caller: FrameType | None) -> bool:
    """Whether the caller is starting `for a, b in loader`.

    A subclass of dict could notice every unpacking, but torch's and JAX's tree functions would
    take it for a leaf.
    """
    if caller is None:
        return False
    names = (dis.opname[code] for code in caller.f_code.co_code[caller.f_lasti :: 2][:12])
    steps = [name for name in names if name not in ("CACHE", "EXTENDED_ARG")]
    return steps[:3] == ["GET_ITER", "FOR_ITER", "UNPACK_SEQUENCE"]


def _batched(reader: Reader | Batches, size: int | None, drop_last: bool) -> Reader | Batches:
    if not isinstance(reader, Reader | Batches):
        raise TypeError(
            f"a Loader reads a chain, not a {type(reader).__name__}\nhint: start one with a source, such as "
            "ms.class_folders or ms.indexed, or give a Dataset to millstream.torch.DataLoader"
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
