"""Try a credential on what is not an A2A endpoint.

Each gives nothing if it gets in, the error `auth-mismatch` if it is refused, and else `secret-untried`.
"""

from collections.abc import Callable, Mapping
from time import monotonic

import httpx

from a2a_iac.cards.credential import Credential, sign_in
from a2a_iac.cards.exchange import SECONDS, NoReply, exchange
from a2a_iac.cards.fetch import fetch_card
from a2a_iac.findings import Finding, Refusal, error, warning


def untried(reason: str, hint: str) -> Finding:
    return warning("secret-untried", f"the credential was not tried: {reason}", hint)


def tried(
    http: httpx.Client,
    credential: Credential,
    call: Callable[[Mapping[str, str]], list[Finding]],
    timeout: float = SECONDS,
) -> list[Finding]:
    """Sign in, and make the call with the headers that this gives."""
    if credential.instance_only:
        return [untried("only the instance can sign in this way.", "Test it on the instance.")]
    if not credential.available:
        return [untried("it is not set here.", "Test it on the instance.")]
    try:
        return call(sign_in(http, credential, timeout=timeout))
    except Refusal as refusal:
        return [
            each if each.code in ("auth-mismatch", "host-not-allowed") else untried(each.message, each.hint)
            for each in refusal.findings
        ]


def try_sign_in(http: httpx.Client, credential: Credential) -> list[Finding]:
    """For a credential that leads nowhere yet, which only a token endpoint can judge."""
    nowhere = untried("it leads to no endpoint yet.", "Run `a2a-iac verify` once an agent uses it.")
    return tried(http, credential, lambda _: [] if credential.token else [nowhere])


def try_on_card(
    http: httpx.Client, url: str, credential: Credential, timeout: float = SECONDS
) -> list[Finding]:
    def fetch(headers: Mapping[str, str]) -> list[Finding]:
        fetch_card(http, url, headers, search=False, timeout=timeout)
        return []

    return tried(http, credential, fetch, timeout)


def try_on_callback(http: httpx.Client, url: str, credential: Credential) -> list[Finding]:
    """Posts an empty object. A GET would prove nothing: many receivers check a credential only on POST."""

    def post(headers: Mapping[str, str]) -> list[Finding]:
        reply = exchange(http, "POST", url, headers, monotonic() + SECONDS, json={})
        hint = "Check that the receiver is running, and reachable from here."
        if isinstance(reply, NoReply):
            return [untried(f"cannot reach {url}: {reply.reason}.", hint)]
        said = f"{url} answered HTTP {reply.status}"
        if reply.status in (401, 403):
            return [error("auth-mismatch", f"{said} to the credential.", "Check the callback's `auth`.")]
        # 400 and 422 are about the empty body, which is looked at once the caller is let in.
        if reply.status < 300 or reply.status in (400, 422):
            return []
        return [untried(f"{said}.", hint)]

    return tried(http, credential, post)
