"""Measures the time a sample that cannot be spread over cores, for the table in docs/performance.md.

    serial_time.py READER=INPUT...

READERS below names the kinds of reader. The package must be importable.
"""

import sys
import time
import timeit
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import millstream as ms

ROUNDS, SECONDS, BURST = 3, 0.2, 16


def photos(files: ms.Reader) -> ms.Batches:
    return files.decode_image().random_resized_crop(224).batch(64)


def words(files: ms.Reader) -> ms.Batches:
    images = files.decode_image(color="gray").resize((46, 173), antialias=False)
    return images.normalize().batch(64)


def shards(path: Path) -> ms.Reader:
    return ms.tar_samples(path, at_once=16).shuffle(1000).rename(jpg="image")


def clicks(lines: ms.Reader) -> ms.Batches:
    return lines.shuffle(500).batch(10_000)


READERS: dict[str, Callable[[Path], ms.Batches]] = {
    "photos": lambda folder: photos(ms.list_files(folder).shuffle()),
    "photo-shards": lambda tar: photos(shards(tar)),
    "words": lambda listed: words(ms.label_list(listed).shuffle(1000)),
    "word-shards": lambda tar: words(shards(tar)),
    "photo-parquet": lambda files: photos(ms.parquet_rows(files).shuffle(1000)),
    "word-parquet": lambda files: words(ms.parquet_rows(files).shuffle(1000)),
    "rendered": lambda font: (
        ms.rendered_words(6400, [font]).resize((46, 173)).batch(64)
    ),
    "mnist": lambda images: ms.mnist(images).shuffle(8192).normalize().batch(128),
    "npy": lambda array: ms.npy_rows(array).shuffle(8192).batch(1024),
    "ctr": lambda lines: clicks(ms.ctr_lines(lines, lines.with_name("data.meta.txt"))),
    "table": lambda csv: clicks(ms.table_rows(csv, csv.with_name("data.encoders.txt"))),
    "tokens": lambda array: ms.token_windows(array, 1024).shuffle().batch(32),
    "squad": lambda folder: ms.gnr_batches(folder, 32, shuffle=1000),
}


@dataclass
class Times:
    """Microseconds of the processor for each sample."""

    total: float
    serial: dict[tuple[int, str], float]  # By each part's place and name.
    batch_seconds: float


def one_round(loader: ms.Loader, batch_seconds: float) -> Times:
    samples, batches, parallel = 0, 0, 0.0
    serial = defaultdict[tuple[int, str], float](float)
    while parallel + sum(serial.values()) < SECONDS:
        start = time.thread_time()
        for _ in loader:
            # On many cores the loop finds several batches ready, and is not woken for each.
            if batches % BURST == 0:
                time.sleep(BURST * batch_seconds)
            batches += 1
        serial[-1, "the loop"] += time.thread_time() - start
        profile = loader.profile()
        samples += profile.samples
        for place, stage in enumerate(profile.stages):
            if stage.serial:
                serial[place, f"`{stage.name}`"] += stage.cpu_seconds
            else:
                parallel += stage.cpu_seconds
    total, scale = parallel + sum(serial.values()), 1e6 / samples
    parts = {part: seconds * scale for part, seconds in serial.items()}
    return Times(total * scale, parts, total / batches)


def measure(argument: str) -> None:
    name, source = argument.split("=", 1)
    loader = ms.Loader(READERS[name](Path(source)), threads=1, prefetch=2 * BURST)
    batch_seconds = one_round(loader, 0).batch_seconds
    rounds = [one_round(loader, batch_seconds) for _ in range(ROUNDS)]
    total = median(times.total for times in rounds)
    parts = [
        (median(times.serial[part] for times in rounds), part[1])
        for part in rounds[0].serial
    ]
    longest, part = max(parts)
    print(f"| {name} | {total:.3g} | {part} | {longest:.2g} | {total / longest:.0f} |")


def hand_over() -> float:
    """Microseconds of the processor for a chunk to pass a pump, a queue, a map and an outbox."""
    chunks = 20_000
    loader = ms.Loader(ms.range(chunks), batch_size=chunks, threads=1, chunk_size=1)
    return (
        median(
            timeit.repeat(
                lambda: list(loader), timer=time.process_time, number=1, repeat=ROUNDS
            )
        )
        * 1e6
        / chunks
    )


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        measure(argument)
    print(f"A chunk passes through a lane in {hand_over():.1f} microseconds.")
