"""The same data from a folder, a web server and real object stores."""

import functools
import http.server
import itertools
import json
import shutil
import threading
from collections import Counter
from contextlib import ExitStack
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image
from remote_support import (
    MIB,
    contents,
    digest,
    fault_of,
    members,
    noise,
    report_of,
    whole,
    write_shard,
)
from servers import FileServer, Proxy, Reply
from support import values

import millstream as ms

ODD = "a b+c=é猫"
NAMES = [f"{ODD}/{ODD} {number:04}.png" for number in range(1010)]
NAMES += [f"z {marks}/{marks}.png" for marks in ("#?", "%41%", "&<'>", "[*]{1,2}")]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for number, name in enumerate(NAMES):
        (folder / "loose" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.frombytes("L", (4, 4), noise(16, number)).save(folder / "loose" / name)
    (folder / "list.txt").write_text("".join(f"loose/{name}\tx\n" for name in NAMES[-30:]))
    for shard in range(3):
        files = {f"{shard}-{n}.bin": noise(100_000, 100 * shard + n) for n in range(25)}
        write_shard(folder / f"{ODD}-{shard}.tar", files)
    np.save(folder / "rows.npy", np.arange(600, dtype=np.float32).reshape(30, 20))
    (folder / "empty.txt").touch()
    return folder


def summary(root, can_list=True):
    loose = f"{root}/loose" if can_list else f"{root}/loose/{ODD}/{ODD} {{0000..1009}}.png"
    rest = ms.label_list(f"{root}/list.txt")
    # Its position holds a hash of the shards' names and sizes.
    shards = ms.Loader(ms.tar_samples(f"{root}/{ODD}-{{0..2}}.tar"))
    next(iter(shards))
    return {
        "loose": digest(
            contents(ms.list_files(loose))
            if can_list
            else contents(ms.glob_files(loose)) + contents(rest.skip(26))
        ),
        "list": digest(contents(rest)),
        "shards": digest(members(f"{root}/{ODD}-{'?' if can_list else '{0..2}'}.tar")),
        "rows": [
            row.tolist() for row in values(ms.npy_rows(f"{root}/rows.npy").shuffle(), "value")
        ],
        "empty": values(ms.text_lines(f"{root}/empty.txt"), "text"),
        "state": shards.state_dict(),
    }


@pytest.fixture(scope="module")
def expected(data):
    found = summary(data)
    assert (found["loose"][0], found["list"][0], found["shards"][0]) == (1014, 30, 75)
    return found


@functools.cache
def uploaded(store, data):
    return store.upload(data, "same")


@pytest.fixture
def root(s3, data):
    return uploaded(s3, data)


def failing_a_tenth(server, root, monkeypatch):
    ms.tar_samples(root + "/empty.txt")  # A host that has never answered would get few attempts.
    monkeypatch.setenv("MILLSTREAM_REMOTE_TIMEOUT", "0.15")
    monkeypatch.setenv("MILLSTREAM_REMOTE_ATTEMPTS", "30")
    kinds = ("reset", "stall", "cut", "503")
    turns = itertools.cycle(fault for kind in kinds for fault in [None] * 9 + [kind])
    met = Counter()

    def fault(request):
        met[kind := next(turns)] += 1
        return kind

    server.fault = fault
    return met


@pytest.mark.parametrize("faulty", [False, True])
def test_a_web_server_gives_the_folders_data(data, expected, faulty, monkeypatch):
    with FileServer(data) as server:
        met = failing_a_tenth(server, server.url, monkeypatch) if faulty else None
        assert summary(server.url, can_list=False) == expected
    assert not faulty or (len(met) == 5 and min(met.values()) > 25)


@pytest.mark.parametrize("faulty", [False, True])
def test_an_object_store_gives_the_folders_data(s3, root, expected, faulty, monkeypatch):
    with ExitStack() as stack:
        if faulty:
            proxy = stack.enter_context(Proxy(s3.url))
            monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
            met = failing_a_tenth(proxy, root, monkeypatch)
        assert summary(root) == expected
    assert not faulty or (len(met) == 5 and min(met.values()) > 25)


def test_the_command_gives_one_digest(data, root):
    def read(path):
        report = report_of("read", "images", path, "--shuffle", 100)
        return report["samples"], report["digest"]

    assert read(f"{root}/loose") == read(data / "loose")
    pattern = f"loose/{ODD}/{ODD} {{0000..0099}}.png"
    with FileServer(data) as server:
        assert read(f"{server.url}/{pattern}") == read(f"{root}/{pattern}") == read(data / pattern)


def test_classes_and_patterns_in_a_bucket(s3, class_tree):
    root = s3.upload(class_tree, "classes")
    assert ms.class_names(root) == ["ant", "bee", "cat"]
    assert values(ms.class_folders(root), "label") == values(ms.class_folders(class_tree), "label")
    for pattern in ("*/[0-3].png", "{ant,cat}/*.{png,txt}"):
        local = contents(ms.glob_files(class_tree / pattern))
        assert contents(ms.glob_files(f"{root}/{pattern}")) == local
    assert contents(ms.glob_files(s3.put("very/a[1].txt", b"name"))) == [b"name"]
    with pytest.raises(ms.Error, match="s3://data/classes/dog: .*No such file or directory"):
        contents(ms.list_files(f"{root}/dog"))
    assert "404 (NoSuchBucket)" in fault_of(whole, "s3://other/a.png")


def test_a_presigned_url_works(s3, data, root):
    name = f"{ODD}-1.tar"
    assert members(s3.url + s3.signed("GET", f"/data/same/{name}")) == members(data / name)


def test_a_loose_file_takes_one_request_and_many_are_under_way(data):
    together = threading.Barrier(8, timeout=30)

    class Gathering(FileServer):
        def answer(self, request):
            if len(self.requests) > 100 and not together.broken:
                try:
                    together.wait()
                    self.gathered = True
                    together.abort()
                except threading.BrokenBarrierError:
                    pass
            return super().answer(request)

    with Gathering(data / "loose" / ODD, latency=0.01) as server:
        assert len(contents(ms.glob_files(f"{server.url}/{ODD} {{0000..0299}}.png"))) == 300
    assert len(server.requests) == 300 and server.gathered


def test_a_large_read_is_divided(tmp_path):
    rows = np.frombuffer(noise(10 * MIB), np.uint8).reshape(1, -1)
    np.save(tmp_path / "a.npy", rows)
    with FileServer(tmp_path) as server:
        assert np.array_equal(values(ms.npy_rows(f"{server.url}/a.npy"), "value"), rows)
    assert f"bytes={4 * MIB}-{8 * MIB - 1}" in [r.headers["range"] for r in server.requests]


def test_a_server_that_ignores_ranges_sends_a_shard_once(data, monkeypatch):
    name = f"{ODD}-0.tar"
    with FileServer(data, ranges=False) as server:
        assert members(f"{server.url}/{name}") == members(data / name)
        assert sum("range" not in request.headers for request in server.requests) == 1

        cuts = iter(["cut", "reset"])
        server.fault = lambda request: (
            request.headers.get("range") != "bytes=0-0" and next(cuts, None) or None
        )
        assert members(f"{server.url}/{name}") == members(data / name)
        assert next(cuts, None) is None


def test_pythons_own_server_works(data):
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *message):
            pass

    handler = functools.partial(Quiet, directory=data)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert members(f"{url}/{ODD}-2.tar") == members(data / f"{ODD}-2.tar")
        assert "HTTP has no way to list a folder" in fault_of(
            contents, ms.list_files(f"{url}/loose")
        )
        assert "shard-{000..127}.tar" in fault_of(members, f"{url}/*.tar")
        server.shutdown()


def test_replies_of_no_stated_length_and_short_ranges(tmp_path):
    lines = [str(number) for number in range(50_000)]
    text = "\n".join(lines).encode()
    (tmp_path / "a.txt").write_bytes(text)
    with FileServer(tmp_path) as server:
        server.fault = lambda request: Reply(body=text, size=None)
        assert whole(f"{server.url}/a.txt") == text
        assert values(ms.text_lines(f"{server.url}/a.txt"), "text") == lines

        def shorten(request):
            first, last = map(int, request.headers["range"][6:].split("-"))
            request.headers["range"] = f"bytes={first}-{min(last, first + 30_000)}"

        server.fault = shorten
        assert values(ms.text_lines(f"{server.url}/a.txt"), "text") == lines


class Hub(FileServer):
    """Answers as Hugging Face's does, and redirects to another server for the bytes."""

    def answer(self, request):
        if request.headers.get("authorization") != "Bearer hf_secret":
            return Reply.of(401, X_Error_Code="GatedRepo")
        if (name := request.path.removeprefix("/datasets/o/n/resolve/main/")) != request.path:
            if not (self.folder / name).is_file():
                return Reply.of(404, X_Error_Code="EntryNotFound")
            signed = quote(request.headers.get("range", ""))
            return Reply.of(302, Location=f"{self.files.url}/{quote(name)}?Range={signed}")
        if (name := request.path.removeprefix("/api/datasets/o/n/tree/main")) == request.path:
            return Reply.of(404, X_Error_Code="RepoNotFound")
        target, _, cursor = request.target.partition("?cursor=")
        start = int(cursor or 0)
        entries = [
            {"type": "directory" if e.is_dir() else "file", "path": str(e.relative_to(self.folder))}
            for e in sorted((self.folder / name[1:]).iterdir())
        ]
        link = {"Link": f'<{self.url}{target}?cursor={start + 3}>; rel="next"'}
        page = json.dumps(entries[start : start + 3]).encode()
        return Reply.of(200, page, **(link if start + 3 < len(entries) else {}))


class HubFiles(FileServer):
    """A URL that was signed for a range gives no other."""

    def answer(self, request):
        signed = request.target.partition("?Range=")[2]
        if signed and signed != quote(request.headers.get("range", "")):
            return Reply.of(403, b"Auth failed: invalid range")
        return super().answer(request)


def test_the_hub(class_tree, data, tmp_path, monkeypatch):
    shutil.copytree(class_tree, tmp_path / "repo/photos")
    shard = shutil.copy(data / f"{ODD}-0.tar", tmp_path / "repo")
    with Hub(tmp_path / "repo") as hub, HubFiles(tmp_path / "repo") as hub.files:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        refusal = fault_of(whole, "hf://datasets/o/n/a.png")
        assert "401 (GatedRepo)" in refusal and "HF_TOKEN" in refusal

        monkeypatch.delenv("HF_TOKEN_PATH")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        (tmp_path / "token").write_text("hf_secret\n")
        photos = ms.class_folders("hf://datasets/o/n/photos")
        assert contents(photos) == contents(ms.class_folders(class_tree))

        (tmp_path / "token").write_text("older")
        monkeypatch.setenv("HF_TOKEN", "hf_secret")
        hub.reset()
        assert members("hf://datasets/o/n/*.tar") == members(shard)
        assert {r.headers.get("range") for r in hub.requests} == {None}
        # Once to match the shard and once to open it, and not for each block.
        assert sum(r.path.endswith("-0.tar") for r in hub.requests) == 2
        assert "404 (RepoNotFound)" in fault_of(members, "hf://datasets/o/m/*.tar")
        assert "404" in fault_of(whole, "hf://datasets/o/n/a.png")
    assert not any("authorization" in request.headers for request in hub.files.requests)


def test_a_mirror_of_the_hub_may_serve_ranges_itself(data, tmp_path, monkeypatch):
    (folder := tmp_path / "datasets/o/n/resolve/main").mkdir(parents=True)
    shard = shutil.copy(data / f"{ODD}-0.tar", folder / "a.tar")
    with FileServer(tmp_path) as mirror:
        monkeypatch.setenv("HF_ENDPOINT", mirror.url)
        assert members("hf://datasets/o/n/a.tar") == members(shard)
    ranges = [request.headers.get("range") for request in mirror.requests]
    assert ranges.count(None) == ranges.count("bytes=0-0") < len(ranges) / 2


def test_a_url_that_only_labels_a_source_is_not_fetched(tmp_path):
    with FileServer(tmp_path) as server:
        loader = ms.Loader(ms.indexed(2, lambda n: {"n": n}, file=f"{server.url}/table"))
        next(iter(loader))
        assert loader.state_dict()
    assert server.requests == []
