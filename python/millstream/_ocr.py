"""Reading text in images with a trained recogniser."""

import itertools
import os
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._values import AnyPath

# So many images are held at a time. Among them, those of one width are read together.
_AT_ONCE = 1024


class Reading(NamedTuple):
    """What a recogniser has read in one image, as the pair (text, confidence)."""

    text: str
    """The recognised text."""
    confidence: float
    """The probability, from 0 to 1, that the model gives to exactly that text."""


class Ocr:
    """A text recogniser that `millstream train ocr` has saved. It runs on the CPU.

    Example::

        ocr = ms.Ocr.load("run/best.tar.gz")
        text, confidence = ocr.read("line.png")
    """

    def __init__(self, native: _core.Recogniser) -> None:
        if not isinstance(native, _core.Recogniser):
            raise TypeError("make an Ocr with Ocr.load(checkpoint)")
        self._native = native

    @classmethod
    def load(
        cls,
        checkpoint: AnyPath,
        *,
        threads: int = 0,
        beam: int = 1,
        lexicon: Iterable[str] | None = None,
    ) -> Self:
        """Opens a checkpoint, which holds the weights, the dictionary and the preprocessing.

        Args:
            threads: How many threads the network uses. With 0, it uses all the usable cores.
            beam: How many texts the search keeps, from 1 to 1,000. With 1, it takes the best symbol
                of each frame.
            lexicon: The only words that may be read, each in any case.
        """
        if isinstance(lexicon, str):
            raise TypeError("Ocr.load: the lexicon is a list of words, and not one string")
        if not 1 <= beam <= 1000:
            raise ValueError("Ocr.load: the beam must lie between 1 and 1000")
        words = None if lexicon is None else list(lexicon)
        return cls(_core.load_ocr(checkpoint, threads, beam, words))

    def read(self, image: AnyPath | bytes | ArrayLike) -> Reading:
        """Reads an image of one word or one line of text, as `millstream infer` does.

        Args:
            image: A path, a file's bytes, a Pillow image, or a uint8 array that is grey or RGB with
                its channels last.
        """
        return self.read_all([image])[0]

    def read_all(self, images: Iterable[AnyPath | bytes | ArrayLike]) -> list[Reading]:
        """Reads many images of a word or a line each, faster than one `read` for each would.

        The readings come in the order of the images.

        Args:
            images: Paths, files' bytes, Pillow images, or uint8 arrays that are grey or RGB with
                their channels last.
        """
        if isinstance(images, str | bytes | os.PathLike):
            raise TypeError("Ocr.read_all takes several images, and Ocr.read takes one")
        sources = map(_source, images)
        readings: list[Reading] = []
        while group := list(itertools.islice(sources, _AT_ONCE)):
            readings += itertools.starmap(Reading, self._native.read(group))
        return readings


def _source(image: object) -> object:
    if isinstance(image, bytes):
        return image
    if isinstance(image, str | os.PathLike):
        return os.fsdecode(image)
    # As an array, a Pillow image with a palette would give its indices.
    if hasattr(image, "mode") and hasattr(image, "convert") and image.mode != "L":
        image = image.convert("RGB")
    return np.ascontiguousarray(image)
