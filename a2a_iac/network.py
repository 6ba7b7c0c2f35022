"""The one place that makes HTTP clients, so proxies, certificates and cookies behave alike everywhere."""

import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ipaddress import ip_address, ip_network
from urllib.request import getproxies

import httpx

from a2a_iac.findings import Refusal, error
from a2a_iac.urls import SANDBOX_HOST, is_loopback


@cache
def _trust() -> ssl.SSLContext:
    try:
        return httpx.create_ssl_context()
    except OSError as problem:
        hint = "Point SSL_CERT_FILE at a PEM file, or unset it."
        raise Refusal(
            error("certificate", f"cannot load the trusted certificates: {problem}.", hint)
        ) from None


def _unusable_proxy() -> Refusal:
    # Not quoted: a proxy's URL can hold a password.
    hint = "Set HTTPS_PROXY to http://HOST:PORT, and check HTTP_PROXY, ALL_PROXY and NO_PROXY."
    return Refusal(error("system", "the proxy settings cannot be used.", hint))


def _exempts(entry: str, url: httpx.URL) -> bool:
    """Whether one entry of NO_PROXY covers the URL: `*`, an address or range, or a domain and its hosts."""
    with suppress(ValueError):
        return ip_address(url.host) in ip_network(entry.strip("[]"), strict=False)
    name = entry.lower().removeprefix(f"{url.scheme}://").lstrip("*.")
    port = url.port or (443 if url.scheme == "https" else 80)
    host = f".[{url.host}]" if ":" in url.host else f".{url.host}"
    return entry == "*" or (
        bool(name) and any(form.endswith(f".{name}") for form in (host, f"{host}:{port}"))
    )


class _Routes(httpx.BaseTransport):
    """Sends each request directly or through the environment's proxy.

    httpx's own choice makes no client at all if NO_PROXY has an IPv6 range, or if any proxy is SOCKS.
    """

    def __init__(self, sandbox_port: int | None) -> None:
        settings = getproxies()
        self._exempt = [entry.strip() for entry in settings.get("no", "").split(",")]
        if sandbox_port:
            self._exempt.append("127.0.0.1")
        self._direct = self._open(None)
        self._addresses: dict[str, str] = {
            key: settings[key] for key in ("http", "https", "all") if key in settings
        }
        self._proxies = {}
        if "*" in self._exempt:
            return
        for key, address in self._addresses.items():
            try:
                self._proxies[key] = self._open(address if "://" in address else f"http://{address}")
            except (ValueError, ImportError, httpx.InvalidURL):
                # SOCKS needs a package that may be absent. That matters only to a request that would use it.
                if not self._is_socks(key):
                    raise _unusable_proxy() from None

    @staticmethod
    def _open(proxy: str | None) -> httpx.HTTPTransport:
        return httpx.HTTPTransport(verify=_trust(), limits=httpx.Limits(max_connections=None), proxy=proxy)

    def _is_socks(self, key: str) -> bool:
        return (
            self._addresses[key].lower().startswith(("socks:", "socks4:", "socks4a:", "socks5:", "socks5h:"))
        )

    def _route(self, url: httpx.URL) -> httpx.HTTPTransport:
        key = url.scheme if url.scheme in self._addresses else "all"
        if key not in self._addresses or any(_exempts(entry, url) for entry in self._exempt):
            return self._direct
        if self._is_socks(key) and is_loopback(str(url)):
            return self._direct
        if key not in self._proxies:
            raise _unusable_proxy()
        return self._proxies[key]

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return self._route(request.url).handle_request(request)

    def close(self) -> None:
        for transport in (self._direct, *self._proxies.values()):
            transport.close()


def open_client(
    timeout: float | httpx.Timeout,
    *,
    sandbox_port: int | None = None,
    cookies: bool = False,
    reuse: bool = True,
    guard: Callable[[str], None] | None = None,
) -> httpx.Client:
    """A client that follows no redirect. `sandbox_port` is where SANDBOX_HOST answers in this run.

    A client for many threads must not `reuse`: a crowded httpx pool can close a connection it has just lent.
    `guard` gets the URL of every request before anything is sent, and refuses it by raising a Refusal.
    """

    def before(request: httpx.Request) -> None:
        if guard:
            guard(str(request.url))
        if sandbox_port and request.url.host == SANDBOX_HOST:
            request.url = request.url.copy_with(host="127.0.0.1", port=sandbox_port)

    return httpx.Client(
        timeout=timeout,
        transport=_Routes(sandbox_port),
        cookies=None if cookies else CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        headers={"User-Agent": "a2a-iac", "Connection": "keep-alive" if reuse else "close"},
        event_hooks={"request": [before]},
    )
