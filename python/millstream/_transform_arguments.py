"""Brings the many forms of torchvision's arguments to the one form that the binding takes."""

from collections.abc import Callable, Sequence
from operator import index
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

import numpy as np

Integers: TypeAlias = int | Sequence[int]
Numbers: TypeAlias = float | Sequence[float]
WarpFilter: TypeAlias = Literal["nearest", "linear", "bilinear", "cubic", "bicubic"]
Filter: TypeAlias = WarpFilter | Literal["area"]
PaddingMode: TypeAlias = Literal["constant", "edge", "reflect", "symmetric"]

Number = TypeVar("Number", int, float)


class Fields(TypedDict, total=False):
    """The fields that a geometric stage moves together."""

    field: str
    """The image; by default "image"."""
    masks: str | Sequence[str]
    """Arrays of the image's size: [height, width], [n, height, width] or [height, width, n]."""
    boxes: str | Sequence[str]
    """Arrays of [n, 4]: left, top, right and bottom, in pixels."""
    mask_fill: int
    """What masks hold where the image is padded; by default 0."""


def moved(
    *,
    field: str = "image",
    masks: str | Sequence[str] = (),
    boxes: str | Sequence[str] = (),
    mask_fill: int = 0,
) -> tuple[Any, ...]:
    names = ([given] if isinstance(given, str) else list(given) for given in (masks, boxes))
    return field, *names, mask_fill


def repeated(
    what: str, given: Any, count: int, kind: Callable[[Any], Number]
) -> tuple[Number, ...]:
    """`count` numbers, from as many or from fewer that repeat."""
    values = tuple(kind(value) for value in np.ravel(given))
    lengths = [length for length in range(1, count + 1) if count % length == 0]
    if len(values) not in lengths:
        raise ValueError(f"{what} takes {' or '.join(map(str, lengths))} numbers, not {given!r}")
    return values * (count // len(values))


def integers(what: str, given: Integers, count: int = 2) -> tuple[int, ...]:
    return repeated(what, given, count, index)


def pair(what: str, given: Numbers) -> tuple[float, ...]:
    return repeated(what, given, 2, float)


def around(what: str, given: Numbers | None, middle: float = 0) -> tuple[float, ...]:
    """A range, which one number gives as its reach either way. A factor stays above 0."""
    if given is not None and np.size(given) != 1:
        return pair(what, given)
    reach = pair(what, 0 if given is None else given)[0]
    if reach < 0:
        raise ValueError(f"{what} must be at least 0, or a range")
    return (max(middle - reach, 0) if middle else -reach), middle + reach


def levels(what: str, given: Integers, count: int = 3) -> tuple[int, ...]:
    values = integers(what, given, count)
    if not all(0 <= value <= 255 for value in values):
        raise ValueError(f"{what} must lie between 0 and 255")
    return values


def floats(given: Numbers) -> list[float]:
    return [float(value) for value in np.ravel(given)]
