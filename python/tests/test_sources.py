import io
import json
import pickle
import struct
import tarfile

import numpy as np
import pytest
from PIL import Image
from support import values

import millstream as ms


def test_class_folders_give_pillows_pixels_and_the_folders_numbers(class_tree):
    files = sorted(class_tree.glob("*/*.png"))
    loader = ms.Loader(ms.class_folders(class_tree).decode_image(), batch_size=21)
    for batch in loader:
        assert loader.origins() == [str(file) for file in files]
        assert np.array_equal(batch["image"], [np.asarray(Image.open(file)) for file in files])
        assert batch["label"].dtype == np.int64
        assert batch["label"].tolist() == [0] * 7 + [1] * 7 + [2] * 7
    assert len(loader) == 1
    assert ms.class_names(class_tree) == ["ant", "bee", "cat"]
    backwards = ms.class_folders(class_tree, classes=["cat", "bee", "ant"])
    assert values(backwards, "label")[0] == 2


def test_a_source_shuffles_as_the_plain_stage_does(class_tree):
    files = ms.class_folders(class_tree)
    for size in (None, 5):
        order = values(files.shuffle(size), "image")
        assert order == values(files.select("image").shuffle(size), "image")
        assert order != sorted(order) == values(files, "image")


def test_files_are_listed_and_read_whatever_their_names(tmp_path):
    names = ["a.bin", "caf\udce9.BIN"]
    for name in [*names, "other.txt"]:
        (tmp_path / name).write_bytes(name.encode(errors="replace"))
    files = ms.list_files(tmp_path, extensions=[".bin"], field="file")
    assert values(files, "file") == [str(tmp_path / name) for name in names]
    assert values(files.map(dict).read_file(field="file"), "file") == [b"a.bin", b"caf?.BIN"]
    assert values(ms.glob_files(tmp_path / "*.txt"), "image") == [str(tmp_path / "other.txt")]


def test_a_label_list_is_encoded_by_its_dictionary(tmp_path):
    (tmp_path / "gt.txt").write_text("a.png\tABBA\nb.png\tBé\n")
    words = ms.label_list(tmp_path / "gt.txt")
    dictionary = ms.LabelDictionary.build(words)
    assert dictionary.counts == {"B": 3, "A": 2, "é": 1, "<unk>": 0}
    assert len(ms.Loader(words)) == 2

    encoded = words.select("label").encode_label(dictionary)
    for reader in (encoded, encoded.map(dict)):
        (batch,) = ms.Loader(reader, batch_size=2)
        assert batch["label"].dtype == np.int32
        assert [dictionary.decode(row) for row in ms.rows(batch, "label")] == ["ABBA", "Bé"]
    (batch,) = ms.Loader(encoded.batch(2).pad("label", value=-1))
    assert batch["label"].tolist() == [[1, 0, 0, 1], [0, 2, -1, -1]]
    assert batch["label_lengths"].tolist() == [4, 2]


def test_a_dictionary_is_saved_pickled_and_extended(tmp_path):
    dictionary = ms.LabelDictionary.build(["Aab"], fold_case=True)
    dictionary.save(tmp_path / "symbols.txt", format="plain")
    for copy in (
        ms.LabelDictionary.load(tmp_path / "symbols.txt"),
        pickle.loads(pickle.dumps(dictionary)),
    ):
        assert copy.encode("Baz") == [1, 0, copy.unknown_id]
    assert dictionary.missing(["zaz"]) == {"z": 2}
    assert dictionary.extended(["zaz"]).encode("baz") == [1, 0, len(dictionary)]


def test_tar_members_become_fields(tmp_path, class_tree):
    picture = class_tree / "ant" / "0.png"
    with tarfile.open(tmp_path / "shard-0.tar", "w") as shard:
        for name, contents in [("x/1.PNG", picture.read_bytes()), ("x/1.cls", b"7")]:
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            shard.addfile(member, io.BytesIO(contents))
    (sample,) = ms.Loader(
        ms.tar_samples(tmp_path / "shard-*.tar").rename(png="image").decode_image()
    )
    assert (sample["key"], sample["cls"]) == ("x/1", b"7")
    assert np.array_equal(sample["image"], Image.open(picture))


def test_npy_rows_keep_their_type_and_zip(tmp_path):
    features = np.arange(12, dtype=np.float16).reshape(6, 2)
    np.save(tmp_path / "x.npy", features)
    np.save(tmp_path / "y.npy", np.arange(6, dtype=np.int8))
    pairs = ms.zip(*(ms.npy_rows(tmp_path / f"{name}.npy", field=name) for name in "xy"))
    loader = ms.Loader(pairs.shuffle(), batch_size=6)
    (batch,) = loader
    assert (len(loader), batch["x"].dtype, batch["y"].dtype) == (1, np.float16, np.int8)
    assert np.array_equal(batch["x"], features[batch["y"]])


def test_lines_come_from_files_and_programs(tmp_path):
    (tmp_path / "lines.txt").write_bytes("one\r\n\nthrée".encode())
    (batch,) = ms.Loader(ms.text_lines(tmp_path / "lines.txt"), batch_size=3)
    assert ms.texts(batch, "text") == ["one", "", "thrée"]
    command = ["cat", tmp_path / "lines.txt"]
    assert values(ms.process_lines(command), "text") == ["one", "", "thrée"]
    assert values(ms.process_blocks(command, 10), "bytes") == [b"one\r\n\nthr\xc3", b"\xa9e"]


def test_python_sources_start_anew_and_get_keys():
    def numbers(key):
        for number in np.random.default_rng(key).permutation(20):
            yield {"index": int(number)}

    loader = ms.Loader(ms.source(numbers, random=True, length=20))
    first, second = ([sample["index"] for sample in loader] for _ in range(2))
    assert first != second
    assert sorted(first) == sorted(second) == list(range(len(loader)))
    assert first == values(ms.source(numbers, random=True))
    assert values(ms.indexed(4, lambda index: {"square": index**2}), "square") == [0, 1, 4, 9]


def test_the_data_sets_give_their_fields(tmp_path):
    (tmp_path / "t-images-idx3-ubyte").write_bytes(struct.pack(">4I", 0x803, 2, 1, 2) + b"\1\2\3\4")
    (tmp_path / "t-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, 2) + b"\5\6")
    digits = ms.mnist(tmp_path / "t-images-idx3-ubyte")
    (batch,) = ms.Loader(digits, batch_size=len(ms.Loader(digits)))
    assert (batch["image"].ravel().tolist(), batch["label"].tolist()) == ([1, 2, 3, 4], [5, 6])
    assert len(values(ms.idx_images(tmp_path / "t-images-idx3-ubyte"), "image")) == 2

    (tmp_path / "meta.txt").write_text("dnn_input_dim: 4\nlr_input_dim: 9\n")
    (tmp_path / "clicks.txt").write_text("1 3\t8:0.5\t1\n2\t\t0\n")
    clicks = ms.ctr_lines(tmp_path / "clicks.txt", tmp_path / "meta.txt")
    assert values(clicks, "lr_input") == [ms.Sparse([8], [0.5], 9), ms.Sparse([], [], 9)]
    (batch,) = ms.Loader(clicks.map(dict), batch_size=2)
    assert batch["dnn_input_indices"].tolist() == [1, 3, 2]
    assert batch["dnn_input_offsets"].tolist() == [0, 2, 3]
    assert (batch["click"].tolist(), batch["click"].dtype) == ([1, 0], np.float32)

    question = {"id": "q", "question": "Who?", "answers": [{"text": "Ann", "answer_start": 3}]}
    paragraph = {"context": "It Ann was.", "qas": [question]}
    (tmp_path / "squad.json").write_text(json.dumps({"data": [{"paragraphs": [paragraph]}]}))
    (sample,) = ms.Loader(ms.squad_questions(tmp_path / "squad.json"))
    assert (sample["question"], sample["answers"], sample["answer_start"]) == ("Who?", ["Ann"], 3)

    font = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
    (word,) = ms.Loader(ms.rendered_words(1, [font], words=["mill"]))
    assert (word["label"], word["image"].shape[2]) == ("mill", 1)
    assert word["image"].std() > 10


@pytest.mark.parametrize(
    ("make", "kind", "message"),
    [
        (lambda: ms.range(-1), ValueError, "must not be negative"),
        (lambda: ms.label_list("a", format="xml"), ValueError, "'xml' is none of 'detect'"),
        (lambda: ms.items([3]), ms.Error, "a sample must be a dict, not int"),
        (lambda: values(ms.class_folders("absent")), ms.Error, "absent.*No such file"),
        (lambda: len(ms.Loader(ms.list_files("absent"))), ms.Error, "absent.*No such file"),
        (lambda: ms.chain([ms.range(1)]), TypeError, "one or more readers"),
    ],
)
def test_bad_sources_are_refused(make, kind, message):
    with pytest.raises(kind, match=message):
        make()
