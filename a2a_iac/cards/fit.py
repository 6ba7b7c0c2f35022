"""Whether a card's ways to sign in can be written at all, and whether a credential meets one. No network."""

from collections.abc import Iterator

from a2a_iac.cards.card import Card
from a2a_iac.cards.credential import Credential
from a2a_iac.cards.quoting import listing, shorten
from a2a_iac.cards.security import Scheme, beyond_one_header
from a2a_iac.findings import Finding, error, errors, warning
from a2a_iac.urls import is_url, origin, reach_findings


def _accepted(card: Card) -> str:
    return listing((" with ".join(scheme.label for scheme in needs) for needs in card.alternatives), ", or ")


def _optional(card: Card) -> bool:
    """Schemes that nothing requires may be optional. The 0.1 form has no separate requirement."""
    return not card.requirements and "authentication" not in card.raw


def unsupported_findings(card: Card) -> list[Finding]:
    if not card.alternatives or not all(map(beyond_one_header, card.alternatives)):
        return []
    message = f"the card asks for {_accepted(card)}, which a2a-iac cannot set up."
    hint = "Build the alias on the instance, and name it with `existing: true`."
    return [(warning if _optional(card) else error)("auth-unsupported", message, hint)]


def sign_in_doubts(card: Card, *, local: bool) -> list[Finding]:
    """What speaks against the likeliest way to sign in, where no alias has chosen one yet."""
    writable = [needs for needs in card.alternatives if not beyond_one_header(needs)]
    doubts = [[each for scheme in needs for each in _doubts(scheme, local=local)] for needs in writable]
    return min(doubts, key=len, default=[])


def _doubts(scheme: Scheme, *, local: bool) -> Iterator[Finding]:
    if scheme.kind == "unknown":
        message = f"the card asks for {shorten(scheme.label)}, which a2a-iac may not be able to set up."
        hint = "Ask its owner what to send. For more than one header, name an alias with `existing: true`."
        yield warning("auth-unsupported", message, hint)
    if is_url(scheme.token_url) and not local:
        for finding in reach_findings(scheme.token_url, "the card's token URL"):
            message = finding.message.replace(scheme.token_url, shorten(scheme.token_url, 160))
            yield warning(finding.code, message, "Give the alias the issuer's public HTTPS `token_url`.")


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


def _same_url(one: str, other: str) -> bool:
    path, other_path = (url.split("/", 3)[3:] or [""] for url in (one, other))
    return origin(one) == origin(other) and path[0].rstrip("/") == other_path[0].rstrip("/")


def _oauth(scheme: Scheme, credential: Credential) -> Iterator[Finding]:
    """How a credential in the right header differs from the card's flows, token URL and scopes."""
    flows, request = {flow.grant: flow for flow in scheme.flows}, credential.token
    if request is None:
        if flows and "client_credentials" not in flows:
            message = "the alias sends a fixed key, but the card's tokens come from a sign-in, and expire."
            yield warning("auth-mismatch", message, "Use `type: oauth` with `grant: authorization_code`.")
        return
    # A card has no way to declare the JWT bearer grant.
    if flows and request.grant not in (*flows, "jwt_bearer"):
        message = f"the alias uses the grant {request.grant}, but the card offers only {listing(flows)}."
        yield error("auth-mismatch", message, "Change the alias's `grant`, or add that flow to the card.")
    # An issuer can have several addresses and can grant scopes unasked, so the rest are only doubts.
    declared = flows[request.grant].token_url if request.grant in flows else ""
    if is_url(declared) and is_url(request.url) and not _same_url(declared, request.url):
        ours, theirs = shorten(request.url, 160), shorten(declared, 160)
        message = f"the alias gets tokens from {ours}, but the card names {theirs}."
        yield warning("auth-mismatch", message, "Check the alias's `token_url`.")
    missing = [scope for scope in scheme.scopes if scope not in request.scopes]
    # Entra ID's `/.default` stands for all that the client was granted.
    if missing and not any(scope.endswith("/.default") for scope in request.scopes):
        message = f"the card requires scopes that the alias does not ask for: {listing(missing)}."
        yield warning("auth-mismatch", message, "Add them to the alias's `scopes`.")


def _lacks_prefix(wanted: str, *, known: bool) -> Finding:
    hint = f"ServiceNow adds no prefix: set `scheme: {wanted}` in the alias's auth"
    if known:
        return error("auth-mismatch", f'the key lacks the prefix "{wanted}" that the card wants.', f"{hint}.")
    message = f'the card wants the prefix "{wanted}", and the key is not available to check for it.'
    return warning("auth-mismatch", message, f"{hint}, unless the key starts with it.")


def _meets_none(card: Card, credential: Credential) -> Finding:
    sends, doubtful = "no credential", _optional(card)
    if credential.header:
        sends = "an OAuth token" if credential.token else f"a key in the {shorten(credential.header)} header"
        doubtful = any(scheme.kind == "unknown" for needs in card.alternatives for scheme in needs)
    hint = "Change the alias's `auth` to match. An alias sends one header: a key or an OAuth token."
    message = f"the alias sends {sends}, but the card asks for {_accepted(card)}."
    return (warning if doubtful else error)("auth-mismatch", message, hint)


def auth_findings(card: Card, credential: Credential) -> list[Finding]:
    doubled = f"{credential.scheme.lower()} "
    if credential.scheme and not credential.token and (credential.secret or "").lower().startswith(doubled):
        message = "the key already starts with its `scheme`, which would be sent twice."
        return [error("auth-mismatch", message, "Remove `scheme`, or take the prefix out of the key.")]
    if not card.alternatives:
        return []
    if unsupported := unsupported_findings(card):
        return unsupported
    placed = [needs for needs in card.alternatives if all(_in_header(scheme, credential) for scheme in needs)]
    prefixes = ("", _prefix(credential))
    met = [needs for needs in placed if all(scheme.prefix.lower() in prefixes for scheme in needs)]
    if met:
        remarks = [[finding for scheme in needs for finding in _oauth(scheme, credential)] for needs in met]
        return min(remarks, key=lambda found: (len(errors(found)), len(found)))
    if placed and not credential.token:
        wanted = next(scheme.prefix for scheme in placed[0] if scheme.prefix.lower() not in prefixes)
        return [_lacks_prefix(shorten(wanted), known=None not in prefixes)]
    return [_meets_none(card, credential)]
