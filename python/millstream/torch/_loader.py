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
    """Replaces `torch.utils.data.DataLoader`, with the same arguments and kind of batches.

    Example::

        loader = DataLoader(ImageFolder(root, transform), 256, shuffle=True, num_workers=8)
        print(loader.explain())
        for epoch in range(loader.epoch, 90):
            for images, labels in loader:
                step(images, labels)

    The loader resumes in mid-epoch, and divides the samples among ranks, which are the processes
    that train together. It is not a subclass of PyTorch's loader, so frameworks use it as it is and
    add no sampler.

    **Native stages.** An `ImageFolder` and the transforms that are recognised run in C++. The guide
    "Speed up a PyTorch loop" lists them, and `explain` says what runs where. Files are decoded as
    Pillow does it, so EXIF does not turn a picture and alpha is dropped. Only 16-bit grey differs:
    it is scaled to 8 bits, where Pillow clips it. A file that the native decoders refuse raises
    `millstream.Error`, which names it.

    **Seeding.** Any other data set runs in Python. Before each sample, the loader seeds the global
    generators of `random`, NumPy and torch from the seed, the epoch and the sample's place in the
    epoch. So the batches are the same with any number of workers, and the generators of your loop
    are left alone. A data set with `__getitems__` is seeded once for each batch.

    **Workers.** They collate the batches, whose large tensors and arrays cross in shared memory. A
    batch that you hold is never overwritten, and keeps no file open. An exception arrives with its
    own type, the worker's traceback and the sample's index, and the next `next` gives the following
    batch. A worker that dies or times out raises `RuntimeError`. Unless they are persistent,
    workers end with the loop. They get a quarter of a second to finish a sample, or no time after
    Ctrl-C, and are then killed.

    **Iterable data sets.** As in PyTorch, each worker iterates over its own copy of an
    `IterableDataset`, and the workers take turns, so the batches depend on their number. An
    exception ends the epoch. If `worker_init_fn` seeds a global generator, the loader seeds none,
    and resumes exactly only if a new worker repeats its draws.

    **Ranks.** The loader takes its rank from `torch.distributed`, or else from the variables `RANK`
    and `WORLD_SIZE`. When it divides the samples, every rank gets the same number of batches, none
    is empty, and each sample comes once. To that end, a very short last step borrows samples from
    the step before. Samples repeat only where that is impossible, as it can be with a `batch_size`
    of 1. If neither the loader nor a `DistributedSampler` divides them, your sampler or iterable
    data set draws the same numbers on ranks that have the same `torch.manual_seed`. So seed torch
    on every rank: equally if your code divides one shuffle, and as before when you resume.

    Each argument but `shuffle` and `seed` is also an attribute, and those that decide the batches
    cannot be set afterwards. `len(loader)` is this rank's number of batches in an epoch.

    Args:
        dataset: A map-style `Dataset` or an `IterableDataset`. An `IterDataPipe` is refused.
        batch_size: The number of samples in each rank's batch, or None to make no batches.
        shuffle: Gives the samples in another order in each epoch.
        sampler: Gives the indices of the samples. It runs on the calling thread, with the global
            generators seeded for the epoch. It is read up to 4,096 batches ahead, so it cannot
            react to the steps just before.
        batch_sampler: Gives the indices of each batch. It too runs on the calling thread, up to
            4,096 batches ahead. Any but PyTorch's `BatchSampler` has the batches collated in
            Python.
        num_workers: The number of worker processes, and the most threads for native stages. With 0,
            Python code runs on the calling thread, and native stages use this rank's share of the
            cores, which is the machine's divided by `LOCAL_WORLD_SIZE`.
        collate_fn: Makes a batch from a list of samples, in Python.
        pin_memory: Copies each batch with PyTorch's own pinning, and warns if there is no
            accelerator. This has not yet run on a real GPU.
        drop_last: Leaves out the samples at the end that do not fill every rank's batch.
        timeout: The most seconds to wait for a batch, or 0 for no limit. It needs workers.
        worker_init_fn: Runs in each worker, where `get_worker_info()` works. Unless the data set is
            iterable, the seeds that it sets in the global generators are replaced for each sample.
        multiprocessing_context: How the workers are started, such as "fork" or "spawn".
        generator: Decides the order under `shuffle`. It advances with each epoch, and gives the
            order of PyTorch's loader without persistent workers.
        prefetch_factor: How many batches each worker makes ahead. By default it is 2.
        persistent_workers: Keeps the workers between epochs. After an error they start anew.
        pin_memory_device: If given, it must name the current accelerator.
        in_order: Makes no difference, because batches always come in order.
        seed: Decides the order and every random draw, and must be the same on all ranks. By default
            it is drawn when the first epoch begins, from `generator` or else from torch's global
            generator. With several ranks and no `generator`, it is 0 or a `DistributedSampler`'s
            seed instead. PyTorch's loader lacks this argument.
        shard: Whether the loader divides the samples among the ranks. By default it does, unless a
            sampler or an iterable data set may be doing so. Pass False for a loader that only one
            rank reads, or whose data differs from rank to rank. PyTorch's loader lacks this
            argument.
        native: With False, even an `ImageFolder` runs unchanged in Python. PyTorch's loader lacks
            this argument.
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
        """Returns the batches of one epoch. The epoch is fixed, and starts, at the first `next`."""
        return _Iterator(self)

    def __len__(self) -> int:
        """Returns this rank's number of batches in a whole epoch."""
        return self._batching().count(self._sharing().dealt.ranks)

    @property
    def epoch(self) -> int:
        """The epoch under way, or after its last batch the next. Start a resumed loop from it."""
        return self._epochs.current().epoch

    def set_epoch(self, epoch: int) -> None:
        """Chooses the epoch of the next loop, and tells a sampler or data set with `set_epoch`.

        Call it, or the sampler's `set_epoch`, at any time before the first `next`. Without that,
        each finished or abandoned epoch is followed by the next, and the loader tells a sampler
        such as `DistributedSampler` itself. So only a loader that is made anew for each epoch needs
        the call.

        Choosing the epoch of a loaded state keeps its place in that epoch. A `generator` cannot
        jump: it gives the next order that it holds, unless you repeat the latest epoch.
        """
        self._epochs.set_epoch(epoch)
        self._tell_dataset(epoch)

    def state_dict(self) -> dict[str, Any]:
        """Returns the place after the last batch that you took, to save with a model.

        After an epoch's last batch, that is the start of the next epoch. The state holds a few
        plain values, and 7 KB more for each `torch.Generator`. One rank's state serves every rank.
        """
        if self._latest is not None:
            self._latest[1].look_ahead()
        state = self._epochs.state(self._sharing().several)
        return {"loader": self._identity(), "dataset_epoch": self._dataset_epoch} | state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop go on from a state that `state_dict` has returned.

        The number of workers, the number of ranks and the batch size may all have changed. The
        loader runs the sampler again, and fetches no sample that was consumed. So a sampler's order
        must follow from its `set_epoch`, its attribute `generator` or the global generators. If the
        order begins differently from the saved epoch's, the loop raises `ValueError`.

        An `IterableDataset` is read again up to the saved place. It needs the same number of
        workers, and the same batch size over all ranks.

        Raises:
            ValueError: If the state is not a DataLoader's, or is from the middle of an epoch over a
                data set of another length.
        """
        if missing := sorted(_STATE_KEYS - set(state)):
            raise ValueError(f"this is no state of a DataLoader: it lacks {', '.join(missing)}")
        if state["position"] and state["loader"] != self._identity():
            raise ValueError(
                f"the state is of a loader of {state['loader']}, and this one has {self._identity()}"
            )
        self._epochs.load(state)
        self._tell_dataset(state.get("dataset_epoch"))

    def explain(self) -> str:
        """Returns a few lines that say what runs natively, what runs in Python, and why.

        With several ranks, they also say who divides the samples.
        """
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
        """Returns where the time of the latest epoch went. Print it for a report.

        Where workers run, the profile counts batches and not samples, and takes a worker to be busy
        on a core whenever it has a job.

        Raises:
            RuntimeError: If no epoch has run on native stages or on workers yet.
        """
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
