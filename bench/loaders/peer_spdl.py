"""SPDL. A task makes a whole batch, with SPDL's own FFmpeg decoders or by hand with OpenCV
and NumPy, on a pool of threads or of processes."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

import spdl.io
import with_opencv
from harness import Batches, Choices, contest
from spdl.pipeline import PipelineBuilder
from work import SIDE, WORD_HEIGHT, WORD_WIDTH, Array, Batch, Work, random_region

# A pool's processes inherit the work, which is too large to send with each task.
inherited: Work


def frame(work: Work, path: str) -> object:
    packets = spdl.io.demux_image(path)
    size, colour, crop = f"{SIDE}:{SIDE}", "rgb24", ""
    if work.kind == "words":
        size, colour = f"{WORD_WIDTH}:{WORD_HEIGHT}", "gray"
    elif work.kind == "photo-crops":
        left, top, width, height = random_region(packets.width, packets.height)
        crop = f"crop={width}:{height}:{left}:{top},"
    scaler = "bilinear" if work.antialias else "fast_bilinear"
    filters = f"{crop}scale={size}:flags={scaler},format={colour}"
    return spdl.io.decode_packets(packets, filter_desc=filters)


def with_ffmpeg(rows: Array) -> Batch:
    frames = [frame(inherited, inherited.paths[index]) for index in rows.tolist()]
    return (spdl.io.to_numpy(spdl.io.convert_frames(frames)),)


def by_hand(rows: Array) -> Batch:
    return with_opencv.whole_batch(inherited, rows)


def batches(work: Work, forever: bool, using: str, pool: str, workers: int) -> Batches:
    global inherited
    inherited = work
    with ExitStack() as stack:
        executor = None
        if pool == "processes":
            context = multiprocessing.get_context("fork")
            executor = stack.enter_context(ProcessPoolExecutor(workers, context))
            executor.submit(int).result()  # It forks now, before there are threads.
        make = with_ffmpeg if using == "ffmpeg" else by_hand
        pipeline = (
            PipelineBuilder()
            .add_source(work.index_batches(forever))
            .pipe(make, concurrency=2 * workers, executor=executor)
            .add_sink(4)
            .build(num_threads=workers, max_failures=0)
        )
        stack.enter_context(pipeline.auto_stop())
        for batch in pipeline:
            yield with_opencv.finished(work, batch)


def choices(work: Work) -> Choices:
    if work.antialias:
        with_opencv.torch_on_one_thread()  # Once, and not in each trial.
    using = ["numpy"] if work.kind in ("mnist", "ctr") else ["opencv", "ffmpeg"]
    return {"using": using, "pool": ["threads", "processes"], "workers": [2, 3]}


contest(batches, choices)
