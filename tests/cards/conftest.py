import json
import socket
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest

from a2a_iac.network import open_client
from tests.support.loopback import Loopback


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body)
        self.server.requests.append(request)
        route = self.server.routes.get(self.path, (404, b"not here"))
        reply = route(request) if callable(route) else route
        with suppress(ConnectionError):
            for chunk in self.encode(*reply) if isinstance(reply, tuple) else reply:
                self.wfile.write(chunk)

    def encode(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        lines = "".join(f"{name}: {value}\r\n" for name, value in (headers or {}).items())
        return [f"HTTP/1.0 {status} -\r\nContent-Length: {len(data)}\r\n{lines}\r\n".encode() + data]

    do_GET = do_POST = answer


class Site(Loopback):
    """A route is `(status, body[, headers])`, an iterable of raw bytes, or a function that returns either."""

    def __init__(self):
        super().__init__(Handler)
        self.routes = {}
        self.requests = []


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def dead_url():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def http():
    with open_client(10) as client:
        yield client
