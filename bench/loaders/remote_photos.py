"""The contestants for photos in shards, on a server that adds 50 ms to each request.

`loader` is `millstream`, `local` for Millstream on the files themselves, `webdataset` or
`datasets`. Each shuffles 1,000 photos, and resizes them as the workload "photos" does.
Each starts the same server, which so runs only in its turns, and counts in its CPU time.
"""

import itertools
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from harness import Batches, Choices, contest
from work import SIDE, Work

SERVER = Path(__file__).resolve().parents[2] / "python/tests/servers.py"
LATENCY, SHUFFLE = 0.05, 1000

server = subprocess.Popen(
    [sys.executable, SERVER, sys.argv[2], str(LATENCY)],
    stdin=subprocess.PIPE,
    stdout=subprocess.PIPE,
    text=True,
)
assert server.stdout
URL = server.stdout.readline().strip()
os.environ.update(
    no_proxy="*",
    HF_ENDPOINT=f"{URL}/hub",
    HF_HOME=f"{sys.argv[2]}-hub",
    HF_HUB_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    MILLSTREAM_REMOTE_CACHE="",
    USE_TORCH="1",
)


def with_millstream(work: Work, shards: list[str], forever: bool) -> Batches:
    import millstream as ms

    source = ms.webdataset if work.name == "photo-tar" else ms.parquet_rows
    photos = source(shards).shuffle(SHUFFLE).decode_image()
    photos = photos.resize((SIDE, SIDE), antialias=False).select("image")
    loader = ms.Loader(photos, work.batch_size)
    for _ in itertools.count() if forever else range(1):
        for batch in loader:
            yield (batch["image"],)


def from_webdataset(shards: list[str], shuffle: int) -> Any:
    import webdataset

    samples = webdataset.WebDataset(shards, shardshuffle=100, empty_check=False)
    return samples.shuffle(shuffle, initial=shuffle), lambda sample: sample["jpg"]


def from_datasets(work: Work, shards: list[str], shuffle: int, **tuning: int) -> Any:
    import pyarrow
    import pyarrow.dataset

    import datasets

    # Given plain URLs, it would first ask for each in turn, which takes 15 s a trial.
    files = datasets.data_files.DataFilesList(shards, [()] * len(shards))
    options: dict[str, Any] = {"data_files": {"train": files}, "split": "train"}
    if work.name == "photo-tar":
        kind, column = "webdataset", "jpg"
    else:
        kind, column = "parquet", "image"
        options["storage_options"] = {"block_size": tuning["block_mib"] << 20}
        options["fragment_scan_options"] = pyarrow.dataset.ParquetFragmentScanOptions(
            cache_options=pyarrow.CacheOptions(
                prefetch_limit=tuning["groups_ahead"], range_size_limit=128 << 20
            )
        )
    samples = datasets.load_dataset(kind, streaming=True, **options)
    samples = samples.select_columns(column).decode(False)
    shuffled = samples.shuffle(buffer_size=shuffle, max_buffer_input_shards=1)
    return shuffled, lambda sample: sample[column]["bytes"]


def in_workers(
    work: Work, samples: Any, bytes_of: Any, workers: int, forever: bool
) -> Iterator[Any]:
    """With OpenCV, which is faster than these libraries' own use of Pillow."""
    import cv2
    import torch
    from with_opencv import AS_STORED

    def decoded(group: list[Any]) -> Any:
        images = np.empty((len(group), SIDE, SIDE, 3), np.uint8)
        for sample, out in zip(group, images):
            encoded = np.frombuffer(bytes_of(sample), np.uint8)
            photo = cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB | AS_STORED)
            cv2.resize(photo, (SIDE, SIDE), out)
        return (torch.from_numpy(images),)

    torch.set_num_threads(1)
    loader = torch.utils.data.DataLoader(
        samples,
        work.batch_size,
        collate_fn=decoded,
        num_workers=workers,
        persistent_workers=True,
        in_order=False,
    )
    for _ in itertools.count() if forever else range(1):
        yield from loader


def batches(
    work: Work, forever: bool, loader: str, workers: int = 0, **tuning: int
) -> Batches:
    """The shards are all alike, so the facts are taken from one."""
    place = work.source if loader == "local" else URL
    shards = [
        f"{place}/{Path(path).name}" for path in work.paths[: None if forever else 1]
    ]
    if loader in ("millstream", "local"):
        yield from with_millstream(work, shards, forever)
        return
    shuffle = SHUFFLE // workers
    if loader == "webdataset":
        samples, bytes_of = from_webdataset(shards, shuffle)
    else:
        samples, bytes_of = from_datasets(work, shards, shuffle, **tuning)
    yield from in_workers(work, samples, bytes_of, workers, forever)


def choices(work: Work) -> Choices:
    if "loader=millstream" in sys.argv or "loader=local" in sys.argv:
        return {}
    # Each trial is a forked process, and would otherwise import these anew.
    import cv2  # noqa: F401
    import torch  # noqa: F401

    if "loader=webdataset" in sys.argv:
        return {"workers": [3, 2, 4]}
    import datasets  # noqa: F401

    if work.name == "photo-tar":
        return {"workers": [4, 2, 8]}
    return {"workers": [4, 2, 8], "block_mib": [32, 4], "groups_ahead": [1, 4]}


contest(batches, choices)
