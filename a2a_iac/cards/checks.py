"""Whether ServiceNow, an A2A JSON-RPC client that sends text, can use a card. No network."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Literal

from a2a_iac.cards.card import VERSIONS, Card
from a2a_iac.cards.credential import Credential
from a2a_iac.cards.fields import text_at, value_at
from a2a_iac.cards.fit import auth_findings, sign_in_doubts, unsupported_findings
from a2a_iac.cards.quoting import listing, shorten
from a2a_iac.findings import Finding, error, errors, warning
from a2a_iac.urls import is_url, reach_findings

SERVE_0_3 = (
    "Serve A2A 0.3 too: with a2a-sdk 1.x, list a 0.3 JSONRPC interface and pass enable_v0_3_compat=True; "
    "with Google ADK, pin a2a-sdk<0.4. If the instance can call 1.0, add that to `a2a_versions`."
)
ALLOW_0_3 = "Serve A2A 1.0, or add 0.3 to the environment's `a2a_versions`."

Verdict = Literal["usable", "doubtful", "unusable"]

# Any other warning could be the reason why calls fail.
_HARMLESS = ("description-weak", "card-changed", "url-secret")

_FILLER = re.compile(
    r"a|an|the|my|this|is|just|for|and|that|with|to|of|you|your|ai|a2a|adk|agent|assistant|bot|helpful|helps"
    r"|simple|sample|example|demo|test|default|hello|world|description|goes|here|todo|tbd|placeholder"
    r"|lorem|ipsum|general|purpose|user|questions|tasks"
)


def _shape(card: Card) -> Iterator[Finding]:
    if not card.name:
        yield error("card-invalid", "the card has no name.", "Add `name` to the card.")
    hint = "Set the card's `url` to the agent's public https:// address."
    if not card.interfaces:
        yield error("card-invalid", "the card names no endpoint.", hint)
    elif broken := [entry.url for entry in card.interfaces if entry.jsonrpc and not is_url(entry.url)]:
        message = f'the card\'s endpoint "{shorten(broken[0])}" is not an http(s) URL.'
        yield (warning if card.endpoint else error)("card-invalid", message, hint)
    if not isinstance(value_at(card.raw, "skills"), list):
        hint = "Add `skills`, a list of what the agent can do."
        yield warning("card-invalid", "the card has no list of skills.", hint)


def _transport(card: Card) -> Iterator[Finding]:
    hint = "ServiceNow speaks only JSON-RPC: serve it at the card's `url`, with preferredTransport JSONRPC."
    if card.interfaces and not any(entry.jsonrpc for entry in card.interfaces):
        offered = listing(entry.transport for entry in card.interfaces)
        yield error("transport", f"the card offers only {offered}.", hint)
    elif card.primary and not card.primary.jsonrpc:
        message = (
            f"the card's `url` speaks {shorten(card.primary.transport)}, and JSON-RPC is only additional."
        )
        yield error("transport", message, hint)
    elif card.endpoint.rstrip("/").endswith(("message:stream", "message:send")):
        yield warning("transport", f"the endpoint {shorten(card.endpoint)} is one REST operation.", hint)


def version_mismatch(card: Card, versions: Collection[str]) -> Finding | None:
    """The card's own word, if it declares none of the versions that the instance speaks."""
    offered = [entry for entry in card.interfaces if entry.jsonrpc]
    if not offered or any(entry.claims(versions) for entry in offered):
        return None
    declared = listing(entry.version or "0.3" for entry in offered)
    message = f"the card declares only A2A {declared}, and ServiceNow speaks {listing(versions)}."
    if "0.3" not in versions:
        return error("protocol-version", message, ALLOW_0_3)
    # 1.0 has no top-level `url`, so one with no version beside it is kept for older clients, as by LangGraph.
    if card.primary and not text_at(card.raw, "protocolVersion"):
        hint = "Its top-level `url` may serve 0.3 too: check the card by its URL, or run `a2a-iac verify`."
        return warning("protocol-version", message, hint)
    return error("protocol-version", message, SERVE_0_3)


def _version(card: Card, versions: Collection[str], *, probed: bool) -> Iterator[Finding]:
    offered = [entry for entry in card.interfaces if entry.jsonrpc]
    if not offered or ("1.0" in versions and any(entry.claims(["1.0"]) for entry in offered)):
        return
    first = offered[0]
    declare = 'Set the card\'s `protocolVersion` to "0.3.0" once the agent serves it.'
    if mismatch := version_mismatch(card, versions):
        if not probed:
            yield mismatch
        elif mismatch.level == "error":
            yield replace(mismatch, level="warning")
    elif not card.primary:
        message = "the card has no top-level `url`, so the endpoint comes from its list of interfaces."
        hint = "Add `url` and `protocolVersion`, the fields that ServiceNow's own discovery reads."
        yield warning("protocol-version", message, hint)
    elif not first.version:
        yield warning("protocol-version", "the card declares no protocol version.", declare)
    elif first.release != "0.3":
        message = (
            f"the card declares A2A {shorten(first.version)} for its endpoint, and ServiceNow speaks 0.3."
        )
        yield warning("protocol-version", message, declare)


def _features(card: Card) -> Iterator[Finding]:
    if card.required_extensions:
        message = f"the card requires extensions that ServiceNow lacks: {listing(card.required_extensions)}."
        yield error(
            "extension-required", message, "Have the agent work without them, and mark them optional."
        )
    kinds = {mode.partition("/")[0].strip().lower() for mode in card.input_modes}
    if kinds and not kinds & {"text", "*"}:
        message = f"the agent accepts only {listing(card.input_modes)}, and ServiceNow sends text."
        yield warning(
            "input-mode", message, "Have the agent accept text/plain, and list it in `defaultInputModes`."
        )


def check_card(card: Card, *, probed: bool, versions: Collection[str] = VERSIONS) -> list[Finding]:
    """A card's version can be wrong in both directions, so where a probe follows, it has the last word."""
    return [*_shape(card), *_transport(card), *_version(card, versions, probed=probed), *_features(card)]


def check_description(text: str) -> list[Finding]:
    telling = "".join(word for word in re.findall(r"\w+", text.lower()) if not _FILLER.fullmatch(word))
    # Bytes, because scripts that need several for a character say more with each.
    if len(telling.encode()) >= 12:
        return []
    message = (
        f'the description "{shorten(text)}" says too little.' if text.strip() else "the description is empty."
    )
    hint = (
        "The orchestrator picks agents by description: say what this one does, in its card or `description`."
    )
    return [warning("description-weak", message, hint)]


def check_fit(
    card: Card, credential: Credential, *, asynchronous: bool, existing: bool = False
) -> list[Finding]:
    """Whether the way that the manifests call the agent is one that its card accepts.

    An `existing` alias signs in as its owner set it up, which is not judged.
    """
    found = [] if existing else auth_findings(card, credential)
    if asynchronous and not card.push:
        message = "the card does not declare push notifications, so an async call would never be answered."
        hint = "Use `mode: sync`, or have the agent send them and set `capabilities.pushNotifications`."
        found.append(error("async-unsupported", message, hint))
    return found


def inspect_card(
    card: Card, *, probed: bool, local: bool, versions: Collection[str] = VERSIONS
) -> list[Finding]:
    """All that can be said of a card with no manifest. `local` allows private and plain HTTP endpoints."""
    reach = reach_findings(card.endpoint, "the endpoint") if card.endpoint and not local else []
    reach = [
        replace(finding, message=finding.message.replace(card.endpoint, shorten(card.endpoint, 160)))
        for finding in reach
    ]
    found = check_card(card, probed=probed, versions=versions)
    found += [*unsupported_findings(card), *sign_in_doubts(card, local=local)]
    return [*found, *reach, *check_description(card.description)]


def verdict(findings: Iterable[Finding]) -> Verdict:
    """Usable only if nothing that was found could stop a call."""
    found = list(findings)
    if errors(found):
        return "unusable"
    return "usable" if all(finding.code in _HARMLESS for finding in found) else "doubtful"
