"""Profiles each kind of reader, follows each piece of advice, and prints the rate that it expected
beside the rate that it gave. It needs two cores, the release build, and the Python package."""

import json
import math
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import millstream as ms
from inputs import input_for
from lineup import PROGRAMS
from millstream.torch import DataLoader

SECONDS = 0.25
CORES = sorted(os.sched_getaffinity(0))
# What was read and how, the change, and the rates that were expected and measured.
Row = tuple[str, str, float, float]


def command(*words: str | Path, cores: int = len(CORES)) -> Any:
    cpus = ",".join(map(str, CORES[:cores]))
    line = ["taskset", "-c", cpus, PROGRAMS / "millstream", *words, "--json"]
    return json.loads(subprocess.run(line, check=True, capture_output=True).stdout)


def follow_flags(title: str, reader: list[str], starts: list[str]) -> Iterator[Row]:
    """Every run reads whole passes, and the first only warms the files."""
    first = command("profile", *reader, "--passes", "1")

    def profile(flags: str, rate: float, cores: int = len(CORES)) -> Any:
        words = flags.split()
        latest = dict(zip(words[::2], words[1::2]))
        latest["--passes"] = str(math.ceil(SECONDS * rate / first["samples"]))
        words = [word for pair in latest.items() for word in pair]
        # Whatever else the machine does can only slow a run, so the fastest counts.
        reports: list[Any] = []
        while len(reports) < 4 and sum(r["seconds"] for r in reports) < 3 * SECONDS:
            reports.append(command("profile", *reader, *words, cores=cores))
        return max(reports, key=lambda report: report["samples_per_second"])

    for start in starts:
        on_one_core = start == "one core"
        flags = "" if on_one_core else start
        slow = first["samples_per_second"] / 2
        before = profile(flags, slow, 1 if on_one_core else len(CORES))
        if on_one_core:
            expected = before["more_cores"][0]["expected_samples_per_second"]
            after = profile(flags, expected, 2)
            yield (
                f"{title}, one core",
                "two cores",
                expected,
                after["samples_per_second"],
            )
            continue
        for advice in before["advice"]:
            expected = advice["expected_samples_per_second"]
            after = profile(f"{flags} {advice['flags']}", expected)
            change = f"`{advice['flags']}`"
            yield f"{title}, `{start}`", change, expected, after["samples_per_second"]


def command_rows(data: Path, folder: Path, photos: str) -> Iterator[Row]:
    one = ["one core", "--threads 1"]
    sized = ["--image-shape", "224x224"]
    yield from follow_flags(
        "photos", ["images", photos, *sized], [*one, "--memory 64M"]
    )
    crops = ["images", photos, *sized, "--augment"]
    yield from follow_flags("photo crops", crops, ["--threads 1", "--memory 30M"])

    words = input_for("words-jpeg", data, folder / "words")
    yield from follow_flags("words", ["ocr", words], [*one, "--memory 2M"])

    shard = folder / "photos.tar.gz"
    with tarfile.open(shard, "w:gz", compresslevel=1, dereference=True) as archive:
        for photo in sorted(Path(photos).iterdir())[:300]:
            archive.add(photo, photo.name)
    packed = ["images", str(shard), "--image-shape", "64x64"]
    yield from follow_flags("tar.gz", packed, one)

    for kind in ("mnist", "ctr"):
        yield from follow_flags(kind, [kind, input_for(kind, data, folder / kind)], one)

    questions, glove = (next(data.glob(f"squad/{name}*")) for name in ("dev", "glove"))
    gnr = folder / "gnr"
    command("prepare", "squad", "--train", questions, "--glove", glove, "--out", gnr)
    yield from follow_flags("gnr", ["gnr", str(gnr)], one)


def spin(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def parse(sample: dict[str, Any]) -> dict[str, Any]:
    spin(100e-6)
    return sample


def augment(sample: dict[str, Any], key: int) -> dict[str, Any]:
    spin(30e-6)
    return sample


def fetch(sample: dict[str, Any], key: int) -> dict[str, Any]:
    time.sleep(0.02)
    return sample


class Costly:
    def __len__(self) -> int:
        return 1600

    def __getitem__(self, index: int) -> int:
        spin(500e-6)
        return index


def numbers(count: int) -> Any:
    return ms.indexed(count, lambda index: {"index": index})


def follow_code(title: str, code: str, start: str, step: float = 0) -> Iterator[Row]:
    """Each change is pasted into `code` as it stands, in the place of `start`."""

    def loader_with(change: str) -> Any:
        return eval(code.format(change), globals() | {"DataLoader": DataLoader})

    def epoch_of(loader: Any) -> Any:
        for _ in loader:
            if step:
                time.sleep(step)
        return loader.profile()

    for advice in epoch_of(loader_with(start)).advice:
        loader = loader_with(advice.change)
        if advice.change == ".cache()":
            epoch_of(loader)
        after = epoch_of(loader)
        rate = after.samples / after.seconds
        yield title, f"`{advice.change}`", advice.expected_samples_per_second, rate


def python_rows(photos: str) -> Iterator[Row]:
    maps = "ms.Loader(numbers(6000).map(parse){}.map(augment, random=True), 64)"
    yield from follow_code("Python maps", maps, "")
    sleeps = "ms.Loader(numbers(2000 if '{0}' else 60).map(fetch, random=True, {0}), 4)"
    yield from follow_code("Python map that sleeps", sleeps, "")
    crops = f"ms.list_files({photos!r}).decode_image().random_resized_crop(64)"
    shuffled = f"ms.Loader({crops}{{}}, 8)"
    yield from follow_code("crops shuffled whole", shuffled, ".shuffle()", 0.004)
    workers = "DataLoader(Costly(), 16, {})"
    yield from follow_code("DataLoader, one worker", workers, "num_workers=1")


def main() -> None:
    if len(sys.argv) != 2 or len(CORES) < 2:
        raise SystemExit(f"usage, on two cores or more: {sys.argv[0]} DATA")
    print(
        "| Profile of | Change | Expected | Measured | Ratio |\n|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as name:
        data, folder = Path(sys.argv[1]), Path(name)
        photos = input_for("photos", data, folder / "photos")
        for rows in (command_rows(data, folder, photos), python_rows(photos)):
            for title, change, expected, measured in rows:
                rates = " | ".join(
                    f"{float(f'{rate:.3g}'):,.10g}" for rate in (expected, measured)
                )
                print(
                    f"| {title} | {change} | {rates} | {expected / measured:.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
