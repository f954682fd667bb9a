import hashlib
import io
import pickle
import struct
import tarfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from remote_support import report_of, write_shard
from servers import FileServer
from support import PUBLIC_DATA, output_of, start_python, values

import millstream as ms

FORMATS = PUBLIC_DATA / "formats/formats.tar.gz"


def framed(data):
    def checksum(part):
        crc = 0xFFFFFFFF
        for byte in part:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
        crc ^= 0xFFFFFFFF
        return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)

    length = struct.pack("<Q", len(data))
    return length + checksum(length) + data + checksum(data)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Eight shards of unequal length, with 2,280 labelled pictures and their indexes."""
    folder = tmp_path_factory.mktemp("photos")
    picture = io.BytesIO()
    pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    Image.fromarray(pixels).save(picture, "png")
    numbers = iter(range(2280))
    for shard in range(8):
        members = {}
        for _, number in zip(range(250 + 10 * shard), numbers, strict=False):
            members |= {f"{number}.png": picture.getvalue(), f"{number}.cls": b"%d" % number}
        write_shard(folder / f"{shard}.tar", members)
    assert ms.index_shards(folder / "*.tar") == 2280
    return folder


def test_members_are_decoded_and_an_index_gives_a_length(tmp_path):
    array = io.BytesIO()
    np.save(array, np.arange(4, dtype=np.int16).reshape(2, 2))
    members = {"jpg": b"x", "cls": b"3", "json": b'{"a": [null]}', "npy": array.getvalue()}
    write_shard(tmp_path / "a.tar", {f"s.{name}": data for name, data in members.items()})
    reader = ms.webdataset(tmp_path / "a.tar")
    (sample,) = ms.Loader(pickle.loads(pickle.dumps(reader)))
    assert sample.pop("npy").tolist() == [[0, 1], [2, 3]]
    assert sample == {"key": "s", "image": b"x", "label": 3, "json": {"a": [None]}}
    assert list(ms.Loader(ms.webdataset(tmp_path / "a.tar", decode=False))) == [
        {"key": "s"} | members
    ]

    with pytest.raises(TypeError, match="no length"):
        len(ms.Loader(reader))
    ms.index_shards(tmp_path / "a.tar", out=tmp_path / "indexes")
    indexed = ms.webdataset([tmp_path / "a.tar"] * 5, index=tmp_path / "indexes")
    assert len(ms.Loader(indexed.shuffle(), batch_size=2)) == 3


def test_features_become_python_values(tmp_path):
    def part(tag, data):
        return bytes([tag * 8 + 2, len(data)]) + data

    def feature(name, kind, data):
        return part(1, part(1, part(1, name) + part(2, part(kind, data))))

    example = (
        feature(b"n", 3, part(1, b"\x07"))
        + feature(b"b", 1, part(1, b"\xff") + part(1, b""))
        + feature(b"x", 2, part(1, struct.pack("<f", 0.5)))
    )
    (tmp_path / "a").write_bytes(framed(example))
    assert list(ms.Loader(ms.tfrecord(tmp_path / "a"))) == [{"b": [b"\xff", b""], "n": 7, "x": 0.5}]
    assert list(ms.Loader(ms.tfrecord(tmp_path / "a", features="n", lists="n"))) == [{"n": [7]}]
    assert values(ms.tfrecord(tmp_path / "a", parse=False), "bytes") == [example]


def test_ranks_fetch_their_share_and_resuming_seeks_on_a_slow_server(photos):
    size = sum(shard.stat().st_size for shard in photos.glob("*.tar"))

    def loader(place, **options):
        reader = ms.webdataset(f"{place}/{{0..7}}.tar").shuffle(500).decode_image()
        return ms.Loader(reader.random_resized_crop(8), **options)

    whole = loader(photos, batch_size=16)
    batches = []
    for batch in whole:
        batches.append(batch)
        if len(batches) == 128:
            state = whole.state_dict()
    assert sorted(np.concatenate([batch["label"] for batch in batches])) == list(range(2280))

    with FileServer(photos, latency=0.05) as server:
        for rank in range(4):
            own = loader(server.url, batch_size=4, rank=rank, ranks=4)
            for part, batch in zip(own, batches, strict=True):
                assert np.array_equal(part["image"], batch["image"][rank::4])
        assert server.bytes_sent <= 1.25 * size

        server.reset()
        resumed = loader(server.url, batch_size=16)
        resumed.load_state_dict(state)
        assert np.array_equal(next(iter(resumed))["image"], batches[128]["image"])
        assert server.bytes_sent < 0.05 * size


def test_the_command_reads_parquet_images_with_their_labels_from_a_url(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (3, 4, 4, 3), np.uint8)
    images = []
    for picture in pixels:
        Image.fromarray(picture).save(png := io.BytesIO(), "png")
        images.append({"bytes": png.getvalue(), "path": "a.png"})
    table = pa.table(
        {"photo": images, "label": pa.array([5, 6, 7], pa.int16()), "note": [None] * 3}
    )
    pq.write_table(table, tmp_path / "a.parquet")
    with FileServer(tmp_path) as server:
        report = report_of("read", "images", f"{server.url}/a.parquet")
        (batch,) = ms.Loader(ms.image_batches(f"{server.url}/a.parquet", 3))
    assert report["samples"] == 3
    assert {name: column.tolist() for name, column in batch.items()} == {
        "image": pixels.tolist(),
        "label": [5, 6, 7],
    }


@pytest.mark.parametrize("source", ["webdataset", "tfrecord"])
@pytest.mark.parametrize("indexed", [False, True])
def test_memory_stays_within_the_limit_at_ten_times_the_data(tmp_path, source, indexed):
    data = bytes(50_000)
    if source == "tfrecord":
        (tmp_path / "shard").write_bytes(framed(data) * 80)
    else:
        write_shard(tmp_path / "shard", {f"{n}.bin": data for n in range(80)})
    if indexed:
        ms.index_shards(tmp_path / "shard")
    code = """
        import re, sys, time, numpy, millstream as ms
        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
        before = peak()
        options = {"parse": False} if sys.argv[1] == "tfrecord" else {}
        reader = getattr(ms, sys.argv[1])([sys.argv[2]] * 160, **options).shuffle(500)
        for number, _ in enumerate(ms.Loader(reader, batch_size=32, memory=64 << 20)):
            time.sleep(0.1 if number % 200 == 0 else 0)
        print(number + 1, peak() - before)
    """
    batches, grown = map(int, output_of(start_python(code, source, tmp_path / "shard")).split())
    assert batches == 400
    assert grown < (64 + 64) << 20


def digest_of(samples):
    """A hash of plain values. A number and a list of one are the same, as they are in an Example."""

    def plain(value):
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        return value[0] if isinstance(value, list) and len(value) == 1 else value

    rows = [sorted((name, plain(value)) for name, value in sample.items()) for sample in samples]
    return len(rows), hashlib.sha256(repr(rows).encode()).hexdigest()[:16]


# What TensorFlow 2.22 and webdataset 1.0 give, with the latter's "__key__", "png" and "cls" renamed.
OTHER_PROGRAMS = {
    "tfrecord/cifar10_train.tfrecord": (128, "9b3167ecc9019206"),
    "tfrecord/mnist.tfrecord": (1000, "b1ccf0ae454c5843"),
    "tfrecord/penguins-00000-of-00001.gz": (234, "d154d01d972742b1"),
    "webdataset/compressed.tar": (3, "ac72b6403126a378"),
    "webdataset/mpdata.tar": (100, "474da3d4651dfa10"),
    "webdataset/sample.tgz": (90, "68017107e1bd88e9"),
}


@pytest.mark.skipif(not FORMATS.exists(), reason="the public data sets are not beside the checkout")
def test_files_of_other_programs_give_their_values(tmp_path):
    with tarfile.open(FORMATS) as archive:
        for name, expected in OTHER_PROGRAMS.items():
            path = tmp_path / Path(name).name
            path.write_bytes(archive.extractfile(f"formats/{name}").read())
            source = getattr(ms, Path(name).parent.name)
            assert digest_of(ms.Loader(source(path))) == expected, name
            assert ms.index_shards(path) == expected[0]
            assert digest_of(ms.Loader(source(path))) == expected, name
