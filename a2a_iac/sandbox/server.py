"""Serve an ASGI application on loopback, from a thread."""

import asyncio
import logging
import os
import socket
import threading
from concurrent.futures import Future

import uvicorn
from starlette.types import ASGIApp


def _is_news(record: logging.LogRecord) -> bool:
    """Replies cut short on purpose, by a fault or by stopping, are not errors."""
    cancelled = record.exc_info and record.exc_info[0] is asyncio.CancelledError
    return not cancelled and "without completing response" not in record.getMessage()


class LoopbackServer(uvicorn.Server):
    """Listens from the moment it is made, and stops at once: uvicorn's own loop polls and lingers."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        config = uvicorn.Config(
            app,
            http="h11",
            ws="none",
            lifespan="off",
            interface="asgi3",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_keep_alive=600,
        )
        super().__init__(config)
        config.load()
        logging.getLogger("uvicorn.error").addFilter(_is_news)
        listener = _listen(port)
        self.port: int = listener.getsockname()[1]
        self._stopping: Future[None] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self.serve([listener])), name="sandbox", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set_result(None)
        self._thread.join()

    async def main_loop(self) -> None:
        await asyncio.wrap_future(self._stopping)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def _listen(port: int) -> socket.socket:
    # asyncio turns off Nagle's algorithm only if the protocol is named; with it on, replies wait 40 ms.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name != "nt":  # on Windows the option would let two servers share a port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("127.0.0.1", port))
        listener.listen(256)
    except OSError as problem:
        listener.close()
        raise OSError(problem.errno, problem.strerror, f"port {port}") from None
    return listener
