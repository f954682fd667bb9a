"""The source of Parquet files."""

from collections.abc import Sequence

from . import _core
from ._calls import explained
from ._reader import Reader
from ._sources import _listed, _patterns
from ._values import AnyPath


@explained
def parquet_rows(
    files: AnyPath | Sequence[AnyPath],
    *,
    columns: Sequence[str] = (),
    fill_nulls: float | None = None,
    strands: int = 0,
) -> Reader:
    """The rows of Parquet files, which are files or patterns. It needs the package pyarrow.

    Each column is a field, and each member of a struct one called "<column>.<member>". An image
    of Hugging Face's is the bytes of its file, which `decode_image` takes.

    Args:
        columns: The columns or members to read. No others are fetched. With none, all are read.
        fill_nulls: A null number becomes this, and a null text, bytes or list an empty one.
            Without it, a null is None, which no batch can hold.
        strands: How many row groups are read in turn. 0 is one, or under a shuffle a number that
            suits the data.
    """
    arguments = (_patterns(files), _listed(columns), fill_nulls, strands)
    return Reader(_core.parquet_rows, arguments, "sharded")


@explained
def parquet_class_names(file: AnyPath, column: str = "label") -> list[str]:
    """The names that Hugging Face has stored for the classes in `column`, by their numbers.

    They are those of the first file that `file` matches.
    """
    return _core.parquet_class_names(file, column)
