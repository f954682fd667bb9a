"""Scores and times Millstream's recognisers beside Tesseract and PP-OCR, in one run.

    compare.py LIST CHECKPOINT [LIST CHECKPOINT]...

Each list has lines of a path, a tab and a label. It needs Debian's tesseract-ocr, and rapidocr and
onnxruntime from PyPI. A time runs from the files to their texts. Millstream's and Tesseract's also
cover starting the program and loading the model.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import onnxruntime
from rapidocr import RapidOCR

COMMAND = Path(__file__).resolve().parents[2] / "build/release/bin/millstream"
CORES = len(os.sched_getaffinity(0))

Read = Callable[[list[Path]], list[str]]


def with_millstream(checkpoint: Path, labels: Path, _paths: list[Path]) -> list[str]:
    line = [
        str(COMMAND),
        "infer",
        str(checkpoint),
        str(labels),
        "--device",
        "cpu",
        "--json",
    ]
    result = json.loads(subprocess.run(line, check=True, capture_output=True).stdout)
    return [prediction["text"] for prediction in result["predictions"]]


def with_one_tesseract(paths: list[Path]) -> list[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as names:
        names.write("".join(f"{path}\n" for path in paths))
        names.flush()
        pages = subprocess.run(
            ["tesseract", names.name, "-", "--psm", "7"],
            check=True,
            capture_output=True,
            text=True,
            env={**os.environ, "OMP_THREAD_LIMIT": "1"},
        ).stdout
    return [page.strip() for page in pages.split("\f")][: len(paths)]


def with_tesseract(paths: list[Path]) -> list[str]:
    """Its own threads gain little, so each core gets a process."""
    texts = [""] * len(paths)
    with ThreadPoolExecutor(CORES) as pool:
        shares = pool.map(
            with_one_tesseract, [paths[core::CORES] for core in range(CORES)]
        )
        for core, share in enumerate(shares):
            texts[core::CORES] = share
    return texts


def with_rapidocr(engine: RapidOCR, paths: list[Path]) -> list[str]:
    images = [cv2.imread(str(path)) for path in paths]
    return list(engine.recognize_txt(images).txts)


def edits(label: str, text: str) -> int:
    row = list(range(len(text) + 1))
    for done, symbol in enumerate(label, 1):
        above, row = row, [done]
        for place, read in enumerate(text):
            row.append(
                min(above[place] + (symbol != read), above[place + 1] + 1, row[-1] + 1)
            )
    return row[-1]


def folded(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def table_row(read: Read, paths: list[Path], labels: list[str]) -> str:
    start = time.perf_counter()
    texts = read(paths)
    rate = len(paths) / (time.perf_counter() - start)
    pairs = [(a.casefold(), b.casefold()) for a, b in zip(labels, texts, strict=True)]
    cer = sum(edits(*pair) for pair in pairs) / sum(len(label) for label, _ in pairs)
    right = sum(label == text for label, text in pairs) / len(pairs)
    loosely = sum(folded(label) == folded(text) for label, text in pairs) / len(pairs)
    return f"{cer:.2%} | {right:.1%} | {loosely:.1%} | {rate:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="+", type=Path, metavar="LIST CHECKPOINT")
    pairs = parser.parse_args().pairs
    checkpoints: dict[Path, list[Path]] = {}
    for labels, checkpoint in zip(pairs[::2], pairs[1::2], strict=True):
        checkpoints.setdefault(labels, []).append(checkpoint)
    onnxruntime.disable_telemetry_events()
    engine = RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": CORES})

    print("| List | Recogniser | CER | Right | Right, folded | Lines a second |")
    print("|---|---|---|---|---|---|")
    for labels, own in checkpoints.items():
        entries = [line.split("\t", 1) for line in labels.read_text().splitlines()]
        paths = [labels.parent / path for path, _ in entries]
        readers: dict[str, Read] = {
            str(c): partial(with_millstream, c, labels) for c in own
        }
        with_rapidocr(engine, paths[:1])  # It loads its model on first use.
        readers["PP-OCR"] = partial(with_rapidocr, engine)
        readers["Tesseract"] = with_tesseract
        for name, read in readers.items():
            row = table_row(read, paths, [label for _, label in entries])
            print(f"| {labels} | {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
