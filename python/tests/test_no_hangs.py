"""Each test has an interpreter of its own, which imports no torch."""

import json
import signal
import time

import pytest
from support import output_of, start_python


def test_leaving_after_one_batch_a_thousand_times_leaves_nothing_behind(class_tree):
    code = """
        import json, os, sys
        from pathlib import Path
        import millstream as ms

        def held():
            tasks = list(Path("/proc/self/task").iterdir())
            return {
                "threads": len(tasks),
                "children": sum(len((task / "children").read_text()) for task in tasks),
                "descriptors": len(os.listdir("/proc/self/fd")),
                "objects": sys.getallocatedblocks(),
                "pages": int(Path("/proc/self/statm").read_text().split()[1]),
            }

        def lines():
            with open(os.devnull):
                while True:
                    yield {"line": b"x" * 10_000}

        photos = ms.class_folders(sys.argv[1]).shuffle().decode_image().map(dict, blocking=True)
        reader = ms.zip_shortest(photos, ms.source(lines), ms.process_blocks(["yes"], 100_000))
        loader = ms.Loader(reader.map(dict), batch_size=2, threads=2, memory=8 << 20)
        for count in (100, 1000):
            for _ in range(count):
                assert next(iter(loader))["image"].shape == (2, 24, 32, 3)
            print(json.dumps(held()))
    """
    # Each arena of the allocator would keep some memory for itself.
    process = start_python(code, class_tree, MALLOC_ARENA_MAX="1")
    before, after = map(json.loads, output_of(process).splitlines())
    assert after["children"] == 0
    assert after["threads"] <= before["threads"]
    assert after["descriptors"] == before["descriptors"]
    assert after["objects"] - before["objects"] < 500
    assert after["pages"] - before["pages"] < 1000


CHAINS = """
    import threading, time
    import millstream as ms

    def stuck(sample):
        if sample["index"] > 0:
            time.sleep(100)
        return sample

    def spinning(sample):
        while sample["index"] > 0:
            pass
        return sample

    def silent():
        yield {}
        time.sleep(100)

    reader = {
        "busy": ms.range(2**62).map(dict),
        "stuck": ms.range(9).map(stuck, blocking=True),
        "spinning": ms.range(2).map(spinning),
        "source": ms.source(silent),
        "process": ms.process_lines(["sh", "-c", "echo; exec sleep 100"]),
    }[sys.argv[1]]
    samples = iter(ms.Loader(reader, chunk_size=1))
    next(samples)
    print(flush=True)
"""

ENDINGS = {
    "ctrl-c": ("for _ in samples: pass", -signal.SIGINT, "KeyboardInterrupt\n"),
    "exception": ("1 / 0", 1, "ZeroDivisionError: division by zero\n"),
    "exit": ("pass", 0, ""),
    "daemon": ("threading.Thread(target=lambda: all(samples), daemon=True).start()", 0, ""),
}


def seconds_to_end(chain, ending):
    statement, status, last_words = ENDINGS[ending]
    preamble = "    import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with start_python(f"{preamble}{CHAINS}    {statement}", chain) as process:
        try:
            process.stdout.readline()
            if ending == "ctrl-c":
                time.sleep(0.1)
                process.send_signal(signal.SIGINT)
            start = time.monotonic()
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == status, errors
    assert errors.endswith(last_words) if last_words else errors == ""
    return time.monotonic() - start


@pytest.mark.parametrize("chain", ["busy", "stuck", "spinning", "source", "process"])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_program_ends_within_a_second(chain, ending):
    # A busy machine can hold up any one attempt.
    assert any(seconds_to_end(chain, ending) < 1 for _ in range(3))


def test_a_signals_handler_can_save_the_state_during_a_wait():
    code = """
        import signal, sys, time
        import millstream as ms

        def save(*_):
            print(loader.state_dict()["position"])
            sys.exit()

        signal.signal(signal.SIGALRM, save)
        slow = ms.range(9).map(lambda sample: time.sleep(100 * sample["index"]) or sample)
        loader = ms.Loader(slow, chunk_size=1)
        for _ in loader:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
    """
    assert " items=1 " in output_of(start_python(code))


def test_a_run_may_be_collected_on_one_of_its_own_threads():
    code = """
        import gc, threading
        import millstream as ms

        dropped, collected = threading.Event(), threading.Event()

        def collect(sample):
            if sample["index"] == 1:
                dropped.wait()
                gc.collect()
                collected.set()
            return sample

        gc.disable()
        cycle = [iter(ms.Loader(ms.range(2).map(collect), chunk_size=1))]
        cycle.append(cycle)
        next(cycle[0])
        del cycle
        dropped.set()
        print(collected.wait(30))
    """
    assert output_of(start_python(code)) == "True\n"


def test_a_forked_child_reads_on_all_its_threads_and_leaves_its_parents_run_alone():
    code = """
        import os, sys, threading, warnings
        import millstream as ms

        warnings.simplefilter("ignore", DeprecationWarning)
        loader = ms.Loader(ms.range(1000).shuffle().map(dict), batch_size=10)
        expected = [batch["index"].tolist() for batch in loader]
        loader.set_epoch(0)
        inherited = iter(loader)
        next(inherited)

        if os.fork() == 0:
            try:
                next(inherited)
            except ms.RunFault as error:
                print(error.hint)
            loader.set_epoch(0)
            assert [batch["index"].tolist() for batch in loader] == expected
            threads = loader.profile().threads
            together = threading.Barrier(threads, timeout=30)
            list(ms.Loader(ms.indexed(threads, lambda _: {"place": together.wait()})))
            sys.exit()
        assert os.wait()[1] == 0
        assert [batch["index"].tolist() for batch in inherited] == expected[1:]
    """
    assert output_of(start_python(code)) == "call iter on the loader again\n"


@pytest.mark.parametrize("from_a_map", [False, True])
def test_children_that_are_forked_in_a_busy_epoch_read_and_exit(from_a_map):
    code = """
        import os, signal, sys, threading, warnings
        import millstream as ms

        warnings.simplefilter("ignore", DeprecationWarning)
        # Small chunks keep the threads in the scheduler, the cache and the pool of batches.
        loader = ms.Loader(ms.range(64).shuffle().rename(index="n").cache(), 2, chunk_size=1)
        expected = [batch["n"].tolist() for batch in loader]
        busy = ms.Loader(ms.range(2**62), 1, chunk_size=1)
        done = threading.Event()

        def read(loader):
            while not done.is_set():
                any(done.is_set() for _ in loader)

        def fork(leave):
            child = os.fork()
            if child == 0:
                signal.alarm(60)
                loader.set_epoch(0)
                leave([batch["n"].tolist() for batch in loader] != expected)
            return {"status": os.waitpid(child, 0)[1]}

        readers = [threading.Thread(target=read, args=[each]) for each in (loader, busy)]
        for reader in readers:
            reader.start()
        if sys.argv[1] == "True":
            ends = list(ms.Loader(ms.indexed(40, lambda _: fork(os._exit)), threads=1))
        else:
            # This thread has used the engine too, and the children exit in the usual way.
            ends = [fork(sys.exit) for _ in ms.Loader(ms.range(40), chunk_size=1)]
        done.set()
        print({end["status"] for end in ends})
    """
    assert output_of(start_python(code, from_a_map)) == "{0}\n"


@pytest.mark.parametrize("count", [False, True])
def test_a_fork_while_files_are_counted_or_a_codec_is_loaded_leaves_a_sound_child(tmp_path, count):
    (tmp_path / "dot.pgm").write_bytes(b"P5 1 1 255 x")
    code = """
        import os, signal, sys, threading, time, warnings
        import millstream as ms

        warnings.simplefilter("ignore", DeprecationWarning)
        dots = ms.list_files(sys.argv[1]).decode_image()

        def status_of(work):
            child = os.fork()
            if child == 0:
                signal.alarm(60)
                os._exit(work())
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

        def read():
            loader = ms.Loader(dots)
            if sys.argv[2] == "True":
                len(loader)
            return sum(1 for _ in loader) != 1

        def fork_in_the_first_epoch(seconds):
            threading.Thread(target=read).start()
            time.sleep(seconds)
            return status_of(read)

        # This process loads no codec, so each of its children does that anew.
        print({status_of(lambda: fork_in_the_first_epoch(step / 2000)) for step in range(16)})
    """
    assert output_of(start_python(code, tmp_path, count)) == "{0}\n"


def test_a_loader_works_in_a_spawned_process(class_tree):
    code = """
        import multiprocessing, sys
        import numpy as np
        import millstream as ms

        photos = ms.class_folders(sys.argv[1]).shuffle().decode_image().random_flip().map(dict)
        loader = ms.Loader(photos, batch_size=7)
        list(loader)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            there = pool.apply(list, [loader])
        print([np.array_equal(a["image"], b["image"]) for a, b in zip(loader, there)])
    """
    assert output_of(start_python(code, class_tree)) == "[True, True, True]\n"
