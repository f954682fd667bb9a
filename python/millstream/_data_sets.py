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
    """Words drawn in grey as "image", with their text as "label". Each epoch has new ones.

    `fonts` are font files or folders of them. The text is one of `words`, or else a random string
    over `alphabet`. With `scene`, the words look as if they were cut from photographs.
    """
    arguments = (count, _listed(fonts), alphabet, min_length, max_length, font_size, words, scene)
    return Reader(_core.rendered_words, arguments, partial(int, count))


@explained
def idx_images(path: AnyPath) -> Reader:
    """Each "image" of an IDX file or a CSV file of pixels, which is read at once."""
    return Reader(_core.idx_images, (path,), "counted")


@explained
def mnist(images: AnyPath) -> Reader:
    """Each "image" and "label" of an IDX file or a CSV file of pixels, which is read at once.

    An IDX file's labels are in the file that is named alike beside it.
    """
    return Reader(_core.mnist, (images,), "counted")


@explained
def ctr_lines(path: AnyPath, meta: AnyPath, *, clicks: Clicks = "binary") -> Reader:
    """Click-through samples, with the `Sparse` fields "dnn_input" and "lr_input", and "click".

    `meta` is the file that gives the two widths, as `millstream prepare table` writes it.
    """
    return Reader(_core.ctr_lines, (path, meta, clicks))


@explained
def table_rows(table: AnyPath, encoder: AnyPath, *, clicks: Clicks = "binary") -> Reader:
    """The rows of a CSV, TSV or Parquet file, as `ctr_lines` would give them.

    `encoder` is the file data.encoders.txt that `millstream prepare table` writes.
    """
    return Reader(_core.table_rows, (table, encoder, clicks))


@explained
def squad_questions(path: AnyPath, *, answers: bool = True) -> Reader:
    """The questions of a SQuAD file, which is read at once. Without `answers`, it needs none.

    The fields are "id", "context", "question", "answers", and "answer_start" in bytes of UTF-8.
    """
    return Reader(_core.squad_questions, (path, answers), "counted")
