"""Stops each example in mid-epoch and resumes it. Every sample is seen once an epoch."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/python"
SAMPLES, EPOCHS = 97, 3


def run(script, ranks, folder, *flags):
    command = [sys.executable]
    if ranks > 1:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command += ["-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
        command += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    # Without RES_OPTIONS, PyTorch's store would ask a DNS server for the name of the loopback address.
    on_loopback = {"GLOO_SOCKET_IFNAME": "lo", "RES_OPTIONS": "attempts:0"}
    done = subprocess.run(
        [*command, EXAMPLES / script, folder, *flags],
        env=os.environ | on_loopback | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stderr


def steps_in(folder):
    """For each rank, each step's epoch and samples."""
    diaries = [path.read_text().splitlines() for path in sorted(folder.glob("seen-*.txt"))]
    return [[list(map(int, line.split())) for line in diary] for diary in diaries]


def expect_each_sample_once_an_epoch(folder):
    steps = [step for rank in steps_in(folder) for step in rank]
    orders = [
        [n for step in steps if step[0] == epoch for n in step[1:]] for epoch in range(EPOCHS)
    ]
    assert [sorted(order) for order in orders] == [list(range(SAMPLES))] * EPOCHS
    assert len(set(map(tuple, orders))) == EPOCHS


@pytest.mark.parametrize(
    ("script", "ranks", "stop"),
    [
        ("plain_loop.py", 1, 17),
        ("with_torchrun.py", 2, 10),
        ("with_lightning.py", 2, 10),
        ("with_accelerate.py", 2, 10),
    ],
)
def test_an_example_sees_every_sample_once_an_epoch(tmp_path, script, ranks, stop):
    run(script, ranks, tmp_path, f"--stop-after={stop}")
    assert [len(steps) for steps in steps_in(tmp_path)] == [stop] * ranks
    run(script, ranks, tmp_path)
    expect_each_sample_once_an_epoch(tmp_path)


@pytest.mark.filterwarnings("ignore")
def test_lightning_loses_no_epoch_when_it_stops_after_the_last_batch_of_one(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    import with_lightning

    monkeypatch.setattr(sys, "argv", ["with_lightning.py", str(tmp_path), "--stop-after=13"])
    with pytest.raises(SystemExit):
        with_lightning.main()
    assert [step[0] for step in steps_in(tmp_path)[0]] == [0] * 13
    sys.argv.pop()
    with_lightning.main()
    expect_each_sample_once_an_epoch(tmp_path)
