"""One HTTP request to a server we do not trust: bounded in size and time, with failures safe to print."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx

from a2a_iac.cards.card import MAX_BYTES, storable
from a2a_iac.cards.quoting import redact, secrets_in, shorten
from a2a_iac.urls import is_url

# Long enough for a host that has scaled to zero to wake.
SECONDS = 30.0

_TOO_SLOW = "no complete answer in time"
_CERTIFICATE = (
    "Check that the certificate is for this host, in date, and served with its chain. "
    "For a private authority, set SSL_CERT_FILE here, and have the instance trust it too."
)
_TUNNELS = (
    ".ngrok.io",
    ".ngrok.app",
    ".ngrok.dev",
    ".ngrok-free.app",
    ".ngrok-free.dev",
    ".trycloudflare.com",
    ".loca.lt",
    ".devtunnels.ms",
    ".lhr.life",
    ".serveo.net",
    ".pinggy.link",
)


@dataclass(frozen=True, repr=False)  # A server can echo a credential anywhere in it.
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes
    oversized: bool

    @property
    def redirects(self) -> bool:
        return 300 <= self.status < 400

    def document(self) -> dict[str, Any]:
        """The body as a JSON object; empty if it is anything else."""
        try:
            value = storable(json.loads(self.body))
        except (ValueError, RecursionError):
            return {}
        return value if isinstance(value, dict) else {}


class NoReply(NamedTuple):
    reason: str
    hint: str = ""


def _read(response: httpx.Response, deadline: float) -> Reply | NoReply:
    assert isinstance(response.stream, httpx.SyncByteStream)
    body = bytearray()
    for chunk in response.stream:
        body += chunk
        if monotonic() > deadline:
            return NoReply(_TOO_SLOW)
        if len(body) > MAX_BYTES:
            return Reply(response.status_code, response.headers, b"", oversized=True)
    data = bytes(body)
    if response.headers.get("Content-Encoding", "").lower() in ("gzip", "deflate"):
        # httpx would inflate a chunk whole, whatever it grows to.
        data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, MAX_BYTES + 1)
    return Reply(response.status_code, response.headers, data, oversized=len(data) > MAX_BYTES)


def _attempt(
    http: httpx.Client,
    method: str,
    url: str,
    headers: Mapping[str, str],
    deadline: float,
    public: Mapping[str, str],
    **body: Any,
) -> Reply | NoReply:
    sent = {"Accept": "application/json", "Accept-Encoding": "gzip", **public, **headers}
    timeout = max(deadline - monotonic(), 0.001)
    try:
        with http.stream(
            method, url, headers=sent, timeout=timeout, follow_redirects=False, **body
        ) as response:
            return _read(response, deadline)
    except httpx.TimeoutException:
        return NoReply(_TOO_SLOW)
    # The text of the next two kinds quotes the offending bytes, which may be a credential.
    except (httpx.LocalProtocolError, httpx.InvalidURL, ValueError):
        return NoReply("the URL or a header holds a character that HTTP does not allow")
    except (httpx.RemoteProtocolError, zlib.error):
        return NoReply("the answer was cut short or is not valid HTTP")
    except httpx.HTTPError as problem:
        reason = redact(str(problem) or type(problem).__name__, secrets_in(headers))
        hint = _CERTIFICATE if "CERTIFICATE_VERIFY_FAILED" in str(problem) else ""
        return NoReply(shorten(reason, 160).rstrip("."), hint)


def exchange(
    http: httpx.Client,
    method: str,
    url: str,
    headers: Mapping[str, str],
    deadline: float,
    public: Mapping[str, str] = {},
    **body: Any,
) -> Reply | NoReply:
    """Follows no redirect. `deadline` is on the monotonic clock; `body` is httpx's `json=` or `data=`.

    `headers` carry a credential, and are kept out of messages. `public` are any other headers.
    """
    if not is_url(url):
        return NoReply("it is not an http(s) URL")
    if monotonic() >= deadline:
        return NoReply(_TOO_SLOW)
    results: SimpleQueue[Reply | NoReply | Exception] = SimpleQueue()

    def run() -> None:
        try:
            results.put(_attempt(http, method, url, headers, deadline, public, **body))
        except Exception as problem:
            results.put(problem)

    # httpx times each read and never the whole, so only a thread that we can walk away from bounds a
    # stalled name lookup or headers that arrive a byte at a time.
    Thread(target=run, daemon=True).start()
    try:
        result = results.get(timeout=max(deadline - monotonic(), 0))
    except Empty:
        return NoReply(_TOO_SLOW)
    if isinstance(result, Exception):
        raise result
    return result


def location(reply: Reply, headers: Mapping[str, str]) -> str:
    """Where a redirect leads, for a message. Sign-in pages put tokens in the query, so it is left out."""
    target = redact(reply.headers.get("Location", ""), secrets_in(headers))
    return shorten(target.partition("?")[0], 160) or "nowhere"


def known_cure(url: str, reply: Reply | NoReply) -> str | None:
    """The cure, if this failure is a refused certificate or looks like a tunnel that has closed."""
    if isinstance(reply, NoReply) and reply.hint:
        return reply.hint
    reported = isinstance(reply, Reply) and "ngrok-error-code" in reply.headers
    if reported or (is_url(url) and (urlsplit(url).hostname or "").endswith(_TUNNELS)):
        return (
            "This is a tunnel, and a tunnel's URL can change when it restarts: "
            "start it, then put its current URL in `card_url` and in the agent's own card."
        )
    return None
