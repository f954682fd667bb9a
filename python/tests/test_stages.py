import threading

import numpy as np
import pytest
from support import as_lists, values

import millstream as ms

TEN = ms.range(10)


@pytest.mark.parametrize(
    ("reader", "expected", "has_length"),
    [
        (TEN.take(3), [0, 1, 2], True),
        (TEN.skip(8).prefetch(), [8, 9], True),
        (TEN.skip(11), [], True),
        (TEN.shard(1, 4), [1, 5, 9], True),
        (TEN.shard(2, 4), [2, 6], True),
        (ms.range(2).repeat(2), [0, 1, 0, 1], True),
        (ms.range(2).repeat().take(3), [0, 1, 0], True),
        (ms.chain(ms.range(2), ms.range(1)), [0, 1, 0], True),
        (ms.zip_shortest(TEN, ms.range(2, field="b"), ms.range(3, field="c")), [0, 1], True),
        (TEN.map(lambda sample: {"index": -sample["index"]}).take(2), [0, -1], True),
        (TEN.filter(lambda sample: sample["index"] % 4 == 0), [0, 4, 8], False),
        (ms.range(3).flat_map(lambda sample: [sample] * sample["index"]), [1, 2, 2], False),
    ],
)
def test_stages_give_their_samples_and_know_their_length(reader, expected, has_length):
    assert values(reader) == expected
    if has_length:
        assert len(ms.Loader(reader)) == len(expected)
    else:
        with pytest.raises(TypeError, match="no length"):
            len(ms.Loader(reader))


def test_mix_draws_by_weight():
    zeros, ones = (ms.items([{"index": number}]).repeat() for number in (0, 1))
    assert np.mean(values(ms.mix([zeros, ones], [1, 3]).take(2000))) == pytest.approx(
        0.75, abs=0.04
    )


def test_zip_refuses_unequal_lengths_and_equal_names():
    with pytest.raises(ms.Error, match="input 2 ended after 2 samples"):
        values(ms.zip(TEN, ms.range(2, field="other")))
    with pytest.raises(ms.Error, match="two fields are named 'index'"):
        values(ms.zip(TEN, TEN))


def test_batches_have_stages_of_their_own():
    doubled = (
        TEN.batch(3).skip(1).map(lambda batch: {"index": batch["index"] * 2}).take(2).repeat(2)
    )
    loader = ms.Loader(doubled)
    assert as_lists(loader) == [[6, 8, 10], [12, 14, 16]] * 2
    assert len(loader) == 4
    assert values(ms.range(3).group(2), "samples") == [[{"index": 0}, {"index": 1}], [{"index": 2}]]


def test_buckets_hold_samples_of_like_length():
    lists = ms.items({"words": [7] * length} for length in (1, 5, 2, 6))
    loader = ms.Loader(lists.bucket(2, "words", [2]).pad("words"))
    assert as_lists(loader, "words_lengths") == [[1, 2], [5, 6]]


def test_a_random_maps_key_follows_from_seed_epoch_and_sample():
    keyed = ms.range(50).map(lambda sample, key: sample | {"key": str(key)}, random=True)
    keys = values(keyed, "key", threads=1)
    assert len(set(keys)) == 50
    assert keys == values(keyed, "key", threads=2, chunk_size=3)
    assert keys[20:] == values(keyed.skip(20), "key")
    assert not set(keys) & set(values(keyed, "key", seed=1))
    loader = ms.Loader(keyed)
    loader.set_epoch(1)
    assert not set(keys) & {sample["key"] for sample in loader}


def test_blocking_calls_wait_together_and_keep_their_threads_values():
    together = threading.Barrier(16, timeout=30)
    local = threading.local()

    def wait(sample):
        # Later calls could not all meet, since the read-ahead may end among them.
        if sample["index"] < together.parties:
            together.wait()
        local.calls = getattr(local, "calls", 0) + 1
        return sample | {"calls": local.calls}

    samples = list(ms.Loader(ms.range(160).map(wait, blocking=True), threads=1, chunk_size=1))
    assert [sample["index"] for sample in samples] == list(range(160))
    assert max(sample["calls"] for sample in samples) > 1


def test_a_source_hands_on_each_sample_before_it_waits_for_the_next():
    taken = threading.Semaphore(0)

    def numbers():
        for number in range(200):
            yield {"index": number}
            assert taken.acquire(timeout=30)

    for number, sample in enumerate(ms.Loader(ms.source(numbers))):
        assert sample == {"index": number}
        taken.release()


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_cache_spares_the_maps_before_it(class_tree, tmp_path, on_disk):
    calls = []

    def darken(sample):
        calls.append(1)
        return sample | {"image": sample["image"] // 2}

    def spoil(sample):
        sample["image"] += 1
        return sample

    made = ms.class_folders(class_tree).shuffle().decode_image().map(darken, version="1")
    cached = ms.Loader(made.cache(tmp_path if on_disk else None).map(spoil), batch_size=8)
    epochs = [as_lists(cached, "image") for _ in range(2)]
    assert len(calls) == 21
    plain = ms.Loader(made.map(spoil), batch_size=8)
    assert epochs == [as_lists(plain, "image") for _ in range(2)]


def test_a_cache_is_refused_after_a_random_map():
    with pytest.raises(ValueError, match="cache: it follows jitter"):
        TEN.map(lambda sample, key: sample, name="jitter", random=True).cache()
