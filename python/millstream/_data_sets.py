"""The sources for the data of particular tasks."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from . import _core
from ._calls import explained
from ._reader import Reader
from ._sources import _listed
from ._values import AnyPath

Clicks = Literal["binary", "real", "ignored"]


@explained
def rendered_words(
    count: int,
    fonts: AnyPath | Sequence[AnyPath],
    *,
    words: Sequence[str] | None = None,
    alphabet: str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
    min_length: int = 3,
    max_length: int = 8,
    font_size: int = 32,
    scene: bool = False,
) -> Reader:
    """Renders `count` words, each as a grey uint8 "image" with its text as "label".

    Each seed and epoch gives new images. The fonts are read during this call.

    Args:
        fonts: Font files, or folders of them.
        words: The texts to choose from. By default each text is a random string.
        alphabet: The symbols of the random strings.
        min_length: The fewest symbols in a random string.
        max_length: The most symbols in a random string.
        font_size: The size of the font, in pixels.
        scene: Makes the words look as if they were cut from photographs.
    """
    arguments = (count, _listed(fonts), alphabet, min_length, max_length, font_size, words, scene)
    return Reader(_core.rendered_words, arguments, partial(int, count))


@explained
def idx_images(path: AnyPath) -> Reader:
    """Gives each image of an IDX file, or of a CSV file of pixels, as the grey uint8 "image".

    The file may be gzipped, and is read into memory during this call. Use `mnist` to get the labels
    too.
    """
    return Reader(_core.idx_images, (path,), "counted")


@explained
def mnist(images: AnyPath) -> Reader:
    """Gives each digit of an IDX or CSV file in MNIST's layout, as "image" and the int "label".

    An image is grey uint8. The file may be gzipped, and is read into memory during this call. The
    labels of an IDX file come from the file beside it whose name has "labels" in place of "images",
    and "idx1" in place of "idx3".

    The reader is fastest when `batch` follows it with at most one `shuffle` and a `normalize` to
    float32 between them.
    """
    return Reader(_core.mnist, (images,), "counted")


@explained
def ctr_lines(path: AnyPath, meta: AnyPath, *, clicks: Clicks = "binary") -> Reader:
    """Reads prepared click-through samples, with the fields "dnn_input", "lr_input" and "click".

    The first two are `Sparse`, and "click" is the label.

    Args:
        path: A file of samples, such as the train.txt that `millstream prepare table` writes.
        meta: The file from the same command that gives the widths of the two inputs.
        clicks: Whether a label must be 0 or 1 ("binary"), may be any finite number ("real"), or may
            be absent ("ignored"), in which case "click" is 0.
    """
    return Reader(_core.ctr_lines, (path, meta, clicks))


@explained
def table_rows(table: AnyPath, encoder: AnyPath, *, clicks: Clicks = "binary") -> Reader:
    """Encodes each row of a CSV, TSV or Parquet file as a click-through sample.

    A sample has the `Sparse` fields "dnn_input" and "lr_input", and its label as "click". The
    manual's page "Tables" says how the columns are read.

    Args:
        encoder: The file data.encoders.txt that `millstream prepare table` writes.
        clicks: Whether a label must be 0 or 1 ("binary"), may be any finite number ("real"), or may
            be absent ("ignored"), in which case "click" is 0.
    """
    return Reader(_core.table_rows, (table, encoder, clicks))


@explained
def squad_questions(path: AnyPath, *, answers: bool = True) -> Reader:
    """Gives each question of a SQuAD file, which is read into memory during this call.

    The fields are the texts "id", "context" and "question", the list of texts "answers", and
    "answer_start", which is an offset into the context in bytes of UTF-8.

    Args:
        answers: Set it to False for a file whose questions have no answers.
    """
    return Reader(_core.squad_questions, (path, answers), "counted")
