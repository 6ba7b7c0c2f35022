"""Which entries refer to which, and so which are left out of an environment.

This reads nodes, not models: an entry that is absent here need not be valid here.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.findings import Finding, did_you_mean, error
from a2a_iac.kinds import SECTIONS
from a2a_iac.kit.markers import Link, fields_with, is_key
from a2a_iac.manifest.compose import Draft

References = Mapping[str, Mapping[str, str]]
"""For each address, the addresses that it refers to and where it does."""
_BESIDE_VALUES = {
    link.kind for each in SECTIONS.values() for _, link in fields_with(each.spec, Link) if link.or_value
}


def references(draft: Draft) -> References:
    return {
        address: {
            f"{link.kind}.{item.value}": item.place
            for key, link in fields_with(SECTIONS[kind_of(address)].spec, Link)
            for item in node.listed_at(key)
            if isinstance(item.value, str) and item.value.strip()
            if not link.or_value or (item is node.children[key] and is_key(item.value))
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
        if listed and listed.value is not None and SECTIONS[kind_of(address)].stands_alone:
            names = [item.value for item in node.listed_at("environments")]
            # A list that is not all names keeps its entry, so that validation reports it.
            if env not in names and all(isinstance(name, str) for name in names):
                left_out.add(address)
    used_by = users(refers)
    # Users come after what they use, so going backwards settles them first.
    for kind, section in reversed(SECTIONS.items()):
        for address in (f"{kind}.{key}" for key in draft.keys(kind)):
            if not section.stands_alone and address in used_by and left_out.issuperset(used_by[address]):
                left_out.add(address)
    return left_out


def unknown_environments(draft: Draft, known: Collection[str]) -> Iterator[Finding]:
    for address, node in draft.nodes.items():
        if not SECTIONS[kind_of(address)].stands_alone:
            continue
        for item in node.listed_at("environments"):
            if isinstance(item.value, str) and item.value not in known:
                otherwise = f"List some of {', '.join(known)} in brackets, or add its file to environments/."
                hint = did_you_mean(item.value.lower()[:100], known, otherwise)
                if "," in item.value:
                    hint = f"Write a list: [{item.value}]."
                yield error("manifest", f'no environment "{item.value}".', hint, address, item.place)


def check_references(draft: Draft, refers: References, left_out: set[str], found: list[Finding]) -> None:
    for address, needed in refers.items():
        if address in left_out:
            continue
        for other, place in needed.items():
            kind, key = kind_of(other), key_of(other)
            if other in draft.removed:
                message = f'{kind} "{key}" is removed by the override at {draft.removed[other]}.'
                found.append(error("manifest", message, "Keep it, or override this too.", address, place))
            elif other in left_out and SECTIONS[kind].stands_alone:
                message = f'{kind} "{key}" is not in this environment.'
                hint = "Give both the same `environments`, or override this list here."
                found.append(error("manifest", message, hint, address, place))
            elif other not in draft.nodes:
                hint = draft.suggest(other, f"Declare it under `{SECTIONS[kind].section}`.", found)
                if "," in key:
                    hint = f"Write a list: [{key}]."
                message = f'no {kind} "{key}".'
                # Where a credential may be written too, what does not read as a word may be a pasted secret.
                if kind in _BESIDE_VALUES and not re.fullmatch(r"[a-z_-]{1,20}", key):
                    message = f"no {kind} has that key."
                found.append(error("manifest", message, hint, address, place))
