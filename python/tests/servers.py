"""HTTP servers on the loopback address, which can be slow or fail on purpose.

As a program, `servers.py FOLDER [LATENCY]` prints its URL, and serves until its input ends.
"""

import http.client
import io
import os
import re
import socket
import socketserver
import ssl
import struct
import sys
import threading
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: dict  # By their names in small letters.

    @property
    def path(self):
        return unquote(self.target.partition("?")[0])


@dataclass
class Reply:
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes | io.FileIO = b""
    # The part of the body that is sent. With no size, the connection's end marks the body's.
    start: int = 0
    size: int | None = 0

    @classmethod
    def of(cls, status, body=b"", **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return cls(status, named, body, size=len(body))


class Connection(socketserver.StreamRequestHandler):
    """Leaner than http.server's, since in a benchmark it shares the cores with the loader."""

    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # The client may go at any time.
            while line := self.rfile.readline():
                request = Request(*line.decode().split()[:2], {})
                while header := self.rfile.readline().decode().strip():
                    name, _, value = header.partition(":")
                    request.headers[name.lower()] = value.strip()
                if not self.serve(request):
                    break

    def serve(self, request):
        """Tells whether the connection goes on."""
        server = self.server
        with server.lock:
            server.requests.append(request)
            fault = server.fault(request)
        time.sleep(server.latency)
        if fault == "503":
            fault = Reply.of(503, b"<Error><Code>SlowDown</Code></Error>")
        if isinstance(fault, Reply):
            reply, fault = fault, None
        else:
            reply = server.answer(request)
        self.send(reply, half=fault is not None)
        if fault == "stall":
            self.rfile.read(1)  # Until the client gives up.
        elif fault == "reset":
            self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.request.close()
        return fault is None and reply.size is not None

    def send(self, reply, half):
        length = {} if reply.size is None else {"Content-Length": reply.size}
        lines = [f"{name}: {value}" for name, value in (reply.headers | length).items()]
        head = "\r\n".join([f"HTTP/1.1 {reply.status} -", *lines, "", ""]).encode()
        size = len(reply.body) if reply.size is None else reply.size
        size //= 2 if half else 1
        with self.server.lock:
            self.server.bytes_sent += size
        if isinstance(reply.body, bytes):
            self.request.sendall(head + reply.body[reply.start : reply.start + size])
            return
        with reply.body:
            self.request.sendall(head)
            start, end = reply.start, reply.start + size
            if isinstance(self.request, ssl.SSLSocket):
                self.request.sendall(os.pread(reply.body.fileno(), size, start))
                return
            while start < end and (
                sent := os.sendfile(self.request.fileno(), reply.body.fileno(), start, end - start)
            ):
                start += sent


class Server(socketserver.ThreadingTCPServer):
    """Serves within a `with` block, and keeps its `requests` and the count of `bytes_sent`.

    `fault(request)` may give a Reply to send instead, or "503". With "reset", "stall" or "cut", the
    connection fails in that way half way through the body.
    """

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, latency=0.0, tls=None):
        super().__init__(("127.0.0.1", 0), Connection)
        if tls:
            self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        self.latency = latency
        self.fault = lambda request: None
        self.lock = threading.Lock()
        self.reset()

    def reset(self):
        self.requests, self.bytes_sent = [], 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()


class FileServer(Server):
    """The files below `folder`. With `ranges=False` it always sends them whole."""

    def __init__(self, folder, *, ranges=True, **options):
        super().__init__(**options)
        self.folder, self.ranges = Path(folder), ranges

    def answer(self, request):
        path = f"{self.folder}{request.path}"
        if "/../" in request.path or not os.path.isfile(path):
            return Reply.of(404)
        file = io.FileIO(path)
        status = os.fstat(file.fileno())
        total = status.st_size
        headers = {"ETag": f'"{status.st_ino}-{status.st_mtime_ns}"'}
        if self.ranges:
            headers["Accept-Ranges"] = "bytes"
        if request.method == "HEAD":
            file.close()
            return Reply(200, headers, size=total)
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("range", ""))
        if not (wanted and self.ranges):
            return Reply(200, headers, file, size=total)
        first, last = int(wanted[1]), min(int(wanted[2] or total), total - 1)
        if first > last:
            return Reply(416, {"Content-Range": f"bytes */{total}"}, file)
        headers["Content-Range"] = f"bytes {first}-{last}/{total}"
        return Reply(206, headers, file, first, last + 1 - first)


class Proxy(Server):
    """Passes requests on to the server at `upstream` as they are, so that signatures hold."""

    def __init__(self, upstream, **options):
        super().__init__(**options)
        self.upstream = urlsplit(upstream).netloc

    def answer(self, request):
        with closing(http.client.HTTPConnection(self.upstream)) as connection:
            connection.request(request.method, request.target, headers=request.headers)
            reply = connection.getresponse()
            body = reply.read()
        own = ("content-length", "transfer-encoding", "connection")
        headers = {name: value for name, value in reply.getheaders() if name.lower() not in own}
        return Reply(reply.status, headers, body, size=len(body))


if __name__ == "__main__":
    with FileServer(sys.argv[1], latency=float([*sys.argv, 0][2])) as served:
        print(served.url, flush=True)
        sys.stdin.read()
