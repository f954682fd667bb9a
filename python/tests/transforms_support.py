import random

import numpy as np
import torch
from PIL import Image

import millstream as ms


def picture(height=75, width=101, channels=3):
    """Waves under noise, which reach neither black nor white."""
    y, x, channel = np.indices((height, width, channels))
    waves = 120 + 60 * np.sin(x / (5 + channel) + channel) * np.cos(y / 7 + 2 * channel)
    return (waves + np.random.default_rng(0).integers(-40, 40, waves.shape)).astype(np.uint8)


def as_pillow(pixels):
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def as_tensor(pixels):
    return torch.from_numpy(pixels).permute(2, 0, 1)


def as_pixels(image):
    """A result of torchvision's, as [height, width, channels]."""
    if isinstance(image, torch.Tensor):
        return image.permute(1, 2, 0).numpy()
    return np.atleast_3d(np.asarray(image))


def samples_of(stage, count=1, **fields):
    """What the stage makes of one sample, `count` times over."""
    return list(ms.Loader(stage(ms.items([fields]).repeat(count)), seed=0))


def images_of(stage, pixels, count=1):
    return [sample["image"] for sample in samples_of(stage, count, image=pixels)]


def references(transform, image, count):
    """What torchvision or timm makes of one image, `count` times over."""
    torch.manual_seed(0)
    random.seed(0)
    np.random.seed(0)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # On a busy machine, waking threads takes far longer than this work.
    try:
        return [as_pixels(transform(image)) for _ in range(count)]
    finally:
        torch.set_num_threads(threads)


def largest_difference(ours, theirs):
    theirs = theirs if isinstance(theirs, np.ndarray) else as_pixels(theirs)
    assert ours.shape == theirs.shape
    return np.abs(ours.astype(float) - theirs).max()


def same_distribution(ours, theirs, slack=0.0):
    """The two-sample Kolmogorov-Smirnov test of each column, at a level of 1 in 10,000.

    Values within `slack` of each other count as equal.
    """
    ours, theirs = (np.sort(np.reshape(rows, (len(rows), -1)).T) for rows in (ours, theirs))

    def lead(first, second):
        reached = np.searchsorted(second, first + slack, "right") / len(second)
        return (np.arange(1, len(first) + 1) / len(first) - reached).max()

    gap = max(max(lead(a, b), lead(b, a)) for a, b in zip(ours, theirs, strict=True))
    return gap < 2.23 * np.sqrt(1 / ours.shape[1] + 1 / theirs.shape[1])
