"""The readers that the command and the models use, which make their own batches."""

from collections.abc import Sequence
from typing import Literal

from . import _core
from ._calls import explained
from ._dictionary import LabelDictionary
from ._reader import Batches
from ._sources import _patterns
from ._transform_arguments import Integers, integers
from ._values import AnyPath


@explained
def image_batches(
    inputs: AnyPath | Sequence[AnyPath],
    batch_size: int,
    *,
    shuffle: int = 1,
    size: Integers | None = None,
    color: Literal["rgb", "gray"] = "rgb",
    augment: bool = False,
) -> Batches:
    """The pictures of folders, files, patterns or shards, as `millstream read images` gives them.

    "image" is uint8, [rows, height, width, channels], stretched to `size` if that is given. With
    `augment`, each is a random resized crop of that size, and half are flipped. `shuffle` is the
    size of the shuffle buffer.
    """
    if augment and size is None:
        raise ValueError("image_batches: augment crops the images, so give a size")
    sides = None if size is None else integers("image_batches: size", size)
    arguments = (batch_size, _patterns(inputs), _buffer(shuffle), sides, color, augment)
    return Batches(_core.image_batches, arguments, size_at=0)


@explained
def ocr_batches(
    label_list: AnyPath,
    dictionary: LabelDictionary,
    batch_size: int,
    *,
    shuffle: int = 1,
    size: Integers = (46, 173),
    augment: bool = False,
) -> Batches:
    """The words of a label list, as the recogniser is fed with them.

    "image" is grey uint8, [rows, height, width, 1]. The ragged columns "label" and "text" hold each
    label's ids and its bytes. `augment` distorts the images at random, and `shuffle` is the size of
    the shuffle buffer.
    """
    sides = integers("ocr_batches: size", size)
    arguments = (batch_size, label_list, dictionary.text(), _buffer(shuffle), sides, augment)
    return Batches(_core.ocr_batches, arguments, size_at=0)


@explained
def mnist_batches(images: AnyPath, batch_size: int, *, shuffle: int = 1) -> Batches:
    """What `mnist` reads: "pixel" is float32 [rows, 784] from -1 to 1, and "label" int32.

    `shuffle` is the size of the shuffle buffer.
    """
    return Batches(_core.mnist_batches, (batch_size, images, _buffer(shuffle)), size_at=0)


@explained
def ctr_batches(path: AnyPath, meta: AnyPath, batch_size: int, *, shuffle: int = 1) -> Batches:
    """The samples of `ctr_lines(path, meta)`, as the click-through model is fed with them.

    `shuffle` is the size of the shuffle buffer.
    """
    return Batches(_core.ctr_batches, (batch_size, path, meta, _buffer(shuffle)), size_at=0)


@explained
def gnr_batches(folder: AnyPath, batch_size: int, *, shuffle: int = 1) -> Batches:
    """The samples that `millstream prepare squad` writes, in batches of like length.

    `shuffle` is the size of the shuffle buffer.
    """
    return Batches(_core.gnr_batches, (batch_size, folder, _buffer(shuffle)), size_at=0)


def _buffer(shuffle: int) -> int:
    if isinstance(shuffle, bool):
        raise TypeError(
            f"shuffle is the size of the shuffle buffer, not {shuffle}\n"
            "hint: give a number of samples, such as 10000, or leave it out to keep the order"
        )
    return shuffle
