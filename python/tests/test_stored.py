"""The states that each release's loaders saved go on with the batches that they gave then.

`python test_stored.py FOLDER` stores them in a folder that tests/stored/pin.py has made.
"""

import hashlib
import os
import sys
from pathlib import Path

import pytest
import torch
from torchvision import transforms as T
from torchvision.datasets import ImageFolder

import millstream as ms
from millstream.torch import DataLoader

STORED = Path(__file__).resolve().parents[2] / "tests/stored"


class Noise(torch.utils.data.Dataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return torch.tensor([index, torch.randint(1000, ())])


def loaders():
    def cropped(reader):
        return reader.decode_image().random_resized_crop(8).select("image")

    recipe = T.Compose([T.RandomResizedCrop(8), T.PILToTensor()])
    return {
        "list": ms.Loader(cropped(ms.label_list("words/labels.txt").shuffle()), 2, arrays="torch"),
        "shard": ms.Loader(cropped(ms.webdataset("shard.tar").shuffle(32)), 2, arrays="torch"),
        "native": DataLoader(ImageFolder("words", recipe), 2, shuffle=True),
        "own": DataLoader(Noise(), 2, shuffle=True, generator=torch.Generator().manual_seed(1)),
    }


def digests(batches):
    def digest(batch):
        arrays = torch.utils._pytree.tree_leaves(batch)
        return hashlib.sha256(b"".join(array.numpy().tobytes() for array in arrays)).hexdigest()

    return [digest(batch) for batch in batches]


@pytest.mark.parametrize("file", sorted(STORED.glob("*/loaders.pt")), ids=lambda f: f.parent.name)
def test_stored_states_resume(file, monkeypatch):
    monkeypatch.chdir(file.parent)
    for name, (state, rest) in torch.load(file).items():
        loader = loaders()[name]
        loader.load_state_dict(state)
        assert len(rest) == 2
        assert digests(loader) == rest, name


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    stored = {}
    for name, loader in loaders().items():
        batches = iter(loader)
        next(batches)
        stored[name] = (loader.state_dict(), digests(batches))
    torch.save(stored, "loaders.pt")
