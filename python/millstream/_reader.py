"""The stages that take samples of any kind."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Self

from . import _core, _lengths
from ._calls import explained_methods
from ._chain import Callback
from ._foreign_names import STAGES, missing
from ._transforms import BatchImageStages, ImageStages
from ._values import AnyPath, Sample

if TYPE_CHECKING:
    from ._dictionary import LabelDictionary


@explained_methods
class Batches(BatchImageStages):
    """A description of a stream of batches, which a `Loader` reads. `Reader.batch` makes one."""

    if not TYPE_CHECKING:  # A type checker would take every name for a stage.

        def __getattr__(self, name):
            hint = f"{name} works on samples, so put it before batch"
            raise missing(
                "Batches", name, hint if name in dir(Reader) else STAGES.get(name), dir(self)
            )

    def pad(self, column: str, *, value: float = 0, length: int = 0) -> Self:
        """Makes a ragged column dense, [rows, length], and adds "<column>_lengths".

        A `length` of 0 is that of the batch's longest row. Otherwise a longer row is an error.
        """
        return self._then(_core.pad, column, value, length)

    def map(
        self,
        function: Callable[..., Sample],
        *,
        name: str | None = None,
        version: str = "",
        random: bool = False,
        blocking: bool = False,
    ) -> Self:
        """Replaces each batch's dict of NumPy arrays by `function(batch)`.

        The options are those of `Reader.map`.
        """
        return self._then(_core.map, Callback.of(function, "map", name, version, random, blocking))


@explained_methods
class Reader(ImageStages):
    """A description of a stream of samples, which a `Loader` reads. Each sample is a dict.

    A source such as `class_folders` makes one. It never changes: each stage gives a new reader.
    It can be pickled if the functions in it can.
    """

    if not TYPE_CHECKING:  # A type checker would take every name for a stage.

        def __getattr__(self, name):
            hint = f"{name} works on batches, so put batch(n) before it"
            raise missing(
                "Reader", name, hint if name in dir(Batches) else STAGES.get(name), dir(self)
            )

    def map(
        self,
        function: Callable[..., Sample],
        *,
        name: str | None = None,
        version: str = "",
        random: bool = False,
        blocking: bool = False,
    ) -> Self:
        """Replaces each sample by `function(sample)`, which must depend on its arguments alone.

        The function runs on several threads, as far as the GIL allows.

        Args:
            name: Stands for the stage in errors, profiles and positions. By default it is the
                function's own.
            version: Change it when the function's results change, to invalidate positions and
                disk caches.
            random: Calls `function(sample, key)`. The key is a 64-bit seed, as for
                `numpy.random.default_rng`, that follows from the seed, the epoch and the sample.
            blocking: For a function that waits, as for a network. Up to 64 calls are then under
                way at once, on threads of their own.
        """
        return self._then(_core.map, Callback.of(function, "map", name, version, random, blocking))

    def flat_map(
        self,
        function: Callable[..., Iterable[Sample]],
        *,
        name: str | None = None,
        version: str = "",
        random: bool = False,
        blocking: bool = False,
    ) -> Self:
        """Replaces each sample by all that `function(sample)` gives. The options are `map`'s."""
        callback = Callback.of(function, "flat_map", name, version, random, blocking)
        return self._then(_core.flat_map, callback, length=None)

    def filter(
        self,
        function: Callable[..., object],
        *,
        name: str | None = None,
        version: str = "",
        random: bool = False,
        blocking: bool = False,
    ) -> Self:
        """Keeps the samples for which `function(sample)` is true. The options are `map`'s."""
        callback = Callback.of(function, "filter", name, version, random, blocking)
        return self._then(_core.filter, callback, length=None)

    def select(self, *fields: str) -> Self:
        """Keeps only the named fields."""
        if not all(isinstance(name, str) for name in fields):
            raise TypeError(
                "select takes the names of fields, as in select('image', 'label')\n"
                "hint: filter(function) chooses samples"
            )
        return self._then(_core.rearrange, "select", [(name, name) for name in fields], False)

    def rename(self, **names: str) -> Self:
        """Gives fields new names: after `rename(jpg="image")`, "jpg" is called "image"."""
        return self._then(_core.rearrange, "rename", list(names.items()), True)

    def shuffle(self, size: int | None = None) -> Self:
        """Draws from a sliding buffer of `size` samples, or from the whole input.

        Each epoch has another order. Shuffle before decoding, since paths are smaller than pixels.
        """
        if isinstance(size, bool):
            raise TypeError(
                f"shuffle: the size is a number of samples, not {size}\n"
                "hint: shuffle() with no size shuffles the whole input"
            )
        return self._then(_core.shuffle, size)

    def shard(self, index: int, count: int) -> Self:
        """Keeps every `count`th sample, from the one at `index`. Put it before costly maps."""
        rule = partial(_lengths.sharded, index, count)
        return self._then(_core.shard, index, count, length=rule)

    def cache(self, folder: AnyPath | None = None) -> Self:
        """Keeps the results of the maps just before it, in memory or in `folder`.

        It changes no byte, so it cannot follow a random stage. To go on disk, each of your own
        maps before it needs a `version`.
        """
        try:
            return self._then(_core.cache, folder)
        except ValueError as error:
            cause, in_cpp, _ = str(error).partition("map({.name")
            raise ValueError(cause + 'map(function, version="1")' * bool(in_cpp)) from None

    def prefetch(self, depth: int = 4) -> Self:
        """Keeps `depth` more samples ready at this point, to ride out slow spells."""
        return self._then(_core.prefetch, depth)

    def read_file(self, *, field: str = "image") -> Self:
        """Replaces a `File` by its bytes. On slow storage, up to 64 reads are under way."""
        return self._then(_core.read_file, field)

    def encode_label(self, dictionary: "LabelDictionary", *, field: str = "label") -> Self:
        """Replaces text by its int32 ids, which make a ragged column."""
        if isinstance(dictionary, str | os.PathLike | dict):
            raise TypeError(
                f"encode_label takes a LabelDictionary, not a {type(dictionary).__name__}\n"
                "hint: make one with ms.LabelDictionary.load(path) or ms.LabelDictionary.build(reader)"
            )
        return self._then(_core.encode_label, dictionary.text(), field)

    def pack_tokens(
        self,
        length: int,
        *,
        field: str = "tokens",
        end: int | None = None,
        pad: int = 0,
        split: bool = True,
    ) -> Self:
        """Lays the documents in `field`, each a list of ids, end to end in rows of `length`.

        A row has three int64 arrays: "tokens"; "documents", which numbers the row's documents
        from 1 and is 0 for padding; and "positions", which counts from 0 in each of them.

        Args:
            end: A token to add at the end of each document.
            pad: The token that fills the rest of a row.
            split: A document that does not fit the rest of a row goes on in the next. Otherwise
                it starts a new row, and is cut only if it is longer than a row.
        """
        return self._then(_core.pack_tokens, length, field, end, pad, split, length=None)

    def batch(self, size: int, *, drop_last: bool = False, refill: bool = False) -> Batches:
        """Collates `size` samples for each rank into a batch. The last may be short.

        A batch goes without a sample that is skipped. With `refill` the next sample takes its
        place, and resuming has to redo the maps before.
        """
        rule = None if refill else partial(_lengths.grouped, drop_last)
        return Batches(_core.batch, (self, size, drop_last, refill), rule, size_at=1)

    def bucket(
        self, size: int, field: str, bounds: Sequence[int], *, drop_last: bool = False
    ) -> Batches:
        """Like `batch`, but a batch holds samples of like length, which saves padding.

        The length is that of the list, text or `Ragged` array in `field`, or the int that is
        there. `bounds` has the greatest length in each bucket, and one more bucket takes the rest.
        """
        return Batches(_core.bucket, (self, size, field, list(bounds), drop_last), size_at=1)

    def group(self, size: int, *, drop_last: bool = False, refill: bool = False) -> Self:
        """Like `batch`, but gives `{"samples": [sample, ...]}`, for you to collate."""
        rule = None if refill else partial(_lengths.grouped, drop_last)
        return type(self)(_core.group, (self, size, drop_last, refill), rule, size_at=1)
