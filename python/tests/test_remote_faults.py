"""What fails between the engine and a server, and what must not be shown of it."""

import gzip
import signal
import socket
import ssl
import struct
import subprocess
import time
from pathlib import Path

import pytest
from remote_support import (
    MIB,
    at_first,
    contents,
    fault_of,
    members,
    noise,
    report_of,
    run,
    whole,
    write_shard,
)
from servers import FileServer, Reply
from support import output_of, start_python, values

import millstream as ms

BYTES = noise(MIB)


@pytest.fixture
def server(tmp_path):
    (tmp_path / "served").mkdir()
    (tmp_path / "served/a.bin").write_bytes(BYTES)
    write_shard(tmp_path / "served/a.tar", {f"{n}.bin": BYTES for n in range(3)})
    with FileServer(tmp_path / "served") as started:
        yield started


def ranges_of(server):
    return [request.headers.get("range") for request in server.requests]


@pytest.mark.parametrize("fault", ["cut", "stall"])
def test_a_download_goes_on_from_the_byte_reached(server, fault, monkeypatch):
    monkeypatch.setenv("MILLSTREAM_REMOTE_TIMEOUT", "0.5")
    monkeypatch.setenv("MILLSTREAM_REMOTE_ATTEMPTS", "2")  # They count anew after progress.
    server.fault = at_first(fault, fault)
    assert whole(f"{server.url}/a.bin") == BYTES
    assert ranges_of(server) == [None, *(f"bytes={MIB * n // 4}-{MIB - 1}" for n in (2, 3))]


@pytest.mark.parametrize("status", [408, 429, 500, 502, 503, 504])
def test_passing_refusals_are_tried_again(server, status):
    server.fault = at_first(Reply.of(status))
    assert whole(f"{server.url}/a.bin") == BYTES


@pytest.mark.parametrize("header", [{"Retry_After": 1}, {"RateLimit": '"api";r=0;t=1'}])
def test_a_server_is_left_alone_for_as_long_as_it_asks(server, header):
    server.fault = at_first(Reply.of(429, **header))
    start = time.monotonic()
    whole(f"{server.url}/a.bin")
    assert time.monotonic() - start > 1


@pytest.mark.parametrize(("status", "requests"), [(400, 1), (403, 1), (404, 1), (501, 1), (503, 3)])
def test_a_refusal_is_never_skipped(server, status, requests, monkeypatch):
    monkeypatch.setenv("MILLSTREAM_REMOTE_ATTEMPTS", "3")
    server.fault = lambda request: Reply.of(status)
    url = f"{server.url}/a.bin"
    message = fault_of(contents, ms.glob_files(url), on_error="skip", max_skipped=1)
    assert message.startswith(f"{url}: ") and f"the server answered {status}" in message
    assert len(server.requests) == requests


def test_a_missing_shard_is_named_before_the_run(server):
    assert fault_of(ms.tar_samples, f"{server.url}/{{a,b}}.tar").startswith(f"{server.url}/b.tar: ")


def test_a_host_that_never_answered_is_soon_given_up():
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unlistening.getsockname()[1]}/a"
        message = fault_of(whole, url)
    assert message.startswith(url) and "connect" in message


@pytest.mark.parametrize("change", ["replace", "shorten", "delete"])
def test_an_object_that_changes_ends_the_run(server, change):
    shard = server.folder / "a.tar"

    def meddle(request):
        if request.headers["range"].startswith("bytes=0-") or (server.folder / "old").exists():
            return
        shard.rename(server.folder / "old")
        if change != "delete":
            write_shard(shard, {f"{n}.bin": BYTES[::-1] for n in range(3 * (change == "replace"))})

    server.fault = meddle
    message = fault_of(members, f"{server.url}/a.tar", on_error="skip", max_skipped=1)
    assert message.startswith(f"{server.url}/a.tar: ") and "while it was being read" in message


@pytest.mark.parametrize("source", [ms.tar_samples, ms.webdataset])
def test_a_shard_that_is_replaced_before_its_turn_ends_the_run(server, source):
    write_shard(server.folder / "b.tar", {"0.bin": b"old"})
    write_shard(server.folder / "new", {"0.bin": b"new"})
    reader = source(f"{server.url}/{{a,b}}.tar")
    (server.folder / "new").replace(server.folder / "b.tar")
    message = fault_of(values, reader, "bin", on_error="skip", max_skipped=1)
    assert message.startswith(f"{server.url}/b.tar") and "has changed" in message


def test_a_file_that_the_server_has_packed_is_refused(server):
    packed = gzip.compress(b"hello")
    server.fault = lambda request: Reply.of(200, packed, Content_Encoding="gzip")
    assert "Content-Encoding 'gzip'" in fault_of(whole, f"{server.url}/a.png")
    assert whole(f"{server.url}/a.gz?sig=x") == packed


def test_two_versions_are_not_joined_after_a_cut(server):
    def cut_and_replace(request):
        if "range" not in request.headers:
            return "cut"
        (server.folder / "new").write_bytes(BYTES[::-1])
        (server.folder / "new").replace(server.folder / "a.bin")

    server.fault = cut_and_replace
    assert "the file changed" in fault_of(whole, f"{server.url}/a.bin")


def test_a_wrong_range_is_refused(server):
    server.fault = lambda request: Reply.of(206, b"x", Content_Range="bytes 5-5/10")
    assert "another range" in fault_of(members, f"{server.url}/a.tar")


def test_certificates_are_checked(server, tmp_path, monkeypatch):
    def serving_as(name):
        file = tmp_path / name
        options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        command = ["openssl", "req", *options.split(), "-addext", f"subjectAltName={name}"]
        subprocess.run(
            [*command, "-keyout", f"{file}.key", "-out", file], check=True, capture_output=True
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(file, f"{file}.key")
        return FileServer(server.folder, tls=context)

    monkeypatch.delenv("CURL_CA_BUNDLE", raising=False)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with serving_as("IP:127.0.0.1") as right, serving_as("DNS:other.invalid") as wrong:
        folder = tmp_path / "authorities"
        folder.mkdir()
        (folder / "own.pem").symlink_to(tmp_path / "IP:127.0.0.1")
        subprocess.run(["openssl", "rehash", folder], check=True)
        monkeypatch.setenv("SSL_CERT_DIR", str(folder))
        assert whole(f"{right.url}/a.bin") == BYTES
        monkeypatch.delenv("SSL_CERT_DIR")
        right.reset()

        assert "certificate" in fault_of(whole, f"{right.url}/a.bin")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "DNS:other.invalid"))
        assert "certificate" in fault_of(whole, f"{wrong.url}/a.bin")
        assert right.requests == wrong.requests == []

        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "IP:127.0.0.1"))
        assert members(f"{right.url}/a.tar") == [BYTES] * 3
        right.fault = lambda request: Reply.of(302, Location=f"{server.url}/a.bin")
        assert "redirects from HTTPS" in fault_of(whole, f"{right.url}/a.bin")
    assert server.requests == []


@pytest.mark.parametrize("start", ["http:", ""])
def test_no_secret_follows_a_redirect_to_another_host(server, start, monkeypatch):
    with FileServer(server.folder) as first:
        there = f"{start}{server.url.removeprefix('http:')}/a.bin"
        first.fault = lambda request: Reply.of(307, Location=there)
        assert whole(first.url.replace("//", "//me:SECRET@") + "/x?sig=SECRET") == BYTES
        monkeypatch.setenv("AWS_ENDPOINT_URL", first.url)
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
            monkeypatch.setenv(name, "SECRET")
        assert whole("s3://data/x") == BYTES
    assert ["authorization" in request.headers for request in first.requests] == [True, True]
    for request in server.requests:
        assert set(request.headers) == {"host", "user-agent", "accept", "accept-encoding"}
        assert request.target == "/a.bin"


def test_redirects_stay_on_the_web_and_come_to_an_end(server):
    server.fault = lambda request: Reply.of(302, Location=(server.folder / "a.bin").as_uri())
    assert "not an HTTP or HTTPS address" in fault_of(whole, f"{server.url}/a.bin")
    server.fault = lambda request: Reply.of(302, Location="/a.bin")
    assert "more than 10 times" in fault_of(whole, f"{server.url}/a.bin")


def test_a_redirect_that_has_expired_is_asked_for_again(server):
    used = set()

    def once_each(request):
        if "?" not in request.target:
            return Reply.of(302, Location=f"/a.tar?ticket={len(server.requests)}")
        expired = request.target in used
        used.add(request.target)
        return Reply.of(403) if expired else None

    server.fault = once_each
    assert members(f"{server.url}/a.tar") == [BYTES] * 3


def test_no_secret_is_shown_or_stored(server, class_tree, tmp_path):
    write_shard(
        server.folder / "b.tar", {"0.png": b"bad", "1.png": (class_tree / "ant/0.png").read_bytes()}
    )
    url = server.url.replace("//", "//me:SECRET@") + "/{}?X-Amz-Signature=SECRET/x"
    out = tmp_path / "out"
    out.mkdir()
    shown = [fault_of(whole, url.format("missing"))]

    pictures = ms.tar_samples(url.format("b.tar")).decode_image(field="png")
    loader = ms.Loader(pictures, 2, on_error="skip", max_skipped=1, on_skip=out / "skipped")
    for _ in loader:
        shown += [loader.origins(), loader.state_dict(), loader.profile()]
    assert "b.tar?..." in (out / "skipped").read_text()

    skipping = ["--on-error", "skip", "--max-skipped", 1, "--quarantine", out / "list"]
    read = ["images", url.format("b.tar"), *skipping]
    for words, status in (
        (["read", *read, "--position", out / "position", "--npy", out / "npy"], 0),
        (["profile", *read, "--html", out / "page.html", "--trace", out / "trace.json"], 0),
        (["read", "images", url.format("a.bin")], 1),
        (["read", "mnist", url.format("b.tar"), url.format("more")], 2),
    ):
        ended = run(*words)
        assert ended.returncode == status, ended.stderr
        shown += [ended.stdout, ended.stderr]
    stored = [file.read_bytes() for file in out.rglob("*") if file.is_file()]
    assert "SECRET" not in str(shown) + str(stored)


def test_a_signature_with_a_slash_reaches_the_files_beside(server):
    (server.folder / "images-idx3").write_bytes(struct.pack(">4I", 0x803, 1, 28, 28) + bytes(784))
    digits = ["read", "mnist", f"{server.url}/images-idx3?sig=A/SECRET"]
    message = run(*digits).stderr
    assert "labels-idx1, are not beside it" in message and "SECRET" not in message
    (server.folder / "labels-idx1").write_bytes(struct.pack(">2IB", 0x801, 1, 7))
    assert report_of(*digits)["samples"] == 1

    (server.folder / "train.txt").write_text("0\t0:1\t1\n")
    (server.folder / "data.meta.txt").write_text("dnn_input_dim: 2\nlr_input_dim: 2\n")
    assert report_of("read", "ctr", f"{server.url}/train.txt?sig=A/SECRET")["samples"] == 1
    assert all(request.target.endswith("?sig=A/SECRET") for request in server.requests)


def test_a_url_that_pathlib_has_spoilt_shows_no_secret(server):
    with pytest.raises(ms.Error, match="a.txt") as caught:
        values(ms.text_lines(Path(f"{server.url}/a.txt?sig=SECRET")), "text")
    assert "SECRET" not in str(caught.value)


def test_training_stores_no_signature_and_resumes_with_a_new_one(server, tmp_path):
    images = struct.pack(">4I", 0x803, 20, 28, 28) + BYTES[: 20 * 784]
    (server.folder / "images-idx3").write_bytes(images)
    (server.folder / "labels-idx1").write_bytes(
        struct.pack(">2I", 0x801, 20) + bytes(range(10)) * 2
    )
    train = ["train", "mlp", "--out", tmp_path / "run", "--schedule", "constant", "--passes"]
    report_of(*train, 1, "--train", f"{server.url}/images-idx3?sig=SECRET")
    for file in (tmp_path / "run").iterdir():
        stored = file.read_bytes()
        assert b"SECRET" not in (gzip.decompress(stored) if file.suffix == ".gz" else stored), file
    assert "give the whole URL again" in run(*train, 2, "--resume").stderr
    report_of(*train, 2, "--resume", "--train", f"{server.url}/images-idx3?sig=NEW")


def test_outputs_must_be_local(class_tree, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for flag in ("--npy", "--position", "--sheet"):
        assert "must be local" in run("read", "images", class_tree, flag, "s3://data/a.png").stderr
    assert list(tmp_path.iterdir()) == []


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("fault", ["stall", Reply.of(503, Retry_After=300)])
@pytest.mark.parametrize(
    "reader", ["ms.tar_samples(url + '/{a,b}.tar')", "ms.glob_files(url + '/a.bin').read_file()"]
)
def test_ctrl_c_ends_any_wait(server, reader, fault, monkeypatch):
    monkeypatch.setenv("MILLSTREAM_REMOTE_TIMEOUT", "300")
    server.fault = lambda request: fault
    code = f"""
        import os, sys, time
        import millstream as ms
        url, threads = sys.argv[1], len(os.listdir("/proc/self/task"))
        try:
            list(ms.Loader({reader}, threads=1))
        except KeyboardInterrupt:
            while len(os.listdir("/proc/self/task")) > threads:
                time.sleep(0.01)
            print("interrupted")
    """
    process = start_python(code, server.url)
    until(lambda: server.requests)
    process.send_signal(signal.SIGINT)
    assert output_of(process) == "interrupted\n"


def test_a_forked_process_makes_its_own_connections(server):
    code = """
        import os, sys
        import millstream as ms
        reader = ms.glob_files(sys.argv[1] + "/a.bin").repeat(40).read_file()
        def read():
            return {bytes(sample["image"]) for sample in ms.Loader(reader)}
        expected = read()
        busy = iter(ms.Loader(reader.repeat()))
        next(busy)
        children = [os.fork() or os._exit(read() != expected) for _ in range(3)]
        print(read() == expected, [os.waitpid(child, 0)[1] for child in children])
    """
    process = start_python(code, server.url, PYTHONWARNINGS="ignore")
    assert output_of(process) == "True [0, 0, 0]\n"


@pytest.mark.parametrize("name", ["TIMEOUT", "ATTEMPTS", "CACHE_SIZE"])
def test_a_setting_that_makes_no_sense_is_named(server, name, monkeypatch):
    monkeypatch.setenv(f"MILLSTREAM_REMOTE_{name}", "5 parsecs")
    assert f"MILLSTREAM_REMOTE_{name} is '5 parsecs'" in fault_of(whole, f"{server.url}/a.bin")


def test_a_list_that_was_replaced_gives_no_position(server):
    (server.folder / "a.txt").write_text("a\nb\n")
    loader = ms.Loader(ms.text_lines(f"{server.url}/a.txt"))
    lines = iter(loader)
    next(lines)
    (server.folder / "a.bin").replace(server.folder / "a.txt")
    with pytest.raises(ms.Error, match="has changed since it was opened"):
        loader.state_dict()
