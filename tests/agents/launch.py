"""Run a real A2A agent on loopback. Each replies `echo: <text>`."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
KINDS = (
    "sdk1-pure",
    "sdk1-dual",
    "sdk1-noversion",
    "sdk03",
    "adk",
    "fasta2a",
    "fasta2a-inline",
    "agno",
    "mcp",
)
# These share the virtualenv .venv-frameworks.
_FRAMEWORKS = ("fasta2a", "agno", "mcp")


def _command(kind: str, port: int, require_header: tuple[str, str] | None) -> list[str | Path]:
    assert kind in KINDS, kind
    if kind.startswith("sdk1-"):
        flavour = kind.removeprefix("sdk1-")
        return [sys.executable, HERE / "sdk1_agent.py", str(port), flavour, *(require_header or ())]
    assert require_header is None, "only the sdk1 agents check a header"
    kind, *flavour = kind.split("-")
    name = "frameworks" if kind in _FRAMEWORKS else kind
    python = ROOT / f".venv-{name}" / "bin" / "python"
    if not python.exists():
        stop = pytest.fail if os.environ.get("A2A_IAC_ALL_AGENTS") == "1" else pytest.skip
        stop(f"needs a virtualenv .venv-{name} with tests/agents/{name}.txt installed")
    return [python, HERE / f"{kind}_agent.py", str(port), *flavour]


def _listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def real_agent(kind: str, require_header: tuple[str, str] | None = None) -> Iterator[str]:
    """Yields the base URL, with no trailing slash.

    `require_header` is a name and a value. Calls without it get 401; the card stays public.
    """
    with socket.socket() as reserved, tempfile.TemporaryFile("w+") as log:
        # Bound and never listening: the agent can bind the port too, and no other test is handed it.
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        if sys.platform != "linux":
            reserved.close()  # Other systems do not let two sockets share a port this way.
        environment = {**os.environ, "OTEL_SDK_DISABLED": "true", "AGNO_TELEMETRY": "false"}
        process = subprocess.Popen(
            _command(kind, port, require_header), env=environment, stdout=log, stderr=log
        )
        try:
            deadline = time.monotonic() + 120
            while not _listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    pytest.fail(f"the {kind} agent did not start:\n{log.read()}")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
            process.wait()
