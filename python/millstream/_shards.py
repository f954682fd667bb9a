"""The sources for tar and TFRecord shards."""

from collections.abc import Sequence

from . import _core
from ._calls import explained
from ._reader import Reader
from ._sources import _listed, _patterns
from ._values import AnyPath


@explained
def webdataset(
    shards: AnyPath | Sequence[AnyPath],
    *,
    decode: bool = True,
    strands: int = 0,
    index: AnyPath = "",
) -> Reader:
    """The samples of WebDataset shards, which are files, URLs or patterns.

    A sample has its name as "key", and each member under its extension in small letters. Its only
    image is called "image" instead, and its .cls member "label". A `shuffle` that follows shuffles
    the shards too. After `index_shards`, a rank fetches only its share, and resuming seeks.

    Args:
        decode: Decodes text, integers, JSON, MessagePack, .npy and gzip, and leaves images for
            `decode_image`. Without it, every member is bytes under its extension.
        strands: How many shards are read side by side. 0 means 16 if a shuffle follows, and
            otherwise 1, which keeps the stored order. The batches depend on it.
        index: The folder of the shards' indexes, if they do not lie beside them.
    """
    return Reader(_core.webdataset, (_patterns(shards), decode, strands, index), "sharded")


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
    """The `tf.train.Example` messages in TFRecord files, plain or gzip, with a field for each feature.

    A feature with one value is that value, and any other is a list. A `shuffle` that follows
    shuffles the files too. After `index_shards`, a rank fetches only its share, and resuming seeks.

    Args:
        features: The features to keep, which every example must have. By default all are kept.
        lists: The features whose length varies. They are lists even if they hold one value.
        parse: Without it, each record's data is left as it is, in the field "bytes".
        strands: How many files are read side by side. 0 means 16 if a shuffle follows, and
            otherwise 1, which keeps the stored order. The batches depend on it.
        index: The folder of the files' indexes, if they do not lie beside them.
    """
    arguments = (_patterns(shards), _listed(features), _listed(lists), parse, strands, index)
    return Reader(_core.tfrecord, arguments, "sharded")


@explained
def index_shards(shards: AnyPath | Sequence[AnyPath], *, out: AnyPath = "") -> int:
    """Writes the index of each tar or TFRecord shard, and returns the number of samples.

    An index goes beside its shard, or into the local folder `out`, which remote shards need. It
    changes what a run fetches, and none of its batches.
    """
    return int(_core.index_shards(_patterns(shards), out))
