"""Runs Millstream, its peers and the bare loops in interleaved rounds on two cores.

A run that is narrower or shorter than the default is a trial, and leaves docs/ alone.
Each run leaves its tables, chart, rounds and logs in build/compare/.
"""

import argparse
import json
import os
import random
import re
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from statistics import median

import tables
from agreement import disagreements
from chart import chart
from contestant import Contestant, Failure
from inputs import input_for
from lineup import MILLSTREAM, PROGRAMS, ROOT, WORKLOADS, commands, is_peer
from results import Race, Result

OUT = ROOT / "build/compare"
HEADLINE = ("photo-recipe", "photo-crops-antialiased")  # The README's chart.
BEGIN, END = "<!-- bench/compare writes from here -->", "<!-- to here -->"
DEFAULTS = {"rounds": 5, "seconds": 0.5, "sweep": 0.3}
LEAD_IN = 0.15


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def parse_arguments() -> argparse.Namespace:
    names = [*WORKLOADS, "engine"]
    parser = argparse.ArgumentParser("bench/compare", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="the folder that docs/performance.md describes")
    add(
        "--workloads",
        nargs="+",
        choices=names,
        default=names,
        metavar="NAME",
        help=", ".join(names),
    )
    add(
        "--against",
        default="",
        metavar="TEXT",
        help="only contestants whose names hold this",
    )
    add("--rounds", type=int, help="turns for each contestant (%(default)s)")
    add(
        "--seconds",
        type=float,
        help="timed in a turn, more for slow batches (%(default)s)",
    )
    add(
        "--sweep",
        type=float,
        metavar="SECONDS",
        help="to try each setting of a peer, or 0 (%(default)s)",
    )
    add("--dry-run", action="store_true", help="only check these arguments")
    parser.set_defaults(**DEFAULTS)
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder")
    if not (options.rounds > 0 and options.seconds > 0 and options.sweep >= 0):
        parser.error("--rounds and --seconds must be over 0, and --sweep at least 0")
    if len(os.sched_getaffinity(0)) < 2:
        parser.error("it needs two cores")
    options.trial = (
        options.against
        or set(options.workloads) != set(names)
        or any(vars(options)[name] < least for name, least in DEFAULTS.items())
    )
    return options


def two_cores() -> list[int]:
    """Two processors that are not hyperthreads of one core, if there are such."""
    allowed = sorted(os.sched_getaffinity(0))
    topology = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    siblings = {cpu: Path(topology.format(cpu)).read_text() for cpu in allowed}
    apart = [cpu for cpu in allowed if siblings[cpu] != siblings[allowed[0]]]
    return [allowed[0], (apart or allowed[1:])[0]]


def run_race(workload: str, options: argparse.Namespace) -> Race:
    source = input_for(workload, options.data, OUT / "inputs" / workload)
    pace = WORKLOADS[workload].pace
    race: Race = {}
    running: dict[str, Contestant] = {}

    def retire(name: str, failure: Failure) -> None:
        contestant = running.pop(name)
        if not is_peer(name):
            sys.exit(f"{workload}: {name} failed: {failure}\nsee {contestant.log}")
        say(f"{workload}: {name} does not run: {failure}")
        contestant.close()
        race[name].failure = str(failure)

    with ExitStack() as stack:
        for name, command in commands(workload, source, pace * options.sweep).items():
            if name != MILLSTREAM and options.against.lower() not in name.lower():
                continue
            say(f"{workload}: starting {name}")
            log = OUT / "logs" / re.sub(r"\W+", "-", f"{workload} {name}".lower())
            race[name] = result = Result()
            running[name] = stack.enter_context(closing(Contestant(command, log)))
            try:
                facts = running[name].facts()
            except Failure as failure:
                retire(name, failure)
                continue
            result.settings, result.facts = facts.pop("settings", {}), facts
            if wrong := disagreements(workload, race[MILLSTREAM].facts, facts):
                sys.exit(f"{workload}: {name} did other work: {'; '.join(wrong)}")

        for number in range(options.rounds):
            say(f"{workload}: round {number + 1} of {options.rounds}")
            for name in random.sample(list(running), len(running)):
                contestant, result = running[name], race[name]
                try:
                    rate, cores = contestant.turn(
                        pace * LEAD_IN, pace * options.seconds
                    )
                except Failure as failure:
                    retire(name, failure)
                    continue
                result.rates.append(rate)
                result.cores.append(cores)
                if number + 1 == options.rounds:
                    contestant.fill_queues()
                result.memory = max(result.memory, contestant.memory())
    return race


def engine_times(options: argparse.Namespace) -> dict[int, float]:
    """Nanoseconds an item, by the number of threads."""
    flags = {
        "filter": "^five_maps/",
        "format": "json",
        "repetitions": options.rounds,
        "min_time": options.seconds,
        "enable_random_interleaving": "true",
    }
    output = subprocess.check_output(
        [PROGRAMS / "engine_bench", *(f"--benchmark_{k}={v}" for k, v in flags.items())]
    )
    runs = [r for r in json.loads(output)["benchmarks"] if r["run_type"] == "iteration"]
    return {
        threads: median(
            r["real_time"] for r in runs if f"threads:{threads}" in r["name"]
        )
        for threads in (1, 2)
    }


def report(
    races: Mapping[str, Race], engine: Mapping[int, float], options: argparse.Namespace
) -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    pins = re.findall(r"(.+)==(.+)", (ROOT / "bench/requirements.txt").read_text())
    parts = [
        (
            f"Measured on two cores ({processor}), in {options.rounds} rounds,"
            f" with {', '.join(map(' '.join, pins))}."
        ),
        "![Samples a second of every contestant on each workload](performance.svg)",
        "### Targets",
        tables.targets(races, engine),
        "### All figures",
        tables.figures(races),
        tables.failures(races),
    ]
    return "\n\n".join(filter(None, parts))


def main() -> None:
    options = parse_arguments()
    if options.dry_run:
        return
    os.sched_setaffinity(0, two_cores())
    paths = [str(ROOT / "bench"), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that contestants end.
    (OUT / "logs").mkdir(parents=True, exist_ok=True)

    chosen = [name for name in WORKLOADS if name in options.workloads]
    races = {name: run_race(name, options) for name in chosen}
    engine = engine_times(options) if "engine" in options.workloads else {}

    (OUT / "rounds.json").write_text(json.dumps(races, default=asdict, indent=1))
    text, picture = report(races, engine, options), chart(races)
    print(text)
    (OUT / "performance.md").write_text(text + "\n")
    (OUT / "performance.svg").write_text(picture)
    if not options.trial:
        page = ROOT / "docs/performance.md"
        before, rest = page.read_text().split(BEGIN)
        page.write_text(f"{before}{BEGIN}\n\n{text}\n\n{END}{rest.split(END)[1]}")
        page.with_suffix(".svg").write_text(picture)
        headline = chart({name: races[name] for name in HEADLINE})
        page.with_name("headline.svg").write_text(headline)


if __name__ == "__main__":
    main()
