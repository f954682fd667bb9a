"""The readers that the command and the models use, which make their own batches."""

from collections.abc import Sequence
from typing import Literal

from . import _core
from ._calls import explained
from ._dictionary import LabelDictionary
from ._reader import Batches
from ._sources import _listed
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
    """Reads, decodes, resizes and batches images, as `millstream read images` does.

    The column "image" is uint8 [rows, height, width, channels]. TFRecord and Parquet files that
    have labels also give the int64 column "label".

    Args:
        inputs: Paths, or patterns as for `glob_files`. They name folders and image files, or else
            shards of one format: tar, TFRecord or Parquet.
        batch_size: The number of samples in each rank's batch.
        shuffle: The number of samples in the shuffle buffer. The default of 1 keeps their order.
        size: The (height, width) to which each image is stretched, or the side of a square. Without
            it, the images must have one size already.
        augment: Takes a random resized crop of `size` from each image, and flips half of them.
    """
    if augment and size is None:
        raise ValueError("image_batches: augment crops the images, so give a size")
    sides = None if size is None else integers("image_batches: size", size)
    arguments = (batch_size, _listed(inputs), _buffer(shuffle), sides, color, augment)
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
    """Reads the images and texts of a label list in batches, as the text recogniser is fed.

    The column "image" is grey uint8 [rows, height, width, 1]. The ragged column "label" has each
    label's int32 ids, and the ragged column "text" has its UTF-8 bytes.

    Args:
        batch_size: The number of samples in each rank's batch.
        shuffle: The number of samples in the shuffle buffer. The default of 1 keeps their order.
        size: The (height, width) to which each image is stretched.
        augment: Warps, blurs and reshades the images at random.
    """
    sides = integers("ocr_batches: size", size)
    arguments = (batch_size, label_list, dictionary.text(), _buffer(shuffle), sides, augment)
    return Batches(_core.ocr_batches, arguments, size_at=0)


@explained
def mnist_batches(images: AnyPath, batch_size: int, *, shuffle: int = 1) -> Batches:
    """Reads an IDX or CSV file in MNIST's layout in batches, as the digit classifier is fed.

    The column "pixel" is float32 [rows, 784], from -1 to 1, and the column "label" is int32.

    Args:
        batch_size: The number of samples in each rank's batch.
        shuffle: The number of samples in the shuffle buffer. The default of 1 keeps their order.
    """
    return Batches(_core.mnist_batches, (batch_size, images, _buffer(shuffle)), size_at=0)


@explained
def ctr_batches(path: AnyPath, meta: AnyPath, batch_size: int, *, shuffle: int = 1) -> Batches:
    """Reads prepared click-through samples in batches, as the click-through model is fed.

    A batch has the sparse columns "dnn_input" and "lr_input", and the float32 column "click".

    Args:
        path: A file of samples, such as the train.txt that `millstream prepare table` writes.
        meta: The file from the same command that gives the widths of the two inputs.
        batch_size: The number of samples in each rank's batch.
        shuffle: The number of samples in the shuffle buffer. The default of 1 keeps their order.
    """
    return Batches(_core.ctr_batches, (batch_size, path, meta, _buffer(shuffle)), size_at=0)


@explained
def gnr_batches(folder: AnyPath, batch_size: int, *, shuffle: int = 1) -> Batches:
    """Reads prepared SQuAD questions in batches, as the question-answering model is fed.

    A batch holds contexts of like length, so an epoch ends with up to five short batches.

    Args:
        folder: A folder of samples that `millstream prepare squad` has written.
        batch_size: The number of samples in each rank's batch.
        shuffle: The number of samples in the shuffle buffer. The default of 1 keeps their order.
    """
    return Batches(_core.gnr_batches, (batch_size, folder, _buffer(shuffle)), size_at=0)


def _buffer(shuffle: int) -> int:
    if isinstance(shuffle, bool):
        raise TypeError(
            f"shuffle is the size of the shuffle buffer, not {shuffle}\n"
            "hint: give a number of samples, such as 10000, or leave it out to keep the order"
        )
    return shuffle
