"""The comparison's side of protocol.py. A contestant is stopped, but for its own turns."""

import json
import os
import select
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

PATIENCE = 300


class Failure(Exception):
    """Holds the last line that the contestant wrote to its log."""


class Contestant:
    def __init__(self, command: Sequence[str], log: Path) -> None:
        self.log = log
        with log.open("wb") as errors:
            self.process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                process_group=0,
            )

    def close(self) -> None:
        self.send(signal.SIGKILL)
        self.process.wait()

    def send(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def answer(self) -> dict[str, Any]:
        output = self.process.stdout
        assert output
        while select.select([output], [], [], PATIENCE)[0]:
            line = output.readline()
            if line.startswith(b"{"):
                return dict(json.loads(line))
            if not line:
                status = self.process.wait()
                said = self.log.read_text(errors="replace").strip().splitlines()
                raise Failure(said[-1] if status > 0 and said else f"status {status}")
        raise Failure(f"it gave no answer in {PATIENCE} s")

    def facts(self) -> dict[str, Any]:
        facts = self.answer()
        self.send(signal.SIGSTOP)
        return facts

    def turn(self, lead_in: float, seconds: float) -> tuple[float, float]:
        """Samples a second, and the cores kept busy. The lead-in drains what was ready.

        Both spans are asked for at once, so that nothing is prefetched between them.
        """
        members = self.members()
        assert self.process.stdin
        with suppress(BrokenPipeError):  # The answer will tell.
            self.process.stdin.write(f"{lead_in}\n{seconds}\n".encode())
        self.send(signal.SIGCONT)
        self.answer()
        start, used = time.perf_counter(), cpu_seconds(members)
        work = self.answer()
        cores = (cpu_seconds(members) - used) / (time.perf_counter() - start)
        self.send(signal.SIGSTOP)
        return work["samples"] / work["seconds"], cores

    def fill_queues(self) -> None:
        """Lets it run with no consumer, until it rests."""
        members = self.members()
        self.send(signal.SIGCONT)
        for _ in range(30):
            used = cpu_seconds(members)
            time.sleep(0.1)
            if cpu_seconds(members) - used < 0.025:
                break
        self.send(signal.SIGSTOP)

    def memory(self) -> int:
        """Anonymous and shared bytes, as PSS. Mapped files, such as libraries, are left
        out, since their PSS depends on which other contestants map them."""
        return sum(
            int(line.split()[1]) * 1024
            for member in self.members()
            for line in read_unless_gone(member / "smaps_rollup").splitlines()
            if line.startswith(("Pss_Anon:", "Pss_Shmem:"))
        )

    def members(self) -> list[Path]:
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(ProcessLookupError):
                if os.getpgid(int(folder.name)) == self.process.pid:
                    found.append(folder)
        return found


def read_unless_gone(file: Path) -> str:
    """A contestant's helpers may come and go, as webdataset's curl does."""
    try:
        return file.read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def cpu_seconds(members: list[Path]) -> float:
    """In the processes themselves, in their children that have ended, and in the kernel on their behalf."""
    ticks = 0
    for member in members:
        fields = read_unless_gone(member / "stat").rpartition(")")[2].split()
        ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")
