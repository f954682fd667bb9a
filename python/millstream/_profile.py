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
        hits: For the lookup of a cache, how many of its items were found.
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
    hits: int | None


@dataclass(frozen=True)
class Advice:
    """A change that would raise the rate.

    Attributes:
        change: The code to write. If it has several parts, each is on a line of its own.
        sentence: Says where the change goes, and what it would give.
    """

    change: str
    sentence: str
    expected_samples_per_second: float


@dataclass(frozen=True)
class SlowSample:
    """A sample on which one stage took long. Its `origin` is a file, or "file:line"."""

    origin: str
    stage: str
    seconds: float


@dataclass(frozen=True)
class Profile:
    """Where the time of an epoch went. Print it for a table of the stages, and what would help.

    Attributes:
        samples: Those that were delivered, to all ranks.
        skipped: The failed samples that this rank has passed over.
        waited_seconds: The part of `seconds` that the loop waited for input.
        bottleneck: "consumer", "copy", "storage", or the name of a stage.
        advice: The best first. Each piece's rate is for that change alone.
        slowest: The slowest samples, if the loader has `timeline`.
        trace: Trace Event JSON, which Perfetto opens. It is filled if the loader has `timeline`.
    """

    stages: tuple[StageProfile, ...]
    samples: int
    skipped: int
    seconds: float
    waited_seconds: float
    threads: int
    bottleneck: str
    advice: tuple[Advice, ...]
    slowest: tuple[SlowSample, ...]
    text: str = field(repr=False)
    trace: str = field(repr=False)

    def __str__(self) -> str:
        return self.text
