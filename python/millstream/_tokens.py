"""The sources of token ids, for language models."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._calls import explained
from ._reader import Reader
from ._sources import _patterns
from ._values import AnyPath


@explained
def token_windows(
    files: AnyPath | Sequence[AnyPath],
    length: int,
    *,
    stride: int = 0,
    stored: DTypeLike | None = None,
) -> Reader:
    """Windows of `length` token ids, as the int64 array "tokens".

    A whole `shuffle` orders all the windows in constant memory, and a rank reads only its own.

    Args:
        files: Files or patterns: llm.c's, .npy files, or bare arrays as nanoGPT writes them.
        stride: The tokens from the start of one window to that of the next. 0 means `length`.
        stored: The type of the tokens in a file that has no header, such as "uint16".
    """
    return Reader(
        _core.token_windows, (_patterns(files), length, stride, _named(stored)), "counted"
    )


@explained
def mix_tokens(
    sets: Sequence[tuple[AnyPath | Sequence[AnyPath], float]],
    length: int,
    *,
    count: int,
    stride: int = 0,
    stored: DTypeLike | None = None,
) -> Reader:
    """`count` shuffled windows from several sets, each of which is a pair (files, weight).

    A set gives a share in proportion to its weight, and starts again in a new order if it runs
    out. The other options are those of `token_windows`.
    """
    listed = [(_patterns(files), weight) for files, weight in sets]
    arguments = (listed, count, length, stride, _named(stored))
    return Reader(_core.mix_tokens, arguments, "counted")


def _named(dtype: DTypeLike | None) -> str | None:
    return None if dtype is None else str(np.dtype(dtype))
