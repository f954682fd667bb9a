"""The stages that take several readers."""

from collections.abc import Iterable, Sequence
from typing import Literal

from . import _core, _lengths
from ._calls import explained
from ._chain import Inputs
from ._reader import Reader


@explained
def chain(*readers: Reader) -> Reader:
    """All of the first reader, then all of the second, and so on."""
    return Reader(_core.chain, (_inputs("chain", readers),), _lengths.total)


@explained
def zip(*readers: Reader) -> Reader:
    """Samples with the fields of one sample from each reader. Their names must differ.

    If the readers differ in length, an error follows the last sample.
    """
    return Reader(_core.zip, (_inputs("zip", readers), True), _lengths.shortest)


@explained
def zip_shortest(*readers: Reader) -> Reader:
    """Like `zip`, but ends quietly with the shortest reader."""
    return Reader(_core.zip, (_inputs("zip_shortest", readers), False), _lengths.shortest)


@explained
def mix(
    readers: Sequence[Reader],
    weights: Sequence[float],
    *,
    until: Literal["all_end", "first_ends"] = "all_end",
) -> Reader:
    """Draws each sample from one of the readers, with a chance in proportion to its weight.

    With "all_end" every sample comes once. With "first_ends" the proportions hold to the end.
    """
    length = _lengths.total if until == "all_end" else None
    return Reader(_core.mix, (_inputs("mix", readers), list(weights), until), length)


def _inputs(stage: str, readers: Iterable[object]) -> Inputs:
    given = list(readers)
    checked = [reader for reader in given if isinstance(reader, Reader)]
    if not given or checked != given:
        form = "mix([a, b], weights)" if stage == "mix" else f"{stage}(a, b)"
        raise TypeError(f"{stage} takes one or more readers of samples\nhint: write ms.{form}")
    return Inputs(checked)
