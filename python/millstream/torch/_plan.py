"""Decides how much of a data set's work runs natively, and says why."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from torch.utils.data import Subset

from ._recognise import Recipe, extended, flattened


@dataclass(frozen=True)
class Plan:
    """With no recipe, the data set runs as it is. With no reason, nothing runs in Python."""

    reason: str
    recipe: Recipe | None = None
    native: list[Any] = field(default_factory=list)
    rest: list[Any] = field(default_factory=list)
    target_transform: Callable[[Any], Any] | None = None


def unwrapped(dataset: Any) -> tuple[Any, list[Any]]:
    """The data set inside any Subsets, and their indices, the outermost first."""
    subsets = []
    while type(dataset) is Subset:
        subsets.append(dataset.indices)
        dataset = dataset.dataset
    return dataset, subsets


def title_of(thing: object) -> str:
    return getattr(thing, "__name__", type(thing).__name__)


def _not_a_stock_folder(dataset: Any) -> str:
    # Whoever has an ImageFolder has imported these.
    folder = sys.modules.get("torchvision.datasets.folder")
    if folder is None or type(dataset) is not folder.ImageFolder:
        return f"{type(dataset).__name__} is not exactly torchvision's ImageFolder"
    if dataset.loader not in (folder.default_loader, folder.pil_loader):
        return "the ImageFolder has a loader of its own"
    if sys.modules["torchvision"].get_image_backend() != "PIL":
        return "torchvision's image backend is not Pillow"
    if getattr(sys.modules.get("PIL.ImageFile"), "LOAD_TRUNCATED_IMAGES", False):
        return "Pillow is set to load truncated images, which the native decoders refuse"
    return ""


def plan_for(dataset: Any, needs_python: str) -> Plan:
    """`needs_python` says why the samples must be collated in Python, if they must."""
    folder, _ = unwrapped(dataset)
    if reason := _not_a_stock_folder(folder):
        return Plan(reason)

    transforms = list(flattened(folder.transform))
    recipe, known = Recipe(), 0
    for transform in transforms:
        try:
            recipe = extended(recipe, transform)
        # Another release of the package may keep its settings under other names.
        except (ValueError, TypeError, AttributeError) as refusal:
            reason = f"{title_of(transform)} stays in Python: {refusal}"
            break
        known += 1
    if not reason and recipe.form == "pillow":
        reason = "the samples are Pillow images"
    if not reason and folder.target_transform is not None:
        reason = "the ImageFolder has a target_transform"
    reason = reason or needs_python
    if reason and not recipe.stages:
        # Sending whole pictures to a worker would cost what decoding them natively saves.
        return Plan(reason)
    return Plan(reason, recipe, transforms[:known], transforms[known:], folder.target_transform)
