"""What readers of samples and of batches have in common."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

from . import _core, _lengths
from ._calls import explained_methods

Length = Callable[..., float] | Literal["counted", "sharded"] | None
"""A function of _lengths.py, "counted" for a source that is cheap to list, "sharded" for one whose
shards may know their lengths, or None if unknown."""


class Inputs(tuple["Chain", ...]):
    """The argument of a stage that takes several readers."""

    __slots__ = ()


@explained_methods
class Chain:
    """The binding's `make(*arguments)`, where an argument may be another chain.

    It keeps that recipe, to be pickled, and to be built again for another number of ranks.
    If the stage makes batches, `size_at` is the place of their size among the arguments.
    """

    def __init__(
        self,
        make: Callable[..., Any],
        arguments: tuple[Any, ...] = (),
        length: Length = None,
        size_at: int | None = None,
    ) -> None:
        self._make = make
        self._arguments = arguments
        self._length_rule = length
        self._size_at = size_at
        self._native = self._build(1)
        # Not by cached_property, whose lock a forked child may find held.
        self._counted: tuple[int | None] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        recipe = (self._make.__name__, self._arguments, self._length_rule, self._size_at)
        return _unpickled, (type(self), *recipe)

    if not TYPE_CHECKING:  # A type checker would take these for things that a reader can do.

        def __iter__(self, *_):
            raise TypeError(
                "a reader only describes a stream, and has no items or length of its own\n"
                "hint: loop over ms.Loader(reader, batch_size), which also has the length"
            )

        __len__ = __getitem__ = __iter__

        def __bool__(self):
            return True

    def take(self, count: int) -> Self:
        """Keeps the first `count` samples or batches. The maps just before it run on no others."""
        return self._then(_core.take, count, length=partial(_lengths.shortest, count))

    def skip(self, count: int) -> Self:
        """Drops the first `count` samples or batches, without running the maps before on them."""
        return self._then(_core.skip, count, length=partial(_lengths.skipped, count))

    def repeat(self, times: int | None = None) -> Self:
        """Reads the input `times` over within one epoch, or for ever if `times` is None.

        Each round is shuffled and augmented afresh. You do not need this stage to train for several
        epochs, since every loop over a `Loader` is a new epoch.
        """
        return self._then(_core.repeat, times, length=partial(_lengths.repeated, times))

    def _then(
        self, make: Callable[..., Any], *arguments: Any, length: Length = _lengths.same
    ) -> Self:
        return type(self)(make, (self, *arguments), length)

    def _for_ranks(self, ranks: int) -> Any:
        """The engine's chain, in which the last batch on each branch is that of all ranks."""
        return self._native if ranks == 1 or not self._makes_batches else self._build(ranks)

    def _length(self, ranks: int) -> float | None:
        rule = self._length_rule
        if rule is None:
            return None
        if isinstance(rule, str):
            self._counted = self._counted or (self._count(),)
            return self._counted[0]
        if self._size_at is not None:
            rule, ranks = partial(rule, self._arguments[self._size_at] * ranks), 1
        lengths = [chain._length(ranks) for chain in self._inputs]
        return None if None in lengths else rule(*lengths)

    def _build(self, ranks: int) -> Any:
        arguments = list(self._arguments)
        if self._size_at is not None:
            if arguments[self._size_at] < 1:
                raise ValueError(f"{self._make.__name__}: the size must be at least 1")
            arguments[self._size_at] *= ranks
            ranks = 1
        for place, argument in enumerate(arguments):
            if isinstance(argument, Chain):
                arguments[place] = argument._for_ranks(ranks)
            elif isinstance(argument, Inputs):
                arguments[place] = [chain._for_ranks(ranks) for chain in argument]
        return self._make(*arguments)

    @property
    def _inputs(self) -> tuple["Chain", ...]:
        first = self._arguments[0] if self._arguments else None
        if isinstance(first, Chain):
            return (first,)
        return first if isinstance(first, Inputs) else ()

    @property
    def _makes_batches(self) -> bool:
        return self._size_at is not None or any(chain._makes_batches for chain in self._inputs)

    @property
    def _is_ready_made(self) -> bool:
        """Whether it starts from a source that makes its own batches."""
        if self._inputs:
            return any(chain._is_ready_made for chain in self._inputs)
        return self._makes_batches

    def _is_shard(self, index: int, count: int) -> bool:
        """Whether it has the stage `shard(index, count)`."""
        if self._make is _core.shard and self._arguments[1:] == (index, count):
            return True
        return any(chain._is_shard(index, count) for chain in self._inputs)

    def _count(self) -> int | None:
        if self._length_rule == "sharded":
            return _core.sharded_length(self._native)
        return _core.count(self._native)


def _unpickled(kind: type[Chain], make: str, *recipe: Any) -> Chain:
    return kind(getattr(_core, make), *recipe)
