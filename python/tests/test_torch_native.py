"""An ImageFolder on native stages, against the same data set in PyTorch's loader."""

import itertools
import os
import tarfile
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image, ImageFile
from support import PUBLIC_DATA
from timm.data import create_transform, resolve_data_config
from torch.utils import data
from torch_support import as_rank, children, plain, write_folder
from torchvision import transforms as v1
from torchvision.datasets import ImageFolder
from torchvision.models import ResNet18_Weights
from torchvision.transforms import v2

import millstream as ms
from millstream import _core
from millstream.torch import DataLoader, _order

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BILINEAR, BICUBIC = v1.InterpolationMode.BILINEAR, v1.InterpolationMode.BICUBIC


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("folder"))


def folder(root, *transforms, **options):
    return ImageFolder(root, v2.Compose(transforms), **options)


def is_native(loader):
    return "Natively" in loader.explain() and "In Python" not in loader.explain()


def expect_close(ours, theirs, tolerance):
    ours, theirs = list(ours), list(theirs)
    assert len(ours) == len(theirs) > 0
    for batch, expected in zip(ours, theirs):
        assert type(batch) is type(expected) and type(batch[0]) is type(expected[0])
        torch.testing.assert_close(batch[0], expected[0], atol=tolerance, rtol=0)
        assert plain(batch[1]) == plain(expected[1])


def expect_as_in_pytorch(dataset, tolerance):
    loader = DataLoader(dataset, 5)
    assert is_native(loader), loader.explain()
    expect_close(loader, data.DataLoader(dataset, 5), tolerance)


# Each has one outcome, and the tolerance is in levels.
CERTAIN = {
    "shorter side": (lambda T: [T.Resize(40, max_size=44), T.CenterCrop((30, 34))], 1),
    "bicubic": (lambda T: [T.Resize((20, 31), BICUBIC)], 2),
    "nearest": (lambda T: [T.Resize((20, 31), v1.InterpolationMode.NEAREST)], 0),
    "padded crop": (lambda T: [T.CenterCrop(53)], 0),
    "random crop": (
        lambda T: [T.CenterCrop(20), T.RandomCrop((26, 24), (1, 2, 3, 4), fill=(9, 8, 7))],
        0,
    ),
    "resized crop": (
        lambda T: [T.CenterCrop(40), T.RandomResizedCrop((20, 30), (1, 1), (1, 1))],
        1,
    ),
    "pad": (
        lambda T: [T.CenterCrop(20), T.Pad((1, 2, 3, 4), padding_mode="reflect"), T.Pad([2], 77)],
        0,
    ),
    "flips": (lambda T: [T.CenterCrop(20), T.RandomHorizontalFlip(1), T.RandomVerticalFlip(0)], 0),
    "other flip": (lambda T: [T.CenterCrop(20), T.RandomVerticalFlip(1)], 0),
    "rotation": (
        lambda T: [
            T.CenterCrop(30),
            T.RandomRotation((90, 90), BILINEAR, center=(10, 12), fill=50),
        ],
        1,
    ),
    "affine": (
        lambda T: [T.CenterCrop(30), T.RandomAffine((0, 0), None, (2, 2), (9, 9), BILINEAR)],
        1,
    ),
    "jitter": (
        lambda T: [
            T.CenterCrop(30),
            T.ColorJitter((1.3, 1.3)),
            T.ColorJitter(saturation=(0.5, 0.5)),
        ],
        2,
    ),
    "grey": (lambda T: [T.CenterCrop(30), T.Grayscale()], 1),
    "random grey": (lambda T: [T.CenterCrop(30), T.RandomGrayscale(1)], 1),
    "blur": (lambda T: [T.CenterCrop(30), T.GaussianBlur((3, 9), 2.0)], 1),
    "levels": (
        lambda T: [
            T.CenterCrop(30),
            T.RandomSolarize(100, 1),
            T.RandomPosterize(3, 1),
            T.RandomInvert(1),
        ],
        0,
    ),
    "histogram": (lambda T: [T.CenterCrop(30), T.RandomAutocontrast(1), T.RandomEqualize(0)], 1),
    "sharpness": (lambda T: [T.CenterCrop(30), T.RandomAdjustSharpness(2, 1)], 1),
    "never": (lambda T: [T.CenterCrop(30), T.RandomApply([T.ColorJitter(0.9)], 0)], 0),
    "always": (lambda T: [T.Compose([T.CenterCrop(30)]), T.RandomApply([T.RandomInvert(1)], 1)], 0),
}


@pytest.mark.parametrize("T", [v1, v2], ids=["v1", "v2"])
@pytest.mark.parametrize("name", CERTAIN)
def test_a_transform_gives_the_pixels_of_torchvision(root, name, T):
    transforms, levels = CERTAIN[name]
    expect_as_in_pytorch(ImageFolder(root, T.Compose([*transforms(T), T.PILToTensor()])), levels)


CROP = v2.CenterCrop(30)
ENDINGS = {
    "ToTensor": ([CROP, v1.ToTensor()], 1e-6),
    "Normalize": ([CROP, v1.ToTensor(), v1.Normalize(MEAN, STD)], 1e-5),
    "twice": ([CROP, v1.ToTensor(), v1.Normalize(0.25, 2), v2.Normalize([0.1], [0.5])], 1e-5),
    "ToImage first": (
        [
            v2.ToImage(),
            CROP,
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(MEAN, STD),
            v2.ToPureTensor(),
        ],
        1e-5,
    ),
    "unscaled": ([CROP, v2.ToImage(), v2.ToDtype(torch.float32), v2.Normalize([120], [60])], 1e-5),
    "float16": ([CROP, v1.PILToTensor(), v1.ConvertImageDtype(torch.float16)], 1e-3),
    "bfloat16": ([CROP, v2.ToImage(), v2.ToDtype(torch.bfloat16, scale=True)], 1e-2),
    "resized as floats": ([v1.ToTensor(), v1.Resize((20, 20)), v1.Normalize(0.5, 1)], 1.5 / 255),
    "not antialiased": ([v1.PILToTensor(), v1.Resize((20, 20), antialias=False)], 1),
    "preset": (
        [ResNet18_Weights.DEFAULT.transforms(crop_size=32, resize_size=40)],
        1.1 / 255 / 0.224,
    ),
    "timm": ([create_transform(32, interpolation="bicubic")], 2.1 / 255 / 0.224),
    "timm, levels": ([create_transform(32, use_prefetcher=True, crop_mode="squash")], 1),
}


@pytest.mark.parametrize("name", ENDINGS)
def test_conversions_give_the_values_and_types_of_torchvision(root, name):
    transforms, tolerance = ENDINGS[name]
    expect_as_in_pytorch(folder(root, *transforms), tolerance)


@pytest.mark.parametrize("T", [v1, v2], ids=["v1", "v2"])
def test_erasing_before_normalize_is_normalized_too(root, T):
    def images(*erasing):
        loader = DataLoader(folder(root, CROP, v1.ToTensor(), *erasing, T.Normalize(MEAN, STD)), 12)
        assert is_native(loader)
        return next(iter(loader))[0].permute(0, 2, 3, 1)

    whole, erased = images(), images(T.RandomErasing(1, value=0.5))
    changed = (whole != erased).any(dim=3)
    assert changed.flatten(1).any(dim=1).all() and changed.float().mean() < 0.34
    expected = (0.5 - torch.tensor(MEAN)) / torch.tensor(STD)
    torch.testing.assert_close(erased[changed], expected.expand_as(erased[changed]))


def recipe(T, *more):
    floats = [T.PILToTensor(), T.ConvertImageDtype(torch.float32), T.Normalize(MEAN, STD)]
    return T.Compose(
        [T.RandomResizedCrop(16), T.RandomHorizontalFlip(), *more, *floats, T.RandomErasing(0.3)]
    )


RANDOM = {
    "v1, trivial": lambda: recipe(v1, v1.TrivialAugmentWide(interpolation=BILINEAR)),
    "v2, rand": lambda: recipe(v2, v2.RandAugment(3, 15, fill=200)),
    "timm": lambda: create_transform(
        16, is_training=True, interpolation="random", re_prob=0.5, re_mode="rand"
    ),
    "timm, rand": lambda: create_transform(
        16,
        is_training=True,
        auto_augment="rand-m9-mstd0.5-inc1",
        interpolation="bicubic",
        re_prob=0.5,
        re_mode="pixel",
    ),
}


@pytest.mark.parametrize("name", RANDOM)
def test_a_training_recipe_runs_natively_with_the_statistics_of_its_own_code(root, name):
    def statistics(**options):
        loader = DataLoader(dataset, 600, sampler=[4] * 600, seed=1, **options)
        assert is_native(loader) == (not options)
        images = next(iter(loader))[0]
        return torch.stack([images.mean((1, 2, 3)), images.std((1, 2, 3))])

    dataset = ImageFolder(root, RANDOM[name]())
    ours, theirs = statistics(), statistics(native=False)
    error = ((ours.var(1) + theirs.var(1)) / 600).sqrt()
    assert ((ours.mean(1) - theirs.mean(1)).abs() < 4 * error).all()
    torch.testing.assert_close(ours.std(1), theirs.std(1), rtol=0.25, atol=0)


def test_files_are_decoded_as_pillow_does(tmp_path):
    picture = Image.open(next(write_folder(tmp_path / "source", 1).glob("*/*")))
    (kinds := tmp_path / "root/kinds").mkdir(parents=True)
    turned = Image.Exif()
    turned[0x112] = 6
    picture.save(kinds / "turned.jpg", exif=turned)
    picture.convert("CMYK").save(kinds / "cmyk.jpg")
    picture.convert("L").save(kinds / os.fsdecode(b"grey \xff.png"))
    picture.convert("P").save(kinds / "palette.png", transparency=3)
    picture.putalpha(40)
    picture.save(kinds / "alpha.png")
    expect_as_in_pytorch(folder(kinds.parent, v2.PILToTensor()), 1)


def test_subsets_and_samplers_pick_the_files(root):
    dataset = data.Subset(
        data.Subset(folder(root, CROP, v2.PILToTensor()), range(2, 12)), [9, 0, 4, 4, 7]
    )
    loader = DataLoader(dataset, 2, sampler=[4, 0, 0, 1, -1], drop_last=True)
    assert is_native(loader)
    expect_close(loader, data.DataLoader(dataset, 2, sampler=[4, 0, 0, 1, -1], drop_last=True), 0)


def images_of(batches):
    return [image.numpy().tobytes() for batch in batches for image in batch[0]]


def test_native_batches_do_not_depend_on_threads_ranks_workers_or_resuming(root, monkeypatch):
    def loader(size=5, **options):
        return DataLoader(dataset, size, shuffle=True, seed=1, **options)

    dataset = ImageFolder(root, RANDOM["v1, trivial"]())
    before, whole = children(), loader(num_workers=2)
    first = next(batches := iter(whole))
    assert children() == before
    state = whole.state_dict()
    expected = images_of([first, *batches])
    assert "decode_image" in str(whole.profile())

    monkeypatch.setattr(_order, "_STRETCH_TASKS", 2)
    assert images_of(loader(num_workers=1)) == expected
    assert images_of(loader(num_workers=2, worker_init_fn=id)) == expected
    resumed = loader(2)
    resumed.load_state_dict(state)
    assert images_of(resumed) == expected[5:]

    monkeypatch.undo()
    shares = []
    for rank in range(5):
        as_rank(monkeypatch, rank, 5)
        shares += images_of(loader(2))
    assert sorted(shares) == sorted(expected)


def test_a_file_is_augmented_afresh_each_time_that_it_is_picked(root):
    loader = DataLoader(ImageFolder(root, recipe(v2)), 4, sampler=[3] * 10, seed=1)
    assert is_native(loader) and len(set(images_of(loader) + images_of(loader))) == 20


class OwnCrop(v2.CenterCrop):
    pass


def half(image):
    return image / 2


def ragged(samples):
    return torch.cat([image.flatten() for image, _ in samples]), [label for _, label in samples]


PARTLY = {
    "on a Pillow image": (
        [CROP, OwnCrop(20), v1.ToTensor()],
        {},
        "OwnCrop stays in Python: it has no native stage",
    ),
    "on a grey one": (
        [CROP, v2.Grayscale(), OwnCrop(20), v1.ToTensor()],
        {},
        "OwnCrop, ToTensor, default_collate",
    ),
    "on floats": ([CROP, v1.ToTensor(), half], {}, "decoding, CenterCrop, ToTensor."),
    "on a tv_tensor": ([CROP, v2.ToImage()], {"batch_size": None}, "batch_size is None"),
    "settings": (
        [CROP, v2.Resize(9, v1.InterpolationMode.LANCZOS), v1.ToTensor()],
        {},
        "Resize stays in Python",
    ),
    "after floats": (
        [CROP, v1.ToTensor(), v1.RandomSolarize(0.5, 1)],
        {},
        "follows the conversion to floats",
    ),
    "collate_fn": (
        [v2.Pad(1), v1.ToTensor()],
        {"collate_fn": ragged},
        "the loader has a collate_fn",
    ),
    "uneven": (
        [CROP, v1.ToTensor()],
        {"batch_size": 1, "batch_sampler": [[0], [5, 6]]},
        "batch sampler",
    ),
}


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("name", PARTLY)
def test_the_rest_runs_in_python_and_explain_says_why(root, name, workers):
    transforms, options, words = PARTLY[name]
    dataset, options = folder(root, *transforms), {"batch_size": 5} | options
    loader = DataLoader(dataset, num_workers=workers, **options)
    assert all(part in loader.explain() for part in ("Natively", "In Python", words)), (
        loader.explain()
    )
    levels = 1 if name == "on a grey one" else 0  # As in CERTAIN.
    expect_close(loader, data.DataLoader(dataset, **options), levels / 255 + 1e-6)


def test_a_target_transform_runs_in_python(root):
    dataset = folder(root, CROP, v1.ToTensor(), target_transform=str)
    loader = DataLoader(dataset, 5, num_workers=1)
    assert "target_transform" in loader.explain()
    expect_close(loader, data.DataLoader(dataset, 5), 1e-6)


def test_only_a_stock_image_folder_is_recognised(root, monkeypatch):
    class OwnFolder(ImageFolder):
        pass

    def why(dataset, **options):
        account = DataLoader(dataset, **options).explain()
        assert "Natively" not in account
        return account

    transforms = CROP, v1.ToTensor()
    assert "OwnFolder is not exactly" in why(OwnFolder(root, v2.Compose(transforms)))
    assert "a loader of its own" in why(folder(root, *transforms, loader=Image.open))
    assert "OwnCrop" in why(folder(root, OwnCrop(9), *transforms))
    assert "Pillow images" in why(ImageFolder(root))
    assert "native=False" in why(folder(root, *transforms), native=False)
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    assert "truncated" in why(folder(root, *transforms))


def test_a_transform_that_is_changed_between_epochs_counts(root):
    loader = DataLoader(folder(root, CROP, v1.ToTensor()), 2)
    assert next(iter(loader))[0].shape == (2, 3, 30, 30)
    loader.dataset.transform = v1.Compose([v1.Resize((8, 9)), v1.ToTensor()])
    assert next(iter(loader))[0].shape == (2, 3, 8, 9)


@pytest.mark.parametrize("options", [{}, {"num_workers": 1, "worker_init_fn": id}])
def test_a_bad_file_is_named_and_the_loop_may_go_on(tmp_path, options):
    dataset = folder(write_folder(tmp_path), CROP, v1.ToTensor())
    bad = Path(dataset.samples[5][0])
    bad.write_bytes(bad.read_bytes()[:200])
    batches = iter(DataLoader(dataset, 4, **options))
    next(batches)
    with pytest.raises(ms.Error, match=bad.name):
        next(batches)
    assert [labels.tolist() for _, labels in batches] == [[2] * 4]


def test_held_native_batches_are_never_overwritten(root):
    dataset = folder(root, CROP, v1.ToTensor())
    order = list(itertools.islice(itertools.cycle(range(12)), 100))
    expect_close(
        DataLoader(dataset, 1, sampler=order), data.DataLoader(dataset, 1, sampler=order), 1e-6
    )


def test_the_ranks_of_a_machine_divide_its_cores(root, monkeypatch):
    cores = len(os.sched_getaffinity(0))
    loader = DataLoader(folder(root, CROP, v1.ToTensor()), 4)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    list(loader)
    alone = loader.profile().threads
    assert alone == _core.available_cores()
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(cores))
    list(loader)
    assert loader.profile().threads == 1


def test_a_pretrained_model_names_the_same_classes_through_either_loader(tmp_path):
    archive = PUBLIC_DATA / "photos/imagenet-80.tar.gz"
    if not archive.exists():
        pytest.skip(f"there is no {archive}")
    try:
        model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    except Exception as error:  # noqa: BLE001
        pytest.skip(f"the model cannot be had: {error}")
    with tarfile.open(archive) as photos:
        photos.extractall(tmp_path, filter="data")

    def classes(loader):
        with torch.inference_mode():
            return np.concatenate([model(images).argmax(1) for images, _ in loader])

    dataset = ImageFolder(tmp_path, create_transform(**resolve_data_config(model=model)))
    loader = DataLoader(dataset, 16)
    assert is_native(loader) and len(dataset) == 80
    ours, theirs = classes(loader), classes(data.DataLoader(dataset, 16))
    assert (ours == theirs).sum() >= 79 and len(set(theirs)) > 70
