"""The stages that work on images. Their arguments have torchvision's names and meaning."""

from typing import Literal, Self, Unpack

import numpy as np

from . import _core
from ._calls import explained_methods
from ._chain import Chain
from ._transform_arguments import (
    Fields,
    Filter,
    Integers,
    Numbers,
    PaddingMode,
    WarpFilter,
    around,
    floats,
    integers,
    levels,
    moved,
    pair,
)


@explained_methods
class ImageStages(Chain):
    """The image stages of a `Reader`.

    Each works on the field that `field` names, which is "image" by default. Those that change the
    geometry also move the fields that `masks` and `boxes` name. A size is one number or (height,
    width), and a `fill` is one level or (red, green, blue). `p` is the probability that a stage
    changes an image.
    """

    def decode_image(
        self,
        *,
        color: Literal["rgb", "gray"] = "rgb",
        exact: bool = False,
        background: Integers | None = None,
        like_pillow: bool = False,
        field: str = "image",
    ) -> Self:
        """Turns a file or its bytes into an upright uint8 image, [height, width, channels].

        Unless `exact` is set, a resize or a crop that comes next has only what it needs of a JPEG
        decoded. Transparent pixels show `background`, or else white or black. `like_pillow` gives
        the picture of `Image.open(file).convert("RGB")`, which drops alpha and ignores EXIF.
        """
        under = None if background is None else levels("decode_image: background", background)
        return self._then(_core.decode_image, color, exact, under, like_pillow, field)

    def resize(
        self,
        size: Integers,
        *,
        max_size: int | None = None,
        interpolation: Filter = "linear",
        antialias: bool = True,
        fit: Literal["stretch", "center", "start"] = "stretch",
        fill: int = 0,
        **fields: Unpack[Fields],
    ) -> Self:
        """Scales to (height, width), or so that the shorter side is `size`.

        `max_size` then limits the longer side. With a `fit` of "center" or "start", the image keeps
        its aspect within (height, width), and is padded with `fill`.
        """
        sides = integers("resize: size", size)
        sizes = ((0, 0), sides[0]) if np.size(size) == 1 else (sides, 0)
        options = (max_size or 0, interpolation, antialias, fit, *levels("resize: fill", fill, 1))
        return self._then(_core.resize, *sizes, *options, moved(**fields))

    def center_crop(self, size: Integers, *, fill: int = 0, **fields: Unpack[Fields]) -> Self:
        """Cuts out the middle, and pads an image that is too small."""
        options = integers("center_crop: size", size), *levels("center_crop: fill", fill, 1)
        return self._then(_core.center_crop, *options, moved(**fields))

    def random_resized_crop(
        self,
        size: Integers,
        *,
        scale: Numbers = (0.08, 1.0),
        ratio: Numbers = (3 / 4, 4 / 3),
        interpolation: Filter | Literal["random"] = "linear",
        antialias: bool = True,
        **fields: Unpack[Fields],
    ) -> Self:
        """Stretches a random region to `size`.

        The region's share of the image lies within `scale`, and its width over its height within
        `ratio`. An `interpolation` of "random" draws "linear" or "cubic" for each image.
        """
        return self._then(
            _core.random_resized_crop,
            integers("random_resized_crop: size", size),
            pair("random_resized_crop: scale", scale),
            pair("random_resized_crop: ratio", ratio),
            interpolation,
            antialias,
            moved(**fields),
        )

    def random_crop(
        self,
        size: Integers,
        *,
        padding: Integers = 0,
        pad_if_needed: bool = False,
        fill: Integers = 0,
        padding_mode: PaddingMode = "constant",
        **fields: Unpack[Fields],
    ) -> Self:
        """Pads as `pad_image` does, and cuts `size` from a random place.

        An image that is still too small is an error, unless `pad_if_needed` is set.
        """
        return self._then(
            _core.random_crop,
            integers("random_crop: size", size),
            integers("random_crop: padding", padding, 4),
            pad_if_needed,
            levels("random_crop: fill", fill),
            padding_mode,
            moved(**fields),
        )

    def pad_image(
        self,
        padding: Integers,
        *,
        fill: Integers = 0,
        padding_mode: PaddingMode = "constant",
        **fields: Unpack[Fields],
    ) -> Self:
        """Adds a border: one width, (across, down), or (left, top, right, bottom)."""
        options = integers("pad_image: padding", padding, 4), levels("pad_image: fill", fill)
        return self._then(_core.pad_image, *options, padding_mode, moved(**fields))

    def random_flip(self, p: float = 0.5, **fields: Unpack[Fields]) -> Self:
        """Exchanges left and right with probability `p`."""
        return self._then(_core.random_flip, p, moved(**fields))

    def random_vertical_flip(self, p: float = 0.5, **fields: Unpack[Fields]) -> Self:
        """Exchanges top and bottom with probability `p`."""
        return self._then(_core.random_vertical_flip, p, moved(**fields))

    def random_rotation(
        self,
        degrees: Numbers,
        *,
        interpolation: WarpFilter = "nearest",
        expand: bool = False,
        center: Numbers | None = None,
        fill: Integers = 0,
        p: float = 1.0,
        **fields: Unpack[Fields],
    ) -> Self:
        """Turns counter-clockwise by an angle within `degrees`, or up to that far either way.

        `center` is the (x, y) that stays. `expand` enlarges the image to hold all of the result.
        """
        return self._then(
            _core.random_rotation,
            around("random_rotation: degrees", degrees),
            interpolation,
            expand,
            None if center is None else pair("random_rotation: center", center),
            levels("random_rotation: fill", fill),
            p,
            moved(**fields),
        )

    def random_affine(
        self,
        degrees: Numbers = 0,
        *,
        translate: Numbers | None = None,
        scale: Numbers | None = None,
        shear: Numbers | None = None,
        interpolation: WarpFilter = "nearest",
        fill: Integers = 0,
        center: Numbers | None = None,
        p: float = 1.0,
        **fields: Unpack[Fields],
    ) -> Self:
        """Shears, turns clockwise, scales and moves the image within its frame.

        `translate` is the longest move as shares of (width, height). `shear` is a range of degrees
        along x, which a range along y may follow.
        """
        shears = floats(0 if shear is None else shear)
        across, down = (shears[:2], shears[2:]) if len(shears) == 4 else (shears, None)
        return self._then(
            _core.random_affine,
            around("random_affine: degrees", degrees),
            pair("random_affine: translate", 0 if translate is None else translate),
            pair("random_affine: scale", 1 if scale is None else scale),
            around("random_affine: shear", across),
            around("random_affine: shear", down),
            interpolation,
            None if center is None else pair("random_affine: center", center),
            levels("random_affine: fill", fill),
            p,
            moved(**fields),
        )

    def random_distort(
        self,
        *,
        shift: float = 0.1,
        tilt: float = 0.12,
        slant: float = 0.1,
        perspective: float = 0.06,
        blur: float = 0.04,
        noise: float = 12,
        contrast: float = 0.4,
        inversion: float = 0.5,
        elastic: float = 0,
        stroke: float = 0,
        field: str = "image",
    ) -> Self:
        """Warps, blurs and reshades an image of text, and leaves its label true.

        The first five limits and `elastic` are shares of the image's height, `noise` is in levels,
        and `contrast` is a share. `inversion`, and `stroke` for thicker or thinner ones, are
        probabilities.
        """
        limits = shift, tilt, slant, perspective, blur, noise, contrast, inversion, elastic, stroke
        return self._then(_core.random_distort, limits, field)

    def color_jitter(
        self,
        brightness: Numbers | None = 0,
        contrast: Numbers | None = 0,
        saturation: Numbers | None = 0,
        hue: Numbers | None = 0,
        *,
        p: float = 1.0,
        field: str = "image",
    ) -> Self:
        """Makes four adjustments in a random order. Each takes a range, or its reach either way."""
        return self._then(
            _core.color_jitter,
            around("color_jitter: brightness", brightness, 1),
            around("color_jitter: contrast", contrast, 1),
            around("color_jitter: saturation", saturation, 1),
            around("color_jitter: hue", hue),
            p,
            field,
        )

    def adjust(
        self,
        kind: Literal[
            "brightness",
            "contrast",
            "saturation",
            "hue",
            "sharpness",
            "posterize",
            "solarize",
            "solarize_add",
            "autocontrast",
            "equalize",
            "invert",
        ],
        amount: float = 0,
        *,
        p: float = 1.0,
        field: str = "image",
    ) -> Self:
        """Changes the colours by a fixed amount, as torchvision's function of that name does.

        The amount is a factor, but a share of the colour circle for "hue", the bits to keep for
        "posterize", and a level for the two kinds of solarizing. The last three kinds take none.
        """
        return self._then(_core.adjust, kind, amount, p, field)

    def grayscale(self, channels: Literal[1, 3] = 1, *, field: str = "image") -> Self:
        """Makes the image grey, in one channel or in three equal ones."""
        return self._then(_core.grayscale, channels, field)

    def random_grayscale(self, p: float = 0.1, *, field: str = "image") -> Self:
        """Makes the image grey with probability `p`, and keeps its number of channels."""
        return self._then(_core.random_grayscale, p, field)

    def gaussian_blur(
        self,
        kernel_size: Integers,
        sigma: Numbers = (0.1, 2.0),
        *,
        p: float = 1.0,
        field: str = "image",
    ) -> Self:
        """Blurs by a deviation within `sigma`. As in torchvision, the kernel is (width, height)."""
        kernel = integers("gaussian_blur: kernel_size", kernel_size)
        return self._then(
            _core.gaussian_blur, kernel, pair("gaussian_blur: sigma", sigma), p, field
        )

    def trivial_augment(
        self,
        *,
        num_magnitude_bins: int = 31,
        interpolation: WarpFilter = "nearest",
        fill: Integers = 0,
        **fields: Unpack[Fields],
    ) -> Self:
        """Applies one of 14 operations at a random strength, as `TrivialAugmentWide` does."""
        options = num_magnitude_bins, interpolation, levels("trivial_augment: fill", fill)
        return self._then(_core.trivial_augment, *options, moved(**fields))

    def rand_augment(
        self,
        num_ops: int = 2,
        magnitude: int = 9,
        *,
        num_magnitude_bins: int = 31,
        interpolation: WarpFilter = "nearest",
        fill: Integers = 0,
        **fields: Unpack[Fields],
    ) -> Self:
        """Applies `num_ops` of 14 operations at one strength, as torchvision's `RandAugment` does."""
        options = num_magnitude_bins, interpolation, levels("rand_augment: fill", fill)
        return self._then(_core.rand_augment, num_ops, magnitude, *options, moved(**fields))

    def timm_rand_augment(
        self,
        num_ops: int = 2,
        magnitude: float = 10,
        *,
        magnitude_std: float = 0,
        magnitude_max: float = 10,
        op_probability: float = 0.5,
        increasing: bool = False,
        interpolation: WarpFilter | Literal["random"] = "random",
        fill: Integers = 128,
        **fields: Unpack[Fields],
    ) -> Self:
        """Applies RandAugment as timm defines it.

        timm's "rand-m9-mstd0.5-inc1" is `magnitude=9, magnitude_std=0.5, increasing=True`.
        """
        strength = magnitude, magnitude_std, magnitude_max
        options = op_probability, increasing, interpolation, levels("timm_rand_augment: fill", fill)
        return self._then(_core.timm_rand_augment, num_ops, *strength, *options, moved(**fields))

    def normalize(
        self,
        mean: Numbers = 0,
        std: Numbers = 1,
        *,
        layout: Literal["hwc", "chw"] = "hwc",
        dtype: Literal["float32", "float16", "bfloat16"] = "float32",
        field: str = "image",
    ) -> Self:
        """Gives the values (level / 255 - mean) / std, with one mean and std or one for each channel.

        Of the other image stages, only `random_erasing` may follow. NumPy has no bfloat16.
        """
        # A mean from 0 to 255 is refused by the engine, with its own message.
        if max(floats(std), default=0) > 10 and max(floats(mean), default=0) <= 1:
            raise ValueError(
                f"normalize: a std of {std} seems to be for levels from 0 to 255\n"
                "hint: divide it by 255, since the levels are divided by 255 first"
            )
        return self._then(_core.normalize, floats(mean), floats(std), layout, dtype, field)

    def channels_first(self, *, field: str = "image") -> Self:
        """Gives the uint8 image as [channels, height, width]. No other image stage may follow."""
        return self._then(_core.channels_first, field)

    def random_erasing(
        self,
        p: float = 0.5,
        *,
        scale: Numbers = (0.02, 0.33),
        ratio: Numbers = (0.3, 3.3),
        value: Numbers | Literal["random", "random_color"] = 0,
        count: Integers = 1,
        field: str = "image",
    ) -> Self:
        """Covers a random rectangle of an image that `normalize` has given.

        Its share of the image lies within `scale`, and its height over its width within `ratio`.
        It holds `value`, or normal noise for each pixel ("random") or for all ("random_color").
        As in timm, that share may be divided among a `count` of rectangles, or a range of counts.
        """
        return self._then(
            _core.random_erasing,
            p,
            pair("random_erasing: scale", scale),
            pair("random_erasing: ratio", ratio),
            *((value, [0]) if isinstance(value, str) else ("numbers", floats(value))),
            integers("random_erasing: count", count),
            field,
        )


@explained_methods
class BatchImageStages(Chain):
    """The image stages of `Batches`.

    Each mixes every normalised image with the one before it in this rank's batch, by a share that
    is drawn for the batch from Beta(alpha, alpha). The labels become float32 [rows, num_classes].
    """

    def mixup(
        self, num_classes: int, *, alpha: float = 1.0, image: str = "image", label: str = "label"
    ) -> Self:
        """Blends pairs of images and their labels, as torchvision's `MixUp` does."""
        return self._then(_core.mixup, num_classes, alpha, image, label)

    def cutmix(
        self, num_classes: int, *, alpha: float = 1.0, image: str = "image", label: str = "label"
    ) -> Self:
        """Pastes a rectangle of one image into the next, as torchvision's `CutMix` does."""
        return self._then(_core.cutmix, num_classes, alpha, image, label)

    def mixup_or_cutmix(
        self,
        num_classes: int,
        *,
        mixup_alpha: float = 1.0,
        cutmix_alpha: float = 1.0,
        cutmix_probability: float = 0.5,
        image: str = "image",
        label: str = "label",
    ) -> Self:
        """Applies `cutmix` to a batch with the given probability, and otherwise `mixup`."""
        options = mixup_alpha, cutmix_alpha, cutmix_probability
        return self._then(_core.mixup_or_cutmix, num_classes, *options, image, label)
