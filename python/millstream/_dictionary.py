"""Between a label's text and its ids."""

import os
from collections.abc import Iterable
from typing import Any, Literal, Self, SupportsInt

from . import _core
from ._loader import Loader
from ._reader import Reader
from ._values import AnyPath


class LabelDictionary:
    """Gives each symbol an id. One entry, "<unk>", stands for all that are not listed.

    Make one with `build` or `load`, and give it to `Reader.encode_label`. Its `len` counts
    "<unk>", and is the id that a CTC model uses for its blank.
    """

    def __init__(self, native: _core.Dictionary) -> None:
        if not isinstance(native, _core.Dictionary):
            raise TypeError(
                "make a LabelDictionary with LabelDictionary.load or LabelDictionary.build"
            )
        self._native = native

    @classmethod
    def build(
        cls,
        labels: Reader | Iterable[str] = (),
        *,
        graphemes: bool = False,
        fold_case: bool = False,
        min_count: int = 1,
        alphabet: str = "",
        space: bool = False,
    ) -> Self:
        """Lists the symbols of the labels, commonest first. A reader gives its field "label".

        Args:
            graphemes: A symbol is a letter with all its marks, and not one code point.
            fold_case: Capitals count as small letters.
            min_count: Rarer symbols are left out.
            alphabet: These symbols in this order, in place of the counted ones.
            space: Lists a space too, whether or not the labels have one.
        """
        options = (graphemes, fold_case, min_count, alphabet, space)
        return cls(_core.build_dictionary(_counted(labels), *options))

    @classmethod
    def load(cls, path: AnyPath, *, space: bool = False) -> Self:
        """Reads a file in either format of `save`. `space` appends a space if there is none."""
        return cls(_core.load_dictionary(path, space))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads what `text` gave."""
        return cls(_core.parse_dictionary(text))

    def save(self, path: AnyPath, *, format: Literal["counted", "plain"] = "counted") -> None:
        """Writes a symbol on each line, with a tab and its count unless the format is "plain"."""
        self._native.save(path, format)

    def text(self) -> str:
        """What `save` writes."""
        return self._native.text()

    def extended(self, labels: Reader | Iterable[str], *, min_count: int = 1) -> Self:
        """A dictionary that keeps every id, and appends the new symbols of the labels."""
        return type(self)(self._native.extended(_counted(labels), min_count))

    def missing(self, labels: Reader | Iterable[str]) -> dict[str, int]:
        """The symbols of the labels that would become "<unk>", with their counts."""
        return self._native.missing(_counted(labels))

    def encode(self, label: str) -> list[int]:
        """The id of each symbol."""
        return self._native.encode(label)

    def decode(self, ids: Iterable[SupportsInt]) -> str:
        """The text of the ids, with U+FFFD for "<unk>"."""
        return self._native.decode([int(number) for number in ids])

    @property
    def counts(self) -> dict[str, int]:
        """Each symbol with its count, in the order of the ids."""
        return self._native.counts()

    @property
    def unknown_id(self) -> int:
        """The id of "<unk>"."""
        return self._native.unknown_id()

    def __len__(self) -> int:
        return self._native.size()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).parse, (self.text(),)


def _counted(labels: Reader | Iterable[str]) -> _core.SymbolCounter:
    if isinstance(labels, str | os.PathLike):
        raise TypeError(
            "the labels are a reader or a list of texts, not one string or path\n"
            "hint: for a file of labels, give ms.label_list(path)"
        )
    if isinstance(labels, Reader):
        labels = (sample["label"] for sample in Loader(labels.select("label"), rank=0, ranks=1))
    counter = _core.SymbolCounter()
    for label in labels:
        counter.add(label)
    return counter
