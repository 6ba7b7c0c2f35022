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
    timeout: float | httpx.Timeout, *, sandbox_port: int | None = None, cookies: bool = False
) -> httpx.Client:
    """A client that follows no redirect. `sandbox_port` is where SANDBOX_HOST answers in this run."""

    def to_sandbox(request: httpx.Request) -> None:
        if request.url.host == SANDBOX_HOST:
            request.url = request.url.copy_with(host="127.0.0.1", port=sandbox_port)

    return httpx.Client(
        timeout=timeout,
        verify=_trust(),
        cookies=None if cookies else CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        headers={"User-Agent": "a2a-iac"},
        mounts={"all://127.0.0.1": None} if sandbox_port else None,
        event_hooks={"request": [to_sandbox] if sandbox_port else []},
    )
