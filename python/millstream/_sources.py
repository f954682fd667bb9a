"""The sources that serve any kind of data."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Literal

from . import _core
from ._calls import explained
from ._chain import Callback
from ._reader import Reader
from ._values import AnyPath, Sample

IMAGE_EXTENSIONS = tuple(_core.image_extensions())


@explained
def range(count: int, *, field: str = "index") -> Reader:
    """The numbers from 0 to `count` - 1."""
    return Reader(_core.range, (count, "", field), partial(int, count))


@explained
def indexed(
    count: int,
    function: Callable[..., Sample],
    *,
    name: str | None = None,
    version: str = "",
    file: str = "",
    random: bool = False,
    blocking: bool = False,
) -> Reader:
    """The samples `function(0)` to `function(count - 1)`.

    It resumes at once, and a whole `shuffle` holds only the indices. An origin is `file`, or else
    the name, and the index plus one. The other options are those of `Reader.map`.
    """
    name = Callback.of(function, "indexed", name, version, random).name
    indices = Reader(_core.range, (count, file or name, "index"), partial(int, count))
    at = partial(_call_with_index, function)
    return indices.map(at, name=name, version=version, random=random, blocking=blocking)


def _call_with_index(function: Callable[..., Sample], sample: Sample, *key: int) -> Sample:
    return function(sample["index"], *key)


@explained
def items(samples: Iterable[Sample]) -> Reader:
    """Copies of samples that are already in memory."""
    listed = list(samples)
    return Reader(_core.items, (listed,), partial(int, len(listed)))


@explained
def source(
    function: Callable[..., Iterable[Sample]],
    *,
    name: str | None = None,
    version: str = "",
    random: bool = False,
    length: int | None = None,
) -> Reader:
    """The samples that `function()` gives, as a generator does.

    It is called for each epoch, and runs on a thread of its own. It must give the same samples
    each time, since resuming reads past those that were consumed. With `random` it is called as
    `function(key)`, where the key is a 64-bit seed that follows from the seed and the epoch.
    `length` is the number of samples, for `len`. The other options are those of `Reader.map`.
    """
    callback = Callback.of(function, "source", name, version, random)
    return Reader(_core.source, (callback,), None if length is None else partial(int, length))


@explained
def list_files(folder: AnyPath, *, extensions: Sequence[str] = (), field: str = "image") -> Reader:
    """A `File` for each file in `folder` and below it, sorted by path.

    `extensions`, such as ".png", are matched in any case. Names that start with a dot are left out.
    """
    return Reader(_core.list_files, (folder, _listed(extensions), field), "counted")


@explained
def glob_files(pattern: AnyPath, *, field: str = "image") -> Reader:
    """A `File` for each match of a pattern with *, ?, [a-z], {a,b} or {000..127}, sorted."""
    return Reader(_core.glob_files, (_patterns([pattern])[0], field), "counted")


@explained
def class_folders(
    folder: AnyPath, *, extensions: Sequence[str] = IMAGE_EXTENSIONS, classes: Sequence[str] = ()
) -> Reader:
    """The files of each subfolder as "image", with the subfolder's index in `classes` as "label".

    By default the classes are `class_names(folder)`. Give a validation set those of the training
    set, so that a class that it lacks shifts no label. With no `extensions`, every file is taken.
    """
    if not classes and _holds_splits(folder):
        raise ValueError(
            f"class_folders: the folders in {os.fspath(folder)} seem to be splits, and not classes\n"
            f"hint: name one of them, as in {os.path.join(folder, 'train')!r}; "
            "if they are the classes, list them as `classes`"
        )
    return Reader(_core.class_folders, (folder, _listed(extensions), _listed(classes)), "counted")


@explained
def class_names(folder: AnyPath) -> list[str]:
    """The sorted names of the folders in `folder`."""
    return _core.class_names(folder)


@explained
def label_list(
    path: AnyPath,
    *,
    format: Literal[
        "detect", "icdar", "tab", "space", "easyocr", "csv", "mjsynth", "json", "lmdb"
    ] = "detect",
    image_root: AnyPath = "",
    encoding: str = "",
    unlabelled: Literal["drop_empty", "keep_empty", "keep_all"] = "drop_empty",
) -> Reader:
    """A `File` as "image" and its text as "label", for each line of a list or entry of an LMDB.

    Relative paths start at `image_root`, or else at the list's folder. The list is UTF-8 unless
    `encoding` names another that iconv knows. `unlabelled` says what becomes of a line whose label
    is empty, and with "keep_all" of one that has only a path.
    """
    return Reader(_core.label_list, (path, unlabelled, format, image_root, encoding), "counted")


@explained
def tar_samples(
    shards: AnyPath | Sequence[AnyPath], *, at_once: int = 4, shuffle_shards: bool = False
) -> Reader:
    """The samples of WebDataset shards, which are files or patterns for `glob_files`.

    A sample has its name as "key", and the bytes of each member under its extension in small
    letters, such as "jpg". `at_once` shards are read at a time, and give a sample each in turn.
    """
    return Reader(_core.tar_samples, (_patterns(shards), at_once, shuffle_shards))


@explained
def npy_rows(path: AnyPath, *, widen: bool = False, field: str = "value") -> Reader:
    """The slices of a .npy file along its first axis, each read when it is needed.

    With `widen`, narrow types are read as int32, int64 or float32, as they are in C++.
    """
    return Reader(_core.npy_rows, (path, widen, field), "counted")


@explained
def text_lines(
    path: AnyPath, *, separator: str = "", check_utf8: bool = True, field: str = "text"
) -> Reader:
    """The lines of a plain or gzip file. Unless `separator` is given, LF, CRLF and CR end one."""
    return Reader(_core.text_lines, (path, separator, check_utf8, field))


@explained
def process_lines(
    command: Sequence[AnyPath], *, separator: str = "", check_utf8: bool = True, field: str = "text"
) -> Reader:
    """The lines that a program prints. No shell sees `command`, which starts anew each epoch."""
    return Reader(_core.process_lines, (_listed(command), separator, check_utf8, field))


@explained
def process_blocks(command: Sequence[AnyPath], size: int, *, field: str = "bytes") -> Reader:
    """What a program prints, in blocks of `size` bytes. The last may be short."""
    return Reader(_core.process_blocks, (_listed(command), size, field))


def _holds_splits(folder: AnyPath) -> bool:
    if not os.path.isdir(os.path.join(folder, "train")):
        return False
    others = set(class_names(folder)) - {"train"}
    return bool(others) and others <= {"val", "valid", "validation", "dev", "test"}


def _patterns(given: AnyPath | Sequence[AnyPath]) -> list[AnyPath]:
    """Refuses `**`, which would match one level of folders and leave out the rest unnoticed."""
    patterns = _listed(given)
    for pattern in patterns:
        if "**" in os.fspath(pattern):
            raise ValueError(
                f"{os.fspath(pattern)}: a pattern cannot reach any depth with **\n"
                "hint: write a * for each level of folders, or use list_files(folder)"
            )
    return patterns


def _listed(given: AnyPath | Sequence[AnyPath]) -> list[AnyPath]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)
