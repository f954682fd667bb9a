"""The sources of token ids, for language models."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._calls import explained
from ._reader import Reader
from ._sources import _listed
from ._values import AnyPath


@explained
def token_windows(
    files: AnyPath | Sequence[AnyPath],
    length: int,
    *,
    stride: int = 0,
    stored: DTypeLike | None = None,
) -> Reader:
    """Cuts windows of `length` token ids from flat files, each as the int64 array "tokens".

    No window spans two files. A `shuffle()` with no size orders all the windows in constant memory,
    and a rank reads only its own. The manual's page "Shards, Parquet and token files" describes the
    formats.

    Args:
        files: Paths, URLs or patterns of llm.c's files, .npy files, or bare arrays as nanoGPT
            writes them.
        stride: The number of tokens from the start of one window to the start of the next. With 0,
            it is `length`.
        stored: The type of the tokens in a file that has no header, such as "uint16" for nanoGPT's.

    Example::

        windows = ms.token_windows("web/train_*.bin", 1025, stride=1024).shuffle()
    """
    return Reader(_core.token_windows, (_listed(files), length, stride, _named(stored)), "counted")


@explained
def mix_tokens(
    sets: Sequence[tuple[AnyPath | Sequence[AnyPath], float]],
    length: int,
    *,
    count: int,
    stride: int = 0,
    stored: DTypeLike | None = None,
) -> Reader:
    """Draws shuffled windows of `length` token ids from several sets of files, by weight.

    A window is the int64 array "tokens". Each set gives a share of the windows in proportion to its
    weight, and starts again in a new order if it runs out.

    Args:
        sets: Pairs of (files, weight). The files are paths, URLs or patterns of llm.c's files, .npy
            files, or bare arrays as nanoGPT writes them.
        count: The number of windows in an epoch.
        stride: The number of tokens from the start of one window to the start of the next. With 0,
            it is `length`.
        stored: The type of the tokens in a file that has no header, such as "uint16" for nanoGPT's.

    Example::

        mixed = ms.mix_tokens([("web/*.bin", 9), ("code/*.npy", 1)], 1025, count=100_000)
    """
    listed = [(_listed(files), weight) for files, weight in sets]
    arguments = (listed, count, length, stride, _named(stored))
    return Reader(_core.mix_tokens, arguments, "counted")


def _named(dtype: DTypeLike | None) -> str | None:
    return None if dtype is None else str(np.dtype(dtype))
