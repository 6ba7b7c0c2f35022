"""The one place that makes HTTP clients, so proxies, certificates and cookies behave alike everywhere."""

import ssl
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

from a2a_iac.findings import Refusal, error
from a2a_iac.urls import SANDBOX_HOST


@cache
def _trust() -> ssl.SSLContext:
    try:
        return httpx.create_ssl_context()
    except OSError as problem:
        hint = "Point SSL_CERT_FILE at a PEM file, or unset it."
        raise Refusal(
            error("certificate", f"cannot load the trusted certificates: {problem}.", hint)
        ) from None


def open_client(
    timeout: float | httpx.Timeout,
    *,
    sandbox_port: int | None = None,
    cookies: bool = False,
    reuse: bool = True,
) -> httpx.Client:
    """A client that follows no redirect. `sandbox_port` is where SANDBOX_HOST answers in this run.

    A client for many threads must not `reuse`: a crowded httpx pool can close a connection it has just lent.
    """

    def to_sandbox(request: httpx.Request) -> None:
        if request.url.host == SANDBOX_HOST:
            request.url = request.url.copy_with(host="127.0.0.1", port=sandbox_port)

    try:
        return httpx.Client(
            timeout=timeout,
            verify=_trust(),
            cookies=None if cookies else CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            headers={"User-Agent": "a2a-iac", "Connection": "keep-alive" if reuse else "close"},
            limits=httpx.Limits(max_connections=None),
            mounts={"all://127.0.0.1": None} if sandbox_port else None,
            event_hooks={"request": [to_sandbox] if sandbox_port else []},
        )
    except (ValueError, ImportError, httpx.InvalidURL):
        # Not quoted: a proxy's URL can hold a password.
        hint = "Set HTTPS_PROXY to http://HOST:PORT, and check HTTP_PROXY, ALL_PROXY and NO_PROXY."
        raise Refusal(error("system", "the proxy settings cannot be used.", hint)) from None
