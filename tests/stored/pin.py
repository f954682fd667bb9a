"""Stores one of everything that users keep, from generated data: pin.py MILLSTREAM FOLDER

Each folder beside this file is from one release, and never changes. Its expected.json holds commands
that read the files, and what that release answered. Each release adds a folder.
"""

import gzip
import io
import json
import os
import random
import shutil
import struct
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

PROGRAM = Path(sys.argv[1]).resolve()
DIGITS = "digits-images-idx3-ubyte.gz"
WORDS = "words/labels.txt"
SMALL_OCR = "--filters 4 --convolutions 1 --hidden 4"
READERS = {
    "ocr": f"ocr {WORDS} --dict counted.txt",
    "images": "images words/images --image-shape 16x8",
    "shard": "images shard.tar --image-shape 16x8",
    "mnist": f"mnist {DIGITS}",
    "ctr": "ctr clicks/train.txt",
    "gnr": "gnr questions/train",
}
# For each run's folder: the model, the data to train on, the data to predict for, and the settings.
RUNS = {
    "ocr": ("ocr", WORDS, WORDS, f"--image-shape 32x8 {SMALL_OCR}"),
    "lines": (
        "ocr",
        WORDS,
        WORDS,
        f"--image-height 16 --residual --no-imitate {SMALL_OCR}",
    ),
    "mlp": ("mlp", DIGITS, DIGITS, f"--hidden 2 --optimizer adagrad --test {DIGITS}"),
    "mlp-graph": (
        "mlp-graph",
        DIGITS,
        DIGITS,
        "--hidden 2 --optimizer momentum --average 0.5",
    ),
    "ctr": ("ctr", "clicks/train.txt", "orders.csv", "--optimizer sgd"),
    "gnr": ("gnr", "questions/train", "squad.json", "--hidden 3 --layers 1 --beam 4"),
}
STABLE = {
    *("samples", "digest", "weights_digest", "updates"),
    *("cost", "predictions", "entries", "added"),
}


def run(command, folder=None):
    line = [PROGRAM, *command.split(), "--json"]
    done = subprocess.run(line, cwd=folder, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def write_idx(name, shape, values):
    header = struct.pack(f">4B{len(shape)}I", 0, 0, 8, len(shape), *shape)
    Path(name).write_bytes(gzip.compress(header + bytes(values), mtime=0))


def write_inputs():
    run("synth --out words --count 6 --alphabet Aé7 --min-length 1 --max-length 2")
    write_idx(DIGITS, (6, 28, 28), (at * (at // 784 + 1) % 256 for at in range(4704)))
    write_idx("digits-labels-idx1-ubyte.gz", (6,), range(6))

    with tarfile.open("shard.tar", "w", format=tarfile.USTAR_FORMAT) as shard:
        for image in sorted(Path("words/images").iterdir()):
            member = tarfile.TarInfo(image.name)
            member.size = image.stat().st_size
            shard.addfile(member, io.BytesIO(image.read_bytes()))

    rows = (
        f"2024-01-0{n + 1} 1{n}:30,{'ABC'[n % 3]},{n * n}.5,{n % 2}\n" for n in range(8)
    )
    Path("orders.csv").write_text("placed,city,price,returned\n" + "".join(rows))

    towns = ["Oslo", "Rome", "Lima", "Bern", "Riga", "Kyiv"]
    paragraphs = [
        {
            "context": f"Bo rests. Ada lives in {town}.",
            "qas": [
                {
                    "id": town,
                    "question": "Where does Ada live?",
                    "answers": [{"text": town, "answer_start": 23}],
                }
            ],
        }
        for town in towns
    ]
    Path("squad.json").write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}))
    numbers = random.Random(1)
    Path("glove.txt").write_text(
        "".join(
            f"{word} {numbers.gauss(0, 1):.2f} {numbers.gauss(0, 1):.2f}\n"
            for word in [*towns, "Ada", "Bo", "in", "lives", "where", ".", "Quito"]
        )
    )


def store():
    """Yields the commands that read what it has stored."""
    for form in ("counted", "plain"):
        run(f"dict words/labels.txt --fold-case --format {form} --out {form}.txt")
        yield f"read ocr words/labels.txt --dict {form}.txt"
        yield f"dict words/labels.txt --out {form}.txt"
    run("index shard.tar")
    run(
        "prepare table orders.csv --label returned --cross city,price --out clicks --test-rows 2"
    )
    run("prepare squad --train squad.json --glove glove.txt --out questions")

    for name, reader in READERS.items():
        read = f"read {reader} --shuffle all --batch-size 2 --position {name}.position"
        run(f"{read} --max-batches 1")
        yield read

    for folder, (model, data, unseen, settings) in RUNS.items():
        run(
            f"train {model} --train {data} --out {folder} {settings} --device cpu"
            " --passes 2 --batch-size 2 --save-every 1 --keep 9"
        )
        # A checkpoint from mid-pass holds a position and the optimizer's state.
        (step,) = Path(folder).glob("step_*4.tar.gz")
        step.replace(f"{folder}/latest.tar.gz")
        for other in Path(folder).iterdir():
            if other.name.startswith(("step_", ".lock")):
                other.unlink()
        yield f"inspect {folder}/latest.tar.gz"
        yield f"eval {folder}/latest.tar.gz {unseen} --device cpu"
        yield f"infer {folder}/latest.tar.gz {unseen} --device cpu"
        yield f"train {model} --out {folder} --resume"


def answer(command):
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(".", copy, dirs_exist_ok=True)
        result = run(command, copy)
    # The last bits of trained weights depend on the build.
    keys = STABLE - {"weights_digest"} if command.startswith("train") else STABLE
    return {key: value for key, value in result.items() if key in keys}


os.mkdir(sys.argv[2])
os.chdir(sys.argv[2])
write_inputs()
lines = [f"{json.dumps(line)}: {json.dumps(answer(line))}" for line in list(store())]
Path("expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
