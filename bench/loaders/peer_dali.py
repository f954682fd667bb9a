"""NVIDIA DALI, with its CPU operators."""

import itertools
import sys

import numpy as np
from harness import Batches, Choices, contest
from nvidia.dali import Pipeline, fn, types
from work import AREAS, ASPECTS, SIDE, WORD_HEIGHT, WORD_WIDTH, Array, Work


def images(work: Work) -> Array:
    files, _ = fn.readers.file(files=work.paths, shuffle_after_epoch=True, name="files")
    bilinear = {"interp_type": types.INTERP_LINEAR, "antialias": work.antialias}
    if work.kind == "words":
        grey = fn.decoders.image(files, output_type=types.GRAY)
        words = fn.resize(grey, size=(WORD_HEIGHT, WORD_WIDTH), **bilinear)
        return fn.normalize(words, mean=0, stddev=255)
    if work.kind == "photos":
        photos = fn.decoders.image(files)
    else:
        photos = fn.decoders.image_random_crop(
            files, random_area=AREAS, random_aspect_ratio=ASPECTS
        )
    return fn.resize(photos, size=(SIDE, SIDE), **bilinear)


def digits(work: Work, forever: bool) -> list[Array]:
    """DALI reads no IDX files, so NumPy picks the rows. Each batch is one DALI sample."""
    picked = (
        ([work.pixels.take(rows, axis=0)], [work.labels.take(rows)])
        for rows in work.index_batches(forever)
    )
    pixels, labels = fn.external_source(picked, num_outputs=2)
    return [fn.normalize(pixels, mean=127.5, stddev=127.5), labels]


def batches(work: Work, forever: bool, threads: int, prefetch: int) -> Batches:
    rows = work.kind == "mnist"
    size = 1 if rows else work.batch_size
    pipeline = Pipeline(size, threads, device_id=None, prefetch_queue_depth=prefetch)
    with pipeline:
        pipeline.set_outputs(*(digits(work, forever) if rows else [images(work)]))
    pipeline.build()
    count = -(-work.count // work.batch_size)
    for _ in itertools.count() if forever else range(count):
        outputs = pipeline.run()
        yield [np.asarray(part[0] if rows else part.as_tensor()) for part in outputs]


def choices(work: Work) -> Choices:
    if work.kind == "ctr":
        sys.exit("it has no reader of lines and no operator that parses text")
    return {"threads": [2, 3], "prefetch": [2, 4]}


contest(batches, choices)
