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
    """The image stages of `Reader`, whose docstring has the rules that they share."""

    def decode_image(
        self,
        *,
        color: Literal["rgb", "gray"] = "rgb",
        exact: bool = False,
        background: Integers | None = None,
        like_pillow: bool = False,
        field: str = "image",
    ) -> Self:
        """Decodes the `File` or the bytes in `field` to a uint8 image, [height, width, channels].

        The picture is turned upright by its EXIF tag. The manual's page "Images" lists the formats.

        Args:
            color: "rgb" gives three channels, and "gray" gives one.
            exact: Decodes the whole picture at its full size. By default, a resize or a crop that
                comes next has only what it needs of a JPEG decoded, which is faster and can change
                the pixels slightly.
            background: The colour behind transparent pixels, as one level or (red, green, blue). By
                default it is white or black, whichever gives more contrast.
            like_pillow: Gives the picture of Pillow's `Image.open(file).convert("RGB")`, which
                drops alpha and ignores EXIF.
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
        """Scales each image, as torchvision's `Resize` does.

        Args:
            size: (height, width), or one int for the shorter side. One int keeps the aspect ratio,
                so the images still differ in size, and need a crop before a batch.
            max_size: A limit on the longer side, if `size` is one int.
            antialias: Lets every pixel count when "linear" or "cubic" shrinks an image, as in
                Pillow. With False, the pixels are OpenCV's.
            fit: "stretch" fills (height, width). "center" and "start" keep the aspect ratio, and
                pad around the image, or to its right and below it.
            fill: The level of that padding, from 0 to 255.
            **fields: `field` names the image, which is "image" by default. `masks` and `boxes` name
                fields that move with it, and `mask_fill` pads the masks.
        """
        sides = integers("resize: size", size)
        sizes = ((0, 0), sides[0]) if np.size(size) == 1 else (sides, 0)
        options = (max_size or 0, interpolation, antialias, fit, *levels("resize: fill", fill, 1))
        return self._then(_core.resize, *sizes, *options, moved(**fields))

    def center_crop(self, size: Integers, *, fill: int = 0, **fields: Unpack[Fields]) -> Self:
        """Cuts out the middle of each image, as torchvision's `CenterCrop` does.

        Args:
            size: (height, width), or the side of a square.
            fill: The level, from 0 to 255, with which an image that is too small is padded.
            **fields: `field` names the image, which is "image" by default. `masks` and `boxes` name
                fields that move with it, and `mask_fill` pads the masks.
        """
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
        """Stretches a random region of each image, as torchvision's `RandomResizedCrop` does.

        Args:
            size: The result's (height, width), or the side of a square.
            scale: The range of the region's area, as a share of the image's.
            ratio: The range of the region's width divided by its height.
            interpolation: The filter. "random" draws "linear" or "cubic" for each image.
            antialias: Lets every pixel count when "linear" or "cubic" shrinks a region, as in
                Pillow. With False, the pixels are OpenCV's.
            **fields: `field` names the image, which is "image" by default. `masks` and `boxes` name
                fields that move with it, and `mask_fill` pads the masks.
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
        """Cuts a region from a random place in each image, as torchvision's `RandomCrop` does.

        Args:
            size: (height, width), or the side of a square.
            padding: A border to add first, in pixels: one width, (left and right, top and bottom),
                or (left, top, right, bottom).
            pad_if_needed: Pads an image that is still too small, which is otherwise an error.
            fill: The colour of "constant" padding, as one level from 0 to 255 or as (red, green,
                blue).
            **fields: `field` names the image, which is "image" by default. `masks` and `boxes` name
                fields that move with it, and `mask_fill` pads the masks.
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
        """Adds a border to each image, as torchvision's `Pad` does.

        Args:
            padding: The border in pixels: one width, (left and right, top and bottom), or (left,
                top, right, bottom). None may be negative.
            fill: The colour of "constant" padding, as one level from 0 to 255 or as (red, green,
                blue).
            **fields: `field` names the image, which is "image" by default. `masks` and `boxes` name
                fields that move with it, and `mask_fill` pads the masks.
        """
        options = integers("pad_image: padding", padding, 4), levels("pad_image: fill", fill)
        return self._then(_core.pad_image, *options, padding_mode, moved(**fields))

    def random_flip(self, p: float = 0.5, **fields: Unpack[Fields]) -> Self:
        """Exchanges left and right at random, as torchvision's `RandomHorizontalFlip` does.

        Args:
            p: The probability that an image is changed.
            **fields: `field` names the image, which is "image" by default. `masks` and `boxes` name
                fields that move with it, and `mask_fill` pads the masks.
        """
        return self._then(_core.random_flip, p, moved(**fields))

    def random_vertical_flip(self, p: float = 0.5, **fields: Unpack[Fields]) -> Self:
        """Exchanges top and bottom at random, as torchvision's `RandomVerticalFlip` does.

        Args:
            p: The probability that an image is changed.
            **fields: `field` names the image, which is "image" by default. `masks` and `boxes` name
                fields that move with it, and `mask_fill` pads the masks.
        """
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
        """Turns each image by a random angle, as torchvision's `RandomRotation` does.

        Args:
            degrees: The range of counter-clockwise angles, or one number for up to that far either
                way.
            expand: Enlarges the image to hold all of the result. It cannot go with `center`.
            center: The (x, y) around which the image turns. By default it is the middle.
            fill: The colour of what comes into view, as one level from 0 to 255 or as (red, green,
                blue).
            p: The probability that an image is changed.
            **fields: `field` names the image, which is "image" by default. `masks` and `boxes` name
                fields that move with it, and `mask_fill` pads the masks.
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
        """Shears, turns, scales and moves each image, as torchvision's `RandomAffine` does.

        Args:
            degrees: The range of clockwise angles, or one number for up to that far either way.
            translate: The longest moves, as shares of the image's (width, height).
            scale: The range of the factor by which the image grows.
            shear: Degrees along x, as one number for either way or as a range. Four numbers are a
                range along x and a range along y.
            fill: The colour of what comes into view, as one level from 0 to 255 or as (red, green,
                blue).
            center: The (x, y) around which the image turns. By default it is the middle.
            p: The probability that an image is changed.
            **fields: `field` names the image, which is "image" by default. `masks` and `boxes` name
                fields that move with it, and `mask_fill` pads the masks.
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
        """Warps, blurs and reshades the image of text in `field`, so that its label stays true.

        Each number is the most that its distortion may do, and 0 turns it off. Distances are shares
        of the image's height. The image keeps its size.

        Args:
            shift: How far each edge moves outwards. Inwards it moves half as far.
            tilt: How far one end rises and the other sinks.
            slant: How far the top moves to one side and the bottom to the other.
            perspective: How far each corner moves by itself.
            blur: The deviation of a Gaussian blur, for one image in three.
            noise: The strength of noise in levels out of 255, for one image in three.
            contrast: The share by which the contrast may fall or rise.
            inversion: The probability that dark and light are exchanged.
            elastic: How far the points of a coarse grid move, for every other image.
            stroke: The probability that strokes get up to a pixel thicker or thinner.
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
        """Changes the colours of the image in `field`, as torchvision's `ColorJitter` does.

        The four adjustments are made in a random order.

        Args:
            brightness: The range of the factor, or one number x for 1 - x to 1 + x.
            contrast: The range of the factor, or one number x for 1 - x to 1 + x.
            saturation: The range of the factor, or one number x for 1 - x to 1 + x.
            hue: The range of the turn, as a share of the colour circle, or one number x for -x to
                x. It must lie between -0.5 and 0.5.
            p: The probability that an image is changed.
        """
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
        """Changes the colours of the image in `field` by a fixed amount.

        Args:
            kind: The adjustment, named after torchvision's function. "solarize_add" is timm's.
            amount: A factor for "brightness", "contrast", "saturation" and "sharpness", a share of
                the colour circle for "hue", the bits to keep for "posterize", and a level for
                "solarize" and "solarize_add". The other kinds take none.
            p: The probability that an image is changed.
        """
        return self._then(_core.adjust, kind, amount, p, field)

    def grayscale(self, channels: Literal[1, 3] = 1, *, field: str = "image") -> Self:
        """Makes the image in `field` grey, with one channel or with three equal channels."""
        return self._then(_core.grayscale, channels, field)

    def random_grayscale(self, p: float = 0.1, *, field: str = "image") -> Self:
        """Makes the image in `field` grey with probability `p`, and keeps its channels."""
        return self._then(_core.random_grayscale, p, field)

    def gaussian_blur(
        self,
        kernel_size: Integers,
        sigma: Numbers = (0.1, 2.0),
        *,
        p: float = 1.0,
        field: str = "image",
    ) -> Self:
        """Blurs the image in `field`, as torchvision's `GaussianBlur` does.

        Args:
            kernel_size: One odd number of pixels or, as in torchvision, (width, height).
            sigma: The range from which the standard deviation is drawn, or one fixed number.
            p: The probability that an image is changed.
        """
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
        """Applies one of 14 operations at a random strength, as `TrivialAugmentWide` does.

        Args:
            num_magnitude_bins: The number of strengths, evenly spaced from none to the greatest.
            fill: The colour of what comes into view, as one level from 0 to 255 or as (red, green,
                blue).
            **fields: `field` names the image, which is "image" by default. `masks` and `boxes` name
                fields that move with it, and `mask_fill` pads the masks.
        """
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
        """Applies a few of 14 operations at one strength, as torchvision's `RandAugment` does.

        Args:
            num_ops: The number of operations for each image.
            magnitude: The strength of every operation, from 0 to `num_magnitude_bins` - 1.
            num_magnitude_bins: The number of strengths, evenly spaced from none to the greatest.
            fill: The colour of what comes into view, as one level from 0 to 255 or as (red, green,
                blue).
            **fields: `field` names the image, which is "image" by default. `masks` and `boxes` name
                fields that move with it, and `mask_fill` pads the masks.
        """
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
        """Applies a few of 15 operations to each image, as timm's RandAugment does.

        timm's "rand-m9-mstd0.5-inc1" is `magnitude=9, magnitude_std=0.5, increasing=True`.

        Args:
            num_ops: The number of operations that are chosen for each image.
            magnitude: The mean strength, where 10 is full strength.
            magnitude_std: The standard deviation of the strength. If it is infinite, strengths are
                uniform from 0 to `magnitude`.
            magnitude_max: The greatest strength.
            op_probability: The probability that a chosen operation is applied.
            increasing: Makes every operation change the image more at a greater strength.
            interpolation: The filter. "random" draws "linear" or "cubic" for each operation.
            fill: The colour of what comes into view, as one level from 0 to 255 or as (red, green,
                blue).
            **fields: `field` names the image, which is "image" by default. `masks` and `boxes` name
                fields that move with it, and `mask_fill` pads the masks.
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
        """Turns the uint8 image in `field` into the floats `(level / 255 - mean) / std`.

        With `layout="chw"`, this is torchvision's `ToTensor` followed by `Normalize`. Of the other
        image stages, only `random_erasing` may follow it.

        Args:
            mean: One number from 0 to 1, or one for each channel.
            std: One number on the scale of 0 to 1, or one for each channel.
            layout: "hwc" keeps [height, width, channels], and "chw" gives [channels, height,
                width], which PyTorch's models take.
            dtype: The type of the floats. NumPy has no bfloat16, so for that give the loader
                `arrays="torch"` or `arrays="dlpack"`.
        """
        # A mean from 0 to 255 is refused by the engine, with its own message.
        if max(floats(std), default=0) > 10 and max(floats(mean), default=0) <= 1:
            raise ValueError(
                f"normalize: a std of {std} seems to be for levels from 0 to 255\n"
                "hint: divide it by 255, since the levels are divided by 255 first"
            )
        return self._then(_core.normalize, floats(mean), floats(std), layout, dtype, field)

    def channels_first(self, *, field: str = "image") -> Self:
        """Gives the image in `field` as uint8 [channels, height, width], as `PILToTensor` does.

        No other image stage may follow it. For floats, use `normalize(layout="chw")` instead.
        """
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
        """Covers a rectangle of the image in `field`, as torchvision's `RandomErasing` does.

        It must follow `normalize`.

        Args:
            p: The probability that an image is changed.
            scale: The range of the rectangle's area, as a share of the image's.
            ratio: The range of the rectangle's height divided by its width.
            value: What fills the rectangle: one number, one for each channel, "random" for normal
                noise in each pixel, or "random_color" for one such draw in all pixels.
            count: The number of rectangles among which the area is divided, as in timm, or a range
                of such numbers.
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
    """The image stages of `Batches`."""

    def mixup(
        self, num_classes: int, *, alpha: float = 1.0, image: str = "image", label: str = "label"
    ) -> Self:
        """Blends pairs of images and their labels, as torchvision's `MixUp` does.

        The images must have passed through `normalize`. Each is paired with the row before it in
        this rank's batch, so the pairs depend on the number of ranks. The column `label` becomes
        float32 [rows, num_classes], which a cross-entropy loss takes as probabilities.

        Args:
            alpha: The share of the blend is drawn for each batch from Beta(alpha, alpha).
        """
        return self._then(_core.mixup, num_classes, alpha, image, label)

    def cutmix(
        self, num_classes: int, *, alpha: float = 1.0, image: str = "image", label: str = "label"
    ) -> Self:
        """Pastes a rectangle of one image into another, as torchvision's `CutMix` does.

        The images must have passed through `normalize`. Each is paired with the row before it in
        this rank's batch, so the pairs depend on the number of ranks. The column `label` becomes
        float32 [rows, num_classes], which a cross-entropy loss takes as probabilities.

        Args:
            alpha: The rectangle's share is drawn for each batch from Beta(alpha, alpha).
        """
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
        """Applies torchvision's `CutMix` to some batches, and its `MixUp` to the others.

        The images must have passed through `normalize`. Each is paired with the row before it in
        this rank's batch, so the pairs depend on the number of ranks. The column `label` becomes
        float32 [rows, num_classes], which a cross-entropy loss takes as probabilities.

        Args:
            mixup_alpha: The share of a blend is drawn from Beta(mixup_alpha, mixup_alpha).
            cutmix_alpha: A rectangle's share is drawn from Beta(cutmix_alpha, cutmix_alpha).
            cutmix_probability: The probability that a batch gets CutMix.
        """
        options = mixup_alpha, cutmix_alpha, cutmix_probability
        return self._then(_core.mixup_or_cutmix, num_classes, *options, image, label)
