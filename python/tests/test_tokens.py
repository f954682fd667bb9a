import pickle
from pathlib import Path

import numpy as np
import pytest

import millstream as ms


def rows_of(loader):
    return np.concatenate([batch["tokens"] for batch in loader])


def test_windows_are_those_of_a_memmap_in_a_new_order_each_epoch(tmp_path):
    np.random.default_rng(0).integers(0, 2**16, 5000, np.uint16).tofile(tmp_path / "train.bin")
    tokens = np.memmap(tmp_path / "train.bin", np.uint16, "r")
    expected = [tokens[i : i + 33].tolist() for i in range(0, 5000 - 32, 32)]
    windows = ms.token_windows(tmp_path / "train.bin", 33, stride=32, stored=np.uint16)
    assert [sample["tokens"].tolist() for sample in ms.Loader(windows)] == expected

    loader = ms.Loader(pickle.loads(pickle.dumps(windows.shuffle())), batch_size=10)
    first, second = rows_of(loader), rows_of(loader)
    assert (len(loader), first.dtype) == (16, np.int64)
    assert first.tolist() != second.tolist()
    assert sorted(first.tolist()) == sorted(second.tolist()) == sorted(expected)


def test_a_huge_file_has_a_length_and_a_first_batch_at_once(tmp_path):
    with (tmp_path / "huge.bin").open("wb") as file:
        file.truncate(2**38)
    windows = ms.token_windows(tmp_path / "huge.bin", 2, stored="uint16").shuffle()
    loader = ms.Loader(windows, batch_size=4, memory=2**20)
    assert len(loader) == 2**34
    assert next(iter(loader))["tokens"].shape == (4, 2)


def test_a_mixture_is_divided_among_ranks(tmp_path):
    np.save(tmp_path / "web.npy", np.arange(1000, dtype=np.uint32))
    np.save(tmp_path / "code.npy", np.arange(-50, 0))
    mixed = ms.mix_tokens([(tmp_path / "w*", 3), ([tmp_path / "code.npy"], 1)], 5, count=80)
    whole = rows_of(ms.Loader(mixed, batch_size=8))
    assert (whole[:, 0] < 0).sum() == 20
    loader = ms.Loader(mixed, batch_size=4, rank=1, ranks=2)
    assert len(loader) == 10
    assert rows_of(loader).tolist() == whole[1::2].tolist()


def test_the_type_of_a_bare_file_must_be_given(tmp_path):
    (tmp_path / "train.bin").write_bytes(bytes(8))
    with pytest.raises(ms.Error, match="no header"):
        ms.token_windows(tmp_path / "train.bin", 2)
    with pytest.raises(ValueError, match="'>u2' is none of"):
        ms.token_windows(tmp_path / "train.bin", 2, stored=">u2")


def test_lists_and_arrays_are_packed():
    documents = [[1, 2], [], np.array([3, 4, 5], np.uint16), ms.Ragged(np.array([6]))]
    rows = ms.items({"ids": ids} for ids in documents).pack_tokens(4, field="ids", pad=9)
    (batch,) = ms.Loader(rows, batch_size=2)
    assert {name: column.tolist() for name, column in batch.items()} == {
        "tokens": [[1, 2, 3, 4], [5, 6, 9, 9]],
        "documents": [[1, 1, 2, 2], [1, 2, 0, 0]],
        "positions": [[0, 1, 0, 1], [0, 0, 0, 1]],
    }


def test_the_manuals_packed_rows():
    documents = ms.items([{"input_ids": [7, 8, 9]}, {"input_ids": [4, 5, 6, 7]}])
    (batch,) = ms.Loader(documents.pack_tokens(6, field="input_ids", end=2), 2)
    page = (Path(__file__).parents[2] / "docs/reference/shards.md").read_text()
    for name, column in batch.items():
        first, second = (" ".join(map(str, row)) for row in column)
        assert f"| `{name}` | {first} | {second} |" in page
