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
"""A sample's fields, or a batch's arrays, by name."""

AnyPath: TypeAlias = str | os.PathLike[str]


class File(str):
    """The path of a file that `read_file` or `decode_image` will read. A plain str is text."""

    __slots__ = ()


class Ragged(np.ndarray[Any, Any]):
    """An array whose length differs from sample to sample, so that it makes a ragged column."""

    def __new__(cls, values: ArrayLike, dtype: DTypeLike | None = None) -> Self:
        return np.asarray(values, dtype).view(cls)


@dataclass(frozen=True)
class Sparse:
    """A vector of length `width` that is zero but for `values` at `indices`."""

    indices: Sequence[int]
    values: Sequence[float]
    width: int


def rows(batch: Mapping[str, Any], column: str) -> list[Any]:
    """Cuts a ragged column into one array for each sample, with no copy."""
    values = batch[column]
    if f"{column}_offsets" not in batch:
        raise ValueError(f"the column {column!r} is not ragged, so batch[{column!r}] has its rows")
    return [values[start:end] for start, end in pairwise(batch[f"{column}_offsets"].tolist())]


def texts(batch: Mapping[str, Any], column: str) -> list[str]:
    """The strings in a column that was made from text."""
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
