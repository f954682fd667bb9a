"""Takes the figures that docs/development.md describes on a GPU node, from a bundle, and prints them as tables.

It needs PyTorch and torchvision for CUDA.
"""

import argparse
import itertools
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median

from agreement import disagreements
from contestant import Contestant, Failure
from lineup import WORKLOADS
from tables import figure, spread, table

BENCH = Path(__file__).resolve().parents[1]
BUNDLE = BENCH.parent
LEAD_IN, SECONDS = 0.3, 0.7

Commands = Mapping[str, Sequence[object]]


@contextmanager
def started(commands: Commands) -> Iterator[dict[str, Contestant]]:
    with ExitStack() as stack:
        logs = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        yield {
            name: stack.enter_context(
                closing(Contestant(list(map(str, command)), logs / name))
            )
            for name, command in commands.items()
        }


def shuffled(names: Sequence[str]) -> list[str]:
    return random.sample(names, len(names))


def ratio(ours: list[float], theirs: list[float]) -> str:
    return spread([a / b for a, b in zip(ours, theirs)])


def cores_in_order() -> list[int]:
    """One processor of each core, and then their hyperthreads."""
    allowed = sorted(os.sched_getaffinity(0))
    topology = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    siblings = [Path(topology.format(cpu)).read_text() for cpu in allowed]
    earlier = [siblings[:i].count(own) for i, own in enumerate(siblings)]
    return [cpu for _, cpu in sorted(zip(earlier, allowed))]


def class_folders(photos: Path, folder: Path, count: int) -> Path:
    """Each photo is a class, and has as many names as it takes to make `count`."""
    originals = sorted(photos.iterdir())
    for photo in originals:
        (folder / photo.stem).mkdir(parents=True)
        first = shutil.copy(photo, folder / photo.stem)
        for index in range(1, count // len(originals)):
            (folder / photo.stem / f"{index}{photo.suffix}").hardlink_to(first)
    return folder


def steps(options: argparse.Namespace, _scratch: Path) -> str:
    programs = {
        "ours": [BUNDLE / "run", "training_contestant"],
        "theirs": [sys.executable, BENCH / "training/pytorch.py"],
    }
    workloads = [name for name in WORKLOADS if name.startswith("train")]
    commands = {
        f"{workload} {side}": [*program, workload, "-", "gpu=1"]
        for workload in workloads
        for side, program in programs.items()
    }
    rates: dict[str, list[float]] = {name: [] for name in commands}
    with started(commands) as running:
        facts = {name: contestant.facts() for name, contestant in running.items()}
        for workload in workloads:
            ours, theirs = (facts[f"{workload} {side}"] for side in programs)
            del theirs["settings"]
            if wrong := disagreements(workload, ours, theirs):
                raise Failure(f"{workload}: PyTorch did other work: {'; '.join(wrong)}")
        for _ in range(options.rounds):
            for name in shuffled(list(running)):
                rates[name].append(running[name].turn(LEAD_IN, SECONDS)[0])
    rows = []
    for workload in workloads:
        both = [rates[f"{workload} {side}"] for side in programs]
        medians = [figure(median(own)) for own in both]
        rows.append([WORKLOADS[workload].title, *medians, ratio(*both)])
    return table("Samples a second | Millstream | PyTorch | Ratio", rows)


def cores(options: argparse.Namespace, scratch: Path) -> str:
    photos = class_folders(options.photos, scratch / "few", 640)
    order = cores_in_order()
    counts = [2**power for power in range(len(order).bit_length())]

    def reader(cpus: Sequence[int]) -> list[object]:
        pinned = ["taskset", "--cpu-list", ",".join(map(str, cpus)), BUNDLE / "run"]
        return [*pinned, "reader_contestant", "photos", photos]

    teams = {str(count): {str(count): reader(order[:count])} for count in counts}
    # These share nothing, so they show what the machine allows.
    teams[f"{counts[-1]}, each with a process of its own"] = {
        f"alone {cpu}": reader([cpu]) for cpu in order[: counts[-1]]
    }
    commands = {name: own for team in teams.values() for name, own in team.items()}
    rates: dict[str, list[float]] = {name: [] for name in teams}
    with started(commands) as running, ThreadPoolExecutor(len(order)) as pool:
        for contestant in running.values():
            contestant.facts()
        for _ in range(options.rounds):
            for team in shuffled(list(teams)):
                turns = pool.map(lambda name: running[name].turn(0.5, 1.5), teams[team])
                rates[team].append(sum(rate for rate, _ in turns))
    return table(
        "Cores | Photos a second | Times one core",
        (
            [team, figure(median(own)), ratio(own, rates["1"])]
            for team, own in rates.items()
        ),
    )


def resnet(options: argparse.Namespace, scratch: Path) -> str:
    photos = class_folders(options.photos, scratch / "many", 20_480)
    order = cores_in_order()
    counts = sorted({min(4, len(order)), len(order)})
    loaders = {"millstream": "Millstream", "dataloader": "DataLoader"}
    turns = [("resident", len(order)), *itertools.product(loaders, counts)]
    rates: dict[tuple[str, int], list[float]] = {turn: [] for turn in turns}
    libraries = [str(BUNDLE / "lib"), *os.environ.get("LD_LIBRARY_PATH", "").split(":")]
    with subprocess.Popen(
        [sys.executable, BENCH / "gpu/resnet.py", "libphoto_feed.so", photos],
        env=os.environ | {"LD_LIBRARY_PATH": ":".join(filter(None, libraries))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as trainer:
        assert trainer.stdin and trainer.stdout
        for _ in range(options.rounds):
            for name, count in random.sample(turns, len(turns)):
                print(name, *order[:count], file=trainer.stdin, flush=True)
                if not (answer := trainer.stdout.readline()):
                    raise Failure(f"resnet.py ended while {name} fed it")
                rates[name, count].append(float(answer))

    ceiling = median(rates[turns[0]])
    rows = [["None: one batch stays on the GPU", "", figure(ceiling), "", ""]]
    for count, name in itertools.product(counts, loaders):
        own = rates[name, count]
        waits = f"{max(0, 1 - median(own) / ceiling):.1%}"
        lead = "" if name == "millstream" else ratio(rates["millstream", count], own)
        rows.append([loaders[name], str(count), figure(median(own)), waits, lead])
    return table("Loader | Cores | Images a second | The GPU waits | Ratio", rows)


def main() -> int:
    parts = {part.__name__: part for part in (steps, cores, resnet)}
    parser = argparse.ArgumentParser("measure", description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEG photos")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if not options.photos.is_dir() or options.rounds < 1:
        parser.error("it needs a folder of photos, and at least one round")

    status = 0
    for name in options.only:
        try:
            with tempfile.TemporaryDirectory() as scratch:
                print(parts[name](options, Path(scratch)), end="\n\n", flush=True)
        except Failure as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
