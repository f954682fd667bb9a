"""Runs the `sh` and `python` blocks of the README and the guides, as a reader would."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from test_shards import framed

ROOT = Path(__file__).resolve().parents[2]
GUIDES = ROOT / "docs/guides"


class Follower:
    """Runs the blocks of one page after another in the current folder, and keeps what they print."""

    def __init__(self, capfd):
        self.capfd, self.names, self.printed = capfd, {}, ""

    def run(self, text):
        for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
            if language == "sh":
                subprocess.run(["sh", "-ec", code], check=True)
            else:
                exec(code, self.names)  # noqa: S102
        self.printed += self.capfd.readouterr().out


def page(name):
    return (GUIDES / f"{name}.md").read_text()


def shown_outputs(name):
    return re.findall(r"```text\n(.*?)```", page(name), re.DOTALL)


@pytest.fixture
def follower(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(os.environ["COMMAND"]).parent), prepend=os.pathsep)
    return Follower(capfd)


@pytest.fixture
def with_photos(follower):
    follower.run(page("pytorch").split("```python")[0])
    return follower


@pytest.fixture
def with_shards(with_photos):
    with_photos.run(page("object-stores").split("aws s3 sync")[0])
    return with_photos


def test_the_readme(with_photos):
    with_photos.run((ROOT / "README.md").read_text())
    assert "torch.Size([64, 3, 224, 224])" in with_photos.printed


def test_speeding_up_a_pytorch_loop(follower):
    follower.run(page("pytorch"))
    explanation = shown_outputs("pytorch")[0]
    assert explanation.partition(":")[2] in follower.printed
    assert follower.names["loader"].epoch == 3


def test_building_a_pipeline(with_photos):
    with_photos.run(page("python"))
    assert with_photos.names["inputs"].shape[1] == 1024
    assert with_photos.names["first_word"] in Path("photos/print/labels.txt").read_text()
    assert with_photos.names["loader"].epoch == 2


def test_reading_from_an_object_store(with_shards, minio):
    rest = page("object-stores").split("aws s3 sync")[1]
    with_shards.run(rest.replace("s3://my-bucket/shards", minio.upload("shards", "guide")))
    assert len(with_shards.names["loader"]) == 13
    assert [len(half) for half in with_shards.names["halves"]] == [8, 8]


def test_moving_from_another_loader(with_shards):
    def part(tag, data):
        return bytes([tag * 8 + 2, len(data) & 127 | 128, len(data) >> 7]) + data

    def feature(name, kind, value):
        return part(1, part(1, name) + part(2, part(kind, part(1, value))))

    picture = b"P5 2 2 255 abcd"
    example = part(
        1, feature(b"image/encoded", 1, picture) + feature(b"image/class/label", 3, b"\7")
    )
    Path("records").mkdir()
    Path("records/train-0.tfrecord").write_bytes(framed(example) * 70)
    with_shards.run(page("migrating"))
    assert with_shards.names["images"].shape == (64, 224, 224, 3)
    assert with_shards.names["labels"].tolist() == [7] * 64


def test_finding_out_why_the_gpu_waits(follower):
    follower.run(page("profiling"))
    assert "The consumer limits the rate" in follower.printed
    assert "decode_image" in Path("profile.html").read_text()


def test_training_a_recogniser(follower):
    follower.run(page("ocr"))
    first_label = Path("test/labels.txt").read_text().split('"')[1]
    assert f".png\t{first_label}\t" in follower.printed
    assert follower.names["text"] == first_label
    assert Path("letters.txt").read_text() in shown_outputs("ocr")
    assert "unknown_symbol" in follower.printed
    assert Path("sheet.png").read_bytes().startswith(b"\x89PNG")


def test_training_on_a_table(follower):
    follower.run(page("tables"))
    assert shown_outputs("tables")[0] in follower.printed
    rows = Path("orders.csv").read_text().splitlines()[1:]
    chances = dict(zip(rows, map(float, Path("chances.txt").read_text().split()), strict=True))
    rome = [chance for row, chance in chances.items() if "Rome" in row]
    assert sum(rome) / len(rome) > sum(chances.values()) / len(chances) + 0.1
