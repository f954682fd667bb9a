from pathlib import Path

import numpy as np

import millstream as ms

STORED = Path(__file__).parents[2] / "tests/stored/0.1"
WORDS = STORED / "words/labels.txt"
DIGITS = STORED / "digits-images-idx3-ubyte.gz"
CLICKS = STORED / "clicks"


def column(batches, name, **options):
    return np.concatenate([batch[name] for batch in ms.Loader(batches, **options)])


def test_image_batches_are_those_of_the_chain(class_tree):
    chain = ms.glob_files(class_tree / "*/*.png").decode_image(color="gray").resize((8, 12))
    ready = ms.image_batches(class_tree, 4, size=(8, 12), color="gray")
    assert np.array_equal(column(ready, "image"), column(chain.batch(4), "image"))
    augmented = ms.image_batches([class_tree], 4, size=(8, 12), color="gray", augment=True)
    assert not np.array_equal(column(augmented, "image"), column(ready, "image"))


def test_ocr_batches_are_those_of_the_chain():
    words = ms.label_list(WORDS)
    dictionary = ms.LabelDictionary.build(words)
    images = words.decode_image(color="gray", exact=True).resize((46, 173))
    chain = images.encode_label(dictionary).batch(4)
    ready = ms.ocr_batches(WORDS, dictionary, 4)
    for name in ("image", "label"):
        assert np.array_equal(column(ready, name), column(chain, name))
    distorted = ms.ocr_batches(WORDS, dictionary, 4, augment=True)
    assert not np.array_equal(column(distorted, "image"), column(ready, "image"))


def test_mnist_batches_are_scaled_and_shared_among_ranks():
    labels = column(ms.mnist(DIGITS).batch(4), "label")
    ready = ms.mnist_batches(DIGITS, 2)
    assert np.array_equal(column(ready, "label"), labels)
    pixels = column(ready, "pixel")
    assert (pixels.shape, pixels.min()) == ((len(labels), 784), -1)
    firsts = [next(iter(ms.Loader(ready, rank=rank, ranks=2)))["label"] for rank in range(2)]
    assert sorted(np.concatenate(firsts)) == sorted(labels[:4])


def test_a_table_gives_the_samples_of_its_prepared_lines():
    lines = ms.ctr_lines(CLICKS / "train.txt", CLICKS / "data.meta.txt")
    rows = ms.table_rows(STORED / "avazu.csv", CLICKS / "data.encoders.txt")
    prepared, raw = list(ms.Loader(lines)), list(ms.Loader(rows))
    assert prepared
    assert all(sample in raw for sample in prepared)
    ready = ms.ctr_batches(CLICKS / "train.txt", CLICKS / "data.meta.txt", 8)
    for name in ("dnn_input_indices", "lr_input", "click"):
        assert np.array_equal(column(ready, name), column(lines.batch(8), name))


def test_gnr_batches_hold_every_question():
    folder = STORED / "questions/train"
    loader = ms.Loader(ms.gnr_batches(folder, 2))
    assert sum(len(loader.origins()) for _ in loader) == len(list(folder.iterdir()))
