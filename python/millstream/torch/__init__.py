"""A faster and resumable replacement for PyTorch's `DataLoader`. It needs PyTorch 2.6 or later.

Example::

    from millstream.torch import DataLoader

    loader = DataLoader(ImageFolder(root, transform), batch_size=256, shuffle=True)
"""

try:
    import torch as _torch  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError("millstream.torch needs PyTorch 2.6 or later: pip install torch") from error

from ._loader import DataLoader

__all__ = ["DataLoader"]
