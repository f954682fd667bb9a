"""Errors, dead workers, leaks, forks, and every way for a loop to end."""

import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

import pytest
import torch
from torch_support import Calling, Noisy, Stream, children, eventually, rows, write_folder
from torchvision import transforms
from torchvision.datasets import ImageFolder

from millstream.torch import DataLoader

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork")


class Odd(Exception):
    """Cannot be unpickled, since it does not hand its arguments to Exception."""

    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def failing(action):
    """The sample at index 13 does `action`."""
    return Calling(lambda index: action() if index == 13 else index)


def look_up():
    return {}["missing"]


@pytest.mark.parametrize("workers", [0, 2])
def test_an_error_has_its_type_traceback_and_sample_and_the_loop_may_go_on(workers):
    before = children()
    loader = DataLoader(failing(look_up), 4, num_workers=workers)
    batches = iter(loader)
    assert [next(batches)[0] for _ in range(3)] == [0, 4, 8]
    with pytest.raises(KeyError, match=r"dataset\[13\]") as caught:
        next(batches)
    assert "in look_up" in "".join(traceback.format_exception(caught.value))
    assert children() == before and loader.state_dict()["position"] == 12
    assert [batch[0] for batch in batches] == [16, 20]


def test_errors_that_cannot_cross_or_have_no_one_sample_say_what_they_can():
    def odd():
        raise Odd(1, 2)

    with pytest.raises(RuntimeError, match="Odd: 1 and 2"):
        list(DataLoader(failing(odd), 4, num_workers=1))
    with pytest.raises(RuntimeError, match=r"(?s)equal size.*collated the samples \[2, 3\]"):
        list(DataLoader(Calling(lambda i: torch.ones(9000 + i // 3)), 2, num_workers=1))
    with pytest.raises(TypeError, match="cannot pickle"):
        list(DataLoader(Calling(lambda _: threading.Lock()), None, num_workers=1))
    with pytest.raises(ZeroDivisionError, match="collated a batch"):
        list(DataLoader(Stream(), 4, num_workers=1, collate_fn=lambda _: 1 / 0))


def die_and_leave_a_child():
    if os.fork() == 0:
        time.sleep(2)
    os._exit(4)


@pytest.mark.parametrize(
    ("action", "fate"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), r"was ended by signal 9 \(Killed\)"),
        (lambda: os._exit(3), "exited with status 3"),
        (die_and_leave_a_child, "exited with status 4"),
    ],
)
def test_a_worker_that_dies_is_an_error_that_names_its_sample(action, fate):
    before, seen = children(), []
    loader = DataLoader(failing(action), 2, num_workers=2, persistent_workers=True)
    with pytest.raises(RuntimeError, match=rf"worker 0 \(pid \d+\) {fate} at dataset\[13\]"):
        for batch in loader:
            seen += batch.tolist()
    assert seen == list(range(12)) and children() == before
    assert next(iter(loader)).tolist() == [0, 1]


def test_timeout_names_the_sample_and_counts_only_the_wait():
    loader = DataLoader(failing(lambda: time.sleep(600)), 13, num_workers=1, timeout=1)
    batches = iter(loader)
    next(batches)
    time.sleep(0.3)
    start = time.monotonic()
    with pytest.raises(RuntimeError, match=r"timed out after 1 seconds at dataset\[13\]"):
        next(batches)
    assert time.monotonic() - start >= 1


def test_a_batch_that_is_held_is_never_overwritten_and_holds_no_descriptor():
    dataset = Calling(lambda index: torch.full((10_000,), index), 200)
    before = len(os.listdir("/proc/self/fd"))
    held = list(DataLoader(dataset, 2, num_workers=2))
    assert len(os.listdir("/proc/self/fd")) <= before
    held[0].zero_()
    assert [batch[:, -1].tolist() for batch in held[1:]] == [[i, i + 1] for i in range(2, 200, 2)]


def holdings():
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return {
        "threads": int(status["Threads"]),
        "processes": len(children()),
        "descriptors": len(os.listdir("/proc/self/fd")),
        "shared blocks": Path("/proc/self/maps").read_text().count("memfd:"),
        "memory": int(status["RssAnon"].split()[0]) // 1024,
    }


def large_samples():
    return Calling(lambda _: torch.ones(20_000), 100)


def folder_at(root, *more):
    crop = transforms.RandomResizedCrop(96)
    return ImageFolder(write_folder(root), transforms.Compose([crop, *more, transforms.ToTensor()]))


def unchanged(image):
    return image


@pytest.mark.parametrize(
    ("make", "options", "times"),
    [
        (lambda _: large_samples(), {"num_workers": 2, "persistent_workers": True}, 1000),
        # Forking is slow.
        (lambda _: large_samples(), {"num_workers": 1}, 50),
        (folder_at, {}, 1000),
        (
            lambda root: folder_at(root, unchanged),
            {"num_workers": 1, "persistent_workers": True},
            100,
        ),
    ],
)
def test_first_batches_leave_nothing_behind(tmp_path, make, options, times):
    loader = DataLoader(make(tmp_path), 2, **options)
    for _ in range(30):
        next(iter(loader))
    gc.collect()
    before = holdings()
    before["memory"] += 16  # MiB, which is what 100 of these batches take.
    for _ in range(times):
        next(iter(loader))
    assert eventually(lambda: all(held <= before[name] for name, held in holdings().items())), (
        before,
        holdings(),
    )


def test_dropping_a_loader_ends_its_persistent_workers():
    before = children()
    loader = DataLoader(Noisy(), num_workers=2, persistent_workers=True)
    next(iter(loader))
    assert len(children() - before) == 2
    del loader
    assert eventually(lambda: children() == before)


def stuck_loader(**options):
    return DataLoader(
        Calling(lambda index: index if index == 0 else time.sleep(600)), num_workers=2, **options
    )


@pytest.mark.parametrize("persistent", [False, True])
def test_an_exception_in_the_loop_does_not_wait_for_the_workers(persistent):
    before, loader = children(), stuck_loader(persistent_workers=persistent)
    with pytest.raises(ZeroDivisionError):
        for _ in loader:
            start = time.monotonic()
            raise ZeroDivisionError
    assert time.monotonic() - start < 1
    assert len(children() - before) == 2 * persistent


def test_ctrl_c_does_not_wait_for_the_workers():
    def press():
        pressed.append(time.monotonic())
        for process in (*(children() - before), os.getpid()):
            os.kill(process, signal.SIGINT)

    before, pressed = children(), []
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            for _ in stuck_loader():
                threading.Timer(0.2, press).start()
    finally:
        signal.signal(signal.SIGINT, previous)
    assert time.monotonic() - pressed[0] < 1
    assert children() == before


PROGRAM = """
import atexit, os, signal, sys, time
atexit.register(lambda: print(time.monotonic() - left, flush=True))  # It runs last.
from torch_support import Calling, children
from millstream.torch import DataLoader

signal.signal(signal.SIGTERM, lambda *_: None)  # As Lightning does.
held = iter(DataLoader(Calling(lambda index: index and time.sleep(600)), num_workers=2))
idle = iter(DataLoader(range(100), num_workers=1))
next(held), next(idle)
left = time.monotonic()
if os.fork() == 0:
    sys.stdout = open(os.devnull, "w")
    sys.exit()
assert os.wait()[1] == 0 and len(list(idle)) == 99
print(*children(), flush=True)
left = time.monotonic()
"""


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def test_the_interpreter_exits_in_mid_epoch_and_a_forked_copy_leaves_the_workers_alone():
    path = os.pathsep.join(filter(None, sys.path))
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", PROGRAM],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    workers, seconds = done.stdout.splitlines()
    assert len(workers.split()) == 2 and all(map(has_ended, workers.split()))
    assert float(seconds) < 1


def in_a_fork(action):
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=lambda: writer.send(action()))
    child.start()
    writer.close()
    assert reader.poll(60)
    found = reader.recv()
    child.join()
    return found


def test_workers_end_when_the_training_process_is_killed():
    def abandon():
        batches = iter(DataLoader(Noisy(), num_workers=2))
        next(batches)
        writer.send(children())
        os.kill(os.getpid(), signal.SIGKILL)

    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=abandon)
    child.start()
    workers = reader.recv()
    child.join()
    assert len(workers) == 2 and eventually(lambda: all(map(has_ended, workers)))


@pytest.mark.parametrize("native", [False, True])
def test_a_loader_works_on_both_sides_of_a_fork_in_mid_epoch(tmp_path, native):
    def sums(batches):
        return [batch[0].numpy().sum() for batch in batches]

    def in_the_child():
        with pytest.raises(RuntimeError, match="before a fork"):
            next(batches)
        return sums(loader)

    options = {"shuffle": True, "num_workers": 2, "persistent_workers": True, "seed": 1}
    dataset = folder_at(tmp_path) if native else Noisy()
    reference, loader = DataLoader(dataset, 2, **options), DataLoader(dataset, 2, **options)
    first, second = sums(reference), sums(reference)
    batches = iter(loader)
    next(batches)
    assert in_a_fork(in_the_child) == second
    assert sums(batches) == first[1:]


def test_a_loader_can_be_pickled_in_mid_epoch_and_its_workers_spawned():
    loader = DataLoader(Noisy(), 4, shuffle=True, num_workers=1, seed=1)
    batches = iter(loader)
    next(batches)
    copy = pickle.loads(pickle.dumps(loader))
    copy.multiprocessing_context = multiprocessing.get_context("spawn")
    assert rows(copy) == rows(loader)
