"""The source of Parquet files."""

from collections.abc import Sequence

from . import _core
from ._calls import explained
from ._reader import Reader
from ._sources import _listed
from ._values import AnyPath


@explained
def parquet_rows(
    files: AnyPath | Sequence[AnyPath],
    *,
    columns: Sequence[str] = (),
    fill_nulls: float | None = None,
    strands: int = 0,
) -> Reader:
    """Gives each row of some Parquet files as a sample. It needs pyarrow 17 or later.

    Each column is a field, and each member of a struct is a field called `<column>.<member>`. An
    image of Hugging Face's is the bytes of its file, which `decode_image` takes. The footers are
    read during this call, so a loader has a length. The manual's page "Shards, Parquet and token
    files" says what each type of column becomes.

    Args:
        files: Paths, URLs, or patterns as for `glob_files`.
        columns: The columns or members to read. No others are fetched. By default all are read.
        fill_nulls: A null number becomes this value, and a null text, bytes or list becomes an
            empty one. Without it, a null is None, which no batch can hold.
        strands: How many row groups are read side by side. With 0, that is 1, or under a shuffle up
            to 16, as suits the data. The batches depend on it.

    Example::

        rows = ms.parquet_rows("data/train-*.parquet", columns=["image", "label"])
        reader = rows.shuffle(2000).decode_image().random_resized_crop(224)
    """
    arguments = (_listed(files), _listed(columns), fill_nulls, strands)
    return Reader(_core.parquet_rows, arguments, "sharded")


@explained
def parquet_class_names(file: AnyPath, column: str = "label") -> list[str]:
    """Returns the class names that Hugging Face has stored for a `ClassLabel` column, in order.

    If `file` is a pattern, the names come from the first file that matches it.
    """
    return _core.parquet_class_names(file, column)
