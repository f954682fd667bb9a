import datetime
import decimal
import io
import json
import math
import pickle
import tarfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from servers import FileServer
from support import PUBLIC_DATA, output_of, start_python, values

import millstream as ms

OTHERS_FILES = PUBLIC_DATA / "formats/formats.tar.gz"
IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])


def written(path, columns, **options):
    pq.write_table(pa.table(columns), path, **options)
    return path


def plain(value):
    """Python's own values, in which a NaN equals itself."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list):
        return [plain(item) for item in value]
    return "NaN" if isinstance(value, float) and math.isnan(value) else value


def our_columns(path, **options):
    rows = list(ms.Loader(ms.parquet_rows(path, **options)))
    return {name: [plain(row[name]) for row in rows] for name in rows[0]}


def leaves_of(name, kind, pick=lambda value: value):
    """Each field's name, and a function that finds its value in pyarrow's for the column."""

    def inside(step, outer=pick):
        return lambda value: None if (found := outer(value)) is None else step(found)

    if pa.types.is_map(kind):
        entry = pa.struct([("key", kind.key_type), ("value", kind.item_type)])
        as_dicts = inside(lambda pairs: [{"key": key, "value": item} for key, item in pairs])
        yield from leaves_of(name, pa.list_(entry), as_dicts)
    elif pa.types.is_struct(kind):
        for member in kind:
            step = inside(lambda found, key=member.name: found[key])
            yield from leaves_of(f"{name}.{member.name}", member.type, step)
    elif pa.types.is_nested(kind):
        for leaf, of_item in leaves_of(name, kind.value_type):
            yield leaf, inside(lambda items, of_item=of_item: list(map(of_item, items)))
    else:
        yield name, pick


def pyarrows_columns(path):
    table = pq.read_table(path)
    columns = {}
    for name, column in zip(table.column_names, table.columns):
        if pa.types.is_temporal(column.type):
            column = column.cast(f"int{column.type.bit_width}")
        for leaf, pick in leaves_of(name, column.type):
            columns[leaf] = [plain(pick(value)) for value in column.to_pylist()]
    return columns


def test_the_files_of_other_programs_give_pyarrows_values(tmp_path):
    if not OTHERS_FILES.exists():
        pytest.skip("the public data sets are not beside the checkout")
    with tarfile.open(OTHERS_FILES) as archive:
        members = [member for member in archive if member.name.endswith(".parquet")]
        assert len(members) == 15
        for member in members:
            path = tmp_path / Path(member.name).name
            path.write_bytes(archive.extractfile(member).read())
            if path.stem == "int32_decimal":
                with pytest.raises(ms.Error, match=r"'value' is decimal\(4,2\), which no tensor"):
                    ms.parquet_rows(path)
            else:
                assert our_columns(path) == pyarrows_columns(path), path.name


def random_type(random, depth):
    kind = random.integers(5) if depth > 0 else 0
    if kind == 0:
        names = "bool int8 uint8 int16 uint16 int32 uint32 int64 float32 float64 string binary"
        more = [pa.large_string(), pa.large_binary(), pa.binary(3), pa.null()]
        types = [*map(pa.type_for_alias, names.split()), *more]
        return types[random.integers(len(types))]
    inner = random_type(random, depth - 1)
    if kind == 1:
        return pa.struct([("a", inner), ("b", random_type(random, 0))])
    return (pa.list_(inner), pa.large_list(inner), pa.list_(inner, 2))[kind - 2]


def random_value(random, kind, nulls):
    # Arrow cannot read back a null in the place of a list of fixed size, or around one.
    if pa.types.is_null(kind) or (random.random() < nulls and "fixed_size_list" not in str(kind)):
        return None
    if pa.types.is_struct(kind):
        return {member.name: random_value(random, member.type, nulls) for member in kind}
    if pa.types.is_nested(kind):
        count = getattr(kind, "list_size", random.integers(4))
        return [random_value(random, kind.value_type, nulls) for _ in range(count)]
    if pa.types.is_primitive(kind):
        return pa.scalar(int(random.integers(100))).cast(kind).as_py()
    return "é" * random.integers(12) if "string" in str(kind) else random.bytes(3)


def test_random_schemas_give_pyarrows_values(tmp_path):
    for seed in range(25):
        random = np.random.default_rng(seed)
        types = [random_type(random, random.integers(4)) for _ in range(8)]
        columns = {
            f"c{n}": pa.array([random_value(random, kind, seed % 3 / 8) for _ in range(50)], kind)
            for n, kind in enumerate(types)
        }
        path = written(tmp_path / "a.parquet", columns, row_group_size=45)
        expected = pyarrows_columns(path)
        assert our_columns(path) == expected, seed
        chosen = [str(name) for name in random.choice(list(expected), 2, replace=False)]
        assert our_columns(path, columns=chosen) == {name: expected[name] for name in chosen}


@pytest.mark.parametrize("through_python", [False, True])
def test_columns_keep_their_types_in_a_batch(tmp_path, through_python):
    columns = {
        "half": pa.array(np.array([1.5, 2], np.float16)),
        "small": pa.array([1, -2], pa.int8()),
        "day": [datetime.date(1970, 1, 3), datetime.date(1970, 2, 1)],
        "kind": pa.array(["cat", "ox"]).dictionary_encode(),
        "view": pa.array(["short", "longer than a view"], pa.string_view()),
        "ids": pa.array([[], [4, 5]], pa.list_(pa.int32())),
        "point": pa.array([[1, 2], [3, 4]], pa.list_(pa.float32(), 2)),
        "boxes": [[[0.5, 1], [2.0]], []],
    }
    rows = ms.parquet_rows(written(tmp_path / "a.parquet", columns))
    (batch,) = ms.Loader(rows.map(dict) if through_python else rows, batch_size=2)
    assert {name: (str(batch[name].dtype), batch[name].tolist()) for name in columns} == {
        "half": ("float16", [1.5, 2]),
        "small": ("int8", [1, -2]),
        "day": ("int32", [2, 31]),
        "kind": ("uint8", list(b"catox")),
        "view": ("uint8", list(b"shortlonger than a view")),
        "ids": ("int32", [4, 5]),
        "point": ("float32", [[1, 2], [3, 4]]),
        "boxes": ("float64", [0.5, 1, 2]),
    }
    assert batch["boxes_inner_offsets"].tolist() == [0, 2, 3]


def test_nulls_are_filled_or_named(tmp_path):
    columns = {"n": [1, None], "text": [None, "a"], "list": [[None, 2], None]}
    path = written(tmp_path / "a.parquet", columns)
    assert our_columns(path, fill_nulls=-1) == {
        "n": [1, -1],
        "text": ["", "a"],
        "list": [[-1, 2], []],
    }
    with pytest.raises(ms.Error, match=r"a.parquet:2: batch: field 'n' holds null"):
        list(ms.Loader(ms.parquet_rows(path, columns="n"), batch_size=2))
    with pytest.raises(ms.Error, match=r":1: batch: field 'list' is list<int64> with a null"):
        list(ms.Loader(ms.parquet_rows(path, columns="list"), batch_size=2))
    with pytest.raises(ms.Error, match=r":2: .*'n' is int64, whose null cannot be filled with nan"):
        our_columns(path, columns="n", fill_nulls=math.nan)


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_column_with_no_values_has_the_type_of_the_other_files(tmp_path, order):
    full = {"n": [1.5], "text": ["x"], "list": [[1]], "holes": [[2]], "absent": [[3]]}
    empty = {"absent": [None], "n": [None], "text": [None], "list": [[]], "holes": [[None]]}
    written(tmp_path / f"{order[0]}.parquet", full)
    written(tmp_path / f"{order[1]}.parquet", empty)
    filled = {"n": [0.0], "text": [""], "list": [[]], "holes": [[0]], "absent": [[]]}
    first, second = (full, filled) if order == "ab" else (filled, full)
    both = {name: first[name] + second[name] for name in full}
    assert our_columns(tmp_path / "*", fill_nulls=0) == both
    (batch,) = ms.Loader(ms.parquet_rows(tmp_path / "*", fill_nulls=0), batch_size=2)
    assert batch["n"].tolist() == both["n"]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"at": pa.array([1], pa.timestamp("ns"))}, r"'at' is timestamp\[ns\] here, but .*\[ms\]"),
        ({"at": [0.5]}, "'at' is float64 here"),
        ({"on": [1]}, "the columns are 'n', 'on' here, but 'at', 'n'"),
    ],
)
def test_files_whose_columns_differ_are_refused(tmp_path, other, message):
    written(tmp_path / "a.parquet", {"n": [1], "at": pa.array([1], pa.timestamp("ms"))})
    written(tmp_path / "b.parquet", {"n": [2]} | other)
    with pytest.raises(ms.Error, match=f"b.parquet: .*{message}"):
        ms.parquet_rows(tmp_path / "*")
    assert our_columns(tmp_path / "*", columns="n") == {"n": [1, 2]}


def test_hugging_faces_images_and_class_names(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    Image.fromarray(pixels).save(png := io.BytesIO(), "png")
    images = [{"bytes": png.getvalue(), "path": None}, {"bytes": None, "path": "/a/b.png"}]
    classes = {"names": ["ant", "bée"], "_type": "ClassLabel"}
    features = {"label": classes, "objects": {"kind": {"feature": classes, "_type": "List"}}}
    table = pa.table({"image": pa.array(images, IMAGE), "label": [1, 0]})
    notes = {"other": "x", "huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(notes), path := tmp_path / "train-0.parquet")

    skipped = []
    decoded = ms.parquet_rows(path).decode_image()
    (batch,) = ms.Loader(decoded, batch_size=2, on_error="skip", on_skip=skipped.append)
    assert (batch["image"].tolist(), batch["label"].tolist()) == ([pixels.tolist()], [1])
    assert [(error.line, error.cause) for error in skipped] == [
        (2, "column 'image' does not hold the file '/a/b.png', only its path")
    ]
    assert our_columns(path, columns="image.path") == {"image.path": [None, "/a/b.png"]}
    assert ms.parquet_class_names(tmp_path / "train-*") == ["ant", "bée"]
    assert ms.parquet_class_names(path, "objects.kind") == ["ant", "bée"]
    with pytest.raises(ms.Error, match="no class names for the column 'image'"):
        ms.parquet_class_names(path, "image")


def test_a_bad_file_is_refused_with_its_cause(tmp_path):
    columns = {"a": range(1000), "price": [[decimal.Decimal("1.5")]] * 1000}
    path = written(tmp_path / "a.parquet", columns, write_page_checksum=True)
    with pytest.raises(ms.Error, match=r"a.parquet: column 'price' is list<decimal\(2,1\)>"):
        ms.parquet_rows(path)
    with pytest.raises(ms.Error, match="no column 'b', only 'a', 'price'"):
        ms.parquet_rows(path, columns="b")
    good = path.read_bytes()
    for contents, cause in [
        (b"", "not a Parquet file"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (good[:-100], "ends before its footer"),
        (good[:100] + b"?" + good[101:], "Arrow cannot read the file: .*CRC"),
    ]:
        path.write_bytes(contents)
        with pytest.raises(ms.Error, match=f"a.parquet.*{cause}"):
            our_columns(path, columns="a")


def test_a_damaged_file_never_crashes(tmp_path):
    columns = {
        "kind": pa.array(["a", "b", None] * 20).dictionary_encode(),
        "lists": [[{"a": [n], "b": "x"}] * (n % 3) for n in range(60)],
    }
    good = written(tmp_path / "a.parquet", columns, compression="none").read_bytes()
    random = np.random.default_rng(0)
    refused = 0
    for trial in range(300):
        damaged = bytearray(good)
        damaged[random.integers(len(good))] = random.integers(256)
        (path := tmp_path / f"{trial}.parquet").write_bytes(damaged)
        try:
            list(ms.Loader(ms.parquet_rows(path)))
        except ms.Error as error:
            assert str(path) in str(error)
            refused += 1
    assert refused > 50


@pytest.fixture(scope="module")
def many_groups(tmp_path_factory):
    """8,000 rows of 2 kB, in 200 row groups of 4 files."""
    folder = tmp_path_factory.mktemp("groups")
    random = np.random.default_rng(0)
    for part, ids in enumerate(np.arange(8000).reshape(4, -1)):
        columns = {"index": ids, "data": [random.bytes(2000) for _ in ids]}
        written(folder / f"{part}.parquet", columns, row_group_size=40, write_statistics=False)
    return folder


def indices(loader):
    return [batch["index"].tolist() for batch in loader]


def test_ranks_and_a_resumed_run_fetch_only_their_part(many_groups):
    size = sum(path.stat().st_size for path in many_groups.iterdir())
    local = ms.Loader(
        pickle.loads(pickle.dumps(ms.parquet_rows(many_groups / "*"))).shuffle(80), 16
    )
    expected, states = [], []
    for batch in local:
        expected.append(batch["index"].tolist())
        states.append(local.state_dict())
    assert len(local) == 500
    assert np.sort(expected, None).tolist() == list(range(8000)) != np.ravel(expected).tolist()

    with FileServer(many_groups) as server:

        def remote(**options):
            return ms.parquet_rows(server.url + "/{0..3}.parquet", **options).shuffle(80)

        for rank in range(4):
            share = indices(ms.Loader(remote(), 4, rank=rank, ranks=4))
            assert share == [batch[rank::4] for batch in expected]
        print("four ranks fetch", server.bytes_sent / size)
        assert server.bytes_sent <= 1.25 * size

        server.reset()
        resumed = ms.Loader(remote(), 16, memory=64 << 20)
        resumed.load_state_dict(states[449])
        assert indices(resumed) == expected[450:]
        print("the last tenth fetches", server.bytes_sent / size)
        assert server.bytes_sent < 0.15 * size

        server.reset()
        assert sorted(values(remote(columns="index"))) == list(range(8000))
        assert server.bytes_sent < 0.03 * size


def test_large_chunks_are_fetched_once_and_many_at_a_time(tmp_path):
    random = np.random.default_rng(0)
    columns = {f"c{n}": random.integers(0, 2**62, 4000) for n in range(40)}
    columns |= {"large": [random.bytes(3000) for _ in range(4000)]}
    path = written(tmp_path / "a.parquet", columns, write_batch_size=100)
    (expected,) = ms.Loader(ms.parquet_rows(path), batch_size=4000)
    with FileServer(tmp_path) as server:
        (batch,) = ms.Loader(ms.parquet_rows(server.url + "/a.parquet"), batch_size=4000)
        assert server.bytes_sent < path.stat().st_size + 70_000
    assert all(np.array_equal(batch[name], expected[name]) for name in expected)


def test_pages_that_do_not_fit_the_limit_are_refused(tmp_path):
    rows = {"data": [bytes(100)] * 200_000}
    options = {"use_dictionary": False, "compression": "none"}
    usual = ms.parquet_rows(written(tmp_path / "a.parquet", rows, **options))
    assert len(values(usual.take(5), "data", memory=32 << 20)) == 5
    options |= {"data_page_size": 1 << 30, "max_rows_per_page": 1 << 30}
    one_page = ms.parquet_rows(written(tmp_path / "b.parquet", rows, **options))
    with pytest.raises(ms.Error, match="b.parquet.* a page of 20M does not fit the memory limit"):
        values(one_page.take(5), "data", memory=32 << 20)


def test_the_interpreter_exits_in_mid_epoch_and_names_a_missing_pyarrow(many_groups):
    code = """
        import sys, millstream as ms
        sys.modules["pyarrow"] = None
        try:
            ms.parquet_rows(sys.argv[1])
        except ImportError as error:
            print(error)
        del sys.modules["pyarrow"]
        batches = iter(ms.Loader(ms.parquet_rows(sys.argv[1]).shuffle(100), 4))
        next(batches)
    """
    assert "pip install pyarrow" in output_of(start_python(code, many_groups / "*"))


@pytest.mark.parametrize(("row_bytes", "limit"), [(2000, 64), (100_000, 320)])
def test_memory_stays_within_the_limit_with_row_groups_of_100_mb(tmp_path, row_bytes, limit):
    """Long rows make one page of the whole group."""
    rows = pa.array([np.random.default_rng(0).bytes(10**8)]).buffers()[2]
    column = pa.Array.from_buffers(pa.binary(row_bytes), 10**8 // row_bytes, [None, rows])
    first = written(tmp_path / "0.parquet", {"data": column.cast(pa.binary())})
    for copy in range(1, 10):
        (tmp_path / f"{copy}.parquet").hardlink_to(first)
    code = """
        import sys, pyarrow.parquet, millstream as ms
        def mib(key):
            return int(open("/proc/self/status").read().split(key)[1].split()[0]) // 1024
        before = mib("VmRSS:")
        loader = ms.Loader(ms.parquet_rows(sys.argv[1]), 32, memory=int(sys.argv[2]) << 20)
        print(sum(batch["data"].size for batch in loader), mib("VmHWM:") - before)
    """
    read, growth = map(int, output_of(start_python(code, tmp_path / "*", limit)).split())
    for path in tmp_path.iterdir():
        path.unlink()
    print("limit", limit, "growth", growth)
    assert read == 10**9
    assert growth <= limit + 61  # 64 MB
