"""Lists of hosts, as a policy and `--trust` give them: `agent.acme.io`, `*.acme.io`, `10.0.0.7:8443`."""

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from a2a_iac.findings import Refusal, error
from a2a_iac.urls import is_url


def is_pattern(text: str) -> bool:
    host = text.removeprefix("*.")
    return set(host).isdisjoint("/?#,") and is_url(f"https://{host}")


def host_of(url: str) -> str:
    """With its port, if the URL gives one."""
    return urlsplit(url).netloc.lower()


def _name(url: str) -> str:
    name = (urlsplit(url).hostname or "").rstrip(".")
    # A request's URL has the ASCII form of an international name.
    with suppress(UnicodeError):
        return name.encode("idna").decode()
    return name


def _covers(pattern: str, url: str) -> bool:
    listed, parts = f"https://{pattern.removeprefix('*.')}", urlsplit(url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    if urlsplit(listed).port not in (None, port):
        return False
    if pattern.startswith("*."):
        return _name(url).endswith(f".{_name(listed)}")
    return _name(url) == _name(listed)


def is_listed(url: str, patterns: Iterable[str]) -> bool:
    """`*.` stands for one label or more. A pattern without a port covers every port."""
    return is_url(url) and any(_covers(pattern, url) for pattern in patterns)


def is_within(pattern: str, other: str) -> bool:
    """Whether `other` covers every URL that `pattern` does."""
    if not (is_pattern(pattern) and is_pattern(other)):
        return False
    inner, outer = (f"https://{each.removeprefix('*.')}" for each in (pattern, other))
    if urlsplit(outer).port not in (None, urlsplit(inner).port):
        return False
    if _name(inner) == _name(outer):
        return pattern.startswith("*.") == other.startswith("*.")
    return other.startswith("*.") and _name(inner).endswith(f".{_name(outer)}")


def trusted_hosts(given: Iterable[str]) -> tuple[str, ...]:
    """What `--trust` names. A URL stands for its host."""
    typed = [given] if isinstance(given, str) else given
    hosts = tuple(host_of(text) if is_url(text) else text.strip().lower() for text in typed)
    if not all(map(is_pattern, hosts)):
        hint = "Give it once for each, as HOST, HOST:PORT or '*.DOMAIN'."
        raise Refusal(error("usage", "--trust takes a host.", hint))
    return hosts
