"""Packs photos into shards: photo_shards.py PHOTOS FOLDER tar|parquet

The shards are links to one file, so that an epoch outlasts a race and takes little room.
"""

import io
import sys
import tarfile
from pathlib import Path

import datasets

SHARDS = 128


def write_tar(path: Path, photos: list[bytes]) -> None:
    with tarfile.open(path, "w") as shard:
        for number, photo in enumerate(photos):
            for extension, contents in (("jpg", photo), ("cls", b"%d" % number)):
                header = tarfile.TarInfo(f"{number:06}.{extension}")
                header.size = len(contents)
                shard.addfile(header, io.BytesIO(contents))


def write_parquet(path: Path, photos: list[bytes]) -> None:
    """As Hugging Face stores photos, in row groups of 100."""
    # Bytes after a JPEG's end keep the copies of a photo from being stored only once.
    images = [
        {"bytes": photo + b"%d" % n, "path": ""} for n, photo in enumerate(photos)
    ]
    features = {"image": datasets.Image(), "label": datasets.Value("int64")}
    columns = {"image": images, "label": list(range(len(photos)))}
    table = datasets.Dataset.from_dict(columns, datasets.Features(features))
    datasets.disable_progress_bars()
    table.to_parquet(path, batch_size=100)


def main(photos: str, folder: str, kind: str) -> None:
    first, *others = (Path(folder, f"{n:03}.{kind}") for n in range(SHARDS))
    first.parent.mkdir()
    write = write_tar if kind == "tar" else write_parquet
    files = sorted(Path(photos).iterdir())
    write(first, [file.read_bytes() for file in files])
    for other in others:
        other.hardlink_to(first)


main(*sys.argv[1:])
