"""A DataLoader that stands in for PyTorch's.

from millstream.torch import DataLoader
loader = DataLoader(ImageFolder(root, transform), batch_size=256, shuffle=True)
"""

try:
    import torch as _torch  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError("millstream.torch needs PyTorch 2.6 or later: pip install torch") from error

from ._loader import DataLoader

__all__ = ["DataLoader"]
