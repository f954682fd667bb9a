"""The sources for tar and TFRecord shards."""

from collections.abc import Sequence

from . import _core
from ._calls import explained
from ._reader import Reader
from ._sources import _listed
from ._values import AnyPath


@explained
def webdataset(
    shards: AnyPath | Sequence[AnyPath],
    *,
    decode: bool = True,
    strands: int = 0,
    index: AnyPath = "",
) -> Reader:
    """Gives the samples of WebDataset's tar shards.

    A sample has its name as "key", and each member under its extension in small letters. If it has
    exactly one image, that is called "image" instead, and a .cls member is called "label".

    A `shuffle(n)` that follows shuffles the shards too. After `index_shards`, a rank fetches only
    its share, resuming seeks, and a loader has a length. The manual's page "Shards, Parquet and
    token files" has the rules.

    Args:
        shards: Paths, URLs, or patterns as for `glob_files`.
        decode: Decodes text, integers, JSON, MessagePack, .npy and gzip. Images stay bytes, for
            `decode_image`, and pickles are never run. With False, every member is bytes under its
            extension.
        strands: How many shards are read side by side, up to 256. With 0, that is 16 if a shuffle
            follows, and otherwise 1, which keeps the stored order. The batches depend on it, so
            choose it once, as a multiple of the number of ranks.
        index: The folder of the indexes, if they do not lie beside the shards.

    Example::

        reader = ms.webdataset("s3://data/train-{000..127}.tar").shuffle(4000).decode_image()
    """
    return Reader(_core.webdataset, (_listed(shards), decode, strands, index), "sharded")


@explained
def tfrecord(
    shards: AnyPath | Sequence[AnyPath],
    *,
    features: Sequence[str] = (),
    lists: Sequence[str] = (),
    parse: bool = True,
    strands: int = 0,
    index: AnyPath = "",
) -> Reader:
    """Gives each `tf.train.Example` in some TFRecord files, with a field for each feature.

    A feature with one value is an int, a float32 or bytes, and any other is a list or a `Ragged`
    array. The files may be gzipped, and TensorFlow is not needed.

    A `shuffle(n)` that follows shuffles the shards too. After `index_shards`, a rank fetches only
    its share, resuming seeks, and a loader has a length. The manual's page "Shards, Parquet and
    token files" has the rules.

    Args:
        shards: Paths, URLs, or patterns as for `glob_files`.
        features: The features to keep, which every example must have. By default all are kept.
        lists: The features whose length varies. They stay lists when they hold one value, so that
            they fit one column.
        parse: With False, each record's data is left as it is, in the field "bytes".
        strands: How many shards are read side by side, up to 256. With 0, that is 16 if a shuffle
            follows, and otherwise 1, which keeps the stored order. The batches depend on it, so
            choose it once, as a multiple of the number of ranks.
        index: The folder of the indexes, if they do not lie beside the shards.
    """
    arguments = (_listed(shards), _listed(features), _listed(lists), parse, strands, index)
    return Reader(_core.tfrecord, arguments, "sharded")


@explained
def index_shards(shards: AnyPath | Sequence[AnyPath], *, out: AnyPath = "") -> int:
    """Writes an index for each tar or TFRecord shard, and returns the number of samples.

    With indexes, a rank fetches only its share, resuming seeks, and a loader has a length. The
    batches stay the same.

    Args:
        shards: Paths, URLs, or patterns as for `glob_files`.
        out: A local folder for the indexes, which remote shards need. By default each index goes
            beside its shard.
    """
    return int(_core.index_shards(_listed(shards), out))
