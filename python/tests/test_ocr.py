"""A recogniser outside the command: in Python, and as ONNX."""

import json
import os
import runpy
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image

import millstream as ms

ROOT = Path(__file__).resolve().parents[2]
Recogniser = runpy.run_path(str(ROOT / "examples/python/read_with_onnxruntime.py"))["Recogniser"]


def command(folder, line):
    words = [os.environ["COMMAND"], *line.split(), "--json"]
    return json.loads(subprocess.run(words, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has a model of lines and one that stretches, each with its export."""
    folder = tmp_path_factory.mktemp("ocr")
    (folder / "words.txt").write_text("A\nB7\n7 A\nAB BA\n77B\nBA7 7 AB\n")
    command(folder, "synth --words words.txt --count 400 --out train")
    command(folder, "synth --words words.txt --count 20 --out test --seed 1")
    train = "train ocr --train train/labels.txt --no-augment --no-imitate --learning-rate 0.01"
    train += " --batch-size 8 --passes 6 --convolutions 1 --hidden 16 --device cpu"
    lines = "--image-height 16 --filters 8,16,16 --pooling 2x2,2x2,1x1 --residual"
    for name, flags in [("lines", lines), ("stretched", "--image-shape 62x15 --filters 8,16")]:
        command(folder, f"{train} {flags} --out {name}")
        command(folder, f"export {name}/latest.tar.gz --out {name}.onnx")
    return folder


def inferred(folder, model):
    found = command(folder, f"infer {model}/latest.tar.gz test/labels.txt")["predictions"]
    assert sum(one["text"] == one["label"] for one in found) >= 15
    return [folder / one["image"] for one in found], found


def test_python_reads_every_kind_of_image_as_infer_does(folder):
    paths, expected = inferred(folder, "lines")
    ocr = ms.Ocr.load(folder / "lines/latest.tar.gz")
    readings = ocr.read_all(iter(paths))
    assert [text for text, _ in readings] == [one["text"] for one in expected]
    assert [r.confidence for r in readings] == pytest.approx([e["confidence"] for e in expected])
    image = Image.open(paths[0])
    turned_twice = np.asarray(image)[::-1].copy()[::-1]
    for source in [
        str(paths[0]),
        paths[0].read_bytes(),
        image,
        image.convert("RGBA"),
        turned_twice,
    ]:
        assert ocr.read(source) == pytest.approx(readings[0])
    assert ocr.read(image.quantize(64)).text == readings[0].text
    with ThreadPoolExecutor(4) as pool:
        assert [r.text for r in pool.map(ocr.read, paths)] == [r.text for r in readings]
    held = ms.Ocr.load(folder / "lines/latest.tar.gz", lexicon=["a"]).read_all(paths)
    assert {reading.text for reading in held} == {"A"}


def test_mistakes_are_named(folder):
    ocr = ms.Ocr.load(folder / "lines/latest.tar.gz")
    with pytest.raises(ms.Error, match=r"absent\.png"):
        ocr.read("absent.png")
    with pytest.raises(ValueError, match="must be uint8"):
        ocr.read(np.zeros((16, 40), np.float32))
    with pytest.raises(TypeError, match="takes several"):
        ocr.read_all("line.png")
    with pytest.raises(ms.Error, match="model is mlp"):
        ms.Ocr.load(ROOT / "tests/stored/0.1/mlp/latest.tar.gz")


@pytest.mark.parametrize("model", ["lines", "stretched"])
def test_onnxruntime_reads_as_infer_does(folder, model):
    onnx.checker.check_model(folder / f"{model}.onnx", full_check=True)
    paths, expected = inferred(folder, model)
    recogniser = Recogniser(str(folder / f"{model}.onnx"))
    assert [recogniser.read(Image.open(p)) for p in paths] == [one["text"] for one in expected]


@pytest.mark.parametrize("model", ["lines", "stretched"])
def test_onnx_gives_the_probabilities_of_the_engine(folder, model):
    recogniser = Recogniser(str(folder / f"{model}.onnx"))
    size = (64, 16) if model == "lines" else (62, 15)
    image = Image.open(folder / "test/images/word_000001.png").resize(size)
    text, confidence = ms.Ocr.load(folder / f"{model}/latest.tar.gz").read(image)
    (frames,) = recogniser.session.run(None, {"x": recogniser.prepare(image)[np.newaxis]})[0]
    # The sum over all the paths that spell the text.
    states = np.zeros(2 * len(text) + 1, int)
    states[1::2] = [recogniser.symbols.index(symbol) for symbol in text]
    may_skip = states[2:] != states[:-2]
    paths = np.eye(len(states))[0]
    for frame in frames:
        arriving = paths + np.pad(paths[:-1], (1, 0)) + np.pad(paths[:-2] * may_skip, (2, 0))
        paths = arriving * frame[states]
    assert paths[-2:].sum() == pytest.approx(confidence, rel=1e-3)


@pytest.mark.parametrize("model", ["lines", "stretched"])
def test_a_line_padded_with_zeros_reads_as_it_does_alone(folder, model):
    recogniser = Recogniser(str(folder / f"{model}.onnx"))
    line = recogniser.prepare(Image.open(folder / "test/images/word_000001.png").resize((99, 16)))
    widths = [1, 17, 30, 43]
    padded = np.stack([np.pad(line[..., :w], [(0, 0), (0, 0), (0, 80 - w)]) for w in widths])
    (together,) = recogniser.session.run(None, {"x": padded})
    for row, width in zip(together, widths, strict=True):
        (alone,) = recogniser.session.run(None, {"x": line[np.newaxis, ..., :width]})[0]
        np.testing.assert_allclose(row[: len(alone)], alone, atol=1e-5)
        assert (row[len(alone) :, 0] == 1).all()


@pytest.mark.parametrize("model", ["mlp", "mlp-graph"])
def test_an_exported_mlp_gives_the_probabilities_of_infer(model, tmp_path):
    stored = ROOT / "tests/stored/0.1"
    command(stored, f"export {model}/latest.tar.gz --out {tmp_path}/mlp.onnx")
    onnx.checker.check_model(tmp_path / "mlp.onnx", full_check=True)
    digits = "digits-images-idx3-ubyte.gz"
    expected = command(stored, f"infer {model}/latest.tar.gz {digits}")["predictions"]
    batch = next(iter(ms.Loader(ms.mnist_batches(stored / digits, 100))))
    session = onnxruntime.InferenceSession(tmp_path / "mlp.onnx")
    (found,) = session.run(None, {"x": batch["pixel"]})
    np.testing.assert_allclose(found, [one["probabilities"] for one in expected], atol=1e-5)
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == list("0123456789")
