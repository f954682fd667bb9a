"""Makes each workload's input from the data, repeated until a pass is long enough."""

import gzip
import itertools
import os
import random
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from lineup import PROGRAMS, PYTHON, ROOT, SHARDED

# The counts of images are whole batches.
WORDS, PHOTOS, LINES = 6400, 640, 300_000
TOKENS = 100_000 * 1024 + 1


def copied(name: str, data: Path, folder: Path) -> Path:
    """Finds a file or a folder, plain or packed, in `data` or just below it."""
    target = folder / name
    for suffix in ("", ".gz", ".tar.gz"):
        for source in (*data.glob(name + suffix), *data.glob(f"*/{name}{suffix}")):
            if suffix == ".tar.gz":
                subprocess.run(["tar", "-xzf", source, "-C", folder, name], check=True)
            elif suffix == ".gz":
                target.write_bytes(gzip.decompress(source.read_bytes()))
            elif source.is_dir():
                shutil.copytree(source, target)
            else:
                shutil.copyfile(source, target)
            return target
    raise SystemExit(f"{data} has no {name}; docs/performance.md lists what it needs")


def repeat_lines(path: Path, count: int) -> Path:
    lines: Iterable[bytes] = itertools.cycle(path.read_bytes().splitlines())
    path.write_bytes(b"".join(line + b"\n" for line in itertools.islice(lines, count)))
    return path


def packed(photos: Path, kind: str) -> Path:
    shards = photos.with_name("shards")
    script = ROOT / "bench/loaders/photo_shards.py"
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": f"{shards}-hub"}
    subprocess.run(
        [PYTHON, script, photos, shards, kind], check=True, env=os.environ | offline
    )
    return shards


def input_for(workload: str, data: Path, folder: Path) -> str:
    """It is made in `folder`, which is emptied first."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if workload.startswith("words"):
        listed = "jpeg/labels.txt" if workload == "words-jpeg" else "png/gt.txt"
        return str(repeat_lines(copied("words-colour", data, folder) / listed, WORDS))
    if workload.startswith("photo"):
        photos = copied("imagenet-80", data, folder)
        originals = sorted(photos.iterdir())
        for index, photo in zip(
            range(len(originals), PHOTOS), itertools.cycle(originals)
        ):
            (photos / f"{index}_{photo.name}").hardlink_to(photo)
        return str(packed(photos, SHARDED[workload]) if workload in SHARDED else photos)
    if workload.startswith("mnist"):
        copied("train-labels-idx1-ubyte", data, folder)
        return str(copied("train-images-idx3-ubyte", data, folder))
    if workload == "tokens":
        (folder / "train.bin").write_bytes(random.Random(0).randbytes(2 * TOKENS))
        return str(folder / "train.bin")
    if workload == "ctr":
        table, out = copied("avazu-train-head.csv", data, folder), folder / "lines"
        prepare = [
            "prepare",
            "avazu",
            str(table),
            "--preset",
            "paddle",
            "--test-set-size",
            "1",
            "--out",
            str(out),
        ]
        subprocess.run(
            [PROGRAMS / "millstream", *prepare], check=True, stdout=subprocess.DEVNULL
        )
        return str(repeat_lines(out / "train.txt", LINES))
    return "-"
