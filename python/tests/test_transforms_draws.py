"""The stages draw their parameters as torchvision and timm do. All seeds are fixed."""

from collections import Counter

import numpy as np
import pytest
import torch
from PIL import Image
from timm.data.auto_augment import rand_augment_transform
from timm.data.random_erasing import RandomErasing
from torchvision import transforms
from torchvision.transforms import InterpolationMode, v2
from transforms_support import (
    as_pillow,
    as_tensor,
    images_of,
    picture,
    references,
    same_distribution,
)

import millstream as ms

DRAWS = 2000
FILL = (200, 30, 90)


def coordinates(height=40, width=60):
    """Each pixel tells where it is, so a result tells how it was moved."""
    y, x = np.indices((height, width))
    return np.dstack([4 * x, 4 * y, np.full_like(x, 255)]).astype(np.uint8)


def traits(images):
    """Nine pixels of each image, its two diagonals' spans, and each channel's mean and deviation."""
    images = np.array(images, np.float32)
    _, height, width, _ = images.shape
    grid = images[:, [[1], [height // 2], [-2]], [1, width // 2, -2]]
    parts = grid, grid[:, 2, ::2] - grid[:, 0, ::-2], images.mean((1, 2)), images.std((1, 2))
    return np.hstack([part.reshape(len(images), -1) for part in parts])


def draw_alike(stage, transform, pixels, form=as_pillow):
    ours, theirs = images_of(stage, pixels, DRAWS), references(transform, form(pixels), DRAWS)
    return same_distribution(traits(ours), traits(theirs), slack=1)


AFFINE = {"translate": (0.1, 0.3), "scale": (0.8, 2), "shear": (-20, 5, 0, 15)}


@pytest.mark.parametrize(
    ("stage", "transform"),
    [
        (lambda r: r.random_resized_crop(24), v2.RandomResizedCrop(24)),
        (
            lambda r: r.random_resized_crop(24, scale=(0.5, 1), ratio=(0.3, 1)),
            v2.RandomResizedCrop(24, (0.5, 1), (0.3, 1)),
        ),
        (lambda r: r.random_flip(0.3), v2.RandomHorizontalFlip(0.3)),
        (lambda r: r.random_vertical_flip(), v2.RandomVerticalFlip()),
        (lambda r: r.random_rotation(40), v2.RandomRotation(40)),
        (lambda r: r.random_affine((-10, 30), **AFFINE), v2.RandomAffine((-10, 30), **AFFINE)),
        (lambda r: r.random_affine(shear=25), v2.RandomAffine(0, shear=25)),
    ],
)
def test_geometry(stage, transform):
    assert draw_alike(stage, transform, coordinates())


def test_the_comparison_notices_slightly_different_settings():
    assert not draw_alike(lambda r: r.random_rotation(30), v2.RandomRotation(40), coordinates())
    assert not draw_alike(
        lambda r: r.random_resized_crop(24, scale=(0.2, 1)), v2.RandomResizedCrop(24), coordinates()
    )


@pytest.mark.parametrize(
    ("stage", "transform", "form"),
    [
        (
            lambda r: r.color_jitter(0.4, 1.2, (0.2, 1), p=0.8),
            v2.RandomApply([v2.ColorJitter(0.4, 1.2, (0.2, 1))], 0.8),
            as_pillow,
        ),
        (lambda r: r.color_jitter(hue=0.2), v2.ColorJitter(hue=0.2), as_tensor),
        (lambda r: r.random_grayscale(0.3), v2.RandomGrayscale(0.3), as_pillow),
        (lambda r: r.gaussian_blur(5), v2.GaussianBlur(5), as_tensor),
        (lambda r: r.trivial_augment(), v2.TrivialAugmentWide(), as_pillow),
        (lambda r: r.rand_augment(), v2.RandAugment(), as_pillow),
        (
            lambda r: r.timm_rand_augment(3, 7, magnitude_std=3, increasing=True),
            rand_augment_transform("rand-n3-m7-mstd3-inc1"),
            as_pillow,
        ),
        (
            lambda r: r.timm_rand_augment(magnitude_std=np.inf, op_probability=0.9),
            rand_augment_transform("rand-mstd101-p0.9"),
            as_pillow,
        ),
    ],
)
def test_colors_and_policies(stage, transform, form):
    assert draw_alike(stage, transform, picture(24, 32), form)


def assert_same_outcomes(stage, transform, pixels, count, tolerance):
    """For a transform with few outcomes: both give the same ones, about equally often."""
    results = references(transform, as_pillow(pixels), count)
    theirs = Counter(result.tobytes() for result in results)
    outcomes = np.array([np.frombuffer(outcome, np.uint8) for outcome in theirs], np.int16)
    ours = Counter()
    for outcome, times in Counter(i.tobytes() for i in images_of(stage, pixels, count)).items():
        if outcome not in theirs:
            differences = np.abs(outcomes - np.frombuffer(outcome, np.uint8))
            nearest = differences.sum(1).argmin()
            assert differences[nearest].max() <= tolerance
            outcome = list(theirs)[nearest]
        ours[outcome] += times
    assert ours.keys() == theirs.keys()
    chi_square = sum((ours[key] - theirs[key]) ** 2 / (ours[key] + theirs[key]) for key in theirs)
    assert chi_square < len(theirs) + 5 * np.sqrt(2 * len(theirs))


@pytest.mark.parametrize("mode", ["constant", "reflect"])
def test_each_outcome_of_random_crop(mode):
    options = {"padding": (1, 2, 0, 1), "pad_if_needed": True, "fill": FILL, "padding_mode": mode}
    theirs = v2.RandomCrop((16, 8), **options)
    assert_same_outcomes(
        lambda r: r.random_crop((16, 8), **options), theirs, picture(10, 12), 800, 0
    )


def test_each_order_of_color_jitter():
    amounts = (1.7, 1.7), (0.5, 0.5), (1.9, 1.9)
    theirs = v2.ColorJitter(*amounts)
    assert_same_outcomes(lambda r: r.color_jitter(*amounts), theirs, picture(10, 12), 600, 1)


@pytest.mark.parametrize(("name", "bins", "count"), [("nearest", 30, 12000), ("bilinear", 6, 2500)])
def test_each_outcome_of_trivial_augment(name, bins, count):
    """With 31 bins, torch's rounding turns the move of 16 pixels into one of 15."""
    assert_same_outcomes(
        lambda r: r.trivial_augment(num_magnitude_bins=bins, interpolation=name, fill=FILL),
        transforms.TrivialAugmentWide(bins, InterpolationMode(name), FILL),
        picture(36, 40),
        count,
        1,
    )


@pytest.mark.parametrize("magnitude", [9, 26])
def test_each_outcome_of_rand_augment(magnitude):
    theirs = transforms.RandAugment(1, magnitude)
    assert_same_outcomes(lambda r: r.rand_augment(1, magnitude), theirs, picture(36, 40), 600, 1)


@pytest.mark.parametrize("increasing", [False, True])
def test_each_outcome_of_timms_rand_augment(increasing):
    settings = {"img_mean": FILL, "interpolation": Image.Resampling.BICUBIC}
    options = {"increasing": increasing, "interpolation": "bicubic", "fill": FILL}
    assert_same_outcomes(
        lambda r: r.timm_rand_augment(1, 7, op_probability=1, **options),
        rand_augment_transform(f"rand-n1-m7-p1-inc{increasing:d}", settings),
        picture(36, 40),
        600,
        1,
    )


TIMM_ERASING = {"scale": (0.02, 1 / 3), "ratio": (0.3, 1 / 0.3)}


@pytest.mark.parametrize(
    ("options", "transform"),
    [
        ({"p": 0.7, "value": 2}, v2.RandomErasing(0.7, value=2)),
        (
            {"p": 1, "scale": (0.3, 1), "ratio": (1, 4), "value": "random"},
            v2.RandomErasing(1, (0.3, 1), (1, 4), "random"),
        ),
        (
            {"p": 1, "value": "random_color", "count": (1, 3), **TIMM_ERASING},
            RandomErasing(1, mode="rand", max_count=3, device="cpu"),
        ),
    ],
)
def test_erasing(options, transform):
    def described(images):
        erased = np.array(images)[..., 0] != 0
        rows, columns = erased.any(2), erased.any(1)
        extents = rows.argmax(1), rows.sum(1), columns.argmax(1), columns.sum(1), erased.sum((1, 2))
        return np.column_stack([*extents, traits(images)])

    black = np.zeros((24, 32, 3), np.uint8)
    ours = images_of(lambda r: r.normalize().random_erasing(**options), black, DRAWS)
    theirs = references(lambda image: transform(image.clone()), torch.zeros(3, 24, 32), DRAWS)
    assert same_distribution(described(ours), described(theirs), slack=1e-4)


@pytest.mark.parametrize(
    ("stage", "transform"),
    [
        (lambda b: b.mixup(2, alpha=0.2), v2.MixUp(alpha=0.2, num_classes=2)),
        (lambda b: b.mixup(2, alpha=4), v2.MixUp(alpha=4.0, num_classes=2)),
        (lambda b: b.cutmix(2), v2.CutMix(num_classes=2)),
        (
            lambda b: b.mixup_or_cutmix(2, mixup_alpha=0.5, cutmix_alpha=3, cutmix_probability=0.7),
            v2.RandomChoice(
                [v2.MixUp(alpha=0.5, num_classes=2), v2.CutMix(alpha=3.0, num_classes=2)],
                [0.3, 0.7],
            ),
        ),
    ],
)
def test_mixing(stage, transform):
    samples = [{"image": np.full((12, 16, 3), 255 * n, np.uint8), "label": n} for n in (0, 1)]
    batches = ms.items(samples).normalize(layout="chw").batch(2)
    ours = [
        batch["image"][0].transpose(1, 2, 0) for batch in ms.Loader(stage(batches.repeat(DRAWS)))
    ]
    plain = next(iter(ms.Loader(batches, arrays="torch")))
    theirs = references(
        lambda images: transform(images, plain["label"])[0][0], plain["image"], DRAWS
    )
    assert same_distribution(traits(ours), traits(theirs), slack=1e-4)
