"""Lay an environment's overrides over the manifests, and declare inline entries under their own kinds."""

from collections.abc import Iterable, Sized
from dataclasses import dataclass, field

from a2a_iac.findings import Finding, did_you_mean, error
from a2a_iac.manifest import limits
from a2a_iac.manifest.files import KINDS, not_a_section
from a2a_iac.manifest.models import INLINE, SECTIONS
from a2a_iac.manifest.nodes import Node, mapping, text
from a2a_iac.manifest.parse import repeated
from a2a_iac.manifest.values import SYNONYMS, boolean, chosen, squeezed

_SECRETS = {"key", "client_secret"}


@dataclass
class Draft:
    """An environment's entries by address, before validation. Settings are entries too."""

    nodes: dict[str, Node] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)
    removed: dict[str, str] = field(default_factory=dict)
    """Entries that an override sets to null, and where."""
    added: set[str] = field(default_factory=set)
    """Entries that only an override declares."""

    def keys(self, kind: str) -> list[str]:
        return [address.partition(".")[2] for address in self.nodes if address.startswith(f"{kind}.")]

    def suggest(self, address: str, otherwise: str, suspects: Sized) -> str:
        if len(suspects) >= limits.SUGGESTIONS:
            return otherwise
        kind, _, key = address.partition(".")
        return did_you_mean(key[:100], (other for other in self.keys(kind) if other != key), otherwise)


def compose(manifests: Node, overrides: Node, found: list[Finding]) -> Draft:
    draft = Draft()
    for section, kind in KINDS.items():
        entries = manifests.children[section]
        for key, node in entries.children.items():
            draft.nodes[f"{kind}.{key}"], draft.places[f"{kind}.{key}"] = node, entries.key_places[key]
    for name, place in overrides.key_places.items():
        if name not in KINDS and name != "stack":
            hint = did_you_mean(SECTIONS.get(name, name), KINDS, f"Use one of {', '.join(KINDS)}.")
            found.append(error("manifest", f'there is no section "{name}" to override.', hint, place=place))
    # In this order, an inline entry can be overridden both where it is written and under its own kind.
    owners = [SECTIONS[kind] for kind in INLINE]
    _override(draft, overrides, owners, found)
    _hoist(draft, found)
    _override(draft, overrides, (section for section in KINDS if section not in owners), found)
    return draft


def _override(draft: Draft, overrides: Node, sections: Iterable[str], found: list[Finding]) -> None:
    for section in sections:
        changes, kind = overrides.children.get(section), KINDS[section]
        if changes is None:
            continue
        if changes.value is None:
            # A section left empty, as when its lines are commented out, must not remove everything.
            if changes.plain:
                draft.removed |= {f"{kind}.{key}": changes.place for key in draft.keys(kind)}
        elif not isinstance(changes.value, dict):
            found.append(not_a_section(section, changes))
        for key, change in changes.children.items():
            address, place = f"{kind}.{key}", changes.key_places[key]
            base = draft.nodes.get(address)
            if base is None and change.value is not None:
                draft.nodes[address], draft.places[address] = change, place
                draft.added.add(address)
            elif base is None:
                if kind != "settings":
                    hint = draft.suggest(address, "Remove this override.", found)
                    found.append(error("manifest", f'no {kind} "{key}" to remove.', hint, address, place))
            elif change.value is None:
                draft.removed[address] = place
            else:
                if kind == "agent":
                    change = _without_partial_alias(base, change, address, found)
                draft.nodes[address] = _merged(base, change)


def _without_partial_alias(base: Node, change: Node, address: str, found: list[Finding]) -> Node:
    """A map over an alias's key would declare a new alias, and silently lose the credential."""
    key, alias = base.text_at("alias"), change.children.get("alias")
    if not (key and alias and isinstance(alias.value, dict)) or alias.value.keys() & {"auth", "existing"}:
        return change
    message = f'its alias is "{key}", which is not written inline, so this would replace it whole.'
    hint = f"Override `aliases.{key}` instead, or add `auth` to declare a new alias."
    found.append(error("manifest", message, hint, address, alias.place))
    return mapping(
        {k: v for k, v in change.children.items() if k != "alias"}, change.place, change.key_places
    )


def _merged(base: Node, change: Node, key: str = "") -> Node:
    if not (isinstance(base.value, dict) and isinstance(change.value, dict)):
        return change
    if key in _SECRETS and any(child.value is not None for child in change.value.values()):
        return change
    if key == "auth" and change.text_at("type") and _auth_type(change) != _auth_type(base):
        return change
    children = dict(base.value)
    for name, child in change.value.items():
        children[name] = _merged(children[name], child, name) if name in children else child
    return mapping(children, base.place, {**base.key_places, **change.key_places})


def _auth_type(auth: Node) -> str:
    word = auth.text_at("type") or ""
    return chosen(word, SYNONYMS) or squeezed(word)


def _hoist(draft: Draft, found: list[Finding]) -> None:
    for owner, node in list(draft.nodes.items()):
        owner_kind, _, key = owner.partition(".")
        references = {}
        for kind in INLINE.get(owner_kind, ()):
            inline = node.children.get(kind)
            if inline is None or not isinstance(inline.value, dict):
                continue
            address, place = f"{kind}.{key}", node.key_places[kind]
            references[kind] = text(key, inline.place)
            if address in draft.nodes:
                found.append(repeated(key, draft.places[address], place, address))
            else:
                draft.nodes[address], draft.places[address] = _inheriting(inline, node), place
        if references:
            draft.nodes[owner] = node._replace(value={**node.children, **references})


def _inheriting(inline: Node, owner: Node) -> Node:
    names = ["moved_from", "release", "protect"]
    # A sys_id names the owner's record alone, and someone else's alias is never adopted.
    if boolean(owner.text_at("adopt")) and not boolean(inline.text_at("existing")):
        names.append("adopt")
    inherited = {name: owner.children[name] for name in names if name in owner.children}
    if not inherited:
        return inline
    own = {name: child for name, child in inline.children.items() if child.value is not None}
    return mapping(inherited | own, inline.place, {**owner.key_places, **inline.key_places})
