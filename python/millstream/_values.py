"""What the fields of a sample and the columns of a batch can hold, beyond Python's own types."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

Sample: TypeAlias = dict[str, Any]
"""A dict of a sample's fields, or of a batch's arrays, keyed by their names."""

AnyPath: TypeAlias = str | os.PathLike[str]


class File(str):
    """The path or URL of a file that `Reader.decode_image` or `Reader.read_file` will read.

    It is a subclass of str. In a sample, a plain str is text, and a `pathlib.Path` becomes a
    `File`. No batch can hold one.
    """

    __slots__ = ()


class Ragged(np.ndarray[Any, Any]):
    """A NumPy array whose length may differ from sample to sample, as `Ragged([1, 2, 3])`.

    In a batch it becomes a ragged column: the values of all rows end to end, with `<name>_offsets`
    to tell where each row starts. A plain array must have the same shape in every sample.
    """

    def __new__(cls, values: ArrayLike, dtype: DTypeLike | None = None) -> Self:
        return np.asarray(values, dtype).view(cls)


@dataclass(frozen=True)
class Sparse:
    """A field that holds a vector of which most elements are zero.

    In a batch it becomes a CSR matrix: the values under the field's name, with `<name>_indices` and
    `<name>_offsets`.
    """

    indices: Sequence[int]
    """The places of the elements that are not zero, each from 0 to `width` - 1."""
    values: Sequence[float]
    """The element at each of the indices, which is stored as float32."""
    width: int
    """The length of the whole vector."""


def rows(batch: Mapping[str, Any], column: str) -> list[Any]:
    """Cuts a ragged column of a batch into one array for each sample, with no copy."""
    values = batch[column]
    if f"{column}_offsets" not in batch:
        raise ValueError(f"the column {column!r} is not ragged, so batch[{column!r}] has its rows")
    return [values[start:end] for start, end in pairwise(batch[f"{column}_offsets"].tolist())]


def texts(batch: Mapping[str, Any], column: str) -> list[str]:
    """Returns the str of each sample, from a column of a batch that was made from text."""
    return [bytes(row.tolist()).decode(errors="surrogateescape") for row in rows(batch, column)]


def simplified(value: object) -> object:
    """Brings a field's value to a type that the binding knows, if there is one."""
    if isinstance(value, os.PathLike):
        return File(os.fsdecode(value))
    if isinstance(value, np.number | np.bool_):
        return np.asarray(value)
    return value


def size_of(value: object) -> int:
    """What an object that is only carried along counts for in the memory limit."""
    size = getattr(value, "nbytes", None)
    return size if isinstance(size, int) else sys.getsizeof(value)
