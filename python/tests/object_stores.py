"""A real MinIO and a real Garage on the loopback address, each with the bucket "data"."""

import hashlib
import hmac
import http.client
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest

PROGRAMS = Path(__file__).resolve().parents[2] / "build/servers/bin"
# Garage takes only keys of this form.
KEY, SECRET = "GK" + "1a" * 12, "5e" * 32


class ObjectStore:
    """Signs its own requests, so that what it uploads does not depend on the code under test."""

    def __init__(self, port, region):
        self.host, self.region = f"127.0.0.1:{port}", region
        self.url = f"http://{self.host}"
        self.environment = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": region,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def signed(self, method, path, query=""):
        """The target of a presigned URL. `query` must be in the form that is signed."""
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        scope = f"{now[:8]}/{self.region}/s3/aws4_request"
        query = (
            f"X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential={quote(f'{KEY}/{scope}', '')}"
            f"&X-Amz-Date={now}&X-Amz-Expires=3600&X-Amz-SignedHeaders=host{query and '&'}{query}"
        )
        request = f"{method}\n{quote(path)}\n{query}\nhost:{self.host}\n\nhost\nUNSIGNED-PAYLOAD"
        text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
        signature = f"AWS4{SECRET}".encode()
        for part in (*scope.split("/"), text):
            signature = hmac.digest(signature, part.encode(), "sha256")
        return f"{quote(path)}?{query}&X-Amz-Signature={signature.hex()}"

    def send(self, path, body=b"", query=""):
        with closing(http.client.HTTPConnection(self.host, timeout=60)) as connection:
            connection.request("PUT", self.signed("PUT", path, query), body)
            reply = connection.getresponse()
            if reply.status >= 300:
                raise OSError(f"{path}: {reply.status} {reply.read()}")

    def put(self, key, contents):
        self.send(f"/data/{key}", contents)
        return f"s3://data/{key}"

    def upload(self, folder, prefix):
        def put(file):
            self.put(f"{prefix}/{file.relative_to(folder)}", file.read_bytes())

        with ThreadPoolExecutor(8) as threads:
            list(threads.map(put, filter(Path.is_file, Path(folder).rglob("*"))))
        return f"s3://data/{prefix}"


def program(name):
    if not (PROGRAMS / name).exists():
        pytest.skip(f"{name} is not installed; tools/servers does that")
    return PROGRAMS / name


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]


@contextmanager
def running(command, folder, environment, set_up):
    """Tries `set_up` until the server is ready for it."""
    log = folder / "log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while True:
            try:
                set_up()
                break
            except (OSError, subprocess.CalledProcessError):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
        yield
    finally:
        process.kill()
        process.wait()


@contextmanager
def started_minio(folder):
    (port,) = free_ports(1)
    store = ObjectStore(port, "us-east-1")
    environment = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": KEY,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_BROWSER": "off",
    }
    command = [program("minio"), "server", "--quiet", "--address", store.host, folder / "data"]
    with running(command, folder, environment, lambda: store.send("/data")):
        yield store


@contextmanager
def started_garage(folder):
    """Garage has no update check, and sends no reports unless it is told where."""
    port, rpc_port = free_ports(2)
    store = ObjectStore(port, "garage")
    (folder / "garage.toml").write_text(f"""
        metadata_dir = "{folder}/meta"
        data_dir = "{folder}/data"
        replication_factor = 1
        compression_level = "none"
        rpc_bind_addr = "127.0.0.1:{rpc_port}"
        rpc_public_addr = "127.0.0.1:{rpc_port}"
        rpc_secret = "{SECRET}"
        [s3_api]
        api_bind_addr = "{store.host}"
        s3_region = "garage"
    """)
    environment = {"GARAGE_CONFIG_FILE": str(folder / "garage.toml"), "RUST_LOG": "warn"}
    garage = program("garage")

    def tell(words):
        command = [garage, *words.split()]
        return subprocess.run(command, env=environment, capture_output=True, check=True).stdout

    with running([garage, "server"], folder, environment, lambda: tell("status")):
        node = tell("node id --quiet").decode().partition("@")[0]
        tell(f"layout assign --zone here --capacity 1G {node}")
        tell("layout apply --version 1")
        tell(f"key import --yes {KEY} {SECRET}")
        tell("bucket create data")
        tell(f"bucket allow --read --write data --key {KEY}")
        yield store
