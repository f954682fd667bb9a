"""PyTorch's DataLoader on a data set that decodes and resizes with torchvision."""

from functools import partial

from harness import contest
from peer_pytorch import batches, choices
from torchvision import io
from torchvision.transforms.v2.functional import resize
from work import SIDE, WORD_HEIGHT, WORD_WIDTH, Array, Work, random_region


def image(work: Work, index: int) -> Array:
    encoded = io.read_file(work.paths[index])
    if work.kind == "words":
        grey = io.decode_jpeg(encoded, io.ImageReadMode.GRAY)
        return resize(grey, [WORD_HEIGHT, WORD_WIDTH], antialias=False)[0].numpy()
    photo = io.decode_jpeg(encoded, io.ImageReadMode.RGB)
    if work.kind == "photo-crops":
        left, top, width, height = random_region(photo.shape[2], photo.shape[1])
        photo = photo[:, top : top + height, left : left + width]
    # Each pixel's channels lie together in memory, which is the fastest for the resize.
    return resize(photo, [SIDE, SIDE], antialias=work.antialias).permute(1, 2, 0)


contest(partial(batches, load=image), choices)
