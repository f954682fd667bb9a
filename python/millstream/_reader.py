"""The stages that take samples of any kind."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Self

from . import _core, _lengths
from ._callback import Callback
from ._calls import explained_methods
from ._foreign_names import STAGES, missing
from ._transforms import BatchImageStages, ImageStages
from ._values import AnyPath, Sample

if TYPE_CHECKING:
    from ._dictionary import LabelDictionary


@explained_methods
class Batches(BatchImageStages):
    """A description of a stream of batches, which a `Loader` runs without a `batch_size`.

    `Reader.batch`, `Reader.bucket` and sources such as `image_batches` make one. It never changes:
    each method returns a new chain. It can be pickled if the functions in it can.
    """

    if not TYPE_CHECKING:  # A type checker would take every name for a stage.

        def __getattr__(self, name):
            hint = f"{name} works on samples, so put it before batch"
            raise missing(
                "Batches", name, hint if name in dir(Reader) else STAGES.get(name), dir(self)
            )

    def pad(self, column: str, *, value: float = 0, length: int = 0) -> Self:
        """Makes a ragged column dense, [rows, length], and adds the column `<column>_lengths`.

        Args:
            value: What fills the end of a short row.
            length: The length of every row, which no row may exceed. With 0, it is the length of
                the batch's longest row.

        Example::

            batches = words.encode_label(dictionary).batch(64).pad("label", value=-1)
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
        """Replaces each batch by `function(batch)`, which takes and returns a dict of arrays.

        The function gets NumPy's arrays, and its result must depend on its arguments alone. It runs
        on several threads, as far as the GIL allows.

        Args:
            name: The stage's name in errors, profiles and saved states. By default it is the
                function's name.
            version: Change it whenever the function's results change, to invalidate saved states
                and disk caches.
            random: Calls `function(batch, key)`. The key is a 64-bit seed, as for
                `numpy.random.default_rng`, that follows from the loader's seed, the epoch and the
                batch.
            blocking: Set it for a function that mostly waits, as for a network. Up to 64 calls are
                then under way at once, on threads of their own.
        """
        return self._then(_core.map, Callback.of(function, "map", name, version, random, blocking))


@explained_methods
class Reader(ImageStages):
    """A description of a stream of samples, which a `Loader` runs. Each sample is a dict.

    A source such as `class_folders` makes a reader, and its methods add stages. A reader never
    changes: each stage returns a new one. It can be pickled if the functions in it can.

    Example::

        reader = ms.class_folders("photos").shuffle().decode_image().resize((224, 224))

    **Images.** The image stages work on the field "image", or on the one that `field` names. They
    take a uint8 array of [height, width] or [height, width, 1 or 3], as `decode_image` gives, and
    their arguments have torchvision's names and meaning. A size is an int or (height, width). The
    manual's page "Images" gives each stage's tolerance against torchvision.

    **Masks and boxes.** A stage that changes the geometry also moves the fields that `masks` and
    `boxes` name, so name them in every such stage. A mask is an array of the image's size: [height,
    width], [n, height, width] or [height, width, n]. It holds `mask_fill`, which is 0 by default,
    where the image is padded. Boxes are an array of [n, 4], with left, top, right and bottom in
    pixels.

    Example::

        together = {"masks": "road", "boxes": "cars", "mask_fill": 255}
        streets = reader.random_resized_crop(512, **together).random_flip(**together)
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
        """Replaces each sample by `function(sample)`, which takes and returns a dict of fields.

        The result must depend on the arguments alone, so do not use a global random generator. The
        function runs on several threads, as far as the GIL allows: the work of NumPy and Pillow
        runs in parallel, and pure Python does not.

        The function gets copies of the sample's arrays, always as NumPy's, and the arrays that it
        returns are copied too. So it may change or reuse them. Any other object is carried along as
        it is, and counts in the memory limit for its attribute `nbytes`, or else for
        `sys.getsizeof`.

        Args:
            name: The stage's name in errors, profiles and saved states. By default it is the
                function's name.
            version: Change it whenever the function's results change, to invalidate saved states
                and disk caches.
            random: Calls `function(sample, key)`. The key is a 64-bit seed, as for
                `numpy.random.default_rng`, that follows from the loader's seed, the epoch and the
                sample.
            blocking: Set it for a function that mostly waits, as for a network. Up to 64 calls are
                then under way at once, on threads of their own.

        Example::

            negatives = reader.map(lambda sample: sample | {"image": 255 - sample["image"]})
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
        """Replaces each sample by all the samples that `function(sample)` returns or yields.

        The results must depend on the arguments alone. The function runs on several threads, as far
        as the GIL allows. After this stage a loader has no length.

        Args:
            name: The stage's name in errors, profiles and saved states. By default it is the
                function's name.
            version: Change it whenever the function's results change, to invalidate saved states
                and disk caches.
            random: Calls `function(sample, key)`. The key is a 64-bit seed, as for
                `numpy.random.default_rng`, that follows from the loader's seed, the epoch and the
                sample.
            blocking: Set it for a function that mostly waits, as for a network. Up to 64 calls are
                then under way at once, on threads of their own.
        """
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
        """Keeps the samples for which `function(sample)` is true.

        The result must depend on the arguments alone. The function runs on several threads, as far
        as the GIL allows. After this stage a loader has no length.

        Args:
            name: The stage's name in errors, profiles and saved states. By default it is the
                function's name.
            version: Change it whenever the function's results change, to invalidate saved states
                and disk caches.
            random: Calls `function(sample, key)`. The key is a 64-bit seed, as for
                `numpy.random.default_rng`, that follows from the loader's seed, the epoch and the
                sample.
            blocking: Set it for a function that mostly waits, as for a network. Up to 64 calls are
                then under way at once, on threads of their own.
        """
        callback = Callback.of(function, "filter", name, version, random, blocking)
        return self._then(_core.filter, callback, length=None)

    def select(self, *fields: str) -> Self:
        """Keeps only the named fields of each sample, as in `select("image", "label")`."""
        if not all(isinstance(name, str) for name in fields):
            raise TypeError(
                "select takes the names of fields, as in select('image', 'label')\n"
                "hint: filter(function) chooses samples"
            )
        return self._then(_core.rearrange, "select", [(name, name) for name in fields], False)

    def rename(self, **names: str) -> Self:
        """Renames fields, so that after `rename(jpg="image")` the field "jpg" is called "image".

        The other fields stay as they are. For a name that is not an identifier, write
        `rename(**{"image/encoded": "image"})`.
        """
        return self._then(_core.rearrange, "rename", list(names.items()), True)

    def shuffle(self, size: int | None = None) -> Self:
        """Shuffles the samples, in another order for each seed and epoch.

        Shuffle before you decode, because paths take less memory than pixels.

        Args:
            size: The number of samples in a sliding buffer. After a source of shards, the shards
                are shuffled too. Without a size, the whole input is held and shuffled, so give one
                for a stream that does not fit in memory.
        """
        if isinstance(size, bool):
            raise TypeError(
                f"shuffle: the size is a number of samples, not {size}\n"
                "hint: shuffle() with no size shuffles the whole input"
            )
        return self._then(_core.shuffle, size)

    def shard(self, index: int, count: int) -> Self:
        """Keeps one sample in every `count`, starting with the sample at `index`.

        Put it before costly maps. Do not use it to divide the samples among ranks, since the
        `Loader` does that.
        """
        rule = partial(_lengths.sharded, index, count)
        return self._then(_core.shard, index, count, length=rule)

    def cache(self, folder: AnyPath | None = None) -> Self:
        """Keeps the results of the maps and image stages just before it, for later epochs.

        A cache changes no batch and never freezes a shuffle, so it cannot follow a random stage.
        The manual's page "Runs" says what is kept, and when it is made again.

        Args:
            folder: A folder in which the results last between programs. Each of your own maps
                before the cache then needs a `version`. By default the results stay in memory, as
                far as the loader's limit allows.

        Example::

            reader = files.shuffle().decode_image().resize((64, 64)).cache().random_flip()
        """
        return self._then(_core.cache, folder)

    def prefetch(self, depth: int = 4) -> Self:
        """Keeps `depth` more samples ready at this point of the chain, to ride out slow spells.

        Every stage reads ahead without it, so most chains need none.
        """
        return self._then(_core.prefetch, depth)

    def read_file(self, *, field: str = "image") -> Self:
        """Replaces the `File` in `field` by its bytes. `decode_image` does not need this stage.

        On slow storage, up to 64 reads are under way at once.
        """
        return self._then(_core.read_file, field)

    def encode_label(self, dictionary: "LabelDictionary", *, field: str = "label") -> Self:
        """Replaces the text in `field` by the int32 ids that `dictionary` gives to its symbols.

        In a batch the ids are a ragged column, which `Batches.pad` can make dense.
        """
        if isinstance(dictionary, str | os.PathLike | dict):
            raise TypeError(
                f"encode_label takes a LabelDictionary, not a {type(dictionary).__name__}\n"
                "hint: make one with ms.LabelDictionary.load(path) or ms.LabelDictionary.build"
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
        """Lays documents of token ids end to end, in rows of `length` tokens. No token is dropped.

        Each row is a sample with three int64 arrays. "tokens" has the ids. "documents" numbers the
        row's documents from 1, and is 0 for padding. "positions" counts from 0 in each document.
        Every rank reads all the documents, so prefer `token_windows` for a large corpus.

        Args:
            field: The field that holds a document, as a list or an array of ids.
            end: A token to add at the end of each document.
            pad: The token that fills the rest of a row.
            split: Whether a document that does not fit the rest of a row goes on in the next. If
                not, it starts a new row, and is cut only if it is longer than a row.
        """
        return self._then(_core.pack_tokens, length, field, end, pad, split, length=None)

    def batch(self, size: int, *, drop_last: bool = False, refill: bool = False) -> Batches:
        """Collates `size` samples for each rank into a batch, which is a dict of arrays.

        The samples must have the same fields with the same types. Each field becomes a column of
        its name:

        - A bool, an int or a float becomes an array [rows] of bool, int64 or float64.
        - An image, a NumPy array or scalar, or a torch tensor on the CPU becomes an array [rows,
          ...] of its type. Its shape must be the same in all samples.
        - A list of numbers, a `Ragged` array, a str or bytes becomes a ragged column: the values of
          all rows end to end. Row i lies between the elements i and i + 1 of the int32 array
          `<name>_offsets`. `rows` and `texts` cut such a column up, and `Batches.pad` makes it
          dense. An empty list takes the type of the batch's other lists.
        - A list of str, or a list of lists of numbers, becomes a ragged column that also has
          `<name>_inner_offsets`, the offset of each inner list among the values.
        - A `Sparse` vector becomes a ragged float32 column that also has `<name>_indices`, which
          together are a CSR matrix.
        - A `File`, a `Path`, None or any other object is an error. Read or convert it, leave it out
          with `select`, or use `group`.

        Args:
            drop_last: Leaves out the last batch if it is short.
            refill: Fills the place of a skipped sample with the next sample. By default its batch
                is one short. With `refill`, a loader has no length, and resuming has to redo the
                maps before this stage.
        """
        rule = None if refill else partial(_lengths.grouped, drop_last)
        return Batches(_core.batch, (self, size, drop_last, refill), rule, size_at=1)

    def bucket(
        self, size: int, field: str, bounds: Sequence[int], *, drop_last: bool = False
    ) -> Batches:
        """Collates `size` samples of like length for each rank into a batch, to save padding.

        The columns are those that `batch` makes. After this stage a loader has no length, and
        resuming has to redo the maps before it.

        Args:
            field: The field that gives a sample's length. It holds a list, a text, a `Ragged`
                array, or the length itself as an int.
            bounds: The greatest length in each bucket, in rising order. One more bucket takes the
                longer samples.
            drop_last: Leaves out the short batches that remain in the buckets at the end.

        Example::

            batches = sentences.bucket(32, "tokens", [16, 32, 64]).pad("tokens")
        """
        return Batches(_core.bucket, (self, size, field, list(bounds), drop_last), size_at=1)

    def group(self, size: int, *, drop_last: bool = False, refill: bool = False) -> Self:
        """Gathers `size` samples for each rank into `{"samples": [sample, ...]}`.

        Use it in place of `batch` to collate the samples yourself. Their fields may hold any
        object.

        Args:
            drop_last: Leaves out the last group if it is short.
            refill: Fills the place of a skipped sample with the next sample. By default its group
                is one short. With `refill`, a loader has no length.

        Example::

            for group in ms.Loader(reader.group(8)):
                batch = collate(group["samples"])
        """
        rule = None if refill else partial(_lengths.grouped, drop_last)
        return type(self)(_core.group, (self, size, drop_last, refill), rule, size_at=1)
