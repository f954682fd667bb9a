"""Checks that a contestant did the same work as Millstream."""

import math
from collections.abc import Mapping

# How far a mean pixel may be off, in grey levels.
PIXEL_TOLERANCES = {
    "words-jpeg": 1.0,  # Decoders and filters round differently.
    "words-png": 2.5,  # libpng applies a file's gamma when it makes grey, which adds 2.
    "photos": 1.0,
    "photo-crops": 5.0,  # Chance gives the difference a standard deviation of 1.
    "photos-antialiased": 1.0,
    "photo-crops-antialiased": 5.0,
    "photo-recipe": 12.0,  # Here that deviation is 2.5.
    "photo-dataset": 12.0,
    "photo-tar": 1.0,
    "photo-parquet": 1.0,
    "mnist": 0.001,
    "mnist-dataset": 0.001,
}
# Relative. A loss is a sum of floats, in an order that differs.
LOSS_TOLERANCE = 0.001


def agrees(workload: str, name: str, ours: float, theirs: float) -> bool:
    if name in ("mean", "red"):
        return math.isclose(ours, theirs, abs_tol=PIXEL_TOLERANCES[workload])
    if name.endswith("loss"):
        return math.isclose(ours, theirs, rel_tol=LOSS_TOLERANCE)
    return math.isclose(ours, theirs)


def disagreements(
    workload: str, ours: Mapping[str, float], theirs: Mapping[str, float]
) -> list[str]:
    """A contestant need not state every fact, but Millstream must."""
    if not theirs:
        return ["it states no facts"]
    return [
        f"{name} is {value}, and Millstream's is {ours.get(name)}"
        for name, value in theirs.items()
        if not agrees(workload, name, ours.get(name, math.nan), value)
    ]
