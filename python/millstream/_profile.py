"""Where the time of an epoch went."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class StageProfile:
    """What one stage did during an epoch. Its times are summed over all threads."""

    name: str
    """The stage's name. `batch` appears as two stages, "gather" and "batch"."""
    items: int
    """The samples or batches that the stage gave, including failed ones."""
    bytes: int
    """The total size of the samples or batches that the stage gave."""
    cpu_seconds: float
    """The time that the stage spent on a core."""
    asleep_seconds: float
    """The time that the stage's calls spent waiting, as for storage or the GIL."""
    starved_seconds: float
    """The time that the stage was idle because it had no input."""
    blocked_seconds: float
    """The time that the stage was idle because its results had not been taken."""
    memory: int
    """The most bytes that the stage held at once."""
    serial: bool
    """Whether the stage runs on one thread at a time, so that more cores do not speed it up."""
    hits: int | None
    """For the lookup of a cache, how many items it found. For any other stage, None."""


@dataclass(frozen=True)
class Advice:
    """A change to the chain or the loader that the profiler expects to raise the rate."""

    change: str
    """The code to write. If it has several parts, each is on a line of its own."""
    sentence: str
    """A sentence that says where the change goes, and what it would gain."""
    expected_samples_per_second: float
    """The rate that is expected with this change alone."""


@dataclass(frozen=True)
class SlowSample:
    """A sample on which one stage took long. `Profile.slowest` lists them."""

    origin: str
    """The file that the sample came from, followed by its line if it has one."""
    stage: str
    """The name of the stage that took long."""
    seconds: float
    """The time that the stage took on this sample."""


@dataclass(frozen=True)
class Profile:
    """Where the time of an epoch went, as a loader's `profile()` returns it.

    Print it for a table of the stages, the bottleneck, and the changes that would help. The guide
    "Find out why the GPU waits" says how to read that report.
    """

    stages: tuple[StageProfile, ...]
    """What each stage did, from the source onwards."""
    samples: int
    """The number of samples that were delivered, to all ranks together."""
    skipped: int
    """The number of failed samples that this rank has left out."""
    seconds: float
    """The wall-clock time of the epoch so far."""
    waited_seconds: float
    """The part of `seconds` for which your loop waited for input."""
    threads: int
    """The number of threads that the epoch ran on."""
    bottleneck: str
    """What limits the rate, which is "consumer" (your loop), "copy", "storage" or a stage."""
    advice: tuple[Advice, ...]
    """The changes that would raise the rate, with the best first."""
    slowest: tuple[SlowSample, ...]
    """The samples on which a stage took longest. It is empty unless the loader has `timeline`."""
    text: str = field(repr=False)
    """The report that printing the profile shows."""
    trace: str = field(repr=False)
    """Trace Event JSON, which Perfetto opens. It has events only if the loader has `timeline`."""

    def __str__(self) -> str:
        return self.text
