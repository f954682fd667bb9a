"""The sources that serve any kind of data."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Literal

from . import _core
from ._callback import Callback
from ._calls import explained
from ._reader import Reader
from ._values import AnyPath, Sample

IMAGE_EXTENSIONS = tuple(_core.image_extensions())


@explained
def range(count: int, *, field: str = "index") -> Reader:
    """Gives a sample for each number from 0 to `count` - 1, with the number in `field`."""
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
    """Gives the samples `function(0)` to `function(count - 1)`, as a map-style data set does.

    The function returns a dict of fields, which must depend on its arguments alone. It runs on
    several threads, as far as the GIL allows. Resuming calls it for no earlier sample, and a whole
    `shuffle` holds only the indices.

    Args:
        name: The stage's name in errors, profiles and saved states. By default it is the function's
            name.
        version: Change it whenever the function's results change, to invalidate saved states and
            disk caches.
        file: The file that errors and `Loader.origins` give for a sample, with its index plus one
            as the line. By default it is the stage's name.
        random: Calls `function(index, key)`. The key is a 64-bit seed, as for
            `numpy.random.default_rng`, that follows from the loader's seed, the epoch and the
            sample.
        blocking: Set it for a function that mostly waits, as for a network. Up to 64 calls are then
            under way at once, on threads of their own.

    Example::

        reader = ms.indexed(len(labels), lambda i: {"image": images[i], "label": labels[i]})
    """
    name = Callback.of(function, "indexed", name, version, random).name
    indices = Reader(_core.range, (count, file or name, "index"), partial(int, count))
    at = partial(_call_with_index, function)
    return indices.map(at, name=name, version=version, random=random, blocking=blocking)


def _call_with_index(function: Callable[..., Sample], sample: Sample, *key: int) -> Sample:
    return function(sample["index"], *key)


@explained
def items(samples: Iterable[Sample]) -> Reader:
    """Gives samples that are already in memory, each a dict of fields. This call copies them.

    Example::

        reader = ms.items({"image": path, "label": 0} for path in Path("cats").iterdir())
    """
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
    """Gives the samples that a generator function yields, each a dict of fields.

    The function is called anew for each epoch, and runs on a thread of its own. It must give the
    same samples each time, because resuming reads past those that were consumed. Each sample is
    handed on by itself, so `indexed` or `items` is faster for many cheap samples.

    Args:
        name: The source's name in errors, profiles and saved states. By default it is the
            function's name.
        version: Change it whenever the function's samples change, to invalidate saved states.
        random: Calls `function(key)`. The key is a 64-bit seed, as for `numpy.random.default_rng`,
            that follows from the loader's seed and the epoch.
        length: The number of samples. Without it, a loader has no length.
    """
    callback = Callback.of(function, "source", name, version, random)
    return Reader(_core.source, (callback,), None if length is None else partial(int, length))


@explained
def list_files(folder: AnyPath, *, extensions: Sequence[str] = (), field: str = "image") -> Reader:
    """Gives a `File` in `field` for each file in `folder` and below it, sorted by path.

    Names that start with a dot are left out.

    Args:
        extensions: The endings to keep, such as ".png", in any case. By default all are kept.
    """
    return Reader(_core.list_files, (folder, _listed(extensions), field), "counted")


@explained
def glob_files(pattern: AnyPath, *, field: str = "image") -> Reader:
    """Gives a `File` in `field` for each file that matches `pattern`, sorted by path.

    A pattern may hold `*`, `?`, `[a-z]`, `{a,b}` and `{000..127}`. A `*` stays within one name, and
    `**` is refused; `list_files` reaches any depth. Each choice in braces must match a file, so
    that a missing shard is an error, unless the braces hold or follow a wildcard. Names that start
    with a dot are left out.
    """
    return Reader(_core.glob_files, (pattern, field), "counted")


@explained
def class_folders(
    folder: AnyPath, *, extensions: Sequence[str] = IMAGE_EXTENSIONS, classes: Sequence[str] = ()
) -> Reader:
    """Reads a folder that has a subfolder for each class, as torchvision's `ImageFolder` does.

    A sample has a `File` as "image", which `decode_image` turns into pixels, and the index of its
    class as the int "label".

    Args:
        extensions: The endings of the files to take, in any case. By default they are those of the
            usual image formats. An empty list takes every file.
        classes: The subfolders' names, in the order of their labels. By default they are
            `class_names(folder)`. Give a validation set the classes of the training set, so that a
            class that it lacks shifts no label.
    """
    if not classes and _holds_splits(folder):
        raise ValueError(
            f"class_folders: the folders in {os.fspath(folder)} seem to be splits, not classes\n"
            f"hint: name one of them, as in {os.path.join(folder, 'train')!r}; "
            "if they are the classes, list them as `classes`"
        )
    return Reader(_core.class_folders, (folder, _listed(extensions), _listed(classes)), "counted")


@explained
def class_names(folder: AnyPath) -> list[str]:
    """Returns the sorted names of the subfolders, which `class_folders` numbers from 0."""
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
    """Gives a `File` as "image" and its text as "label" for each entry of a label list or an LMDB.

    The manual's page "Label lists" describes the forms of list that are read.

    Args:
        path: The list, or the folder of an LMDB.
        format: The form of the list, for one that could be read in two ways.
        image_root: The folder at which relative paths start. By default it is the list's folder.
        encoding: The list's encoding, by a name that iconv knows. By default it is UTF-8.
        unlabelled: "drop_empty" leaves out a line whose label is empty, and "keep_empty" keeps it.
            "keep_all" also keeps a line that has only a path, which is otherwise a bad sample.
    """
    return Reader(_core.label_list, (path, unlabelled, format, image_root, encoding), "counted")


@explained
def tar_samples(
    shards: AnyPath | Sequence[AnyPath], *, at_once: int = 4, shuffle_shards: bool = False
) -> Reader:
    """Gives the samples of WebDataset's tar shards, without decoding any member.

    A sample has its name as "key", and the bytes of each member under its extension in small
    letters, such as "jpg". Prefer `webdataset`, with which a rank can fetch only its share and
    resuming can seek.

    Args:
        shards: Paths, URLs, or patterns as for `glob_files`.
        at_once: How many shards are read side by side. They give a sample each in turn.
        shuffle_shards: Reads the shards in another order in each epoch.
    """
    return Reader(_core.tar_samples, (_listed(shards), at_once, shuffle_shards))


@explained
def npy_rows(path: AnyPath, *, widen: bool = False, field: str = "value") -> Reader:
    """Gives each slice of a .npy file along its first axis, as an array in `field`.

    A row is read when it is needed, so the file may be larger than memory.

    Args:
        widen: Reads bool as uint8, int8, int16 and uint16 as int32, uint32 as int64, and float16 as
            float32. By default an array has the file's type.
    """
    return Reader(_core.npy_rows, (path, widen, field), "counted")


@explained
def text_lines(
    path: AnyPath, *, separator: str = "", check_utf8: bool = True, field: str = "text"
) -> Reader:
    """Gives each line of a plain or gzipped text file, as a str in `field`.

    Args:
        separator: The text that ends a line. By default LF, CRLF and CR all do.
        check_utf8: Whether a line that is not valid UTF-8 is a bad sample.
    """
    return Reader(_core.text_lines, (path, separator, check_utf8, field))


@explained
def process_lines(
    command: Sequence[AnyPath], *, separator: str = "", check_utf8: bool = True, field: str = "text"
) -> Reader:
    """Gives each line that a program prints, as a str in `field`.

    The program starts anew for each epoch, and its exit status is checked. To resume, it must print
    the same lines again.

    Args:
        command: The program and its arguments, as a list. No shell sees them.
        separator: The text that ends a line. By default LF, CRLF and CR all do.
        check_utf8: Whether a line that is not valid UTF-8 is a bad sample.
    """
    return Reader(_core.process_lines, (_listed(command), separator, check_utf8, field))


@explained
def process_blocks(command: Sequence[AnyPath], size: int, *, field: str = "bytes") -> Reader:
    """Gives what a program prints in blocks of `size` bytes, in `field`. The last may be short.

    The program starts anew for each epoch, and its exit status is checked. To resume, it must print
    the same bytes again.

    Args:
        command: The program and its arguments, as a list. No shell sees them.
    """
    return Reader(_core.process_blocks, (_listed(command), size, field))


def _holds_splits(folder: AnyPath) -> bool:
    if not os.path.isdir(os.path.join(folder, "train")):
        return False
    others = set(class_names(folder)) - {"train"}
    return bool(others) and others <= {"val", "valid", "validation", "dev", "test"}


def _listed(given: AnyPath | Sequence[AnyPath]) -> list[AnyPath]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)
