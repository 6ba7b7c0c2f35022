"""The one place that makes HTTP clients, so proxies, certificates and cookies behave alike everywhere."""

import ssl
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from http.cookiejar import CookieJar
from ipaddress import ip_address, ip_network
from threading import Lock
from urllib.request import getproxies
from weakref import WeakSet

import httpx

from a2a_iac.findings import Refusal, error
from a2a_iac.urls import SANDBOX_HOST, is_loopback


@cache
def load_certificates() -> Future[ssl.SSLContext]:
    """It takes as long as reading the manifests, and can run beside that."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(httpx.create_ssl_context)
    finally:
        pool.shutdown(wait=False)


def _trust() -> ssl.SSLContext:
    try:
        return load_certificates().result()
    except OSError as problem:
        load_certificates.cache_clear()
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


def _is_socks(address: str) -> bool:
    return address.lower().startswith(("socks:", "socks4:", "socks4a:", "socks5:", "socks5h:"))


class _Routes(httpx.BaseTransport):
    """Sends each request directly or through the environment's proxy.

    httpx's own choice makes no client at all if NO_PROXY has an IPv6 range, or if any proxy is SOCKS.
    """

    def __init__(self, sandbox_port: int | None, reuse: bool) -> None:
        settings = getproxies()
        self._reuse = reuse
        self._open_ones: WeakSet[httpx.HTTPTransport] = WeakSet()
        self._listing = Lock()
        self._exempt = [entry.strip() for entry in settings.get("no", "").split(",")]
        if sandbox_port:
            self._exempt.append("127.0.0.1")
        self._addresses: dict[str, str] = {
            key: settings[key] if "://" in settings[key] else f"http://{settings[key]}"
            for key in ("http", "https", "all")
            if key in settings and "*" not in self._exempt
        }
        self._transports: dict[str | None, httpx.HTTPTransport] = {None: self._open(None)}
        """By the proxy's address."""
        for address in self._addresses.values():
            try:
                self._transports[address] = self._open(address)
            except (ValueError, ImportError, httpx.InvalidURL):
                # SOCKS needs a package that may be absent. That matters only to a request that would use it.
                if not _is_socks(address):
                    raise _unusable_proxy() from None

    def _open(self, proxy: str | None) -> httpx.HTTPTransport:
        transport = httpx.HTTPTransport(
            verify=_trust(), limits=httpx.Limits(max_connections=None), proxy=proxy
        )
        with self._listing:
            self._open_ones.add(transport)
        return transport

    def _proxy(self, url: httpx.URL) -> str | None:
        address = self._addresses.get(url.scheme) or self._addresses.get("all")
        if not address or any(_exempts(entry, url) for entry in self._exempt):
            return None
        if _is_socks(address) and is_loopback(str(url)):
            return None
        if address not in self._transports:
            raise _unusable_proxy()
        return address

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy = self._proxy(request.url)
        transport = self._transports[proxy] if self._reuse else self._open(proxy)
        response = transport.handle_request(request)
        # Keeps the transport among the open ones for as long as its answer can be read.
        response.extensions["transport"] = transport
        return response

    def close(self) -> None:
        with self._listing:
            transports = list(self._open_ones)
        for transport in transports:
            transport.close()


class _NoCookies(CookieJar):
    def extract_cookies(self, response: object, request: object) -> None:
        """Keeps none."""


def open_client(
    timeout: float | httpx.Timeout,
    *,
    sandbox_port: int | None = None,
    cookies: bool = False,
    reuse: bool = True,
    guard: Callable[[str], None] | None = None,
) -> httpx.Client:
    """A client that follows no redirect. `sandbox_port` is where SANDBOX_HOST answers in this run.

    A client for many threads must not `reuse`: a crowded httpx pool is slow, and can close a connection
    that it has just lent.
    `guard` gets the URL of every request before anything is sent, and refuses it by raising a Refusal.
    """

    def before(request: httpx.Request) -> None:
        if guard:
            guard(str(request.url))
        if sandbox_port and request.url.host == SANDBOX_HOST:
            request.url = request.url.copy_with(host="127.0.0.1", port=sandbox_port)

    return httpx.Client(
        timeout=timeout,
        transport=_Routes(sandbox_port, reuse),
        cookies=None if cookies else _NoCookies(),
        headers={"User-Agent": "a2a-iac", "Connection": "keep-alive" if reuse else "close"},
        event_hooks={"request": [before]},
    )
