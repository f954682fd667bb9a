"""The workloads, who runs each, and what Millstream aims for."""

import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "build/release/bin"
PYTHON = ROOT / "build/peers/bin/python"

MILLSTREAM, ONE_CORE, BARE_LOOP = "Millstream", "Millstream, one core", "Bare loop"
PYTORCH, OPENCV, PILLOW = "PyTorch", "PyTorch, OpenCV", "PyTorch, Pillow"
TF_DATA, LIBJPEG = "tf.data", "libjpeg-turbo"
MEMMAP, MEMMAP_BATCHED = "numpy.memmap", "numpy.memmap, hand-batched"
LOCAL, WEBDATASET, DATASETS = "Millstream, local files", "webdataset", "datasets"
SHARDED = {"photo-tar": "tar", "photo-parquet": "parquet"}
FASTEST, FASTEST_PYTORCH = "the fastest peer", "the fastest PyTorch"


@dataclass(frozen=True)
class Workload:
    title: str
    # The least ratio of Millstream's rate to each of these.
    targets: dict[str, float]
    # Lengthens the turns of a workload whose batches are slow.
    pace: float = 1


IMAGE_TARGETS = {BARE_LOOP: 0.9, ONE_CORE: 1.8}
WORKLOADS = {
    "words-jpeg": Workload("Words, JPEG", {FASTEST: 2.5, OPENCV: 2.5} | IMAGE_TARGETS),
    "words-png": Workload("Words, PNG", {FASTEST: 2.5} | IMAGE_TARGETS),
    "photos": Workload("Photos, resized", {FASTEST: 1.6} | IMAGE_TARGETS, pace=1.5),
    "photo-crops": Workload(
        "Photos, random crop",
        {FASTEST: 2.2, FASTEST_PYTORCH: 1.5, TF_DATA: 1.5} | IMAGE_TARGETS,
        pace=1.5,
    ),
    "photos-antialiased": Workload(
        "Photos, resized, antialiased", {FASTEST: 1.6}, pace=1.5
    ),
    "photo-crops-antialiased": Workload(
        "Photos, random crop, antialiased", {FASTEST: 2.2}, pace=1.5
    ),
    "mnist": Workload("MNIST rows", {FASTEST: 3}),
    "ctr": Workload("CTR lines", {TF_DATA: 15}),
    "photo-decoding": Workload("Photos, decoding alone, one thread", {LIBJPEG: 1.5}),
    "tokens": Workload("Token windows", {MEMMAP: 3, MEMMAP_BATCHED: 0}),
    "photo-recipe": Workload(
        "DataLoader, training recipe", {FASTEST_PYTORCH: 5}, pace=4
    ),
    "photo-dataset": Workload("DataLoader, own photos", {PYTORCH: 0.95}, pace=4),
    "mnist-dataset": Workload("DataLoader, own rows", {PYTORCH: 0.95}),
    "photo-tar": Workload(
        "Photos in tar shards, 50 ms away",
        {LOCAL: 0.9, WEBDATASET: 2.5, DATASETS: 2.5},
        pace=4,
    ),
    "photo-parquet": Workload(
        "Photos in Parquet, 50 ms away", {LOCAL: 0.9, DATASETS: 2.5}, pace=4
    ),
    "train-mlp": Workload("Training, MLP", {PYTORCH: 1.5}),
    "train-ocr": Workload("Training, OCR", {PYTORCH: 1.3}, pace=1.5),
    "train-ctr": Workload("Training, CTR", {PYTORCH: 3}),
    "train-lstm": Workload("Training, LSTM stack", {}),
}
ENGINE_TARGET_NS = 50


def is_peer(name: str) -> bool:
    return name not in (MILLSTREAM, ONE_CORE, BARE_LOOP, LOCAL)


def commands(workload: str, source: str, sweep: float) -> dict[str, list[str]]:
    """By the contestants' names, with Millstream first."""

    def program(name: str, *settings: str) -> list[str]:
        return [str(PROGRAMS / name), workload, source, *settings]

    def script(name: str, *settings: str) -> list[str]:
        return [str(PYTHON), str(ROOT / "bench" / name), workload, source, *settings]

    def peer(name: str, *settings: str) -> list[str]:
        return script(f"loaders/peer_{name}.py", f"sweep={sweep}", *settings)

    def data_loader(*settings: str) -> list[str]:
        return script("loaders/torch_datasets.py", f"sweep={sweep}", *settings)

    if workload == "tokens":
        loaders = {MILLSTREAM: "millstream", MEMMAP: "rows", MEMMAP_BATCHED: "batched"}
        return {
            name: script("loaders/token_windows.py", loader, str(sweep))
            for name, loader in loaders.items()
        }
    drop_in = {MILLSTREAM: data_loader("loader=millstream", "workers=2", "prefetch=2")}
    if workload.endswith("-dataset"):
        return drop_in | {PYTORCH: data_loader("loader=pytorch")}
    if workload == "photo-recipe":
        return drop_in | {
            PILLOW: data_loader("loader=pytorch"),
            "PyTorch, decode_image": data_loader(
                "loader=pytorch", "decoder=torchvision"
            ),
        }
    if workload == "photo-decoding":
        return {
            MILLSTREAM: program("jpeg_loops", "decoder=millstream"),
            LIBJPEG: program("jpeg_loops", "decoder=libjpeg"),
        }
    if workload in SHARDED:
        keys = {MILLSTREAM: "millstream", LOCAL: "local"}
        return {
            name: script(
                "loaders/remote_photos.py",
                f"sweep={sweep}",
                f"loader={keys.get(name, name)}",
            )
            for name in (MILLSTREAM, *WORKLOADS[workload].targets)
        }
    if workload.startswith("train"):
        return {
            MILLSTREAM: program("training_contestant"),
            PYTORCH: script("training/pytorch.py"),
        }
    found = {MILLSTREAM: program("reader_contestant")}
    if workload in ("mnist", "ctr"):
        found[BARE_LOOP] = program("row_loops")
        found[PYTORCH] = peer("pytorch", "style=ordinary")
    else:
        if BARE_LOOP in WORKLOADS[workload].targets:
            pinned = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
            found[BARE_LOOP] = program("image_loops")
            found[ONE_CORE] = pinned + program("reader_contestant", "threads=1")
        if workload != "words-png":
            found["PyTorch, decode_jpeg"] = peer("torchvision")
        found[PILLOW] = peer("pytorch", "style=pillow")
        found[OPENCV] = peer("pytorch", "style=ordinary")
    return found | {
        "PyTorch, hand-batched": peer("pytorch", "style=batched"),
        TF_DATA: peer("tf_data"),
        "DALI, CPU": peer("dali"),
        "SPDL": peer("spdl"),
        "mlx-data": peer("mlx_data"),
    }
