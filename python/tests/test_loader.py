import itertools
import json
import pickle
import threading

import numpy as np
import pytest
from support import as_lists, values

import millstream as ms

SHUFFLED = ms.range(22).shuffle()


def photos(folder):
    return ms.class_folders(folder).shuffle().decode_image().random_resized_crop(8).random_flip()


def test_batches_do_not_depend_on_threads_or_memory(class_tree):
    first, *others = (
        as_lists(ms.Loader(photos(class_tree), batch_size=4, **options), "image")
        for options in ({"threads": 1}, {"threads": 2}, {"memory": 100_000, "chunk_size": 3})
    )
    assert others == [first, first]


def test_a_limit_that_is_too_low_names_what_is_needed():
    class Large:
        nbytes = 10**6

    with pytest.raises(ms.Error, match="shuffle: holding 5 samples needs .* but it is 2M"):
        values(ms.indexed(10, lambda _: {"large": Large()}).shuffle(5), memory=2 << 20)


def test_each_loop_is_the_next_epoch_unless_one_is_set():
    loader = ms.Loader(SHUFFLED, batch_size=4)
    unused = iter(loader)
    epochs = [as_lists(loader) for _ in range(3)]
    assert epochs[0] != epochs[1] != epochs[2]
    loader.set_epoch(0)
    assert next(iter(loader))["index"].tolist() == epochs[0][0]
    assert as_lists(loader) == epochs[1]
    loader.set_epoch(2)
    assert as_lists(unused) == epochs[2]


@pytest.mark.parametrize("stop", range(7))
@pytest.mark.parametrize("reader", [SHUFFLED, SHUFFLED.filter(bool)], ids=["length", "no length"])
def test_resuming_gives_the_rest_and_then_the_next_epoch(reader, stop):
    whole = ms.Loader(reader, batch_size=4, seed=5)
    expected = as_lists(whole) + as_lists(whole)
    first = ms.Loader(reader, batch_size=4, seed=5)
    seen = as_lists(itertools.islice(first, stop))

    second = ms.Loader(reader, batch_size=4)
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    assert second.state_dict() == first.state_dict()
    seen += as_lists(second)
    assert seen == expected[: 12 if stop == 6 else 6]
    assert second.state_dict() == {"seed": 5, "epoch": 2 if stop == 6 else 1, "position": None}


def test_a_state_is_the_same_inside_the_loop_after_it_and_after_resuming(class_tree):
    def states_after(count, state=None):
        inside, after = (ms.Loader(photos(class_tree), batch_size=4) for _ in range(2))
        for loader in (inside, after) if state else ():
            loader.load_state_dict(state)
        running = iter(inside)
        list(itertools.islice(running, count))
        list(itertools.islice(after, count))
        return [inside.state_dict(), after.state_dict()]

    direct = states_after(3)
    assert "items=3 samples=12" in direct[0]["position"]
    assert direct + states_after(2, states_after(1)[0]) == [direct[0]] * 4


def test_only_the_saved_epoch_keeps_its_position():
    loader = ms.Loader(SHUFFLED, batch_size=4)
    next(iter(loader))
    state = loader.state_dict()
    for epoch, length in [(0, 5), (1, 6)]:
        loader.load_state_dict(state)
        loader.set_epoch(epoch)
        assert len(as_lists(loader)) == length


def test_a_state_of_another_chain_or_other_data_is_refused():
    loader = ms.Loader(SHUFFLED, batch_size=4)
    next(iter(loader))
    for reader, message in [(ms.range(22), "another chain"), (ms.range(9).shuffle(), "other data")]:
        other = ms.Loader(reader, batch_size=4)
        other.load_state_dict(loader.state_dict())
        with pytest.raises(ms.Error, match=message):
            next(iter(other))


def on_ranks(ranks, reader, size=None, state=None, **options):
    """For each step, the batch of each rank."""
    loaders = [ms.Loader(reader, size, rank=r, ranks=ranks, **options) for r in range(ranks)]
    for loader in loaders if state else ():
        loader.load_state_dict(state)
    return list(zip(*map(as_lists, loaders), strict=True))


def test_ranks_divide_the_batches_of_one_process():
    whole = as_lists(ms.Loader(SHUFFLED, batch_size=6))
    steps = [(batch[0::3], batch[1::3], batch[2::3]) for batch in whole]
    assert on_ranks(3, SHUFFLED, 2) == on_ranks(3, SHUFFLED.batch(2).map(dict)) == steps
    assert len(ms.Loader(SHUFFLED, 2, rank=0, ranks=3)) == 4
    assert len(ms.Loader(SHUFFLED, 2, rank=0, ranks=3, drop_last=True)) == 3

    on_two = ms.Loader(SHUFFLED, batch_size=3, rank=1, ranks=2)
    next(iter(on_two))
    assert on_ranks(3, SHUFFLED, 2, on_two.state_dict()) == steps[1:]


def test_no_rank_has_an_empty_batch():
    assert on_ranks(3, ms.range(4), 1) == [([0], [1], [2]), ([3], [3], [3])]

    def fail_some(index):
        return {"index": index + 1 // (index not in (0, 2, 3)) - 1}

    def collate(group):
        return {"index": np.array([sample["index"] for sample in group["samples"]])}

    failing = ms.indexed(6, fail_some)
    for reader in (failing.batch(1), failing.group(1).map(collate)):
        assert on_ranks(2, reader, on_error="skip") == [([1], [1]), ([4], [5])]


def test_a_launchers_variables_give_the_rank_and_the_threads(monkeypatch):
    loader = ms.Loader(ms.range(4), batch_size=2)
    for name, value in [("RANK", "1"), ("WORLD_SIZE", "2"), ("LOCAL_WORLD_SIZE", "1000")]:
        monkeypatch.setenv(name, value)
    assert as_lists(loader) == [[1, 3]]
    assert loader.profile().threads == 1


def test_a_pickled_loader_goes_on_alike(class_tree):
    loader = ms.Loader(photos(class_tree).map(dict), batch_size=4, seed=3)
    next(iter(loader))
    assert as_lists(pickle.loads(pickle.dumps(loader)), "image") == as_lists(loader, "image")


def test_the_profile_outlasts_the_loop(class_tree):
    loader = ms.Loader(photos(class_tree), batch_size=4, timeline=True)
    list(loader)
    profile = loader.profile()
    assert (profile.samples, profile.skipped) == (21, 0)
    assert {stage.name: stage.items for stage in profile.stages}["random_flip"] == 21
    assert "limits the rate" in str(profile)
    assert "random_flip" in json.dumps(json.loads(profile.trace))


def test_a_long_wait_is_reported_can_be_limited_and_cancelled(caplog):
    released = threading.Event()
    stuck = ms.range(1).map(lambda sample: released.wait(30) and sample, name="stuck")
    try:
        with pytest.raises(TimeoutError, match="waited 0.2 s"):
            values(stuck, timeout=0.2, stall_after=0.05)
        assert "range:1: stuck: still waiting" in caplog.text
    finally:
        released.set()

    loader = ms.Loader(ms.range(2**62), batch_size=2)
    for number, _ in enumerate(loader):
        assert number == 0
        loader.cancel()
    assert "items=1 " in loader.state_dict()["position"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_size": 0}, "at least 1"),
        ({"batch_size": 1, "arrays": "jax"}, "'jax' is none of"),
        ({"batch_size": 1, "device": "cuda"}, "NumPy has no arrays on a GPU"),
        ({"batch_size": 1, "device": "tpu"}, "'tpu' is none of"),
        ({"arrays": "torch"}, "give a batch_size"),
        ({"drop_last": True}, "needs a batch_size"),
        ({"rank": 1}, "both rank and ranks"),
        ({"rank": 2, "ranks": 2}, "rank must be"),
        ({"rank": 0, "ranks": 2}, "the chain needs batch"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"on_error": "ignore"}, "'ignore' is none of 'fail', 'skip'"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        list(ms.Loader(ms.range(4), **options))
