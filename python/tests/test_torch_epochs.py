"""The same batches, exact resuming, ranks, and what the frameworks do to a loader."""

import itertools
import json
import os
import random

import numpy as np
import pytest
import torch
from torch.utils import data
from torch_support import Calling, Noisy, Stream, as_rank, children, rows

from millstream.torch import DataLoader, _order

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


def shuffled(batch_size=4, **options):
    return DataLoader(Noisy(), batch_size, shuffle=True, **{"seed": 1} | options)


def epoch_of(number, **options):
    loader = shuffled(**options)
    loader.set_epoch(number)
    return rows(loader)


def state_after(loader, batches):
    list(itertools.islice(loader, batches))
    return json.loads(json.dumps(loader.state_dict()))


def test_any_number_of_workers_gives_the_same_batches():
    expected = rows(shuffled())
    for workers in (1, 3):
        assert rows(shuffled(num_workers=workers)) == expected
    assert rows(shuffled(batch_size=7)) == expected
    assert sorted(row[0] for row in expected) == list(range(23))


def test_no_two_draws_are_alike():
    twice = DataLoader(Noisy(), 4, sampler=[3] * 20, seed=2)
    found = epoch_of(0) + epoch_of(1) + epoch_of(0, seed=3) + rows(twice)
    draws = [draw for row in found for draw in row[1:]]
    assert len(set(draws)) == len(draws)


def test_a_subset_is_seeded_for_each_sample():
    subset = data.Subset(Noisy(), range(3, 15))
    assert rows(DataLoader(subset, 3, seed=1)) == rows(DataLoader(subset, 4, seed=1))


def test_the_default_seed_comes_from_torch():
    def two_loaders(seed):
        torch.manual_seed(seed)
        return rows(shuffled(seed=None)), rows(shuffled(seed=None))

    first, second = two_loaders(7)
    assert first != second
    assert two_loaders(7) == (first, second)
    assert two_loaders(8)[0] != first


def test_the_training_loop_draws_the_same_with_any_number_of_workers():
    def draws(loader):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)
        return [(random.random(), np.random.rand(), torch.rand(1).item()) for _ in loader]

    quiet = data.DataLoader(range(23), 4)
    assert draws(shuffled()) == draws(shuffled(num_workers=1)) == draws(quiet)


class DrawsLazily:
    def __iter__(self):
        return (np.random.randint(12) + random.randrange(12) for _ in range(23))


def with_generator():
    return torch.Generator().manual_seed(5)


LOADERS = {
    "shuffled": lambda: DataLoader(Noisy(), 4, shuffle=True),
    "in workers": lambda: DataLoader(
        Noisy(), 4, shuffle=True, num_workers=2, persistent_workers=True
    ),
    "drop_last": lambda: DataLoader(Noisy(), 4, shuffle=True, drop_last=True),
    "generator": lambda: DataLoader(Noisy(), 4, shuffle=True, generator=with_generator()),
    "sampler's generator": lambda: DataLoader(
        Noisy(), 4, sampler=data.WeightedRandomSampler(range(23), 23, generator=with_generator())
    ),
    "global generators": lambda: DataLoader(Noisy(), 4, sampler=DrawsLazily()),
    "distributed": lambda: DataLoader(Noisy(), 2, sampler=data.DistributedSampler(range(23), 2, 1)),
    "batch sampler": lambda: DataLoader(Noisy(), batch_sampler=[[3], [1, 2, 9], [4, 4], [0]]),
    "stream": lambda: DataLoader(Stream(noisy=True), 4),
    "streams": lambda: DataLoader(Stream(noisy=True), 4, num_workers=2, persistent_workers=True),
}


@pytest.mark.parametrize("name", LOADERS)
def test_it_resumes_exactly_after_any_batch(name, monkeypatch):
    monkeypatch.setattr(_order, "_STRETCH_TASKS", 4)
    loader, seen, states = LOADERS[name](), [], []
    states.append(loader.state_dict())
    for epoch in range(3):
        for batch in loader:
            seen.append((epoch, rows([batch])))
            states.append(json.loads(json.dumps(loader.state_dict())))

    resumed = LOADERS[name]()
    for count, state in enumerate(states):
        resumed.load_state_dict(state)
        assert resumed.state_dict() == state
        rest = [(epoch, rows([batch])) for epoch in range(resumed.epoch, 3) for batch in resumed]
        assert rest == seen[count:]


def test_resuming_does_not_fetch_what_was_consumed():
    fetched = []
    loader = DataLoader(Calling(lambda index: fetched.append(index) or index), 4)
    loader.load_state_dict(state_after(DataLoader(Noisy(), 4), 5))
    list(loader)
    assert fetched == [20, 21, 22]


def test_a_sampler_may_go_on_for_ever():
    def endless():
        return DataLoader(Noisy(), 1, sampler=itertools.cycle(range(23)), seed=1)

    loader, resumed = endless(), endless()
    batches = iter(loader)
    list(itertools.islice(batches, 4200))
    resumed.load_state_dict(loader.state_dict())
    assert rows([next(iter(resumed))]) == rows([next(batches)])


def test_a_state_that_does_not_fit_is_refused():
    state = state_after(shuffled(), 2)
    with pytest.raises(ValueError, match="23 samples, and this one has 24 samples"):
        DataLoader(Noisy(24), 4).load_state_dict(state)
    with pytest.raises(ValueError, match="0 generators"):
        shuffled(generator=with_generator()).load_state_dict(state)
    with pytest.raises(ValueError, match="no state of a DataLoader"):
        shuffled().load_state_dict({"epoch": 1})
    with pytest.raises(ValueError, match="1 stream in batches of 4, and this one has 2 streams"):
        DataLoader(Stream(), 4, num_workers=2).load_state_dict(
            state_after(DataLoader(Stream(), 4), 1)
        )

    in_order = DataLoader(Noisy(), 4)
    in_order.load_state_dict(state)
    with pytest.raises(ValueError, match="another order"):
        next(iter(in_order))


def test_two_loops_over_one_loader_are_two_epochs():
    loader = shuffled(num_workers=1, persistent_workers=True)
    first, second = zip(*zip(loader, loader))
    assert (rows(first), rows(second)) == (epoch_of(0), epoch_of(1))


# Ranks.


def on_ranks(monkeypatch, ranks, action):
    found = []
    for rank in range(ranks):
        as_rank(monkeypatch, rank, ranks)
        found.append(action())
    as_rank(monkeypatch, 0, 1)
    return found


@pytest.mark.parametrize("ranks", [2, 3, 5])
@pytest.mark.parametrize("size", [1, 2, 4])
def test_ranks_get_equally_many_batches_and_none_is_empty(monkeypatch, ranks, size):
    def epoch():
        loader = DataLoader(range(count), size, drop_last=drop_last)
        batches = [batch.tolist() for batch in loader]
        assert len(batches) == len(loader)
        return batches

    for count, drop_last in itertools.product(range(1, 24), (False, True)):
        shares = on_ranks(monkeypatch, ranks, epoch)
        batches = [batch for share in shares for batch in share]
        seen = sorted(index for batch in batches for index in batch)
        assert len({len(share) for share in shares}) == 1
        assert all(1 <= len(batch) <= size for batch in batches)
        if drop_last:
            assert seen == list(range(count - count % (size * ranks)))
        elif size > 1 and count >= ranks:
            assert seen == list(range(count))
        else:
            assert set(seen) == set(range(count)) and len(seen) < count + ranks


def test_a_sample_is_the_same_on_any_rank_and_a_state_serves_any_number(monkeypatch):
    def begun():
        loader = shuffled(seed=None)
        return rows(itertools.islice(loader, 1)), loader.state_dict()

    def rest():
        loader = shuffled(batch_size=2, seed=None)
        loader.load_state_dict(state)
        return rows(loader)

    (first, state), (second, other_state) = on_ranks(monkeypatch, 2, begun)
    assert state == other_state
    later = [row for share in on_ranks(monkeypatch, 3, rest) for row in share]
    assert sorted(first + second + later) == sorted(epoch_of(0, seed=0))


def test_torch_distributed_tells_the_rank(monkeypatch):
    loader = DataLoader(range(8), 2)  # Frameworks often start the group later.
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "get_rank", lambda: 1)
    monkeypatch.setattr(torch.distributed, "get_world_size", lambda: 2)
    assert [batch.tolist() for batch in loader] == [[1, 3], [5, 7]]
    assert "rank 1 of 2" in loader.explain()


def test_a_distributed_sampler_is_not_divided_again(monkeypatch):
    def share(rank, ranks, state=None):
        as_rank(monkeypatch, rank, ranks)
        loader = DataLoader(Noisy(24), 2, sampler=data.DistributedSampler(range(24), ranks, rank))
        if state:
            loader.load_state_dict(state)
        return loader

    whole = rows(share(0, 2)) + rows(share(1, 2))
    assert [row[0] for row in whole[12:]] == list(data.DistributedSampler(range(24), 2, 1))
    state = state_after(share(0, 2), 3)
    rest = [row for rank in range(3) for row in rows(share(rank, 3, state))]
    assert sorted(rest) == sorted(whole[6:12] + whole[18:])
    with pytest.raises(ValueError, match="does not divide"):
        rows(share(0, 5, state))
    with pytest.raises(ValueError, match="already divides"):
        len(DataLoader(Noisy(), sampler=data.DistributedSampler(range(23), 2, 0), shard=True))


def test_an_unknown_sampler_or_a_stream_is_divided_only_on_request(monkeypatch):
    def listed(dataset, **options):
        return [batch.tolist() for batch in DataLoader(dataset, **options)]

    as_rank(monkeypatch, 1, 2)
    with pytest.warns(UserWarning, match="shard=True"):
        assert listed(range(9), batch_size=2, sampler=[4, 5, 6, 7]) == [[4, 5], [6, 7]]
    with pytest.warns(UserWarning, match="shard=True"):
        assert listed(Stream(), batch_size=30) == [list(range(23))]
    assert listed(range(9), batch_size=2, sampler=[4, 5, 6, 7], shard=True) == [[5, 7]]
    assert listed(range(9), batch_sampler=[[0], [1, 2], [3], [4]], shard=True) == [[1, 2], [4]]
    assert listed(Stream(), batch_size=30, shard=True) == [list(range(1, 23, 2))]
    assert listed(range(3), batch_size=3, shard=False) == [[0, 1, 2]]
    first, second = on_ranks(monkeypatch, 2, lambda: rows(shuffled(shard=False)))
    assert first != second


class DividesAShuffle(data.IterableDataset):
    def __init__(self, part, shuffle):
        self.part, self.shuffle = part, shuffle

    def __iter__(self):
        return iter(self.shuffle(100).tolist()[self.part() :: 2])


@pytest.mark.parametrize("as_sampler", [False, True])
def test_equally_seeded_ranks_can_divide_one_shuffle(monkeypatch, as_sampler):
    def share(seed):
        torch.manual_seed(seed())
        own = DividesAShuffle(rank, torch.randperm)
        options = {"dataset": range(100), "sampler": own} if as_sampler else {"dataset": own}
        return list(DataLoader(**options, batch_size=None, shard=False))

    def rank():
        return int(os.environ["RANK"])

    first, second = on_ranks(monkeypatch, 2, lambda: share(lambda: 7))
    assert sorted(first + second) == list(range(100))
    first, second = on_ranks(monkeypatch, 2, lambda: share(rank))
    assert sorted(first + second) != list(range(100))


def test_equally_seeded_workers_can_divide_one_shuffle():
    stream = DividesAShuffle(lambda: data.get_worker_info().id, np.random.permutation)
    loader = DataLoader(stream, None, num_workers=2, worker_init_fn=lambda _: np.random.seed(1))
    assert sorted(loader) == list(range(100))


def test_a_peek_disturbs_neither_the_state_nor_a_distributed_sampler():
    loader = shuffled()
    batches = iter(loader)
    next(batches), next(iter(loader)), next(batches)
    assert (loader.epoch, loader.state_dict()["position"]) == (0, 8)

    sampler = data.DistributedSampler(range(23), 2, 0)
    expected, loader = list(sampler), DataLoader(range(23), None, sampler=sampler)
    held = iter(loader)
    next(held)
    sampler.set_epoch(0)
    assert list(loader) == expected


class KnowsItsEpoch(Noisy):
    epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __getitem__(self, index):
        return self.epoch


def test_the_epoch_of_a_data_set_reaches_persistent_workers_and_a_resumed_loader():
    loader = DataLoader(KnowsItsEpoch(), None, num_workers=1, persistent_workers=True)
    assert set(loader) == {0}
    loader.set_epoch(3)
    assert next(iter(loader)) == 3
    resumed = DataLoader(KnowsItsEpoch(), None)
    resumed.load_state_dict(loader.state_dict())
    assert list(resumed) == [3] * 22


# What the frameworks do.


def test_it_is_no_subclass_but_has_what_frameworks_read():
    dataset = Noisy()
    loader = DataLoader(dataset, 4, shuffle=True)
    assert not isinstance(loader, data.DataLoader)
    assert (loader.dataset, loader.batch_size, len(loader), len(iter(loader))) == (dataset, 4, 6, 6)
    assert isinstance(loader.sampler, data.RandomSampler) and len(loader.sampler) == 23
    assert loader.batch_sampler.sampler is loader.sampler and len(loader.batch_sampler) == 6


def test_the_loader_and_its_sampler_both_take_the_epoch():
    loader = shuffled()
    for epoch in (4, 4, 2):
        loader.sampler.set_epoch(epoch)
        assert rows(loader) == epoch_of(epoch)
    assert epoch_of(4) != epoch_of(2)


def test_set_epoch_repeats_an_epoch_of_a_generator_and_reaches_the_data_set():
    loader = shuffled(generator=with_generator())
    told = []
    loader.dataset.set_epoch = told.append
    first = rows(loader)
    loader.set_epoch(0)
    assert rows(loader) == first and told == [0]


def test_a_finished_or_abandoned_epoch_is_followed_by_the_next():
    loader = shuffled()
    assert rows(loader) == epoch_of(0)
    assert rows([next(iter(loader))]) == epoch_of(1)[:4]
    held = iter(loader)
    assert rows([next(held)]) == epoch_of(2)[:4]
    assert rows(loader) == epoch_of(3)


def test_a_distributed_sampler_follows_the_epochs_or_leads_them():
    sampler, reference = (data.DistributedSampler(range(23), 2, 0) for _ in range(2))
    loader = DataLoader(range(23), None, sampler=sampler)
    for tell, epoch in ((None, 0), (None, 1), (sampler, 1), (sampler, 7), (None, 8), (loader, 3)):
        if tell is not None:
            tell.set_epoch(epoch)
        reference.set_epoch(epoch)
        assert list(loader) == list(reference)


def test_iter_is_free_and_the_epoch_is_fixed_at_the_first_next():
    before, loader = children(), shuffled(num_workers=2)
    iter(loader)
    batches = iter(loader)
    assert children() == before and loader.epoch == 0
    loader.sampler.set_epoch(5)
    assert rows(batches) == epoch_of(5)


@pytest.mark.parametrize("through_sampler", [False, True])
def test_set_epoch_of_the_saved_epoch_keeps_a_loaded_position(through_sampler):
    saving = shuffled()
    saving.set_epoch(3)
    state = state_after(saving, 2)
    for epoch, expected in ((3, epoch_of(3)[8:]), (4, epoch_of(4))):
        loader = shuffled(seed=None)
        loader.load_state_dict(state)
        batches = iter(loader)
        (loader.sampler if through_sampler else loader).set_epoch(epoch)
        assert rows(batches) == expected


@pytest.mark.parametrize("dataset", [Noisy(), Stream(noisy=True)])
def test_a_state_after_the_last_batch_is_the_start_of_the_next_epoch(dataset):
    loader = DataLoader(dataset, 4, num_workers=1)
    batches = iter(loader)
    for _ in range(6):  # It never sees StopIteration.
        next(batches)
    state = loader.state_dict()
    assert (state["epoch"], state["position"]) == (1, 0)
