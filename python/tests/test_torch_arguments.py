"""The DataLoader's arguments and results, against PyTorch's own loader."""

import collections
import inspect
import os
import time

import numpy as np
import pytest
import torch
from torch.utils import data
from torch_support import Calling, Noisy, Stream, eventually, plain
from torchvision import tv_tensors

from millstream.torch import DataLoader

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")

Pair = collections.namedtuple("Pair", "left right")
TABLE = torch.arange(23 * 9000, dtype=torch.float32).view(23, 9000)


def of_every_kind(index):
    return {
        "numbers": (index, index / 2, np.float32(index), index % 2 == 0),
        "text": f"sample {index}",
        "pair": Pair(np.full((2, 3), index, np.int16), torch.tensor(index).bfloat16()),
        "large": [TABLE[index], TABLE[index].view(90, 100).T, TABLE[index].numpy()],
        "mixed": np.ones(2, np.float32 if index % 2 else np.float64),
        "empty": torch.empty(0, 4),
    }


def seeded():
    return torch.Generator().manual_seed(5)


ARGUMENTS = {
    "defaults": dict,
    "short last batch": lambda: {"batch_size": 5},
    "drop_last": lambda: {"batch_size": 5, "drop_last": True},
    "nothing left": lambda: {"batch_size": 50, "drop_last": True},
    "unbatched": lambda: {"batch_size": None},
    "generator": lambda: {"batch_size": 4, "shuffle": True, "generator": seeded()},
    "list": lambda: {"batch_size": 2, "sampler": [5, 5, 22, -1, 0]},
    "weighted": lambda: {
        "batch_size": 4,
        "sampler": data.WeightedRandomSampler(range(23), 30, generator=seeded()),
    },
    "batch sampler": lambda: {"batch_sampler": [[3], [1, 2, 9], [4, 4]]},
    "collate_fn": lambda: {"batch_size": 3, "collate_fn": lambda rows: (len(rows), rows)},
}


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("name", ARGUMENTS)
def test_two_epochs_are_those_of_pytorch(name, workers):
    dataset = Calling(lambda index: (index, torch.tensor([index, 1.5])))
    theirs = data.DataLoader(dataset, **ARGUMENTS[name]())
    ours = DataLoader(dataset, num_workers=workers, **ARGUMENTS[name]())
    assert (len(ours), ours.batch_size, ours.drop_last) == (
        len(theirs),
        theirs.batch_size,
        theirs.drop_last,
    )
    for _ in range(2):
        assert plain(list(ours)) == plain(list(theirs))


@pytest.mark.parametrize(
    "options", [{"batch_size": 3}, {"batch_size": None}, {"batch_size": 3, "collate_fn": list}]
)
def test_every_kind_of_value_crosses_from_a_worker(options):
    dataset = Calling(of_every_kind, 4)
    ours = DataLoader(dataset, num_workers=1, **options)
    assert plain(list(ours)) == plain(list(data.DataLoader(dataset, **options)))


def test_tensors_keep_their_class_attributes_and_memory_format():
    def sample(_):
        boxes = tv_tensors.BoundingBoxes([[1, 2, 3, 4]], format="XYWH", canvas_size=(9, 8))
        last = torch.ones(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
        return (
            boxes,
            last,
            torch.eye(3).to_sparse(),
            torch.ones(2, requires_grad=True),
            b"x" * 300_000,
        )

    (found,) = DataLoader(Calling(sample, 1), None, num_workers=1, collate_fn=tuple)
    assert plain(found) == plain(sample(0))
    assert (found[0].canvas_size, found[0].format) == ((9, 8), tv_tensors.BoundingBoxFormat.XYWH)
    assert found[1].is_contiguous(memory_format=torch.channels_last)
    assert found[2].is_sparse and found[3].requires_grad


@pytest.mark.parametrize("size", [4, 100_000])
def test_read_only_arrays_arrive_writable(size):
    dataset = Calling(lambda index: np.frombuffer(bytes([index] * size), np.uint8), 2)
    (batch,) = DataLoader(dataset, 2, num_workers=1, collate_fn=list)
    assert [(row.flags.writeable, row.sum()) for row in batch] == [(True, 0), (True, size)]


def test_a_batch_may_hold_more_large_tensors_than_a_packet_has_descriptors():
    dataset = Calling(lambda index: [TABLE[index] + part for part in range(300)], 2)
    (ours,), (theirs,) = DataLoader(dataset, 2, num_workers=1), data.DataLoader(dataset, 2)
    assert torch.equal(torch.stack(ours), torch.stack(theirs))


def test_the_signature_begins_with_that_of_pytorch():
    def listed(kind):
        return [
            (p.name, p.kind, p.default)
            for p in inspect.signature(kind.__init__).parameters.values()
        ]

    theirs = listed(data.DataLoader)
    assert listed(DataLoader)[: len(theirs)] == theirs


@pytest.mark.parametrize("workers", [0, 3])
@pytest.mark.parametrize(
    "options", [{"batch_size": 3}, {"batch_size": 3, "drop_last": True}, {"batch_size": None}]
)
def test_an_iterable_data_set_gives_the_batches_of_pytorch(workers, options):
    ours = DataLoader(Stream(), num_workers=workers, persistent_workers=workers > 0, **options)
    theirs = plain(list(data.DataLoader(Stream(), num_workers=workers, **options)))
    next(iter(ours))
    assert plain(list(ours)) == theirs
    assert plain(list(ours)) == theirs


def test_getitems_fetches_whole_batches():
    class Batched(Noisy):
        def __getitems__(self, indices):
            return [(index, len(indices)) for index in indices]

    subset = data.Subset(Batched(), [4, 2, 7])
    assert plain(list(DataLoader(subset, 2, num_workers=1))) == plain(
        list(data.DataLoader(subset, 2))
    )


def test_worker_init_fn_runs_once_in_each_worker_and_sees_its_data_set():
    def initialise(number):
        worker = data.get_worker_info()
        assert worker.seed == torch.initial_seed()
        worker.dataset.marks.append((number, worker.id, worker.num_workers))

    dataset = Calling(lambda _: list(dataset.marks), 4)
    dataset.marks = []
    loader = DataLoader(dataset, None, num_workers=2, worker_init_fn=initialise, collate_fn=list)
    assert list(loader) == [[(0, 0, 2)], [(1, 1, 2)]] * 2
    loader.worker_init_fn = lambda _: 1 / 0  # Lightning sets it after the loader is made.
    with pytest.raises(ZeroDivisionError, match="while it started"):
        list(loader)


@pytest.mark.parametrize("persistent", [False, True])
def test_workers_outlive_an_epoch_only_if_they_are_persistent(persistent):
    dataset = Calling(lambda _: os.getpid(), 8)
    loader = DataLoader(dataset, None, num_workers=2, persistent_workers=persistent)
    first = set(loader)
    next(iter(loader))
    assert len(first) == 2 and os.getpid() not in first
    assert first & set(loader) == (first if persistent else set())


def test_prefetch_factor_bounds_the_batches_ahead(tmp_path):
    dataset = Calling(lambda index: (tmp_path / str(index)).write_text(""), 500)
    batches = iter(DataLoader(dataset, 1, num_workers=2, prefetch_factor=3))
    for _ in range(100):
        next(batches)
    assert eventually(lambda: len(list(tmp_path.iterdir())) == 106)
    time.sleep(0.1)
    assert len(list(tmp_path.iterdir())) == 106


def test_pin_memory_pins_on_the_current_device_or_says_that_it_cannot(monkeypatch):
    devices = []
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: False)
    with pytest.warns(UserWarning, match="no accelerator"):
        next(iter(DataLoader(Noisy(), pin_memory=True)))

    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_device_index", lambda: 3)
    monkeypatch.setattr(torch.accelerator, "set_device_index", devices.append)
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda self: ("pinned", self.tolist()))
    for workers in (0, 1):
        loader = DataLoader(
            Calling(lambda index: {"a": index}, 2), 2, pin_memory=True, num_workers=workers
        )
        assert list(loader) == [{"a": ("pinned", [0, 1])}]
    assert devices == [3, 3]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"timeout": 1}, "needs num_workers"),
        ({"timeout": -1}, "non-negative"),
        ({"num_workers": -1}, "non-negative"),
        ({"num_workers": 1, "prefetch_factor": 0}, "at least 1"),
        ({"prefetch_factor": 2}, "prefetch_factor"),
        ({"persistent_workers": True}, "num_workers"),
        ({"multiprocessing_context": "spawn"}, "num_workers"),
        ({"num_workers": 1, "multiprocessing_context": "threads"}, "start method"),
        ({"pin_memory_device": "meta"}, "not the current accelerator"),
        ({"shuffle": True, "sampler": [0]}, "mutually exclusive"),
        ({"shuffle": True, "batch_sampler": [[0]]}, "mutually exclusive"),
        ({"batch_size": None, "drop_last": True}, "mutually exclusive"),
        ({"batch_size": 0}, "positive"),
    ],
)
def test_an_argument_that_cannot_be_honoured_is_an_error(options, words):
    with pytest.raises(ValueError, match=words):
        DataLoader(Noisy(), **options)


def test_what_a_stream_cannot_do_is_an_error():
    with pytest.raises(ValueError, match="shuffle"):
        DataLoader(Stream(), shuffle=True)
    with pytest.raises(TypeError, match="DataPipe"):
        DataLoader(data.datapipes.iter.IterableWrapper([1]))
    with pytest.raises(TypeError):
        len(DataLoader(Stream()))


def test_what_shapes_the_batches_cannot_be_set_later():
    with pytest.raises(ValueError, match="batch_size"):
        DataLoader(Noisy()).batch_size = 2
