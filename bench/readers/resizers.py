"""Times the antialiased resize of photos to 224 x 224 against other libraries', on one thread.

Put Pillow-SIMD on the path in place of Pillow to time it.
"""

import argparse
import ctypes
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import millstream as ms
import numpy as np
import PIL
import torch
from PIL import Image

SIDE = 224
# What makes a library's input from an array, and what resizes that input.
Resizer = tuple[Callable[[Any], Any], Callable[[Any], Any]]


def with_torch() -> Resizer:
    """Bytes with their channels together are its fastest kind of input."""
    return (
        lambda photo: torch.from_numpy(photo.copy()[None]).permute(0, 3, 1, 2),
        lambda photo: torch.nn.functional.interpolate(
            photo, (SIDE, SIDE), mode="bilinear", antialias=True
        ).permute(0, 2, 3, 1),
    )


def with_pillow() -> Resizer:
    bilinear = Image.Resampling.BILINEAR
    return Image.fromarray, lambda photo: photo.resize((SIDE, SIDE), bilinear)


def with_stb(header: Path) -> Resizer:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "stb.so"
        flags = "-O3 -march=native -shared -fPIC -DNDEBUG -DSTBIR_USE_FMA -DSTB_IMAGE_RESIZE_IMPLEMENTATION"
        subprocess.run(["cc", *flags.split(), "-xc", header, "-o", library], check=True)
        resize = ctypes.CDLL(str(library)).stbir_resize
    rgb, uint8, clamp, triangle = 3, 0, 0, 2

    def resized(photo: Any) -> Any:
        result = np.empty((SIDE, SIDE, 3), np.uint8)
        source = photo.ctypes, photo.shape[1], photo.shape[0], 0
        resize(*source, result.ctypes, SIDE, SIDE, 0, rgb, uint8, clamp, triangle)
        return result

    return np.copy, resized


def seconds_of(resizer: Resizer, photos: list[Any], expected: list[Any]) -> float:
    """Each input is new, and so in the cache, as it would be after decoding."""
    prepare, resize = resizer
    seconds = 0.0
    for photo, ours in zip(photos, expected):
        given = prepare(photo)
        start = time.thread_time()
        result = resize(given)
        seconds += time.thread_time() - start
        assert np.abs(np.asarray(result, np.int16) - ours).mean() < 1
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stb", type=Path, help="the path of stb_image_resize2.h")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    torch.set_num_threads(1)
    peers = {
        f"torch {torch.__version__}": with_torch(),
        f"Pillow {PIL.__version__}": with_pillow(),
    }
    if options.stb:
        peers["stb_image_resize2"] = with_stb(options.stb)

    # An exact decode leaves all of the resize to its own stage.
    decoded = ms.list_files(options.folder).decode_image(exact=True)
    photos = [sample["image"] for sample in ms.Loader(decoded)]
    resized = decoded.resize((SIDE, SIDE))
    expected = [sample["image"] for sample in ms.Loader(resized)]
    ours: list[float] = []
    theirs: dict[str, list[float]] = {name: [] for name in peers}
    for _ in range(options.rounds):
        loader = ms.Loader(resized, threads=1)
        assert sum(1 for _ in loader) == len(photos)
        stages = {stage.name: stage for stage in loader.profile().stages}
        ours.append(stages["resize"].cpu_seconds)
        for name, resizer in peers.items():
            theirs[name].append(seconds_of(resizer, photos, expected))

    for name, times in {"Millstream": ours, **theirs}.items():
        ratio = median(a / b for a, b in zip(times, ours))
        print(
            f"{name:24} {median(times) / len(photos) * 1e6:4.0f} µs, {ratio:.2f} times ours"
        )


if __name__ == "__main__":
    main()
