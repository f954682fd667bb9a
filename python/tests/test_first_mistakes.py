"""What a newcomer from PyTorch, WebDataset or tf.data gets wrong, and what they are then told."""

import importlib
import re
import sys
import tarfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision import transforms
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

import millstream as ms
from millstream.torch import DataLoader

# A reader opens nothing when it is made. These paths are in the fixture's folder.
files = ms.class_folders("photos/train")
decoded = files.decode_image()
small = decoded.resize((8, 8))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("newcomer")
    with tarfile.open(folder / "shard.tar", "w") as shard:
        for number, place in enumerate(("train/ant", "train/bee", "val/ant")):
            (folder / "photos" / place).mkdir(parents=True)
            image = folder / "photos" / place / "0.png"
            Image.new("RGB", (32, 16 + 8 * number)).save(image)
            shard.add(image, f"{number}.png")
    return folder


def read(reader, batch_size=2, **options):
    return list(ms.Loader(reader, batch_size, **options))


def with_image(change):
    return small.map(lambda sample: sample | {"image": change(sample["image"])})


def unpack():
    for images, labels in ms.Loader(small, 2):
        return images, labels


def reuse_a_generator():
    samples = ({"index": index} for index in range(2))
    loader = ms.Loader(ms.source(lambda: samples))
    return list(loader), list(loader)


def without(package, ours, action):
    """Acts as if `package` were not installed, and our module that needs it not yet imported."""
    with mock.patch.dict(sys.modules, {package: None}):
        sys.modules.pop(ours, None)
        action()


def without_a_gpu(**options):
    if torch.cuda.is_available():
        pytest.skip("needs a machine without a GPU")
    read(small, **options)


# Each mistake, with words of the message that give the cause, and later ones for the way out.
MISTAKES = {
    # Stages that are missing or out of order
    "no decode_image": (lambda: read(files), "holds File", "add decode_image()"),
    "resize before decoding": (lambda: read(files.resize(8)), "not an image", "decode_image()"),
    "shards not decoded": (lambda: read(ms.webdataset("shard.tar")), "bytes", "decode_image()"),
    "decoded twice": (lambda: read(decoded.decode_image()), "decoded already", "leave"),
    "no resize": (lambda: read(decoded), "[24, 32, 3] here", "resize to (height, width)"),
    "resize to one side": (lambda: read(decoded.resize(8)), "here, but", "only the shorter side"),
    "crop after normalize": (
        lambda: read(small.normalize().center_crop(4)),
        "center_crop",
        "before normalize",
    ),
    "erasing before normalize": (lambda: read(small.random_erasing()), "erasing", "normalize()"),
    "shuffle after batch": (lambda: small.batch(2).shuffle(), "on samples", "before batch"),
    "mixup before batch": (lambda: small.mixup(2), "on batches", "batch(n) before"),
    "batch and batch_size": (lambda: read(small.batch(2)), "own batches", "leave batch_size out"),
    "mix without a list": (lambda: ms.mix(small, small), "readers", "mix([a, b], weights)"),
    "arrays of unequal lengths": (
        lambda: read(ms.items({"ids": np.arange(n)} for n in (1, 2))),
        "column 'ids'",
        "ms.Ragged",
    ),
    "sharded twice": (lambda: read(small.shard(0, 2), rank=0, ranks=2), "again", "leave shard out"),
    # A reader, a loader or a batch taken for something else
    "loop over a reader": (lambda: list(small), "describes", "ms.Loader(reader"),
    "len of a reader": (lambda: len(small), "length", "ms.Loader(reader"),
    "index into a reader": (lambda: small[0], "items", "ms.Loader(reader"),
    "len after a filter": (lambda: len(ms.Loader(small.filter(bool))), "no length", "count the"),
    "loader.dataset": (lambda: ms.Loader(small).dataset, "'dataset'", "len(loader)"),
    "stage on a loader": (lambda: ms.Loader(small).shuffle(), "a stage", "on the reader"),
    "unpacked batch": (unpack, "a dict", "batch['image']"),
    "texts of numbers": (lambda: ms.texts(read(small)[0], "label"), "not ragged", "batch['label']"),
    "reader to our DataLoader": (lambda: DataLoader(small), "not a Reader", "ms.Loader("),
    "reader to torch's DataLoader": (
        lambda: list(torch.utils.data.DataLoader(small)),
        "a reader",
        "ms.Loader(",
    ),
    "path to the DataLoader": (lambda: DataLoader("photos"), "not a str", "ImageFolder"),
    "Dataset to a Loader": (lambda: read(ImageFolder("photos")), "ImageFolder", "DataLoader"),
    "another loader's state": (
        lambda: ms.Loader(small).load_state_dict(DataLoader([1]).state_dict()),
        "not a loader's state",
        "state_dict()",
    ),
    # Paths
    "flat folder": (lambda: read(ms.class_folders("photos/val/ant")), "no folder", "list_files"),
    "wrong folder": (lambda: read(ms.class_folders("fotos")), "fotos", "No such file"),
    "folder of splits": (lambda: ms.class_folders("photos"), "splits", "'photos/train'"),
    "no file matches": (
        lambda: read(ms.list_files("photos", extensions=[".jpg"])),
        "no samples",
        "extensions",
    ),
    "pattern for a folder": (lambda: read(ms.list_files("photos/*.png")), "folder", "glob_files"),
    "recursive pattern": (lambda: read(ms.glob_files("photos/**/*.png")), "**", "list_files"),
    "tilde": (lambda: read(ms.class_folders("~/photos")), "~/photos", "expanduser"),
    "Path of a URL": (lambda: read(ms.webdataset(Path("s3://b/0.tar"))), "s3:/b", "as a str"),
    "pipe": (lambda: read(ms.webdataset("pipe:cat shard.tar")), "pipe:", "path or URL"),
    "command as one string": (lambda: read(ms.process_lines("ls photos")), "ls", "as a list"),
    "path as text": (lambda: read(ms.items([{"image": "0.png"}]).decode_image()), "text", "Path"),
    "path as labels": (lambda: ms.LabelDictionary.build("gt.txt"), "path", "ms.label_list"),
    "path as a dictionary": (lambda: files.encode_label("dict.txt"), "str", "LabelDictionary.load"),
    "path to LabelDictionary": (lambda: ms.LabelDictionary("dict.txt"), "make a", ".load"),
    "path to Ocr": (lambda: ms.Ocr("best.tar.gz"), "make an", "Ocr.load"),
    # Functions
    "map returns None": (lambda: read(small.map(lambda s: None)), "NoneType", "return the sample"),
    "map returns a tuple": (lambda: read(small.map(lambda s: (1, 2))), "tuple", "{'image': image"),
    "Pillow image in a batch": (lambda: read(with_image(Image.fromarray)), "Image", "asarray"),
    "Pillow image to a stage": (
        lambda: read(with_image(Image.fromarray).random_flip()),
        "not an image",
        "asarray",
    ),
    "floats to a stage": (lambda: read(with_image(np.float32).normalize()), "float", "keep uint8"),
    "v1 transform": (lambda: small.map(transforms.ToTensor()), "ToTensor", "own stages"),
    "v2 transform": (lambda: small.map(v2.RandomHorizontalFlip()), "Flip", "own stages"),
    "argument for each field": (lambda: small.map(lambda x, y: x), "takes (x, y)", "one dict"),
    "key without random": (lambda: small.map(lambda s, key: s), "(s, key)", "random=True"),
    "disk cache without a version": (lambda: small.map(dict).cache("c"), "disk", "'version'"),
    "generator to source": (lambda: ms.source(x for x in ()), "a generator", "give a function"),
    "used generator": (reuse_a_generator, "no samples", "starts afresh"),
    "filter returns nothing": (lambda: read(small.filter(lambda s: None)), "no samples", "filter"),
    "items of numbers": (lambda: ms.items([1, 2]), "not int", "name the fields"),
    "select as a filter": (lambda: small.select(bool), "names of fields", "filter(function)"),
    "list to chain": (lambda: ms.chain([small, small]), "readers", "ms.chain(a, b)"),
    # Other libraries' names
    "misspelt stage": (lambda: small.resise, "'resise'", "did you mean resize?"),
    "torchvision's stage": (lambda: small.to_tensor, "'to_tensor'", "normalize(layout='chw')"),
    "WebDataset's stage": (lambda: small.batched, "'batched'", "batch(n)"),
    "tf.data's stage": (lambda: small.padded_batch, "'padded_batch'", ".pad(field)"),
    "ms.DataLoader": (lambda: ms.DataLoader, "'DataLoader'", "from millstream.torch import"),
    "num_workers": (lambda: read(small, num_workers=2), "'num_workers'", "threads=n"),
    "shuffle on the Loader": (lambda: read(small, shuffle=True), "'shuffle'", "reader.shuffle()"),
    "collate_fn": (lambda: read(small, collate_fn=list), "'collate_fn'", "group(n)"),
    "transform": (lambda: ms.class_folders("a", transform=abs), "'transform'", "add stages"),
    "drop_remainder": (lambda: small.batch(2, drop_remainder=True), "remainder", "drop_last"),
    "seed of a stage": (lambda: small.shuffle(9, seed=1), "'seed'", "ms.Loader(reader, seed=n)"),
    "unknown keyword": (lambda: small.random_flip(prob=1), "'prob'", "(p, *, field, masks"),
    # Values
    "shuffle(True)": (lambda: small.shuffle(True), "not True", "shuffle() with no size"),
    "shuffle=True": (lambda: ms.image_batches("photos", 2, shuffle=True), "not True", "a number"),
    "augment without a size": (lambda: ms.image_batches("photos", 2, augment=True), "crop", "size"),
    "two sizes": (lambda: small.resize(8, 8), "too many", "(size, *"),
    "float size": (lambda: small.resize([8.0, 8.0]), "resize: size", "an int"),
    "float count": (lambda: small.take(0.8 * 10), "take: count", "an int, not 8.0"),
    "float batch_size": (lambda: read(small, 2.0), "Loader: batch_size", "an int"),
    "AUTOTUNE": (lambda: small.prefetch(-1), "prefetch: depth", "not be negative"),
    "torchvision's enum": (
        lambda: small.resize(8, interpolation=v2.InterpolationMode.BICUBIC),
        "resize: interpolation",
        "'bicubic' or",
    ),
    "torch's dtype": (lambda: small.normalize(dtype=torch.float16), "dtype", "'float16'"),
    "mean in levels": (lambda: small.normalize(127.5, 58), "mean", "between 0 and 1"),
    "std in levels": (lambda: small.normalize(std=255), "std of 255", "divide it by 255"),
    "timeout=0": (lambda: read(small, timeout=0), "above 0", "leave it out"),
    # What is not installed
    "no torch": (
        lambda: without("torch", "", lambda: read(small, arrays="torch")),
        "needs PyTorch",
        "pip install torch",
    ),
    "no torch for the DataLoader": (
        lambda: without(
            "torch", "millstream.torch", lambda: importlib.import_module("millstream.torch")
        ),
        "needs PyTorch",
        "pip install torch",
    ),
    "no pyarrow": (
        lambda: without("pyarrow", "millstream._pyarrow", lambda: ms.parquet_rows("shard.tar")),
        "needs pyarrow",
        "pip install pyarrow",
    ),
    "cuda for NumPy": (lambda: read(small, device="cuda"), "NumPy", "arrays='torch'"),
    "no GPU": (lambda: without_a_gpu(device="cuda", arrays="torch"), "CUDA", "leave out device"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_told_with_its_cause_and_the_way_out(name, folder, monkeypatch, caplog):
    mistake, cause, way_out = MISTAKES[name]
    monkeypatch.chdir(folder)
    try:
        mistake()
        message = caplog.text
    except (AttributeError, ImportError, TypeError, ValueError, ms.Error) as error:
        message = str(error)
    assert re.search(f"{re.escape(cause)}.*{re.escape(way_out)}", message, re.DOTALL), message


def test_what_only_resembles_a_mistake_is_left_alone(folder, monkeypatch, caplog):
    monkeypatch.chdir(folder)
    assert len(ms.Loader(ms.class_folders("photos", classes=["train", "val"]))) == 3
    for _number, batch in enumerate(ms.Loader(decoded.resize([8, 8]).normalize(std=2), 2)):
        assert type(batch) is dict
    with pytest.raises(TypeError, match="has no len"):
        ms.items(len(number) for number in range(1))
    assert small and not caplog.text
