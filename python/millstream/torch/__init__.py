"""A DataLoader that stands in for PyTorch's.

from millstream.torch import DataLoader
loader = DataLoader(ImageFolder(root, transform), batch_size=256, shuffle=True)
"""

from ._loader import DataLoader

__all__ = ["DataLoader"]
