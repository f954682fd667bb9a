"""Between a label's text and its ids."""

import os
from collections.abc import Iterable
from typing import Any, Literal, Self, SupportsInt

from . import _core
from ._loader import Loader
from ._reader import Reader
from ._values import AnyPath


class LabelDictionary:
    """Gives each symbol of a label an id. The entry `<unk>` stands for all unlisted symbols.

    Make a dictionary with `build` or `load`, and give it to `Reader.encode_label`. Its `len` counts
    `<unk>`, and is also the id that a CTC model uses for its blank. A dictionary never changes, and
    can be pickled.

    Example::

        dictionary = ms.LabelDictionary.build(ms.label_list("train/labels.txt"))
        ids = dictionary.encode("OPEN")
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
        """Makes a dictionary of the symbols in some labels, with the commonest first.

        Args:
            labels: Texts, or a reader whose samples have a text in the field "label".
            graphemes: Makes a symbol a letter with all its marks, and not one code point.
            fold_case: Treats capitals as small letters.
            min_count: Leaves out the symbols that occur less often than this.
            alphabet: The symbols to list, in this order, in place of the counted ones.
            space: Lists a space too, whether or not the labels have one.
        """
        options = (graphemes, fold_case, min_count, alphabet, space)
        return cls(_core.build_dictionary(_counted(labels), *options))

    @classmethod
    def load(cls, path: AnyPath, *, space: bool = False) -> Self:
        """Reads a dictionary file, which has a symbol on each line, with or without its count.

        Args:
            space: Appends a space to the symbols if the file lists none.
        """
        return cls(_core.load_dictionary(path, space))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads a dictionary from its file's contents, as `LabelDictionary.text` gives them."""
        return cls(_core.parse_dictionary(text))

    def save(self, path: AnyPath, *, format: Literal["counted", "plain"] = "counted") -> None:
        """Writes the dictionary to a file, with one symbol on each line.

        Args:
            format: With "counted", a tab and the symbol's count follow each symbol. With "plain",
                the symbols stand alone, as in PaddleOCR's dictionaries.
        """
        self._native.save(path, format)

    def text(self) -> str:
        """Returns the contents of the dictionary's file, which `LabelDictionary.parse` reads."""
        return self._native.text()

    def extended(self, labels: Reader | Iterable[str], *, min_count: int = 1) -> Self:
        """Returns a dictionary that keeps every id, and appends the new symbols of the labels.

        Args:
            labels: Texts, or a reader whose samples have a text in the field "label".
            min_count: Leaves out the new symbols that occur less often than this.
        """
        return type(self)(self._native.extended(_counted(labels), min_count))

    def missing(self, labels: Reader | Iterable[str]) -> dict[str, int]:
        """Returns the symbols of the labels that the dictionary lacks, with their counts.

        Args:
            labels: Texts, or a reader whose samples have a text in the field "label".
        """
        return self._native.missing(_counted(labels))

    def encode(self, label: str) -> list[int]:
        """Returns the id of each symbol in `label`. An unlisted symbol gets `unknown_id`."""
        return self._native.encode(label)

    def decode(self, ids: Iterable[SupportsInt]) -> str:
        """Returns the text for a list, array or tensor of ids, with U+FFFD for `<unk>`."""
        return self._native.decode([int(number) for number in ids])

    @property
    def counts(self) -> dict[str, int]:
        """Each symbol with its count, in the order of the ids."""
        return self._native.counts()

    @property
    def unknown_id(self) -> int:
        """The id of `<unk>`, which stands for every symbol that the dictionary lacks."""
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
