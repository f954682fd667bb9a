"""With its parameters fixed, each stage gives torchvision's result, within the manual's tolerances."""

import io
import pickle

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, v2
from torchvision.transforms.v2 import functional
from transforms_support import (
    as_pillow,
    as_tensor,
    images_of,
    largest_difference,
    picture,
    samples_of,
)

import millstream as ms

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
FILTERS = ["nearest", "bilinear", "bicubic"]
MODES = ["constant", "edge", "reflect", "symmetric"]


@pytest.fixture(params=[3, 1], ids=["rgb", "gray"])
def pixels(request):
    return picture(channels=request.param)


def difference(stage, pixels, expected):
    return largest_difference(images_of(stage, pixels)[0], expected)


def fill_for(pixels):
    return [200, 30, 90][: pixels.shape[2]]


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize(
    ("size", "most"), [((30, 44), None), ((160, 90), None), (50, None), (50, 61)]
)
def test_resize(pixels, name, size, most):
    expected = v2.Resize(size, InterpolationMode(name), most)(as_pillow(pixels))
    found = difference(
        lambda r: r.resize(size, max_size=most, interpolation=name), pixels, expected
    )
    assert found <= (0 if name == "nearest" else 1)


@pytest.mark.parametrize(("name", "tolerance"), [("bilinear", 1), ("bicubic", 32)])
@pytest.mark.parametrize("size", [40, 90, 150])
def test_resize_of_black_and_white_noise(name, tolerance, size):
    """Pillow clips what a cubic overshoots between its two passes, and not only at the end."""
    noise = np.random.default_rng(0).integers(0, 2, (100, 100, 3), np.uint8) * 255
    expected = v2.Resize(size, InterpolationMode(name))(as_pillow(noise))
    assert difference(lambda r: r.resize(size, interpolation=name), noise, expected) <= tolerance


@pytest.mark.parametrize("name", ["bilinear", "bicubic"])
def test_resize_without_antialiasing(pixels, name):
    expected = v2.Resize((30, 44), InterpolationMode(name), antialias=False)(as_tensor(pixels))
    found = difference(
        lambda r: r.resize((30, 44), interpolation=name, antialias=False), pixels, expected
    )
    assert found <= 1


@pytest.mark.parametrize("size", [32, (40, 51), (90, 30), (80, 110)])
def test_center_crop(pixels, size):
    expected = v2.CenterCrop(size)(as_pillow(pixels))
    assert difference(lambda r: r.center_crop(size), pixels, expected) == 0


def drawn_regions(count):
    """The top, left, height and width of the crops, read from a mask that is enlarged with them."""
    places = np.indices((75, 101))
    crops = samples_of(
        lambda r: r.random_resized_crop(128, masks="places"), count, image=picture(), places=places
    )
    corners = [(crop["places"][:, 0, 0], crop["places"][:, -1, -1]) for crop in crops]
    return [(*first.tolist(), *(last - first + 1).tolist()) for first, last in corners]


@pytest.mark.parametrize("name", FILTERS)
def test_random_resized_crop(pixels, name):
    crops = images_of(lambda r: r.random_resized_crop((40, 48), interpolation=name), pixels, 20)
    for crop, region in zip(crops, drawn_regions(20), strict=True):
        expected = functional.resized_crop(
            as_pillow(pixels), *region, [40, 48], InterpolationMode(name)
        )
        assert largest_difference(crop, expected) <= (0 if name == "nearest" else 1)


def test_a_random_interpolation_is_linear_or_cubic():
    def crops(name):
        return np.array(
            images_of(lambda r: r.random_resized_crop(8, interpolation=name), picture(), 400)
        )

    linear, cubic = (
        (crops("random") == crops(name)).all((1, 2, 3)) for name in ("linear", "cubic")
    )
    assert (linear != cubic).all()
    assert 160 < linear.sum() < 240


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("padding", [3, (2, 5), (1, 0, 130, 4)])
def test_pad_image(pixels, mode, padding):
    fill = fill_for(pixels)
    expected = v2.Pad(padding, fill, mode)(as_pillow(pixels))
    assert (
        difference(lambda r: r.pad_image(padding, fill=fill, padding_mode=mode), pixels, expected)
        == 0
    )


def test_flips(pixels):
    image = as_pillow(pixels)
    assert difference(lambda r: r.random_flip(1), pixels, functional.hflip(image)) == 0
    assert difference(lambda r: r.random_vertical_flip(1), pixels, functional.vflip(image)) == 0


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("degrees", [17.5, -130, 180])
@pytest.mark.parametrize("options", [{}, {"expand": True}, {"center": [20, 31]}], ids=str)
def test_rotation(pixels, name, degrees, options):
    options = options | {"degrees": (degrees, degrees), "fill": fill_for(pixels)}
    expected = v2.RandomRotation(interpolation=InterpolationMode(name), **options)(
        as_pillow(pixels)
    )
    found = difference(lambda r: r.random_rotation(interpolation=name, **options), pixels, expected)
    assert found <= (0 if name == "nearest" else 1)


def test_an_expanded_quarter_turn_loses_no_pixel():
    pixels = picture(10, 13)
    assert (
        difference(lambda r: r.random_rotation((90, 90), expand=True), pixels, np.rot90(pixels))
        == 0
    )


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("center", [None, [40, 30]], ids=str)
def test_affine(pixels, name, center):
    shared = {"fill": fill_for(pixels), "center": center}
    ranges = {"translate": (0.2, 0.1), "scale": (0.8, 0.8), "shear": (12, 12, -7, -7)}
    pivot = np.array([(center or [50.5, 37.5]) * 2])
    for sample in samples_of(
        lambda r: r.random_affine((25, 25), interpolation=name, boxes="pivot", **ranges, **shared),
        5,
        image=pixels,
        pivot=pivot,
    ):
        move = np.round(sample["pivot"] - pivot)[0, :2].tolist()
        expected = functional.affine(
            as_pillow(pixels), 25, move, 0.8, [12, -7], InterpolationMode(name), **shared
        )
        assert largest_difference(sample["image"], expected) <= (0 if name == "nearest" else 1)


@pytest.mark.parametrize(
    ("kind", "amounts", "tolerance"),
    [
        ("brightness", [0, 0.37, 1.9], 0),
        ("contrast", [0, 0.37, 1.9], 1),
        ("saturation", [0, 0.37, 1.9], 1),
        ("sharpness", [0, 0.37, 1.9], 0),
        ("posterize", [1, 4, 8], 0),
        ("solarize", [0, 100.5, 128], 0),
    ],
)
def test_adjustments_by_an_amount(pixels, kind, amounts, tolerance):
    function = getattr(functional, kind if kind.endswith("ize") else f"adjust_{kind}")
    for amount in amounts:
        expected = function(as_pillow(pixels), amount)
        assert difference(lambda r, a=amount: r.adjust(kind, a), pixels, expected) <= tolerance


@pytest.mark.parametrize("kind", ["autocontrast", "equalize", "invert"])
def test_adjustments_without_an_amount(pixels, kind):
    for image in (pixels, pixels[:9, :9].copy(), np.full_like(pixels, 77), pixels // 64):
        expected = getattr(functional, kind)(as_pillow(image))
        assert difference(lambda r: r.adjust(kind), image, expected) == 0


@pytest.mark.parametrize("share", [-0.5, -0.13, 0.02, 0.31, 0.5])
def test_hue(share):
    colors = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    ours = images_of(lambda r: r.adjust("hue", share), colors)[0]
    assert largest_difference(ours, functional.adjust_hue(as_tensor(colors), share)) <= 1
    assert largest_difference(ours, functional.adjust_hue(as_pillow(colors), share)) <= 20


@pytest.mark.parametrize("channels", [1, 3])
def test_grayscale(pixels, channels):
    expected = v2.Grayscale(channels)(as_pillow(pixels))
    assert difference(lambda r: r.grayscale(channels), pixels, expected) <= 1
    expected = v2.RandomGrayscale(1)(as_pillow(pixels))
    assert difference(lambda r: r.random_grayscale(1), pixels, expected) <= 1


@pytest.mark.parametrize("kernel", [3, (5, 9), 23])
@pytest.mark.parametrize("sigma", [0.1, 0.7, 2.0, 5.0])
def test_gaussian_blur(pixels, kernel, sigma):
    expected = v2.GaussianBlur(kernel, sigma)(as_pillow(pixels))
    assert difference(lambda r: r.gaussian_blur(kernel, sigma), pixels, expected) <= 2


def first_batch(batches):
    return next(iter(ms.Loader(batches, arrays="torch")))


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("layout", ["chw", "hwc"])
def test_normalize_and_erase(dtype, layout):
    pixels, value = picture(), [7.0, 8.0, 9.0]
    normalized = ms.items([{"image": pixels}] * 9).normalize(MEAN, STD, layout=layout, dtype=dtype)
    images = first_batch(normalized.random_erasing(1, value=value).batch(9))["image"]
    whole = functional.normalize(as_tensor(pixels) / 255, MEAN, STD).to(getattr(torch, dtype))
    assert images.dtype == whole.dtype
    for image in images if layout == "chw" else images.permute(0, 3, 1, 2):
        places = (image[0] == 7).nonzero()
        region = *places[0].tolist(), *(places[-1] - places[0] + 1).tolist()
        assert torch.equal(
            image, functional.erase(whole, *region, torch.tensor(value)[:, None, None])
        )


def test_channels_first(pixels):
    assert np.array_equal(images_of(lambda r: r.channels_first(), pixels)[0], as_tensor(pixels))


@pytest.mark.parametrize("layout", ["chw", "hwc"])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-6), ("bfloat16", 2**-8)])
@pytest.mark.parametrize("stage", ["mixup", "cutmix"])
def test_mixing(stage, dtype, tolerance, layout):
    samples = [{"image": picture(20, 30) // 8 + 50 * n, "label": n} for n in range(4)]
    batches = ms.items(samples).normalize(layout=layout, dtype=dtype).batch(4)
    axes = (0, 1, 2, 3) if layout == "chw" else (0, 3, 1, 2)
    plain = first_batch(batches)
    before = plain["image"].permute(axes).float()
    for batch in ms.Loader(getattr(batches.repeat(8), stage)(5), arrays="torch"):
        images = batch["image"].permute(axes).float()
        drawn = {"labels": plain["label"], "batch_size": 4}
        if stage == "mixup":
            theirs = v2.MixUp(num_classes=5)
            drawn["lam"] = batch["label"][0, 0].item()
        else:
            theirs = v2.CutMix(num_classes=5)
            places = (images != before)[0, 0].nonzero().flip(1)
            box = [*places[0], *places[-1] + 1] if len(places) else [0] * 4
            drawn |= {"box": box, "lam_adjusted": 1 - len(places) / 600}
        assert (images - theirs.transform(before, drawn)).abs().max() <= tolerance
        assert torch.allclose(batch["label"], theirs.transform(plain["label"], drawn), atol=1e-6)


@pytest.mark.parametrize(
    ("stage", "options", "transform"),
    [
        ("resize", {"size": (30, 44)}, v2.Resize((30, 44))),
        ("center_crop", {"size": (91, 30)}, v2.CenterCrop((91, 30))),
        ("pad_image", {"padding": (1, 2, 3, 4)}, v2.Pad([1, 2, 3, 4])),
        ("random_flip", {"p": 1}, v2.RandomHorizontalFlip(1)),
        ("random_vertical_flip", {"p": 1}, v2.RandomVerticalFlip(1)),
        ("random_rotation", {"degrees": (33, 33)}, v2.RandomRotation((33, 33))),
        (
            "random_affine",
            {"degrees": (9, 9), "scale": (1.3, 1.3), "shear": (12, 12, -7, -7)},
            v2.RandomAffine((9, 9), None, (1.3, 1.3), (12, 12, -7, -7)),
        ),
    ],
)
def test_masks_and_boxes_move_as_in_torchvision(stage, options, transform):
    pixels, mask = picture(), picture(channels=1)
    boxes = np.array([[10, 20, 40, 50], [0, 0, 101, 75], [95, 2, 100, 6.5]], np.float32)
    [ours] = samples_of(
        lambda r: getattr(r, stage)(masks="mask", boxes="boxes", **options),
        image=pixels,
        mask=mask,
        boxes=boxes,
    )
    theirs = transform(tv_tensors.BoundingBoxes(boxes, format="XYXY", canvas_size=(75, 101)))
    assert np.allclose(ours["boxes"], theirs.numpy(), atol=1e-3)
    for_masks = v2.Resize((30, 44), InterpolationMode.NEAREST) if stage == "resize" else transform
    assert largest_difference(ours["mask"], for_masks(as_pillow(mask))) == 0


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *(("JPEG", mode) for mode in ("RGB", "L", "CMYK")),
        *(("PNG", mode) for mode in ("RGBA", "LA", "P", "1")),
        ("WEBP", "RGBA"),
        ("GIF", "P"),
        ("BMP", "RGB"),
        ("TIFF", "RGB"),
    ],
)
def test_decoding_like_pillow(kind, mode):
    exif = Image.Exif()
    exif[0x0112] = 6  # Orientation: a quarter turn.
    image = Image.fromarray(picture(channels=4))
    image = (image if "A" in mode else image.convert("RGB")).convert(mode)
    file = io.BytesIO()
    image.save(file, kind, exif=exif, **({"transparency": 100} if mode == "P" else {}))
    expected = Image.open(file).convert("RGB")
    assert difference(lambda r: r.decode_image(like_pillow=True), file.getvalue(), expected) <= 1
    found = difference(
        lambda r: r.decode_image(like_pillow=True).center_crop(40),
        file.getvalue(),
        functional.center_crop(expected, [40]),
    )
    assert found <= 1


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        (lambda r: r.resize((1, 2, 3)), "resize: size takes 1 or 2 numbers"),
        (lambda r: r.resize(8, interpolation="lanczos"), "resize: interpolation"),
        (lambda r: r.pad_image(-1), "pad_image: the padding must lie between"),
        (lambda r: r.pad_image(1, fill=300), "pad_image: fill must lie between 0 and 255"),
        (lambda r: r.random_rotation(-5), "random_rotation: degrees must be at least 0"),
        (lambda r: r.color_jitter(hue=0.7), "color_jitter: hue must lie between -0.5 and 0.5"),
        (lambda r: r.gaussian_blur(3, p=2), "gaussian_blur: the probability"),
        (lambda r: r.grayscale(2), "grayscale: channels"),
        (lambda r: r.normalize(dtype="int8"), "normalize: dtype"),
        (lambda r: r.batch(2).mixup(0), "mixup: the number of classes"),
    ],
)
def test_a_bad_setting_is_refused_when_the_stage_is_added(stage, message):
    with pytest.raises(ValueError, match=message):
        stage(ms.range(1))


def test_a_chain_of_transforms_can_be_pickled():
    chain = ms.items([{"image": picture()}]).random_distort().trivial_augment().normalize()
    ours, copy = (next(iter(ms.Loader(r))) for r in (chain, pickle.loads(pickle.dumps(chain))))
    assert np.array_equal(ours["image"], copy["image"])
