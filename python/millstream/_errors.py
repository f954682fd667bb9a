"""The package's exceptions, and what the binding does with a user's."""


class Error(RuntimeError):
    """A fault in the data or the run. A wrong argument is a `ValueError` instead.

    The message reads "file:line: stage: cause", and each of those parts is also an attribute.
    A part that is not known is empty, or 0. `hint` says what you might do about it.
    """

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
        self.hint = hint
        self.file = file
        self.line = line
        self.stage = stage
        self.cause = cause or message

    def __str__(self) -> str:
        return super().__str__() + (f"\nhint: {self.hint}" if self.hint else "")


class RunFault(Error):
    """A fault that no one sample has caused, such as a server that is down. It is never skipped."""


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
