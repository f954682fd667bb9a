"""Where a loader's batches go, and in which library's arrays."""

import re
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from . import _core
from ._errors import RunFault
from ._normalization import AnyChain, Normalization, deferred
from ._values import Sample


@dataclass(frozen=True)
class Delivery:
    """The loader's arguments of the same names."""

    arrays: str
    device: str
    pin_memory: bool
    prefetch: int

    def __post_init__(self) -> None:
        if self.arrays not in ("numpy", "torch", "dlpack"):
            raise ValueError(f"arrays: {self.arrays!r} is none of 'numpy', 'torch', 'dlpack'")
        if not re.fullmatch(r"cpu|cuda(:\d+)?", self.device):
            raise ValueError(f"device: {self.device!r} is none of 'cpu', 'cuda', 'cuda:N'")
        if self.device != "cpu" and self.arrays == "numpy":
            raise ValueError("NumPy has no arrays on a GPU: give arrays='torch' or 'dlpack'")
        if self.arrays == "torch" and not sys.modules.get("torch") and not find_spec("torch"):
            raise ImportError("arrays='torch' needs PyTorch: pip install torch, or leave it out")

    def target(self) -> tuple[int | None, int]:
        """The GPU's number, if one is involved, and the stream that the consumer now uses on it."""
        if self.device == "cpu" and not self.pin_memory:
            return None, 0
        number = self.device.partition(":")[2]
        if self.arrays != "torch" and not _torch_uses_cuda():
            return int(number or 0), 0
        import torch

        try:
            gpu = int(number) if number else torch.cuda.current_device()
            return gpu, torch.cuda.current_stream(gpu).cuda_stream
        except (AssertionError, RuntimeError) as error:  # The first is from a torch without CUDA.
            hint = "without a GPU that torch can use, leave out device and pin_memory"
            raise RunFault(f"CUDA cannot be used: {error}", hint) from error

    def divide(self, chain: AnyChain) -> tuple[AnyChain, list[Normalization]]:
        """The chain that the engine is to run, and what torch is to do after it on the GPU."""
        return deferred(chain) if self.device != "cpu" and self.arrays == "torch" else (chain, [])

    def stage(self, batches: Any, target: tuple[int | None, int]) -> Any:
        """Ends the engine's chain with the prefetch that takes its batches there."""
        return _core.deliver(batches, self.prefetch, *target, self.device == "cpu")

    def converted(self, batch: Sample, left: list[Normalization]) -> Sample:
        if self.arrays != "torch":
            return batch
        from torch.utils.dlpack import from_dlpack

        tensors = {name: from_dlpack(array) for name, array in batch.items()}
        for normalization in left:
            if normalization.field in tensors:
                tensors[normalization.field] = normalization(tensors[normalization.field])
        return tensors


def _torch_uses_cuda() -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and bool(torch.cuda.is_initialized())
