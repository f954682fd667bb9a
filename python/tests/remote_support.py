import hashlib
import io
import json
import random
import subprocess
import tarfile
from pathlib import Path

import pytest
from support import values

import millstream as ms

COMMAND = Path(ms.__file__).parents[2] / "bin/millstream"
MIB = 1 << 20


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def write_shard(path, members):
    with tarfile.open(path, "w") as shard:
        for name, contents in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(contents)
            shard.addfile(header, io.BytesIO(contents))


def contents(reader, **options):
    return [bytes(file) for file in values(reader.read_file(), "image", **options)]


def whole(path):
    """One file, read as a sample's is."""
    return contents(ms.items([{"image": ms.File(path)}]))[0]


def members(shards, **options):
    return [bytes(member) for member in values(ms.tar_samples(shards), "bin", **options)]


def digest(parts):
    return len(parts), hashlib.sha256(b"".join(parts)).hexdigest()


def fault_of(action, *arguments, **options):
    with pytest.raises(ms.RunFault) as caught:
        action(*arguments, **options)
    return str(caught.value)


def run(*words):
    command = [COMMAND, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def report_of(*words):
    ended = run(*words, "--json")
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def at_first(*faults):
    """A server's `fault`, for its next requests."""
    left = iter(faults)
    return lambda request: next(left, None)
