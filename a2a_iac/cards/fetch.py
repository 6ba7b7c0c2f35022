"""Fetch an Agent Card, and when that fails, work out why."""

from collections.abc import Mapping
from time import monotonic
from urllib.parse import urljoin, urlsplit

import httpx

from a2a_iac.cards.card import Card, parse_card
from a2a_iac.cards.exchange import SECONDS, NoReply, Reply, exchange, known_cure, location
from a2a_iac.cards.quoting import secrets_in
from a2a_iac.findings import Finding, Refusal, error
from a2a_iac.urls import is_private, is_url

MAX_REDIRECTS = 3

_WELL_KNOWN = ("/.well-known/agent-card.json", "/.well-known/agent.json")
_FULL_URL = f"Use the card's full URL, which usually ends in {_WELL_KNOWN[0]}."
# A shorter credential, such as a placeholder word, can be in a card by chance.
_DISTINCTIVE = 16


def redirect_fault(source: str, target: str) -> str | None:
    """Why a redirect must not be followed, judged by the text of the URLs."""
    if not is_url(target):
        return "which is not an http(s) URL"
    if (urlsplit(source).scheme, urlsplit(target).scheme) == ("https", "http"):
        return "which is plain HTTP"
    if is_private(target) and not is_private(source):
        return "which is a private address"
    return None


def _get(
    http: httpx.Client, url: str, headers: Mapping[str, str], deadline: float
) -> tuple[Reply | NoReply, bool]:
    """The last reply, and whether a redirect led to it."""
    for hop in range(MAX_REDIRECTS + 1):
        reply = exchange(http, "GET", url, {} if hop else headers, deadline)
        if isinstance(reply, NoReply) or not reply.redirects or "Location" not in reply.headers:
            return reply, hop > 0
        try:
            target = urljoin(url, reply.headers["Location"])
        except ValueError:
            target = ""
        if fault := redirect_fault(url, target):
            return NoReply(f"it redirects to {location(reply, headers)}, {fault}"), True
        url = target
    return NoReply(f"it redirects more than {MAX_REDIRECTS} times"), True


def _read(url: str, reply: Reply) -> Card | Finding:
    if reply.status != 200:
        message = f"{url} answered HTTP {reply.status}."
        if hint := known_cure(url, reply):
            return error("card-unreachable", message, hint)
        if reply.status == 405:
            return error("card-url", message, _FULL_URL)
        return error("card-unreachable", message, "Check the URL, and that the agent is running.")
    if reply.oversized:
        hint = "Check that this is the Agent Card; a card is a few kilobytes."
        return error("card-invalid", f"{url} is larger than 1 MB.", hint)
    if reply.body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        return error("card-url", f"{url} is a web page, not an Agent Card.", _FULL_URL)
    try:
        card = parse_card(reply.body, url)
    except Refusal as refusal:
        return refusal.findings[0]
    if card.interfaces or "skills" in card.raw or (card.name and "capabilities" in card.raw):
        return card
    return error("card-url", f"{url} is JSON, but not an Agent Card.", _FULL_URL)


def _working_url(http: httpx.Client, url: str, headers: Mapping[str, str], deadline: float) -> str | None:
    """Try both well-known names under the same path, then at the root. All are on the URL's own origin."""
    parts = urlsplit(url)
    path = parts.path.partition("/.well-known")[0].partition("/.well_known")[0].rstrip("/")
    for base in dict.fromkeys((path, "")):
        for name in _WELL_KNOWN:
            candidate = f"{parts.scheme}://{parts.netloc}{base}{name}"
            if candidate != url:
                reply, _ = _get(http, candidate, headers, deadline)
                if isinstance(reply, Reply) and isinstance(_read(candidate, reply), Card):
                    return candidate
    return None


def _denied(url: str, status: int, *, sent: bool, redirected: bool) -> Finding:
    if not sent:
        message = f"{url} answered HTTP {status}: the card is not public."
        hint = "Give the provider an `alias` with the credential for discovery, or use `card_file`."
    elif redirected:
        message = f"{url} redirects to a place that answered HTTP {status}."
        hint = "No credential follows a redirect, so use the final URL as `card_url`."
    else:
        message = f"{url} answered HTTP {status} to the discovery credential."
        hint = "Check the header, scheme and secret of the provider's `alias`."
    return error("auth-mismatch", message, hint)


def _echoes(card: Card, headers: Mapping[str, str]) -> bool:
    return any(len(secret) >= _DISTINCTIVE and secret in str(card.raw) for secret in secrets_in(headers))


def fetch_card(
    http: httpx.Client,
    url: str,
    headers: Mapping[str, str] = {},
    *,
    timeout: float = SECONDS,
    search: bool = True,
) -> Card:
    """`search`: if the URL gives no card, look for one nearby to suggest."""
    if not is_url(url):
        # Not repeated, since one reason is a password in it.
        raise Refusal(error("card-url", "the card's address is not a plain http(s) URL.", _FULL_URL))
    deadline = monotonic() + timeout
    reply, redirected = _get(http, url, headers, deadline)
    if isinstance(reply, NoReply):
        hint = (
            known_cure(url, reply) or "Check the URL, and that the agent is running and reachable from here."
        )
        raise Refusal(error("card-unreachable", f"cannot fetch {url}: {reply.reason}.", hint))
    denied = reply.status in (401, 403)
    result = (
        _denied(url, reply.status, sent=bool(headers), redirected=redirected) if denied else _read(url, reply)
    )
    if isinstance(result, Card):
        if _echoes(result, headers):
            hint = "Take it out of the card, which is stored on the instance and shown in plans."
            raise Refusal(error("card-invalid", f"the card at {url} holds the discovery credential.", hint))
        return result
    # At a well-known name, only "nothing here" suggests that the card is elsewhere.
    misplaced = result.code == "card-url" or reply.status == 404
    worth_a_look = misplaced or (reply.status < 500 and not urlsplit(url).path.endswith(_WELL_KNOWN))
    # A refused credential is not tried again: that can lock an account.
    if search and worth_a_look and (working := _working_url(http, url, {} if denied else headers, deadline)):
        result = error(
            "card-url", f"{url} serves no Agent Card, but {working} does.", f"Use {working} instead."
        )
    raise Refusal(result)
