"""The folder in which downloads are kept."""

import os

import pytest
from remote_support import MIB, fault_of, members, noise, whole, write_shard
from servers import FileServer, Reply
from support import output_of, start_python, values

import millstream as ms

PARTS = [noise(MIB - 1000, seed) for seed in range(6)]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MILLSTREAM_REMOTE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(tmp_path):
    write_shard(tmp_path / "a.tar", {f"{n}.bin": part for n, part in enumerate(PARTS)})
    for number, part in enumerate(PARTS):
        (tmp_path / f"{number}.bin").write_bytes(part)
    with FileServer(tmp_path) as started:
        yield started


def blocks_in(cache):
    return sorted(cache.rglob("*.block"))


def test_a_second_epoch_fetches_nothing_even_under_a_new_signature(server, cache):
    assert members(f"{server.url}/a.tar?X-Amz-Signature=SECRET") == PARTS
    assert whole(f"{server.url}/0.bin") == PARTS[0]
    server.reset()
    assert members(f"{server.url}/a.tar?X-Amz-Signature=NEW") == PARTS
    assert whole(f"{server.url}/0.bin") == PARTS[0]
    assert server.bytes_sent < 10
    assert not any(b"SECRET" in block.read_bytes() for block in blocks_in(cache))


def test_ranks_fetch_each_block_once(server, cache):
    server.latency = 0.05
    code = """
        import sys, zlib
        import millstream as ms
        print([zlib.crc32(sample["bin"]) for sample in ms.Loader(ms.tar_samples(sys.argv[1]))])
    """
    ranks = [start_python(code, f"{server.url}/a.tar") for _ in range(3)]
    assert len({output_of(rank) for rank in ranks}) == 1
    assert 0 < server.bytes_sent - (server.folder / "a.tar").stat().st_size < 30


def test_the_limit_holds_and_the_latest_used_stay(server, cache, monkeypatch):
    monkeypatch.setenv("MILLSTREAM_REMOTE_CACHE_SIZE", "4M")
    cache.mkdir()
    (cache / "mine.block").touch()
    assert members(f"{server.url}/a.tar") == PARTS
    for number in range(1, 6):
        assert whole(f"{server.url}/0.bin") == PARTS[0]
        assert whole(f"{server.url}/{number}.bin") == PARTS[number]
        assert sum(block.stat().st_size for block in blocks_in(cache)) <= 4 * MIB
    fetched = [r.path for r in server.requests if r.headers["range"] != "bytes=0-0"]
    assert fetched.count("/0.bin") == 1 and (cache / "mine.block").exists()


def test_damaged_blocks_are_fetched_again(server, cache):
    members(f"{server.url}/a.tar")
    short, empty, zeroed, changed, *_ = [b for b in blocks_in(cache) if b.stat().st_size > MIB]
    changed.write_bytes(short.read_bytes())
    short.write_bytes(short.read_bytes()[:-1])
    empty.write_bytes(b"")
    zeroed.write_bytes(zeroed.read_bytes()[:1000].ljust(zeroed.stat().st_size, b"\0"))
    server.reset()
    assert members(f"{server.url}/a.tar") == PARTS
    assert server.bytes_sent // MIB == 4


def test_only_the_same_object_is_taken_from_it(server, cache):
    assert whole(f"{server.url}/0.bin") == PARTS[0]
    (server.folder / "1.bin").replace(server.folder / "0.bin")
    assert whole(f"{server.url}/0.bin") == PARTS[1]

    server.fault = lambda request: Reply.of(200, request.target[-1].encode(), ETag="same")
    assert [whole(f"{server.url}/get?id={n}") for n in "12"] == [b"1", b"2"]
    for body in (b"a", b"b"):
        server.fault = lambda request, body=body: Reply.of(200, body)
        assert whole(f"{server.url}/with-no-version") == body


@pytest.mark.parametrize("targets", [("/a", "/b"), ("/file?id=a", "/file?id=b")])
def test_a_redirect_may_come_to_lead_to_another_object(server, cache, targets):
    for name in targets:
        server.fault = lambda request, name=name: (
            Reply.of(302, Location=name)
            if request.path == "/latest"
            else Reply.of(
                200, request.target.encode(), Last_Modified="Thu, 01 Jan 1970 00:00:00 GMT"
            )
        )
        assert whole(f"{server.url}/latest") == name.encode()


def test_a_cache_of_samples_gives_nothing_stale_for_a_file_with_no_version(server, tmp_path):
    for body in (b"a", b"b"):
        server.fault = lambda request, body=body: Reply.of(200, body)
        files = ms.glob_files(f"{server.url}/a").read_file().cache(tmp_path / "samples")
        assert [bytes(file) for file in values(files, "image")] == [body]


def test_more_blocks_are_evicted_than_are_listed_at_once(server, cache, monkeypatch):
    monkeypatch.setenv("MILLSTREAM_REMOTE_CACHE_SIZE", "4M")
    (folder := cache / "millstream-blocks-1").mkdir(parents=True)
    (folder / "latest.block").write_bytes(b"x")
    for number in range(35_000):
        if number % 1000 == 0:
            (old := folder / f"{number}.block").write_bytes(b"x")
            os.utime(old, (number, number))
        else:
            os.link(old, f"{folder}/{number}.block")
    assert whole(f"{server.url}/0.bin") == PARTS[0]
    assert len(blocks_in(cache)) * 4096 <= 3 * MIB and (folder / "latest.block").exists()


def test_other_users_cannot_read_it(server, cache):
    whole(f"{server.url}/0.bin")
    assert [block.parent.stat().st_mode & 0o077 for block in blocks_in(cache)] == [0]


def test_a_folder_that_cannot_be_written_is_named(server, cache):
    cache.touch()
    assert str(cache) in fault_of(whole, f"{server.url}/0.bin")
