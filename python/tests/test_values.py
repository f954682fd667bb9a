import gc
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch
from support import values

import millstream as ms

DTYPES = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "float16",
    "float32",
    "float64",
]


def through_a_map(value):
    return values(ms.items([{"value": value}]).map(dict), "value")[0]


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        -(2**63),
        2**70,
        0.1,
        "thrée\udcff",
        b"\0\xff",
        [],
        [1, 2],
        [0.5, 2.0],
        ["a", ""],
        [[1], []],
        (1, "a"),
        {"a": 1},
        np.float32(0.5),
        ms.File("a.png"),
        ms.Sparse([1], [2.0], 3),
    ],
    ids=ascii,
)
def test_values_come_back_as_they_went(value):
    back = through_a_map(value)
    assert back == value
    assert type(back) is type(value)


def test_arrays_of_any_layout_and_library_come_back_as_numpys():
    array = np.arange(6).reshape(2, 3)
    for given in (array.T, np.broadcast_to(array, (2, 2, 3)), array[:0], torch.tensor(array).T):
        back = through_a_map(given)
        assert type(back) is np.ndarray
        assert np.array_equal(back, np.asarray(given))
    assert isinstance(through_a_map(ms.Ragged(array[0])), ms.Ragged)
    assert isinstance(through_a_map(Path("a.png")), ms.File)


@pytest.mark.parametrize("lists", [[[], [0.5], [], [1.5, 2.5]], [[0.5], [], []], [[], []]])
def test_an_empty_list_fits_among_lists_of_floats(lists):
    (batch,) = ms.Loader(ms.items({"value": row} for row in lists), batch_size=4)
    assert [row.tolist() for row in ms.rows(batch, "value")] == lists


def test_an_empty_list_fits_among_lists_of_texts():
    samples = [{"tags": [], "n": 0}, {"n": 1, "tags": ["a", "bc"]}, {"tags": [], "n": 2}]
    (batch,) = ms.Loader(ms.items(samples), batch_size=3)
    assert bytes(batch["tags"]) == b"abc"
    assert batch["tags_offsets"].tolist() == [0, 0, 3, 3]
    assert batch["tags_inner_offsets"].tolist() == [0, 1, 3]
    with pytest.raises(ms.Error, match="ragged float64 here, but nested uint8"):
        list(ms.Loader(ms.items([*samples, {"tags": [0.5], "n": 3}]), batch_size=4))


def test_a_source_may_reuse_its_array():
    def numbers():
        array = np.zeros(1)
        for array[0] in range(100):
            yield {"value": array}

    (batch,) = ms.Loader(ms.source(numbers), batch_size=100)
    assert batch["value"].ravel().tolist() == list(range(100))


def test_a_map_sees_the_image_that_a_batch_would_hold(class_tree):
    images = ms.class_folders(class_tree).decode_image().normalize([0.5], [0.25], layout="chw")
    (plain,), (mapped,) = (ms.Loader(reader, 21) for reader in (images, images.map(dict)))
    assert plain["image"].shape == (21, 3, 24, 32)
    assert np.array_equal(plain["image"], mapped["image"])


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_arrives_in_every_library(dtype):
    array = np.arange(6).reshape(3, 2).astype(dtype)
    reader = ms.items({"value": row} for row in array)
    for arrays, to_numpy in [
        ("numpy", np.asarray),
        ("torch", np.asarray),
        ("dlpack", np.from_dlpack),
    ]:
        (batch,) = ms.Loader(reader, batch_size=3, arrays=arrays)
        assert to_numpy(batch["value"]).dtype == dtype
        assert np.array_equal(to_numpy(batch["value"]), array)


def test_bfloat16_arrives_in_torch():
    halves = torch.tensor([[0.5, 3e38]], dtype=torch.bfloat16)
    (batch,) = ms.Loader(ms.items([{"value": halves[0]}]).map(dict), batch_size=1, arrays="torch")
    assert torch.equal(batch["value"], halves)


def test_libraries_share_a_batchs_memory():
    (batch,) = ms.Loader(ms.range(4), batch_size=4, arrays="dlpack")
    assert (batch["index"].shape, batch["index"].dtype) == ((4,), "int64")
    torch.from_dlpack(batch["index"])[0] = 9
    assert np.from_dlpack(batch["index"]).tolist() == [9, 1, 2, 3]
    (batch,) = ms.Loader(ms.range(4), batch_size=4)
    assert batch["index"].flags.writeable
    assert not batch["index"].flags.owndata


@pytest.mark.parametrize("arrays", ["numpy", "torch"])
def test_a_batch_that_is_held_is_never_overwritten(arrays):
    loader = ms.Loader(ms.range(4000), batch_size=4, arrays=arrays)
    held = [batch["index"][1:] for number, batch in enumerate(loader) if number % 10 == 0]
    for batch in loader:
        batch["index"][:] = -1
    del loader
    assert [row.tolist() for row in held] == [[n + 1, n + 2, n + 3] for n in range(0, 4000, 40)]


def test_an_object_that_no_column_can_hold_is_named():
    with pytest.raises(ms.Error, match="items:1: batch: field 'pair' holds a tuple"):
        list(ms.Loader(ms.items([{"pair": (1, 2)}]), batch_size=1))


def test_objects_are_let_go_when_the_loop_is_left():
    class Token:
        pass

    alive = weakref.WeakSet()

    def make(index):
        alive.add(token := Token())
        return {"token": token, "index": index}

    next(iter(ms.Loader(ms.indexed(10_000, make).shuffle(100).select("index"))))
    assert not alive


def test_a_cycle_through_a_chain_is_collected():
    class Owner:
        def __init__(self):
            self.loader = ms.Loader(ms.range(10**9).map(self.same), on_skip=self.same)
            self.samples = iter(self.loader)
            next(self.samples)

        def same(self, sample):
            return sample

    owner = weakref.ref(Owner())
    # A call in progress holds the owner, until the chain has read as far ahead as it may.
    for _ in range(200):
        gc.collect()
        if owner() is None:
            return
    pytest.fail("the owner is still alive")
