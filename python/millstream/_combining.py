"""The stages that take several readers."""

from collections.abc import Iterable, Sequence
from typing import Literal

from . import _core, _lengths
from ._calls import explained
from ._chain import Inputs
from ._reader import Reader


@explained
def chain(*readers: Reader) -> Reader:
    """Gives all the samples of the first reader, then all of the second, and so on."""
    return Reader(_core.chain, (_inputs("chain", readers),), _lengths.total)


@explained
def zip(*readers: Reader) -> Reader:
    """Merges one sample from each reader into a single sample, which has the fields of all.

    The fields' names must differ. If the readers differ in length, an `Error` that names the short
    one follows the last sample; `zip_shortest` ends quietly instead.
    """
    return Reader(_core.zip, (_inputs("zip", readers), True), _lengths.shortest)


@explained
def zip_shortest(*readers: Reader) -> Reader:
    """Merges one sample from each reader into a single sample, until the shortest reader ends.

    The merged sample has the fields of all, so their names must differ.
    """
    return Reader(_core.zip, (_inputs("zip_shortest", readers), False), _lengths.shortest)


@explained
def mix(
    readers: Sequence[Reader],
    weights: Sequence[float],
    *,
    until: Literal["all_end", "first_ends"] = "all_end",
) -> Reader:
    """Draws each sample from one of the readers, with a chance in proportion to its weight.

    Args:
        weights: One number for each reader. They need not add up to 1.
        until: With "all_end", every sample comes once, so the proportions change as readers run
            out. With "first_ends", the epoch ends with the first reader that runs out, so the
            proportions hold throughout and the loader has no length.

    Example::

        mixed = ms.mix([real, rendered], [3, 1])
    """
    length = _lengths.total if until == "all_end" else None
    return Reader(_core.mix, (_inputs("mix", readers), list(weights), until), length)


def _inputs(stage: str, readers: Iterable[object]) -> Inputs:
    given = [] if isinstance(readers, Reader) else list(readers)
    checked = [reader for reader in given if isinstance(reader, Reader)]
    if not given or checked != given:
        form = "mix([a, b], weights)" if stage == "mix" else f"{stage}(a, b)"
        raise TypeError(f"{stage} takes one or more readers of samples\nhint: write ms.{form}")
    return Inputs(checked)
