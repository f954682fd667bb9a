"""Times `prepare table` on made-up rows against pandas with scikit-learn's encoders, and on a tenth of the rows.

build/peers/bin/python bench/tables/speed.py build/release/bin/millstream
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

BLOCK = 500_000


def write_table(path: Path, rows: int) -> None:
    """An id, a time, a click, six numbers and eight categories of 5 to a million values, with some missing."""
    # A child's peak memory starts at its parent's, so only this process loads the libraries.
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    random = np.random.default_rng(0)
    words = pa.array(
        [f"{word:08x}" for word in random.integers(2**32, size=10**6).tolist()]
    )
    plain = csv.WriteOptions(quoting_style="none", quoting_header="none")
    with path.open("wb") as file:
        for first in range(0, rows, BLOCK):
            count = min(BLOCK, rows - first)
            columns = {
                "id": np.arange(first, first + count),
                "time": np.datetime64("2024-01-01", "s")
                + random.integers(60 * 86_400, size=count),
                "click": (random.random(count) < 0.2).astype(int),
            }
            for n in range(3):
                columns[f"count{n}"] = random.geometric(0.1 / 10**n, count)
                columns[f"amount{n}"] = pa.array(
                    random.lognormal(n, 1, count).round(2),
                    mask=random.random(count) < 0.05,
                )
            for n, values in enumerate(
                (5, 20, 100, 1000, 5000, 20_000, 200_000, 10**6)
            ):
                ranks = ((values + 1) ** random.random(count)).astype(int) - 1
                columns[f"category{n}"] = words.take(pa.array(ranks, mask=ranks == 3))
            plain.include_header = first == 0
            csv.write_csv(pa.table(columns), file, plain)
        os.fsync(file.fileno())


def measure(command: list[str | Path], out: Path) -> tuple[float, float]:
    """The seconds and the peak memory in MB of a command that writes the folder `out`."""
    start = time.perf_counter()
    child = subprocess.Popen([*command, out], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"{command} has failed")
    shutil.rmtree(out)
    return seconds, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", type=Path, help="the program millstream")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--tables", type=Path, help="a folder that keeps the tables for the next time"
    )
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        tables = {
            rows: Path(options.tables or scratch, f"{rows}.csv")
            for rows in (options.rows, options.rows // 10)
        }
        for rows, table in tables.items():
            if not table.exists():
                writer = multiprocessing.Process(target=write_table, args=(table, rows))
                writer.start()
                writer.join()
        commands = {
            ("prepare table", rows): [
                options.command,
                "prepare",
                "table",
                table,
                "--label",
                "click",
                "--out",
            ]
            for rows, table in tables.items()
        }
        peer = Path(__file__).with_name("with_pandas.py")
        commands["pandas and scikit-learn", options.rows] = [
            sys.executable,
            peer,
            tables[options.rows],
        ]
        rounds = [
            {
                key: measure(command, Path(scratch, "out"))
                for key, command in commands.items()
            }
            for _ in range(options.rounds)
        ]

    print("| Program | Rows | Seconds | Peak memory (MB) |\n|---|---|---|---|")
    seconds = [median(results[key][0] for results in rounds) for key in commands]
    for (name, rows), taken in zip(commands, seconds):
        print(
            f"| {name} | {rows:,} | {taken:.2f} | {max(results[name, rows][1] for results in rounds):.0f} |"
        )
    ours, tenth, theirs = seconds
    print(
        f"\n{theirs / ours:.2f} times the peer's speed; ten times the rows take {ours / tenth:.1f} times as long"
    )


if __name__ == "__main__":
    main()
