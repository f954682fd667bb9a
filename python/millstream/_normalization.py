"""Moving a chain's `normalize` to the GPU, so that images cross as bytes and not as floats."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from . import _core
from ._chain import Chain

if TYPE_CHECKING:
    import torch

AnyChain = TypeVar("AnyChain", bound=Chain)

# The stages that hand on an image, under its name, without looking at it.
_BLIND = {"batch", "bucket", "encode_label", "pad", "prefetch", "repeat", "select", "shard"}
_BLIND |= {"shuffle", "skip", "take"}
# Their rows are normalised in blocks, which is faster than to send them on one by one.
_TABLES = {"idx_images", "mnist", "npy_rows"}


@dataclass(frozen=True)
class Normalization:
    """The arguments of one `normalize`, which torch is to apply to a batch."""

    mean: tuple[float, ...]
    std: tuple[float, ...]
    layout: str
    dtype: str
    field: str

    def __call__(self, levels: "torch.Tensor") -> "torch.Tensor":
        """Takes the engine's steps in float32, so that the values are the same to the last bit."""
        import torch

        full, mean, std = (
            _channels(numbers, self.layout, levels.device)
            for numbers in ((255.0,), self.mean, self.std)
        )
        dtype: torch.dtype = getattr(torch, self.dtype)
        return (levels / full).sub_(mean).div_(std).to(dtype)


def deferred(chain: AnyChain) -> tuple[AnyChain, list[Normalization]]:
    """The chain with bytes in place of the floats that no stage needs, and what is left to do.

    The new chain has the same positions.
    """
    stage = _stage(chain)
    if stage not in _BLIND and stage != "normalize":
        return chain, []
    source, *arguments = chain._arguments
    source, left = deferred(source)
    if left:
        chain = type(chain)(chain._make, (source, *arguments), chain._length_rule, chain._size_at)
    if stage != "normalize" or _is_table(source):
        return chain, left
    mean, std, layout, dtype, field = arguments
    own = Normalization(tuple(mean), tuple(std), layout, dtype, field)
    return chain._then(_core.keep_levels, field), [*left, own]


def _stage(chain: Chain) -> str:
    name: str = chain._arguments[1] if chain._make is _core.rearrange else chain._make.__name__
    return name


def _is_table(chain: Chain) -> bool:
    stage = _stage(chain)
    return _is_table(chain._arguments[0]) if stage in _BLIND else stage in _TABLES


@cache
def _channels(numbers: tuple[float, ...], layout: str, device: "torch.device") -> "torch.Tensor":
    """Kept, since making one waits for the GPU. Dividing by a plain number would round twice."""
    import torch

    values = torch.tensor(numbers, dtype=torch.float32, device=device)
    return values.view(-1, 1, 1) if layout == "chw" else values
