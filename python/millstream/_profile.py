"""Where the time of an epoch went."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class StageProfile:
    """One stage's account of an epoch. Times are summed over threads.

    Attributes:
        items: What it has emitted, failed samples included.
        asleep_seconds: Spent in its calls waiting, as for storage or the GIL.
        starved_seconds: Spent idle for want of input.
        blocked_seconds: Spent idle because its results had not been taken.
        memory: The most bytes that it held at once.
        serial: Whether it runs on one thread at a time, so that more cores do not speed it up.
    """

    name: str
    items: int
    bytes: int
    cpu_seconds: float
    asleep_seconds: float
    starved_seconds: float
    blocked_seconds: float
    memory: int
    serial: bool


@dataclass(frozen=True)
class Profile:
    """Where the time of an epoch went. Print it for a table of the stages, and what would help.

    Attributes:
        samples: Those that were delivered, to all ranks.
        skipped: The failed samples that this rank has passed over.
        waited_seconds: The part of `seconds` that the loop waited for input.
        bottleneck: "consumer", "copy", "storage", or the name of a stage.
        trace: Trace Event JSON, which Perfetto opens. It is filled if the loader has `timeline`.
    """

    stages: tuple[StageProfile, ...]
    samples: int
    skipped: int
    seconds: float
    waited_seconds: float
    threads: int
    bottleneck: str
    text: str = field(repr=False)
    trace: str = field(repr=False)

    def __str__(self) -> str:
        return self.text
