"""The package's exceptions, and what the binding does with a user's."""

import re

# The engine's messages name C++'s types. These hints say what to write in Python instead.
_HINTS = {
    r": (decode_image|read_file): field .* holds std::string": (
        "a str is text; give a path as a pathlib.Path or an ms.File"
    ),
    r": decode_image: field .* holds Image,": "it is decoded already, so leave this stage out",
    r"holds File, which no column": "add decode_image() before the batch, or read_file() for bytes",
    r"holds (File|FileBytes|SharedBytes), not an image": "put decode_image() before this stage",
    r"holds (Normalized|Planar)Image, not an image": (
        "put this stage before normalize and channels_first, of which a chain needs only one"
    ),
    r"holds Image, not NormalizedImage": "put normalize() before this stage",
    r"PythonObject, not an image|holds a \w*Image(File)?, which": (
        "make a Pillow image an array, with numpy.asarray(image)"
    ),
    r"but an image is uint8": "keep uint8 pixels, with the channels last, until normalize()",
    r"column 'image' is \[.* in the batch's first": (
        "give all images one size, by a crop or by a resize to (height, width); "
        "a resize to one number sets only the shorter side"
    ),
    r"column '(?!image').* in the batch's first": (
        "give the arrays one shape, or wrap those whose length varies in ms.Ragged(array)"
    ),
    r"a sample must be a dict, not NoneType": "the function must return the sample",
    r"a sample must be a dict, not (?!NoneType)": (
        "name the fields, as in {'image': image, 'label': label}; "
        "items, source and flat_map need several such dicts"
    ),
    r"no folder in it to be a class": (
        "name the folder above the classes' folders, or use list_files for files without labels"
    ),
    r"^(s3|hf|https?):/(?!/)": "give a URL as a str, since pathlib drops one of its two slashes",
    r"^pipe:": "give the file's own path or URL, since no command is run",
    r"^~.*(No such file|no file has)": "expand the ~ with os.path.expanduser",
    r"\*.*: (list_files|class_folders): No such file": "give a folder, or use glob_files",
    r"^process_\w+: \S+ .*No such file": "give the program and its arguments as a list",
}


class Error(RuntimeError):
    """A fault in the data or in a run, such as a damaged image or a missing file.

    The message reads "file:line: stage: cause", and each of those parts is also an attribute. A
    wrong argument raises `ValueError` or `TypeError` instead, and an exception from your own
    function reaches the loop as it is.
    """

    file: str
    """The file that the sample came from, or "" if that is not known."""
    line: int
    """The sample's line or row in its file, counted from 1, or 0 if that is not known."""
    stage: str
    """The name of the stage that failed, or "" if that is not known."""
    cause: str
    """What went wrong, without the file, the line and the stage."""
    hint: str
    """What you might do about the fault, or "". It is printed below the message."""

    def __init__(
        self,
        message: str,
        hint: str = "",
        file: str = "",
        line: int = 0,
        stage: str = "",
        cause: str = "",
    ) -> None:
        super().__init__(message)
        self.hint = next((ours for form, ours in _HINTS.items() if re.search(form, message)), hint)
        self.file = file
        self.line = line
        self.stage = stage
        self.cause = cause or message

    def __str__(self) -> str:
        return super().__str__() + (f"\nhint: {self.hint}" if self.hint else "")


class RunFault(Error):
    """A fault that no single sample has caused, such as a server that is down.

    It ends the epoch even under `on_error="skip"`. Raise it from your own function for a failure
    that must never be skipped.
    """


def is_skippable(exception: BaseException) -> bool:
    """Whether it can be one sample's fault."""
    return isinstance(exception, Exception) and not isinstance(exception, RunFault | MemoryError)


def summary(exception: BaseException) -> str:
    """The cause that the list of skipped samples gives."""
    name = type(exception).__name__
    try:
        text = str(exception)
    except Exception:  # noqa: BLE001
        text = ""
    return (f"{name}: {text}" if text else name).encode(errors="backslashreplace").decode()


def note_origin(exception: BaseException, error: Error) -> None:
    """Adds the sample's origin to what a traceback prints."""
    place = f"{error.file}:{error.line}" if error.line else error.file
    note = f"in the stage '{error.stage}'" + (f", for the sample from {place}" if place else "")
    if error.stage and note not in getattr(exception, "__notes__", ()):
        exception.add_note(note)
