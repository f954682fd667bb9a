"""Carries objects between processes as packets, with their large arrays in shared memory.

Shared memory is an anonymous file, whose descriptor travels with the packet. So it is not
limited by the size of /dev/shm, and is freed when the last array in it is. None is used twice.
"""

import io
import os
import pickle
import socket
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from .. import _core

Bytes = NDArray[np.uint8]

# Arrays under this size are cheaper to copy than to map.
LARGE = 32 << 10
# A packet must fit a socket's buffer. A longer one goes into a file of its own.
_LONGEST = 64 << 10
_MOST_BLOCKS = 16
_ALIGNMENT = 64


def pair() -> tuple[socket.socket, socket.socket]:
    """Each packet arrives whole or not at all, so a wait for one can be given up."""
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def is_plain(tensor: torch.Tensor) -> bool:
    """Whether its bytes, type and shape say all about the tensor."""
    return (
        tensor.is_cpu
        and tensor.layout == torch.strided
        and not (tensor.requires_grad or tensor.is_quantized or tensor.is_nested)
        and not (tensor.is_conj() or tensor.is_neg())
        and type(tensor).__torch_dispatch__ is torch.Tensor.__torch_dispatch__
    )


def bytes_of(dense: torch.Tensor) -> Bytes:
    """The memory of a tensor that has no gaps."""
    flat: Bytes = dense.as_strided((dense.numel(),), (1,)).view(torch.uint8).numpy()
    return flat


def _tensor(
    memory: Any, dtype: torch.dtype, shape: tuple[int, ...], strides: tuple[int, ...]
) -> torch.Tensor:
    return torch.frombuffer(memory, dtype=dtype).as_strided(shape, strides)


def _subclassed(tensor: torch.Tensor, kind: type, attributes: dict[str, Any]) -> Any:
    found: Any = tensor.as_subclass(kind)
    found.__dict__.update(attributes)
    return found


class _Pickler(pickle.Pickler):
    """Offers a tensor's values as a buffer. torch would pickle all that it is a view of."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and not value.flags.writeable:
            # From PyTorch's workers every array arrives writable.
            return value.copy(order="K").__reduce_ex__(5)
        if not isinstance(value, torch.Tensor) or not is_plain(value) or not value.numel():
            return NotImplemented
        if type(value).__reduce_ex__ is not torch.Tensor.__reduce_ex__:
            return NotImplemented
        if type(value) is not torch.Tensor or value.__dict__:
            return _subclassed, (value.as_subclass(torch.Tensor), type(value), value.__dict__)
        dense = value if value.is_contiguous() else value.clone()
        memory = pickle.PickleBuffer(bytes_of(dense).data)
        return _tensor, (memory, dense.dtype, tuple(dense.shape), dense.stride())


def _write(file: int, memory: Any, offset: int) -> int:
    """Returns the offset after it. Writing costs less than faulting in mapped pages."""
    left = memoryview(memory)
    while left:
        written = os.pwrite(file, left, offset)
        left, offset = left[written:], offset + written
    return offset


class Packet:
    """A message in the making, which owns its files until it is closed."""

    def __init__(self) -> None:
        self._blocks: dict[int, tuple[int, Bytes]] = {}  # By their addresses.
        self._owned: list[int] = []
        self._files: list[int] = []
        self._body = b""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._blocks.clear()
        while self._owned:
            os.close(self._owned.pop())

    def has_room(self) -> bool:
        return len(self._blocks) < _MOST_BLOCKS

    def block(self, parts: Sequence[Bytes]) -> Bytes:
        """Joins the parts in shared memory, which this packet can carry with no copy."""
        file, size = self._new_file(), 0
        for part in parts:
            size = _write(file, part.data, size)
        block: Bytes = _core.map_file(file, size)
        self._blocks[block.ctypes.data] = file, block
        return block

    def pack(self, message: object) -> None:
        large: list[memoryview] = []

        def is_small(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes < LARGE:
                return True
            large.append(buffer.raw())
            return False

        stream = io.BytesIO()
        _Pickler(stream, 5, buffer_callback=is_small).dump(message)
        spans = self._placed(large)
        self._files = list(dict.fromkeys(file for file, _, _ in spans))
        numbered = [(self._files.index(file), start, end) for file, start, end in spans]
        self._body = pickle.dumps((stream.getvalue(), numbered))
        if len(self._body) > _LONGEST:
            self._files.append(self._new_file())
            _write(self._files[-1], self._body, 0)
            self._body = b""

    def send(self, line: socket.socket, serial: int) -> None:
        parts = [serial.to_bytes(8), self._body]
        files = np.array(self._files, np.intc)
        rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, files.data)] if self._files else []
        line.sendmsg(parts, rights, socket.MSG_NOSIGNAL)

    def _placed(self, buffers: list[memoryview]) -> list[tuple[int, int, int]]:
        """The file, start and end of each. Those that are no block share one file."""
        spans = []
        rest, end = None, 0
        for buffer in buffers:
            if block := self._blocks.get(np.asarray(buffer).ctypes.data):
                spans.append((block[0], 0, buffer.nbytes))
                continue
            rest = self._new_file() if rest is None else rest
            start = -(-end // _ALIGNMENT) * _ALIGNMENT
            end = _write(rest, buffer, start)
            spans.append((rest, start, end))
        return spans

    def _new_file(self) -> int:
        self._owned.append(os.memfd_create("millstream"))
        return self._owned[-1]


class Arrival:
    """The next packet on a line. Raises EOFError once the other end has been closed."""

    def __init__(self, line: socket.socket) -> None:
        room = socket.CMSG_SPACE(4 * (_MOST_BLOCKS + 2))
        data, rights, flags, _ = line.recvmsg(8 + _LONGEST, room, socket.MSG_CMSG_CLOEXEC)
        files = [int(f) for *_, listed in rights for f in np.frombuffer(listed, np.intc)]
        try:
            if flags & socket.MSG_CTRUNC:
                raise OSError("too many files are open to take a batch; see `ulimit -n`")
            self._maps: list[Bytes] = [_core.map_file(f, os.fstat(f).st_size) for f in files]
        finally:
            for file in files:
                os.close(file)
        if not data:
            raise EOFError
        self.serial = int.from_bytes(data[:8])
        self.nbytes = len(data) + sum(map(len, self._maps))
        self._body = data[8:]

    def unpack(self) -> Any:
        pickled, spans = pickle.loads(self._body or self._maps[-1].data)
        buffers = [self._maps[file][start:end] for file, start, end in spans]
        return pickle.loads(pickled, buffers=buffers)
