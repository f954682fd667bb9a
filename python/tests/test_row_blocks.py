"""Rows that travel in blocks must give what the same records do one by one."""

import struct

import numpy as np
import pytest

import millstream as ms

ROWS = 50


def digits(folder):
    pixels = np.random.default_rng(0).integers(0, 256, ROWS * 15, np.uint8)
    labels = [-1 if row == 17 else 100 * row for row in range(ROWS)]
    (folder / "labels").write_bytes(struct.pack(f">2I{ROWS}i", 0xC01, ROWS, *labels))
    (folder / "images").write_bytes(struct.pack(">4I", 0x803, ROWS, 3, 5) + pixels.tobytes())
    return ms.mnist(folder / "images")


def images(folder):
    digits(folder)
    return ms.idx_images(folder / "images")


def features(folder):
    np.save(folder / "x.npy", np.arange(ROWS * 6, dtype=np.int16).reshape(ROWS, 2, 3))
    return ms.npy_rows(folder / "x.npy", field="x")


def clicks(folder):
    lines = [f"{row} 3\t{row % 9}:0.5 8:1\t{row % 2}\n" for row in range(ROWS)]
    lines[5], lines[17] = "2\t\t0\n", "2\t9:1\t0\n"
    (folder / "clicks.txt").write_text("".join(lines))
    (folder / "meta.txt").write_text("dnn_input_dim: 99\nlr_input_dim: 9\n")
    return ms.ctr_lines(folder / "clicks.txt", folder / "meta.txt")


def story_of(reader, **options):
    """All that a loop can see, and the names of the stages that ran."""
    story = []
    loader = ms.Loader(
        reader, 4, on_error="skip", on_skip=lambda error: story.append(str(error)), **options
    )
    for batch in loader:
        story += [(name, array.dtype, array.tolist()) for name, array in batch.items()]
        story += [loader.origins(), loader.state_dict()]
    return story, {stage.name for stage in loader.profile().stages}


@pytest.mark.parametrize("source", [digits, images, features, clicks])
@pytest.mark.parametrize("shuffle", [1, 7, None])
@pytest.mark.parametrize("share", [{}, {"rank": 1, "ranks": 3}])
def test_blocks_give_the_batches_errors_and_states_of_records(tmp_path, source, shuffle, share):
    rows = source(tmp_path).shuffle(shuffle)
    fast, stages = story_of(rows, **share)
    # A prefetch changes no byte and no state, but needs single records.
    plain, plain_stages = story_of(rows.prefetch(), **share)
    assert fast == plain
    assert "to_record" in plain_stages - stages


@pytest.mark.parametrize("layout", ["hwc", "chw"])
@pytest.mark.parametrize("shuffles_first", [False, True])
def test_digits_stay_in_blocks_through_normalize(tmp_path, layout, shuffles_first):
    rows = digits(tmp_path).shuffle() if shuffles_first else digits(tmp_path)
    rows = rows.normalize(mean=[0.1307], std=[0.3081], layout=layout)
    rows = rows if shuffles_first else rows.shuffle()
    fast, stages = story_of(rows)
    assert fast == story_of(rows.prefetch())[0]
    assert "normalize" not in stages


def test_digits_that_are_normalized_in_other_ways_travel_singly(tmp_path):
    digits(tmp_path)
    pictures = ms.idx_images(tmp_path / "images")
    (halves,) = ms.Loader(pictures.normalize(dtype="float16"), ROWS)
    assert halves["image"].dtype == np.float16
    with pytest.raises(ms.Error, match="the image is grey"):
        list(ms.Loader(pictures.normalize(mean=[0.1, 0.2, 0.3]), 4))
    with pytest.raises(ms.Error, match="normalize"):
        list(ms.Loader(pictures.normalize().normalize(), 4))
