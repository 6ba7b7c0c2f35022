"""Judge a URL by its text: what it is, whether it holds a secret, and whether an instance could reach it."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address
from socket import inet_aton
from urllib.parse import urlsplit

from a2a_iac.findings import Finding, error

# The embedded sandbox takes a free port on each run. Manifests and records use this name, which stays put.
SANDBOX_HOST = "sandbox.localhost"
SANDBOX_URL = f"http://{SANDBOX_HOST}"

_UNROUTABLE = re.compile(
    r"(^|\.)(localhost|local|localdomain|internal|lan|svc|home\.arpa|test|invalid|example|example\.(com|net|org))$"
)

# A query parameter whose name says that it is a credential. `;` also ends HTML's `&amp;`. The value stops
# short of punctuation that belongs to the sentence or the quotes around the URL.
_QUERY_SECRET = re.compile(
    r"""
    ( [?&;]
      (?: [\w.%-]{0,40} (?: key | token | secret | passw(?:or)?d | signature | credentials? )
        | (?: [\w.-]{0,40} [_.-] )? (?: sig | sas | jwt | pwd | auth | authorization )
        | code )
      = )
    [^&#\s"<>\\]* [^&#\s"<>\\.,:;')`]
    """,
    re.IGNORECASE | re.VERBOSE,
)


def masked(text: str) -> str:
    """Any text, with the tokens in the queries of its URLs hidden."""
    return _QUERY_SECRET.sub(r"\1***", text)


def has_secret(url: str) -> bool:
    return bool(_QUERY_SECRET.search(url))


def is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        parts.port  # noqa: B018 (raises on a port that is not a number)
    except ValueError:
        return False
    plain = text.isprintable() and not re.search(r"[\s\\]", text) and not re.search(r"[<>{}$*]", parts.netloc)
    return plain and parts.scheme in ("http", "https") and bool(parts.hostname) and "@" not in parts.netloc


def origin(url: str) -> str:
    parts = urlsplit(url)
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}"


def _host(url: str) -> str | IPv4Address | IPv6Address:
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        # inet_aton also reads the short and hexadecimal forms, such as 127.1.
        return ip_address(host if ":" in host else inet_aton(host))
    except (OSError, ValueError):
        return host


def is_loopback(url: str) -> bool:
    host = _host(url)
    return host.rpartition(".")[2] == "localhost" if isinstance(host, str) else host.is_loopback


def is_private(url: str) -> bool:
    host = _host(url)
    return "." not in host or bool(_UNROUTABLE.search(host)) if isinstance(host, str) else not host.is_global


def reach_findings(url: str, what: str, *, may_be_private: bool = False) -> list[Finding]:
    """Why a hosted instance could not, or should not, call this URL. `what` names it: "the endpoint"."""
    found = []
    if is_private(url) and not may_be_private:
        hint = (
            "Use the public HTTPS address or a `mid_server`, "
            "or add `ignore: [endpoint-private]` if the instance can reach it."
        )
        found.append(error("endpoint-private", f"{what} {url} is a local, private or example address.", hint))
    if urlsplit(url).scheme == "http":
        hint = "Use https://, so that prompts and credentials are encrypted."
        found.append(error("endpoint-insecure", f"{what} {url} is plain HTTP.", hint))
    return found
