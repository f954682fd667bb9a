"""What the engine asks of Apache Arrow. It calls this on its own threads."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from . import _core

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError as error:
    raise ImportError("reading Parquet needs pyarrow: pip install pyarrow") from error

_BUFFER_BYTES = 1 << 16


class _File:
    """Lets pyarrow read through the engine's storage."""

    closed = False

    def __init__(self, source: _core.ParquetInput, size: int) -> None:
        self._source = source
        self._size = size
        self._offset = 0

    def tell(self) -> int:
        return self._offset

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> None:
        self._offset = offset + (0, self._offset, self._size)[whence]

    def read(self, count: int) -> bytes:
        data = self._source.read(self._offset, max(0, min(count, self._size - self._offset)))
        if data is None:
            raise OSError("a read has failed")
        self._offset += len(data)
        return data


class Footer:
    """A file's parsed footer, from which any row group can be opened."""

    def __init__(self, source: _core.ParquetInput, size: int) -> None:
        self._size = size
        reader = self._reader(source, None)
        self._metadata = reader.metadata
        self._schema = reader.schema_arrow

    def schema(self) -> object:
        return self._schema.__arrow_c_schema__()

    def group_sizes(self) -> list[int]:
        groups = range(self._metadata.num_row_groups)
        return [self._metadata.row_group(group).num_rows for group in groups]

    def row_group(self, group: int) -> object:
        return self._metadata.row_group(group)

    def batches(
        self, source: _core.ParquetInput, part: tuple[int, list[int]]
    ) -> Callable[[int], object]:
        group, leaves = part
        reader = self._reader(source, self._metadata)
        batches: Iterator[Any] | None = None
        left = self._metadata.row_group(group).num_rows

        def next_batch(rows: int) -> object:
            nonlocal reader, batches, left
            is_first = batches is None
            batches = batches or reader.iter_batches(rows, [group], leaves, use_threads=False)
            reader.set_batch_size(rows)
            if (batch := next(batches, None)) is None:
                return None
            left -= batch.num_rows
            if left == 0:
                reader = batches = None
            if is_first or left == 0:
                # Pages lie in the default pool whatever the reader's is, and it keeps what is freed.
                pa.default_memory_pool().release_unused()
            return batch.__arrow_c_array__()

        return next_batch

    def _reader(self, source: _core.ParquetInput, metadata: object) -> Any:
        # Arrow's own allocator keeps much of what is freed, which the memory limit could not cover.
        reader = pq.ParquetReader(pa.system_memory_pool())
        reader.open(
            _File(source, self._size),
            metadata=metadata,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        return reader
