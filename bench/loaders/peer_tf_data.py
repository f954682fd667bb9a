"""tf.data, with parallel maps, maps over whole batches where there are such operations,
and JPEG decoding fused with the crop. A `parallel` of -1 is AUTOTUNE, and 0 is serial."""

import tensorflow as tf
from harness import Batches, Choices, contest
from work import (
    AREAS,
    ASPECTS,
    CTR_SHUFFLE,
    SIDE,
    WORD_HEIGHT,
    WORD_WIDTH,
    Array,
    Batch,
    Work,
)

# The default is a less exact transform than the one that the other loaders use.
JPEG = {"dct_method": "INTEGER_ACCURATE"}


def word(path: Array) -> Array:
    grey = tf.io.decode_jpeg(tf.io.read_file(path), 1, **JPEG)  # It takes PNG too.
    return tf.image.resize(grey, (WORD_HEIGHT, WORD_WIDTH))


def photo(path: Array) -> Array:
    return tf.io.decode_jpeg(tf.io.read_file(path), 3, **JPEG)


def crop(path: Array) -> Array:
    jpeg = tf.io.read_file(path)
    corner, size, _ = tf.image.sample_distorted_bounding_box(
        tf.io.extract_jpeg_shape(jpeg),
        tf.zeros([1, 0, 4]),
        min_object_covered=0,
        aspect_ratio_range=ASPECTS,
        area_range=AREAS,
        max_attempts=10,
        use_image_if_no_bounding_boxes=True,
    )
    window = tf.concat([corner[:2], size[:2]], 0)
    return tf.io.decode_and_crop_jpeg(jpeg, window, 3, **JPEG)


def impressions(lines: Array) -> Batch:
    deep, wide, clicks = tf.io.decode_csv(lines, ["", "", 0.0], "\t", False)

    def split(texts: Array, separators: str) -> tuple[Array, Array]:
        places, items, shape = tf.raw_ops.StringSplit(input=texts, delimiter=separators)
        return tf.searchsorted(places[:, 0], tf.range(shape[0] + 1)), items

    deep_offsets, deep_items = split(deep, " ")
    wide_offsets, wide_items = split(wide, " :")
    return (
        clicks,
        deep_offsets,
        tf.strings.to_number(deep_items, tf.int32),
        tf.ones_like(deep_items, tf.float32),
        wide_offsets // 2,
        tf.strings.to_number(wide_items[::2], tf.int32),
        tf.strings.to_number(wide_items[1::2], tf.float32),
    )


def batches(work: Work, forever: bool, parallel: int) -> Batches:
    # The maps fill the cores, so splitting one operation among threads only costs.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    passes, size = None if forever else 1, work.batch_size
    calls = {"num_parallel_calls": parallel or None}
    if work.kind == "ctr":
        lines = tf.data.TextLineDataset(str(work.source)).shuffle(CTR_SHUFFLE)
        data = lines.batch(size).repeat(passes).map(impressions, **calls)
    elif work.kind == "mnist":
        pixels, labels = tf.constant(work.pixels), tf.constant(work.labels)

        def digits(rows: Array) -> Batch:
            floats = tf.cast(tf.gather(pixels, rows), tf.float32)
            return floats * (2 / 255) - 1, tf.gather(labels, rows)

        def shuffled_rows(_: Array) -> Array:
            order = tf.random.shuffle(tf.range(work.count))
            return tf.data.Dataset.from_tensors(order).rebatch(size)

        # Shuffling a pass's indices at once is much faster than Dataset.shuffle.
        data = tf.data.Dataset.range(1).repeat(passes).flat_map(shuffled_rows)
        data = data.map(digits, **calls)
    else:

        def resized(path: Array) -> Array:
            pixels = photo(path) if work.kind == "photos" else crop(path)
            floats = tf.image.resize(pixels, (SIDE, SIDE), antialias=work.antialias)
            return tf.cast(floats, tf.uint8)

        load = word if work.kind == "words" else resized
        paths = tf.data.Dataset.from_tensor_slices(work.paths).shuffle(work.count)
        data = paths.repeat(passes).map(load, **calls).batch(size)
        data = data.map(lambda x: (x * (1 / 255) if work.kind == "words" else x,))
    options = tf.data.Options()
    options.deterministic = False
    yield from data.prefetch(4).with_options(options)


def choices(work: Work) -> Choices:
    return {"parallel": {"mnist": [0, -1], "ctr": [-1, 2]}.get(work.kind, [8, -1])}


contest(batches, choices)
