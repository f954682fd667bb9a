"""The class that users see."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import Any, Generic, Self, TypeVar, cast

import torch
from torch.utils import data

import millstream as ms

from ._epochs import Epochs, Progress
from ._fetch import Ended
from ._maker import Maker, Settings
from ._order import Batching, stretches
from ._plan import Plan, plan_for, title_of
from ._seeding import key_of
from ._sharing import InOrder, Sharing, Shuffled, sharing_for
from ._walks import StreamWalk, TaskWalk, Walk

T_co = TypeVar("T_co", covariant=True)

_FIXED = ("dataset", "batch_size", "sampler", "batch_sampler", "drop_last", "persistent_workers")
_STATE_KEYS = {"loader", "seed", "epoch", "position", "probe", "generators"}


class DataLoader(Generic[T_co]):
    """Takes the arguments of `torch.utils.data.DataLoader`, and gives the same kind of batches.

    An `ImageFolder` and the transforms that are recognised run as native stages. Any other
    data set runs in `num_workers` processes, with `random`, NumPy and torch seeded for each
    sample. Under several ranks, each gets its share. `explain` says what runs where.

    It is no subclass of PyTorch's loader, which frameworks would replace by one of their own.

    Three arguments are Millstream's:

    Args:
        seed: Decides the order and every random draw. By default it is drawn from
            `generator`, or from torch's global generator; under several ranks it is then 0.
        shard: Whether the loader divides the samples among the ranks. By default it does,
            unless the sampler or an iterable data set may be doing so already.
        native: False runs even an `ImageFolder` as it is, in Python.
    """

    def __init__(
        self,
        dataset: data.Dataset[T_co],
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[list[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: torch.Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
        seed: int | None = None,
        shard: bool | None = None,
        native: bool = True,
    ) -> None:
        _refuse_what_cannot_be_done(
            dataset, num_workers, timeout, prefetch_factor, pin_memory_device
        )
        if sampler is None and not isinstance(dataset, data.IterableDataset):
            sized = cast(Sized, dataset)
            if batch_sampler is None:
                sampler = Shuffled(sized, generator=generator) if shuffle else InOrder(sized)
                shuffle = False
        # PyTorch's own loader checks the arguments and fills in their defaults. It is never run.
        checked = data.DataLoader(
            dataset,
            batch_size,
            shuffle,
            sampler,
            batch_sampler,
            num_workers,
            collate_fn,
            drop_last=drop_last,
            timeout=timeout,
            multiprocessing_context=multiprocessing_context,
            prefetch_factor=prefetch_factor,
            persistent_workers=persistent_workers,
        )
        self.dataset = dataset
        self.batch_size = checked.batch_size
        self.sampler: Any = checked.sampler
        self.batch_sampler: Any = checked.batch_sampler
        self.num_workers = num_workers
        self.collate_fn = checked.collate_fn
        self.pin_memory = pin_memory
        self.drop_last = checked.drop_last
        self.timeout = timeout
        self.worker_init_fn = worker_init_fn
        self.multiprocessing_context = checked.multiprocessing_context
        self.generator = generator
        self.prefetch_factor = checked.prefetch_factor
        self.persistent_workers = persistent_workers
        self.pin_memory_device = pin_memory_device
        # Batches always come in order, which False allows too.
        self.in_order = in_order
        self.shard = shard
        self.native = native

        self._streams = isinstance(dataset, data.IterableDataset)
        # With persistent workers, what has them between epochs.
        self._idle: Maker | None = None
        self._latest: tuple[Maker, Walk] | None = None
        self._dataset_epoch: int | None = None
        inner = getattr(self.batch_sampler, "sampler", None)
        self._epochs = Epochs([self.sampler, self.batch_sampler, inner], generator, seed)

    def __setattr__(self, name: str, value: object) -> None:
        if name in _FIXED and "_epochs" in vars(self):
            raise ValueError(f"{name} should not be set after the DataLoader is made")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_idle": None, "_latest": None}

    def __iter__(self) -> Iterator[Any]:
        """Costs nothing. The epoch is fixed, and the work begins, at the first `next`."""
        return _Iterator(self)

    def __len__(self) -> int:
        """This rank's batches in a whole epoch, which is the same on every rank."""
        return self._batching().count(self._sharing().dealt.ranks)

    @property
    def epoch(self) -> int:
        """The epoch that `state_dict` describes. Start a resumed loop from it."""
        return self._epochs.current().epoch

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next epoch, and tells any sampler or data set that has `set_epoch`.

        Without it, each epoch that is finished or abandoned is followed by the next.
        Choosing the epoch of a loaded state keeps its position.
        """
        self._epochs.set_epoch(epoch)
        self._tell_dataset(epoch)

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch consumed, as plain values.

        After an epoch's last batch, that is the start of the next epoch. One rank's state
        serves every rank.
        """
        if self._latest is not None:
            self._latest[1].look_ahead()
        state = self._epochs.state(self._sharing().several)
        return {"loader": self._identity(), "dataset_epoch": self._dataset_epoch} | state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop over the loader go on from a `state_dict`."""
        if missing := sorted(_STATE_KEYS - set(state)):
            raise ValueError(f"this is no state of a DataLoader: it lacks {', '.join(missing)}")
        if state["position"] and state["loader"] != self._identity():
            raise ValueError(
                f"the state is of a loader of {state['loader']}, and this one has {self._identity()}"
            )
        self._epochs.load(state)
        self._tell_dataset(state.get("dataset_epoch"))

    def explain(self) -> str:
        """Says what runs natively, what runs in Python, and why."""
        settings = self._idle.settings if self._idle else self._settings(pin=False)
        plan, lines = settings.plan, []
        python = [
            title_of(part) for part in (*plan.rest, plan.target_transform) if part is not None
        ]
        if plan.recipe is None:
            python = [type(self.dataset).__name__]
        else:
            native = ["decoding", *map(title_of, plan.native)] + ["collation"] * (not plan.reason)
            lines.append(
                f"Natively, on {_some(settings.threads(), 'thread')}: {', '.join(native)}."
            )
        if plan.reason:
            where = _some(self.num_workers, "worker") if self.num_workers else "the calling thread"
            lines.append(
                f"In Python, on {where}: {', '.join([*python, title_of(self.collate_fn)])}."
            )
            lines.append(f"Why: {plan.reason}.")
        return "\n".join(filter(None, [*lines, self._sharing().account]))

    def profile(self) -> ms.Profile:
        """Where the time of the latest epoch's native stages or workers went."""
        engine = self._latest[0].engine if self._latest else None
        if engine is None:
            raise RuntimeError("no epoch has run on native stages or on workers yet")
        return engine.profile()

    def _tell_dataset(self, epoch: int | None) -> None:
        if epoch is not None and hasattr(self.dataset, "set_epoch"):
            self.dataset.set_epoch(epoch)
            self._dataset_epoch = epoch
            if self._idle is not None:
                self._idle.rest()  # Its workers have copies of the data set.

    def _batching(self) -> Batching:
        if self._streams:
            return Batching(cast(Any, self.dataset), self.batch_size or 1, self.drop_last)
        grouping = self.batch_sampler
        if grouping is None:
            return Batching(self.sampler)
        if type(grouping) is data.BatchSampler:
            return Batching(grouping.sampler, grouping.batch_size, grouping.drop_last)
        return Batching(grouping, gives_batches=True)

    def _sharing(self) -> Sharing:
        return sharing_for(self._batching().sampler, self.shard)

    def _identity(self) -> str:
        """What a position counts in."""
        batching = self._batching()
        if self._streams:
            size = batching.size * self._sharing().dealt.ranks
            return f"{_some(max(self.num_workers, 1), 'stream')} in batches of {size}"
        samples = (
            _some(len(self.dataset), "sample") if isinstance(self.dataset, Sized) else "samples"
        )
        return samples + " in a sampler's batches" * batching.gives_batches

    def _needs_python(self) -> str:
        if self.batch_sampler is None:
            return "batch_size is None"
        if self._batching().gives_batches:
            return "the batch sampler is not PyTorch's BatchSampler"
        if self.collate_fn is not data.default_collate:
            return "the loader has a collate_fn"
        if self.worker_init_fn is not None and self.num_workers:
            return "worker_init_fn needs workers to run in"
        return ""

    def _settings(self, pin: bool) -> Settings:
        plan = plan_for(self.dataset, self._needs_python()) if self.native else Plan("native=False")
        return Settings(
            dataset=self.dataset,
            plan=plan,
            collate=self.collate_fn,
            batched=self.batch_sampler is not None,
            batch_size=self.batch_size,
            drop_last=self.drop_last,
            workers=self.num_workers,
            initialise=self.worker_init_fn,
            context=self.multiprocessing_context,
            depth=self.prefetch_factor or 2,
            timeout=self.timeout,
            pin=pin,
        )

    def _begin(self) -> tuple[Maker, Walk, Progress]:
        sharing = self._sharing()
        if sharing.guessed:
            warnings.warn(
                f"{sharing.account} Pass shard=True for the loader to divide that among them,"
                " or shard=False if it is divided already.",
                stacklevel=4,
            )
        pin = self.pin_memory and torch.accelerator.is_available()
        if self.pin_memory and not pin:
            warnings.warn("pin_memory=True, but there is no accelerator to pin for", stacklevel=4)
        maker, self._idle = self._idle or Maker(self._settings(pin)), None
        seed = self._epochs.seed(sharing.several)
        progress = self._epochs.begin()
        key = key_of(seed, progress.epoch, sharing.salt)
        walk: Walk
        if self._streams:
            walk = StreamWalk(maker, progress, sharing.dealt, key)
        else:
            order = stretches(self._batching(), sharing, progress, key_of(key, "order"))
            walk = TaskWalk(maker, progress, order, key)
        self._latest = maker, walk
        return maker, walk, progress

    def _take_back(self, maker: Maker) -> None:
        if self.persistent_workers and self._idle is None:
            self._idle = maker
        else:
            maker.rest()


class _Iterator:
    """One epoch. Its work stops at its last batch, at an error, or when it is dropped."""

    def __init__(self, loader: DataLoader[Any]) -> None:
        self._loader = loader
        self._epoch: tuple[Maker, Walk, Progress] | None = None
        self._working = self._closed = False
        self._process = os.getpid()

    def __iter__(self) -> Self:
        return self

    def __len__(self) -> int:
        return len(self._loader)

    def __next__(self) -> Any:
        if self._closed:
            raise StopIteration
        if self._epoch is None:
            self._epoch, self._process = self._loader._begin(), os.getpid()
            self._working = True
        if self._process != os.getpid():
            raise RuntimeError("this iterator was started before a fork; call iter(loader) again")
        maker, walk, progress = self._epoch
        try:
            batch = walk.next()
        except BaseException as error:
            walk.halt()
            maker.rest(gently=not isinstance(error, KeyboardInterrupt))
            raise
        if isinstance(batch, Ended):
            self.close()
            raise StopIteration
        self._loader._epochs.follow(progress)
        self._loader._latest = maker, walk
        if progress.done:
            self._stop_work()
        return batch

    def __del__(self) -> None:
        self.close()

    def close(self) -> None:
        """Stops the work now, as dropping the iterator does."""
        if self._epoch is not None and not self._closed and self._process == os.getpid():
            self._stop_work()
            self._loader._epochs.leave(self._epoch[2])
        self._closed = True

    def _stop_work(self) -> None:
        if self._epoch is not None and self._working:
            self._working = False
            self._epoch[1].halt()
            self._loader._take_back(self._epoch[0])


def _some(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def _refuse_what_cannot_be_done(
    dataset: object, workers: int, timeout: float, prefetch_factor: int | None, device: str
) -> None:
    if isinstance(dataset, ms.Reader | ms.Batches | ms.Loader | str | os.PathLike):
        raise TypeError(
            f"a DataLoader takes a Dataset, not a {type(dataset).__name__}\nhint: loop over "
            "ms.Loader(reader, batch_size, arrays='torch'), or give a Dataset such as ImageFolder"
        )
    if isinstance(dataset, data.IterDataPipe):
        raise TypeError("a DataPipe's shuffling and sharding need PyTorch's own DataLoader")
    if timeout > 0 and workers == 0:
        raise ValueError("timeout needs num_workers > 0")
    if prefetch_factor == 0:
        raise ValueError("prefetch_factor must be at least 1")
    accelerator = torch.accelerator.current_accelerator() if device else None
    if device and (accelerator is None or torch.device(device).type != accelerator.type):
        raise ValueError(f"pin_memory_device is {device!r}, which is not the current accelerator")
