"""Compares chains that are built in Python with the same ones in reader_contestant.cpp.

    from_python.py READER_CONTESTANT WORKLOAD=INPUT...

The workloads are words-jpeg and words-png, on a label list, and photos and photo-crops,
on a folder, and mnist, npy and ctr, on a file. The package must be importable.
"""

import json
import signal
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parent.parent))

from protocol import serve

ROUNDS, SECONDS = 15, 0.6


def batches_of(workload: str, source: str) -> tuple[Any, str]:
    """An endless chain, and one of its columns."""
    import millstream as ms

    if workload == "mnist":
        digits = ms.mnist(source).shuffle(8192).normalize(mean=[0.5], std=[0.5])
        return digits.batch(128).repeat(), "image"
    if workload == "npy":
        return ms.npy_rows(source).shuffle(8192).batch(1024).repeat(), "value"
    if workload == "ctr":
        lines = ms.ctr_lines(source, Path(source).with_name("data.meta.txt"))
        return lines.shuffle(500).batch(10_000).repeat(), "click"
    if workload.startswith("words"):
        words = ms.label_list(source)
        reader = (
            words.shuffle(1000)
            .repeat()
            .decode_image(color="gray")
            .resize((46, 173), antialias=False)
            .normalize()
            .encode_label(ms.LabelDictionary.build(words))
        )
    else:
        photos = ms.list_files(source).shuffle().repeat().decode_image()
        stage = photos.resize if workload == "photos" else photos.random_resized_crop
        reader = stage((224, 224), antialias=False)
    return reader.batch(64), "image"


def contend(workload: str, source: str) -> None:
    import millstream as ms

    chain, column = batches_of(workload, source)
    batches = iter(ms.Loader(chain, prefetch=4))
    next(batches)
    serve(lambda: len(next(batches)[column]))


class Contestant:
    """It is stopped between its turns, so that it cannot read ahead in the other's."""

    def __init__(self, *command: str) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.answer()
        self.process.send_signal(signal.SIGSTOP)

    def answer(self) -> dict[str, float]:
        assert self.process.stdout
        return dict(json.loads(self.process.stdout.readline()))

    def rate(self) -> float:
        self.process.send_signal(signal.SIGCONT)
        # The first turn uses up what was read ahead.
        for seconds in (SECONDS / 6, SECONDS):
            print(seconds, file=self.process.stdin, flush=True)
            done = self.answer()
        self.process.send_signal(signal.SIGSTOP)
        return done["samples"] / done["seconds"]

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


def compare(program: str, workload: str, source: str) -> None:
    native = Contestant(program, workload, source)
    python = Contestant(sys.executable, __file__, "--contend", workload, source)
    try:
        rates = [(native.rate(), python.rate()) for _ in range(ROUNDS)]
        ratios = sorted(ours / theirs for theirs, ours in rates)
        medians = [statistics.median(column) for column in zip(*rates)]
        print(
            f"{workload}: C++ {medians[0]:.0f} a second in {native.peak_mib():.0f} MiB, "
            f"Python {medians[1]:.0f} in {python.peak_mib():.0f} MiB, "
            f"ratio {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        )
    finally:
        native.process.kill()
        python.process.kill()


if __name__ == "__main__":
    if sys.argv[1] == "--contend":
        contend(*sys.argv[2:])
    else:
        for argument in sys.argv[2:]:
            compare(sys.argv[1], *argument.split("=", 1))
