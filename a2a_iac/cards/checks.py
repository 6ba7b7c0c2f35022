"""Whether ServiceNow, an A2A 0.3 JSON-RPC client that sends text, can use a card. No network."""

import re
from collections.abc import Iterator
from dataclasses import replace

from a2a_iac.cards.card import Card
from a2a_iac.cards.credential import Credential
from a2a_iac.cards.fields import value_at
from a2a_iac.cards.quoting import listing, shorten
from a2a_iac.cards.security import Scheme
from a2a_iac.findings import Finding, error, warning
from a2a_iac.urls import is_url, reach_findings

SERVE_0_3 = (
    "Serve A2A 0.3 too: with a2a-sdk 1.x, list a 0.3 JSONRPC interface and pass enable_v0_3_compat=True; "
    "with Google ADK, pin a2a-sdk<0.4."
)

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


def _version(card: Card, *, probed: bool) -> Iterator[Finding]:
    offered = [entry for entry in card.interfaces if entry.jsonrpc]
    if not offered:
        return
    first = offered[0]
    declare = 'Set the card\'s `protocolVersion` to "0.3.0" once the agent serves it.'
    if not any(entry.compatible for entry in offered):
        versions = listing(entry.version for entry in offered)
        message = f"the card declares only A2A {versions}, and ServiceNow speaks 0.3."
        yield (warning if probed else error)("protocol-version", message, SERVE_0_3)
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


def check_card(card: Card, *, probed: bool) -> list[Finding]:
    """A card's version can be wrong in both directions, so where a probe follows, it has the last word."""
    return [*_shape(card), *_transport(card), *_version(card, probed=probed), *_features(card)]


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


def _in_header(scheme: Scheme, credential: Credential) -> bool:
    """Whether the credential travels where the scheme looks for it."""
    if not credential.header or scheme.kind != "header":
        return False
    return scheme.header.lower() == credential.header.lower() if scheme.header else not credential.token


def _prefix(credential: Credential) -> str | None:
    """The first word of the header's value, in lower case. It may be part of a secret; None if unknown."""
    if credential.token:
        return "bearer"
    if credential.scheme:
        return credential.scheme.strip().lower()
    if credential.secret is None:
        return None
    word, _, rest = credential.secret.partition(" ")
    return word.lower() if rest else ""


def _auth(card: Card, credential: Credential) -> Iterator[Finding]:
    if credential.scheme and (credential.secret or "").lower().startswith(f"{credential.scheme.lower()} "):
        message = "the key already starts with its `scheme`, which would be sent twice."
        yield error("auth-mismatch", message, "Remove `scheme`, or take the prefix out of the key.")
    placed = [needs for needs in card.alternatives if all(_in_header(scheme, credential) for scheme in needs)]
    prefix = _prefix(credential)
    unmet = [[scheme for scheme in needs if scheme.prefix.lower() not in ("", prefix)] for needs in placed]
    if not card.alternatives or [] in unmet:
        return
    if unmet and not credential.token:
        wanted = shorten(unmet[0][0].prefix)
        hint = f"ServiceNow adds no prefix: set `scheme: {wanted}` in the alias's auth"
        if prefix is None:
            message = f'the card wants the prefix "{wanted}", and the key is not available to check for it.'
            yield warning("auth-mismatch", message, f"{hint}, unless the key starts with it.")
        else:
            yield error(
                "auth-mismatch", f'the key lacks the prefix "{wanted}" that the card wants.', f"{hint}."
            )
        return
    sends = "no credential"
    if credential.token:
        sends = "an OAuth token"
    elif credential.header:
        sends = f"a key in the {shorten(credential.header)} header"
    accepted = listing(
        (" with ".join(scheme.label for scheme in needs) for needs in card.alternatives), ", or "
    )
    if not credential.header:
        # Schemes that nothing requires may be optional. The 0.1 form has no separate requirement.
        doubtful = not card.requirements and "authentication" not in card.raw
    else:
        doubtful = any(scheme.kind == "unknown" for needs in card.alternatives for scheme in needs)
    hint = "Change the alias's `auth` to match. An alias sends one header: a key or an OAuth token."
    message = f"the alias sends {sends}, but the card asks for {accepted}."
    yield (warning if doubtful else error)("auth-mismatch", message, hint)


def check_fit(card: Card, credential: Credential, *, asynchronous: bool) -> list[Finding]:
    """Whether the way that the manifests call the agent is one that its card accepts."""
    found = list(_auth(card, credential))
    if asynchronous and not card.push:
        message = "the card does not declare push notifications, so an async call would never be answered."
        hint = "Use `mode: sync`, or have the agent send them and set `capabilities.pushNotifications`."
        found.append(error("async-unsupported", message, hint))
    return found


def inspect_card(card: Card, *, probed: bool, local: bool) -> list[Finding]:
    """All that can be said of a card with no manifest. `local` allows private and plain HTTP endpoints."""
    reach = reach_findings(card.endpoint, "the endpoint") if card.endpoint and not local else []
    reach = [
        replace(finding, message=finding.message.replace(card.endpoint, shorten(card.endpoint, 160)))
        for finding in reach
    ]
    return [*check_card(card, probed=probed), *reach, *check_description(card.description)]
