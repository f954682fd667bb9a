"""What one pass of a loader holds: `samples`, and the rest as means over the samples.

mean, red    of a sample's values and of its first channel, from 0 to 255
bytes        of a sample's pixels, which fixes their count and type
label        the digit or the click
deep, wide   the sums of a line's indices
weight       the sum of its wide values
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from work import DEVIATION, MEAN, Batch, Work


def sums_of(work: Work, batch: Batch) -> dict[str, float]:
    arrays = [np.asarray(part) for part in batch]
    totals = [array.sum(dtype=np.float64) for array in arrays]
    if work.kind == "ctr":
        assert arrays[1][-1] == len(arrays[2]) and arrays[4][-1] == len(arrays[5])
        return {
            "label": totals[0],
            "deep": totals[2],
            "wide": totals[5],
            "weight": totals[6],
        }
    pixels = arrays[0]
    sums = {"bytes": pixels.nbytes, "mean": totals[0] / pixels[0].size}
    if work.kind == "mnist":
        return sums | {"mean": (sums["mean"] + len(pixels)) * 127.5, "label": totals[1]}
    if work.kind == "words":
        return sums | {"mean": sums["mean"] * 255}
    if work.kind in ("photo-recipe", "photo-dataset"):
        levels = (pixels.mean(axis=(2, 3)) * DEVIATION + MEAN).sum(axis=0) * 255
        return sums | {"mean": levels.mean(), "red": levels[0]}
    return sums | {"red": pixels[..., 0].mean() * len(pixels)}


def facts_of(work: Work, batches: Iterable[Batch]) -> dict[str, float]:
    samples = 0
    sums = defaultdict[str, float](float)
    for batch in batches:
        samples += len(batch[0])
        for name, total in sums_of(work, batch).items():
            sums[name] += float(total)
    return {"samples": samples} | {name: sums[name] / samples for name in sums}
