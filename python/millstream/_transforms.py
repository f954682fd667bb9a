"""The stages that work on images."""

from collections.abc import Sequence
from typing import Literal, Self

from . import _core
from ._chain import Chain


class ImageStages(Chain):
    """The image stages of a `Reader`. Each works on the field that `field` names."""

    def decode_image(
        self, *, color: Literal["rgb", "gray"] = "rgb", exact: bool = False, field: str = "image"
    ) -> Self:
        """Turns a file or its bytes into an upright uint8 image, [height, width, channels]."""
        return self._then(_core.decode_image, color, exact, field)

    def resize(self, size: int | tuple[int, int], *, field: str = "image") -> Self:
        """Scales to (height, width), or so that the shorter side is `size`."""
        sizes = (0, 0, size) if isinstance(size, int) else (*size, 0)
        return self._then(_core.resize, *sizes, field)

    def random_resized_crop(self, size: int | tuple[int, int], *, field: str = "image") -> Self:
        """Stretches a random region to `size`."""
        sizes = (size, size) if isinstance(size, int) else size
        return self._then(_core.random_resized_crop, *sizes, field)

    def random_flip(self, p: float = 0.5, *, field: str = "image") -> Self:
        """Exchanges left and right with probability `p`."""
        return self._then(_core.random_flip, p, field)

    def normalize(
        self,
        mean: Sequence[float] = (0,),
        std: Sequence[float] = (1,),
        *,
        layout: Literal["hwc", "chw"] = "hwc",
        field: str = "image",
    ) -> Self:
        """Gives the float32 values (value / 255 - mean) / std."""
        return self._then(_core.normalize, mean, std, layout, field)


class BatchImageStages(Chain):
    """The image stages of `Batches`."""
