"""Which entries refer to which, and so which are left out of an environment.

This reads nodes, not models: an entry that is absent here need not be valid here.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping

from a2a_iac.findings import Finding, did_you_mean, error
from a2a_iac.manifest.compose import Draft
from a2a_iac.manifest.models import MODELS, SECTIONS

_REFERENCES = {
    "agent": {
        "provider": "provider",
        "alias": "alias",
        "acl": "acl",
        "channels": "channel",
        "callback": "callback",
    },
    "provider": {"alias": "alias"},
    "inbound_client": {"callback": "callback"},
}
_CONDITIONAL = {kind for kind, model in MODELS.items() if "environments" in model.model_fields}

References = Mapping[str, Mapping[str, str]]
"""For each address, the addresses that it refers to and where it does."""


def references(draft: Draft) -> References:
    return {
        address: {
            f"{kind}.{item.value}": item.place
            for key, kind in _REFERENCES.get(address.partition(".")[0], {}).items()
            for item in node.listed_at(key)
            if isinstance(item.value, str) and item.value.strip()
        }
        for address, node in draft.nodes.items()
    }


def users(needs: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for address, needed in needs.items():
        for other in needed:
            found.setdefault(other, []).append(address)
    return found


def absent(draft: Draft, refers: References, env: str) -> set[str]:
    left_out = set(draft.removed)
    for address, node in draft.nodes.items():
        listed = node.children.get("environments")
        if listed and listed.value is not None and address.partition(".")[0] in _CONDITIONAL:
            names = [item.value for item in node.listed_at("environments")]
            # A list that is not all names keeps its entry, so that validation reports it.
            if env not in names and all(isinstance(name, str) for name in names):
                left_out.add(address)
    used_by = users(refers)
    # Providers first: they are the only entries that are both used and users.
    for address in sorted(used_by.keys() & draft.nodes.keys(), key=lambda a: not a.startswith("provider.")):
        if left_out.issuperset(used_by[address]):
            left_out.add(address)
    return left_out


def unknown_environments(draft: Draft, known: Collection[str]) -> Iterator[Finding]:
    for address, node in draft.nodes.items():
        for item in node.listed_at("environments") if address.partition(".")[0] in _CONDITIONAL else ():
            if isinstance(item.value, str) and item.value not in known:
                otherwise = f"List some of {', '.join(known)} in brackets, or add its file to environments/."
                hint = did_you_mean(item.value.lower()[:100], known, otherwise)
                if "," in item.value:
                    hint = f"Write a list: [{item.value}]."
                yield error("manifest", f'no environment "{item.value}".', hint, address, item.place)


def check_references(draft: Draft, refers: References, left_out: set[str], found: list[Finding]) -> None:
    # A misspelt key would declare a new entry, and leave the one meant with another instance's values.
    for address in sorted(draft.added - users(refers).keys()):
        kind, _, key = address.partition(".")
        if kind == "alias":
            message = f'no alias "{key}" to override, and nothing uses a new one.'
            hint = draft.suggest(address, "Declare it in the manifests.", found)
            found.append(error("manifest", message, hint, address, draft.places[address]))
    for address, needed in refers.items():
        for other, place in needed.items() if address not in left_out else ():
            kind, _, key = other.partition(".")
            if other in draft.removed:
                message = f'{kind} "{key}" is removed by the override at {draft.removed[other]}.'
                found.append(error("manifest", message, "Keep it, or override this too.", address, place))
            elif other not in draft.nodes:
                hint = draft.suggest(other, f"Declare it under `{SECTIONS[kind]}`.", found)
                if kind == "channel" and "," in key:
                    hint = f"Write a list: [{key}]."
                found.append(error("manifest", f'no {kind} "{key}".', hint, address, place))
