"""Say whether ServiceNow can use one Agent Card."""

from pathlib import Path

from a2a_iac.cards.card import Card, load_card
from a2a_iac.cards.checks import inspect_card
from a2a_iac.findings import Finding, Refusal, error, warning
from a2a_iac.urls import is_loopback, is_private, is_url, origin


def inspect(source: str) -> tuple[Card, list[Finding]]:
    if not source.lower().startswith(("http://", "https://")):
        card = load_card(Path(source))
        return card, inspect_card(card, probed=False, local=False)
    if not is_url(source):
        raise Refusal(
            error("card-url", "that is not a URL that can be fetched.", "Give it with no spaces or password.")
        )
    from a2a_iac.cards.fetch import fetch_card
    from a2a_iac.cards.rpc import probe
    from a2a_iac.network import open_client

    with open_client(10) as http:
        card = fetch_card(http, source)
        # A card on this machine is being tried out for the sandbox. One from elsewhere may not aim us at it.
        local = is_loopback(source) and is_loopback(card.endpoint)
        same = bool(card.endpoint) and origin(card.endpoint) == origin(source)
        probed = (
            same
            or local
            or (bool(card.endpoint) and not is_private(card.endpoint) and not is_private(source))
        )
        findings = inspect_card(card, probed=probed, local=local)
        if local:
            message = f"the endpoint {card.endpoint} is on this machine, where only the sandbox can reach it."
            hint = "For a real instance, publish the agent and put its public HTTPS address in the card."
            findings.append(warning("endpoint-private", message, hint))
        if card.endpoint and not same:
            message = f"the card is served from {origin(source)}, but sends calls to {card.endpoint}."
            findings.append(
                warning("endpoint-origin", message, "Correct the card, or pin that as the alias's `url`.")
            )
        return card, findings + (
            probe(http, card.endpoint, {}, authenticated=False, card=card) if probed else []
        )
