"""Translates torchvision's and timm's transforms into native stages.

They are known by the exact names of their types, so that neither package need be installed,
and a subclass is never mistaken for its base.
"""

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import torch

import millstream as ms

_PILLOW_FILTERS = "nearest", "lanczos", "bilinear", "bicubic", "box", "hamming"


class Unlike(ValueError):
    """Says why a native stage would not give what the transform does."""


class Stage(NamedTuple):
    method: str
    options: dict[str, Any]


@dataclass(frozen=True)
class Floats:
    """Pixels as (level / 255 - mean) / std."""

    dtype: str
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)
    erasing: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Recipe:
    """Native stages, and the form in which torchvision would hold their result."""

    stages: tuple[Stage, ...] = ()
    form: Literal["pillow", "tensor", "tv_tensor"] = "pillow"
    floats: Floats | None = None

    def applied_to(self, files: ms.Reader) -> ms.Reader:
        images = files.decode_image(like_pillow=True)
        for method, options in self.stages:
            images = getattr(images, method)(**options)
        if self.floats is None:
            return images if self.form == "pillow" else images.channels_first()
        options = {"mean": self.floats.mean, "std": self.floats.std, "dtype": self.floats.dtype}
        images = images.normalize(layout="chw", **options)
        erasing = self.floats.erasing
        return images if erasing is None else images.random_erasing(**erasing)

    def then(self, method: str, **options: Any) -> "Recipe":
        """Adds a stage that works on levels, as all but erasing do."""
        if self.floats is not None:
            raise Unlike("it follows the conversion to floats, and native stages work on levels")
        return replace(self, stages=(*self.stages, Stage(method, options)))

    def then_moving(self, method: str, **options: Any) -> "Recipe":
        """Adds a stage that only moves or blends pixels, and so may go before ToTensor."""
        if self.floats is None or self.floats != Floats(self.floats.dtype):
            return self.then(method, **options)
        if np.any(options.get("fill", 0)) or options.get("interpolation") == "bicubic":
            return self.then(method, **options)
        return replace(self, stages=(*self.stages, Stage(method, options)))


def name_of(transform: object) -> str:
    """With its package, and without the private modules that releases rename."""
    kind = type(transform)
    for prefix, short in (
        ("torchvision.transforms.v2.", "v2"),
        ("torchvision.transforms.", "v1"),
        ("timm.data.", "timm"),
    ):
        if kind.__module__.startswith(prefix):
            return f"{short}.{kind.__qualname__}"
    return f"{kind.__module__}.{kind.__qualname__}"


def flattened(transform: Any) -> Iterator[Any]:
    if name_of(transform) in ("v1.Compose", "v2.Compose"):
        parts = transform.transforms
    elif type(transform) is torch.nn.Sequential:
        parts = list(transform)
    else:
        yield from [] if transform is None else [transform]
        return
    for part in parts:
        yield from flattened(part)


def extended(recipe: Recipe, transform: object) -> Recipe:
    """Raises a ValueError or a TypeError if the transform cannot run natively."""
    package, _, name = name_of(transform).partition(".")
    table = {"v1": _TORCHVISION, "v2": _TORCHVISION, "timm": _TIMM}.get(package, {})
    if name not in table:
        raise Unlike("it has no native stage")
    longer = table[name](recipe, transform)
    longer.applied_to(ms.range(0))  # Stages check their settings.
    return longer


def _size(size: int | Sequence[int] | None) -> int | tuple[int, ...]:
    if size is None:
        raise Unlike("it has no size")
    if isinstance(size, int):
        return size
    return size[0] if len(size) == 1 else tuple(size)


def _fill(fill: Any) -> int | tuple[int, ...]:
    if isinstance(fill, Mapping):
        raise Unlike("its fill depends on the type of the input")
    levels = tuple(int(level) for level in np.ravel(0 if fill is None else fill))
    return levels[0] if len(levels) == 1 else levels


def _filter(mode: Any) -> str:
    """The name of a filter that is given as an InterpolationMode, a name or Pillow's number."""
    mode = getattr(mode, "value", mode)
    return str(dict(enumerate(_PILLOW_FILTERS)).get(mode, mode))


def _resampling(recipe: Recipe, t: Any) -> dict[str, Any]:
    """Pillow always antialiases, and its `nearest` is torch's `nearest-exact`."""
    name = _filter(t.interpolation)
    if recipe.form != "pillow" and name == "nearest":
        raise Unlike("on a tensor, `nearest` picks other pixels than Pillow's does")
    return {
        "interpolation": name.removesuffix("-exact"),
        "antialias": recipe.form == "pillow" or bool(t.antialias),
    }


def _warping(t: Any) -> dict[str, Any]:
    return {"interpolation": _filter(t.interpolation), "fill": _fill(t.fill)}


def _given(t: object, *names: str) -> dict[str, Any]:
    return {name: getattr(t, name) for name in names}


def _resize(recipe: Recipe, t: Any) -> Recipe:
    options = _resampling(recipe, t)
    return recipe.then_moving("resize", size=_size(t.size), max_size=t.max_size, **options)


def _resized_crop(recipe: Recipe, t: Any) -> Recipe:
    options = _resampling(recipe, t) | _given(t, "scale", "ratio")
    return recipe.then_moving("random_resized_crop", size=_size(t.size), **options)


def _random_crop(recipe: Recipe, t: Any) -> Recipe:
    padding: Any = t.padding or 0
    if padding and name_of(t).startswith("v2."):
        left, right, top, bottom = padding
        padding = left, top, right, bottom
    options = _given(t, "pad_if_needed", "padding_mode")
    options |= {"size": _size(t.size), "padding": _size(padding), "fill": _fill(t.fill)}
    return recipe.then_moving("random_crop", **options)


def _pad(recipe: Recipe, t: Any) -> Recipe:
    options = {"padding": _size(t.padding), "fill": _fill(t.fill)}
    return recipe.then_moving("pad_image", padding_mode=t.padding_mode, **options)


def _adjust(kind: str, amount: str = "") -> Callable[[Recipe, Any], Recipe]:
    return lambda recipe, t: recipe.then(
        "adjust", kind=kind, amount=getattr(t, amount) if amount else 0, p=t.p
    )


def _random_apply(recipe: Recipe, t: Any) -> Recipe:
    parts = [part for listed in t.transforms for part in flattened(listed)]
    longer = extended(recipe, parts[0]) if len(parts) == 1 else recipe
    added = longer.stages[len(recipe.stages) :]
    if len(added) != 1 or longer.form != recipe.form or "p" not in added[0].options:
        raise Unlike("it does not hold exactly one transform whose stage has a probability")
    method, options = added[0]
    stage = Stage(method, options | {"p": options["p"] * t.p})
    return replace(recipe, stages=(*recipe.stages, stage))


def _to_levels(recipe: Recipe, t: Any) -> Recipe:
    if recipe.form != "pillow":
        raise Unlike("its input is a tensor already")
    return replace(recipe, form="tensor")


def _to_tensor(recipe: Recipe, t: Any) -> Recipe:
    return _to_floats(_to_levels(recipe, t), torch.get_default_dtype(), scale=True)


def _to_floats(recipe: Recipe, dtype: object, scale: bool) -> Recipe:
    if recipe.form == "pillow":
        raise Unlike("its input is not a tensor")
    if dtype == torch.uint8 and recipe.floats is None:
        return recipe
    if dtype not in (torch.float32, torch.float16, torch.bfloat16):
        raise Unlike("native stages give uint8, float32, float16 or bfloat16")
    name = str(dtype).removeprefix("torch.")
    floats = recipe.floats or Floats(name, std=(1.0 if scale else 1 / 255,))
    return replace(recipe, floats=replace(floats, dtype=name))


def _floats_of(recipe: Recipe) -> Floats:
    if recipe.floats is None:
        raise Unlike("its input is not a tensor of floats")
    return recipe.floats


def _normalize(recipe: Recipe, t: Any) -> Recipe:
    """Folds into the conversion to floats, and shifts what has been erased alike."""
    floats = _floats_of(recipe)
    mean, std = (torch.as_tensor(v).double().flatten().cpu().numpy() for v in (t.mean, t.std))
    if not std.all():
        raise Unlike("its std is zero")
    erasing = floats.erasing
    if erasing is not None:
        if isinstance(erasing["value"], str):
            raise Unlike("it would rescale the noise of the erasing before it")
        erasing = {**erasing, "value": _numbers((erasing["value"] - mean) / std)}
    mean, std = floats.mean + mean * floats.std, std * floats.std
    return replace(recipe, floats=Floats(floats.dtype, _numbers(mean), _numbers(std), erasing))


def _numbers(values: Any) -> tuple[float, ...]:
    return tuple(float(value) for value in np.ravel(values))


def _erased(recipe: Recipe, **options: Any) -> Recipe:
    floats = _floats_of(recipe)
    if floats.erasing is not None:
        raise Unlike("it follows another erasing")
    return replace(recipe, floats=replace(floats, erasing=options))


def _erasing(recipe: Recipe, t: Any) -> Recipe:
    noise = t.value is None or isinstance(t.value, str)
    value = "random" if noise else _numbers(t.value)
    return _erased(recipe, value=value, **_given(t, "p", "scale", "ratio"))


def _preset(recipe: Recipe, t: Any) -> Recipe:
    """What `weights.transforms()` gives for a classifier."""
    recipe = recipe.then("resize", size=_size(t.resize_size), **_resampling(recipe, t))
    recipe = replace(recipe.then("center_crop", size=_size(t.crop_size)), form="tensor")
    return _normalize(_to_floats(recipe, torch.float32, scale=True), t)


_TORCHVISION: dict[str, Callable[[Recipe, Any], Recipe]] = {
    "Resize": _resize,
    "CenterCrop": lambda r, t: r.then_moving("center_crop", size=_size(t.size)),
    "RandomResizedCrop": _resized_crop,
    "RandomCrop": _random_crop,
    "Pad": _pad,
    "RandomHorizontalFlip": lambda r, t: r.then_moving("random_flip", p=t.p),
    "RandomVerticalFlip": lambda r, t: r.then_moving("random_vertical_flip", p=t.p),
    "RandomRotation": lambda r, t: r.then(
        "random_rotation", p=1.0, **_warping(t), **_given(t, "degrees", "expand", "center")
    ),
    "RandomAffine": lambda r, t: r.then(
        "random_affine",
        p=1.0,
        **_warping(t),
        **_given(t, "degrees", "translate", "scale", "shear", "center"),
    ),
    "ColorJitter": lambda r, t: r.then(
        "color_jitter", p=1.0, **_given(t, "brightness", "contrast", "saturation", "hue")
    ),
    "Grayscale": lambda r, t: r.then("grayscale", channels=t.num_output_channels),
    "RandomGrayscale": lambda r, t: r.then("random_grayscale", p=t.p),
    "GaussianBlur": lambda r, t: r.then(
        "gaussian_blur", p=1.0, **_given(t, "kernel_size", "sigma")
    ),
    "RandomInvert": _adjust("invert"),
    "RandomEqualize": _adjust("equalize"),
    "RandomAutocontrast": _adjust("autocontrast"),
    "RandomPosterize": _adjust("posterize", "bits"),
    "RandomSolarize": _adjust("solarize", "threshold"),
    "RandomAdjustSharpness": _adjust("sharpness", "sharpness_factor"),
    "TrivialAugmentWide": lambda r, t: r.then(
        "trivial_augment", **_warping(t), **_given(t, "num_magnitude_bins")
    ),
    "RandAugment": lambda r, t: r.then(
        "rand_augment", **_warping(t), **_given(t, "num_ops", "magnitude", "num_magnitude_bins")
    ),
    "RandomApply": _random_apply,
    "Identity": lambda r, t: r,
    "PILToTensor": _to_levels,
    "ToTensor": _to_tensor,
    "ToImage": lambda r, t: replace(r, form="tv_tensor"),
    "ToPureTensor": lambda r, t: r if r.form == "pillow" else replace(r, form="tensor"),
    "ToDtype": lambda r, t: _to_floats(r, t.dtype, t.scale),
    "ConvertImageDtype": lambda r, t: _to_floats(r, t.dtype, scale=True),
    "Normalize": _normalize,
    "RandomErasing": _erasing,
    "ImageClassification": _preset,
}


def _timm_filter(modes: Any) -> str:
    if not isinstance(modes, tuple | list):
        return _filter(modes)
    if sorted(map(_filter, modes)) != ["bicubic", "bilinear"]:
        raise Unlike("it chooses among other filters than bilinear and bicubic")
    return "random"


def _timm_resized_crop(recipe: Recipe, t: Any) -> Recipe:
    if recipe.form != "pillow":
        raise Unlike("its input is a tensor")
    options = _given(t, "scale", "ratio") | {"interpolation": _timm_filter(t.interpolation)}
    return recipe.then("random_resized_crop", size=_size(t.size), **options)


def _timm_rand_augment(recipe: Recipe, t: Any) -> Recipe:
    module = vars(sys.modules[type(t).__module__])
    names, first = [op.name for op in t.ops], t.ops[0]
    increasing = names == module.get("_RAND_INCREASING_TRANSFORMS")
    settings = "prob", "magnitude", "magnitude_std", "magnitude_max", "kwargs"
    if (
        not (increasing or names == module.get("_RAND_TRANSFORMS"))
        or t.choice_weights is not None
        or "translate_pct" in first.hparams
        or any(_given(op, *settings) != _given(first, *settings) for op in t.ops)
    ):
        raise Unlike("its operations, or their weights, are not timm's usual ones")
    return recipe.then(
        "timm_rand_augment",
        num_ops=t.num_layers,
        magnitude=first.magnitude,
        magnitude_std=first.magnitude_std,
        magnitude_max=first.magnitude_max or 10,
        op_probability=first.prob,
        increasing=increasing,
        interpolation=_timm_filter(first.kwargs["resample"]),
        fill=_fill(first.kwargs["fillcolor"]),
    )


def _timm_erasing(recipe: Recipe, t: Any) -> Recipe:
    return _erased(
        recipe,
        p=t.probability,
        scale=(t.min_area, t.max_area),
        ratio=tuple(map(math.exp, t.log_aspect_ratio)),
        value="random" if t.per_pixel else "random_color" if t.rand_color else (0.0,),
        count=(t.min_count, t.max_count),
    )


_TIMM: dict[str, Callable[[Recipe, Any], Recipe]] = {
    "RandomResizedCropAndInterpolation": _timm_resized_crop,
    "RandAugment": _timm_rand_augment,
    "MaybeToTensor": lambda r, t: _to_tensor(r, t) if r.form == "pillow" else r,
    "MaybePILToTensor": lambda r, t: _to_levels(r, t) if r.form == "pillow" else r,
    "RandomErasing": _timm_erasing,
}
