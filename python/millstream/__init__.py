"""Millstream reads, decodes and batches training data on all cores.

A source, such as `class_folders`, makes a `Reader`. Its methods add stages, and a `Loader` runs the
chain. The batches depend only on the data, the chain, the seed and the epoch, and a loader resumes
exactly. To keep a PyTorch `Dataset`, use `millstream.torch.DataLoader` instead.

Example::

    import millstream as ms

    reader = ms.class_folders("photos").shuffle().decode_image().random_resized_crop(224)
    for batch in ms.Loader(reader, batch_size=64, arrays="torch"):
        step(batch["image"], batch["label"])
"""

import typing

from . import _core, _foreign_names
from ._combining import chain, mix, zip, zip_shortest
from ._core import Array
from ._data_sets import (
    ctr_lines,
    idx_images,
    mnist,
    rendered_words,
    squad_questions,
    table_rows,
)
from ._dictionary import LabelDictionary
from ._errors import Error, RunFault
from ._loader import Loader
from ._ocr import Ocr, Reading
from ._parquet import parquet_class_names, parquet_rows
from ._profile import Advice, Profile, SlowSample, StageProfile
from ._reader import Batches, Reader
from ._ready_made import ctr_batches, gnr_batches, image_batches, mnist_batches, ocr_batches
from ._shards import index_shards, tfrecord, webdataset
from ._sources import (
    class_folders,
    class_names,
    glob_files,
    indexed,
    items,
    label_list,
    list_files,
    npy_rows,
    process_blocks,
    process_lines,
    range,
    source,
    tar_samples,
    text_lines,
)
from ._tokens import mix_tokens, token_windows
from ._values import File, Ragged, Sample, Sparse, rows, texts

__version__: str = _core.version

__all__ = [
    "Advice",
    "Array",
    "Batches",
    "Error",
    "File",
    "LabelDictionary",
    "Loader",
    "Ocr",
    "Profile",
    "Ragged",
    "Reader",
    "Reading",
    "RunFault",
    "Sample",
    "SlowSample",
    "Sparse",
    "StageProfile",
    "chain",
    "class_folders",
    "class_names",
    "ctr_batches",
    "ctr_lines",
    "glob_files",
    "gnr_batches",
    "idx_images",
    "image_batches",
    "index_shards",
    "indexed",
    "items",
    "label_list",
    "list_files",
    "mix",
    "mix_tokens",
    "mnist",
    "mnist_batches",
    "npy_rows",
    "ocr_batches",
    "parquet_class_names",
    "parquet_rows",
    "process_blocks",
    "process_lines",
    "range",
    "rendered_words",
    "rows",
    "source",
    "squad_questions",
    "table_rows",
    "tar_samples",
    "text_lines",
    "texts",
    "tfrecord",
    "token_windows",
    "webdataset",
    "zip",
    "zip_shortest",
]

if not typing.TYPE_CHECKING:  # A type checker would take every name for the package's.

    def __getattr__(name):
        raise _foreign_names.missing("millstream", name, _foreign_names.PACKAGE.get(name), __all__)
