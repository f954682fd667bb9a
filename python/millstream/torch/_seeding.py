"""Seeds the global generators of `random`, NumPy and torch, which data sets draw from."""

import hashlib
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random.mtrand import get_bit_generator, set_bit_generator

_MASK = 2**64 - 1
# Odd, so no two places of an epoch share the low 32 bits, which are all that torch uses.
_STRIDE = 0x9E3779B97F4A7C15


def key_of(*parts: int | str) -> int:
    """64 bits. Parts that differ give unrelated keys."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest())


def seed_all(key: int, place: int = 0) -> None:
    """Seeds the three generators for the sample at `place`."""
    key = (key + place * _STRIDE) & _MASK
    random.seed(key)
    # With the same 32 bits, NumPy and torch would draw the same numbers.
    np.random.seed(key >> 32)
    # torch.manual_seed would also seed every kind of accelerator, which is far slower.
    torch.default_generator.manual_seed(key)


class States(NamedTuple):
    """The three generators at one moment."""

    of_random: tuple[Any, ...]
    of_numpy: np.random.BitGenerator
    of_torch: torch.Tensor

    @classmethod
    def now(cls) -> "States":
        return cls(
            random.getstate(),
            get_bit_generator(),
            torch.default_generator.get_state(),
        )

    def restore(self) -> None:
        random.setstate(self.of_random)
        set_bit_generator(self.of_numpy)
        torch.default_generator.set_state(self.of_torch)


@contextmanager
def borrowed(stand_in: np.random.BitGenerator) -> Iterator[None]:
    """Leaves the training loop's generators as they were.

    NumPy's is exchanged for `stand_in` meanwhile, since copying its state is slow.
    """
    before = States.now()
    try:
        set_bit_generator(stand_in)
        yield
    finally:
        before.restore()
