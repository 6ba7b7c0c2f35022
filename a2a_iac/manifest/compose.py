"""Lay an environment's overrides over the manifests, and declare inline entries under their own kinds."""

from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, field

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.findings import Finding, did_you_mean, error
from a2a_iac.kinds import INLINE, SECTIONS
from a2a_iac.kit.markers import Link, fields_with
from a2a_iac.kit.spec import Model, Secret
from a2a_iac.kit.values import SYNONYMS, boolean, chosen, squeezed
from a2a_iac.manifest import limits
from a2a_iac.manifest.files import not_a_section
from a2a_iac.manifest.nodes import Node, mapping, text
from a2a_iac.manifest.parse import repeated
from a2a_iac.manifest.stack import BY_SECTION, section_for
from a2a_iac.manifest.validate import models_in


def _secret_keys(model: type[Model]) -> Iterator[str]:
    for name, info in model.model_fields.items():
        for inner in models_in(info.annotation):
            yield from [name] if inner is Secret else _secret_keys(inner)


_SECRETS = {name for each in SECTIONS.values() for name in _secret_keys(each.spec)}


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
        return [key_of(address) for address in self.nodes if kind_of(address) == kind]

    def suggest(self, address: str, otherwise: str, suspects: Sized) -> str:
        if len(suspects) >= limits.SUGGESTIONS:
            return otherwise
        kind, _, key = address.partition(".")
        return did_you_mean(key[:100], (other for other in self.keys(kind) if other != key), otherwise)


def compose(manifests: Node, overrides: Node, found: list[Finding]) -> Draft:
    draft = Draft()
    for kind, each in SECTIONS.items():
        entries = manifests.children[each.section]
        for key, node in entries.children.items():
            draft.nodes[f"{kind}.{key}"], draft.places[f"{kind}.{key}"] = node, entries.key_places[key]
    for name, place in overrides.key_places.items():
        if name not in BY_SECTION and name != "stack":
            hint = did_you_mean(section_for(name), BY_SECTION, f"Use one of {', '.join(BY_SECTION)}.")
            found.append(error("manifest", f'there is no section "{name}" to override.', hint, place=place))
    # In this order, an inline entry can be overridden both where it is written and under its own kind.
    _override(draft, overrides, (kind for kind in SECTIONS if kind not in INLINE), found)
    _hoist(draft, found)
    _override(draft, overrides, (kind for kind in SECTIONS if kind in INLINE), found)
    return draft


def _override(draft: Draft, overrides: Node, kinds: Iterable[str], found: list[Finding]) -> None:
    for kind in kinds:
        section = SECTIONS[kind].section
        changes = overrides.children.get(section)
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
                if not SECTIONS[kind].fixed_keys:
                    hint = draft.suggest(address, "Remove this override.", found)
                    found.append(error("manifest", f'no {kind} "{key}" to remove.', hint, address, place))
            elif change.value is None:
                draft.removed[address] = place
            else:
                draft.nodes[address] = _merged(base, _without_partial_entries(base, change, address, found))


def _without_partial_entries(base: Node, change: Node, address: str, found: list[Finding]) -> Node:
    """A map over a key declares a new entry, and so could silently lose the old one's credential."""
    for name, link in fields_with(SECTIONS[kind_of(address)].spec, Link):
        key, inline = base.text_at(name), change.children.get(name)
        if not (link.complete_with and key and inline and isinstance(inline.value, dict)):
            continue
        if inline.value.keys().isdisjoint(link.complete_with):
            message = f'its {name} is "{key}", which is not written inline, so this would replace it whole.'
            hint = (
                f"Override `{SECTIONS[link.kind].section}.{key}` instead, "
                f"or add `{link.complete_with[0]}` to declare a new {link.kind}."
            )
            found.append(error("manifest", message, hint, address, inline.place))
            rest = {other: child for other, child in change.children.items() if other != name}
            change = mapping(rest, change.place, change.key_places)
    return change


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
        for name, link in fields_with(SECTIONS[owner_kind].spec, Link):
            inline = node.children.get(name)
            if not (link.inline and inline and isinstance(inline.value, dict)):
                continue
            address, place = f"{link.kind}.{key}", node.key_places[name]
            references[name] = text(key, inline.place)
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
