"""Lay entries over their defaults and overrides over both, and declare inline entries under their kinds."""

from collections.abc import Iterable, Sized
from dataclasses import dataclass, field

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.findings import Finding, did_you_mean, error
from a2a_iac.kinds import INLINE, SECTIONS
from a2a_iac.kit.markers import Link, fields_with
from a2a_iac.kit.values import boolean
from a2a_iac.manifest import limits
from a2a_iac.manifest.files import not_a_section
from a2a_iac.manifest.merge import merged, without_blanks
from a2a_iac.manifest.nodes import Node, mapping, text
from a2a_iac.manifest.parse import repeated
from a2a_iac.manifest.stack import BY_SECTION, section_for
from a2a_iac.manifest.variables import Scope


@dataclass
class Draft:
    """An environment's entries by address, before validation. Settings are entries too."""

    nodes: dict[str, Node] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)
    removed: dict[str, str] = field(default_factory=dict)
    """Entries that an override sets to null, and where."""
    added: dict[str, Node] = field(default_factory=dict)
    """Entries that only an override declares, as it has them."""
    defaults: dict[str, Node] = field(default_factory=dict)
    """By section, and not rendered yet: that takes an entry's key."""

    def keys(self, kind: str) -> list[str]:
        return [key_of(address) for address in self.nodes if kind_of(address) == kind]

    def suggest(self, address: str, otherwise: str, suspects: Sized) -> str:
        if len(suspects) >= limits.SUGGESTIONS:
            return otherwise
        kind, _, key = address.partition(".")
        return did_you_mean(key[:100], (other for other in self.keys(kind) if other != key), otherwise)


def compose(manifests: Node, overrides: Node, scope: Scope, found: list[Finding]) -> Draft:
    draft = Draft(defaults=_defaults(manifests, overrides, found))
    for kind, each in SECTIONS.items():
        entries = manifests.children[each.section]
        for key, node in entries.children.items():
            address = f"{kind}.{key}"
            draft.nodes[address], draft.places[address] = (
                scope.render_entry(node, key),
                entries.key_places[key],
            )
    for name, place in overrides.key_places.items():
        if name not in (*BY_SECTION, "stack", "defaults"):
            hint = did_you_mean(section_for(name), BY_SECTION, f"Use one of {', '.join(BY_SECTION)}.")
            found.append(error("manifest", f'there is no section "{name}" to override.', hint, place=place))
    # In this order, an inline entry can be overridden both where it is written and under its own kind.
    _complete(draft, overrides, [kind for kind in SECTIONS if kind not in INLINE], scope, found)
    _hoist(draft, found)
    _complete(draft, overrides, [kind for kind in SECTIONS if kind in INLINE], scope, found)
    return draft


def _defaults(manifests: Node, overrides: Node, found: list[Finding]) -> dict[str, Node]:
    tree = manifests.children["defaults"]
    if (change := overrides.children.get("defaults")) and (change.value is not None or change.plain):
        tree = merged(tree, change)
    if not isinstance(tree.value, dict | None):
        found.append(not_a_section("defaults", tree))
    known = [name for name, each in BY_SECTION.items() if not each.fixed_keys]
    for name, node in tree.children.items():
        if name not in known:
            hint = did_you_mean(section_for(name), known, f"Use one of {', '.join(known)}.")
            message = f'there is no section "{name}" to give defaults to.'
            found.append(error("manifest", message, hint, place=tree.key_places[name]))
        elif not isinstance(node.value, dict | None):
            hint = "Write the keys that each entry is to have."
            found.append(
                error("manifest", f"`defaults.{name}` must be a map of keys.", hint, place=node.place)
            )
    return {name: node for name, node in tree.children.items() if name in known and node.children}


def _complete(draft: Draft, overrides: Node, kinds: list[str], scope: Scope, found: list[Finding]) -> None:
    for address in [address for address in draft.nodes if kind_of(address) in kinds]:
        _add_defaults(draft, address, scope, found)
    _override(draft, overrides, kinds, scope, found)


def _add_defaults(draft: Draft, address: str, scope: Scope, found: list[Finding]) -> None:
    defaults, node = draft.defaults.get(SECTIONS[kind_of(address)].section), draft.nodes[address]
    if defaults is None:
        return
    base = scope.render_for(defaults, key_of(address))
    if node.value is not None:
        base = merged(base, _without_partial_entries(base, without_blanks(node), address, found))
    draft.nodes[address] = base._replace(place=node.place)


def _override(
    draft: Draft, overrides: Node, kinds: Iterable[str], scope: Scope, found: list[Finding]
) -> None:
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
                draft.added[address] = change
                _add_defaults(draft, address, scope, found)
            elif base is None:
                if not SECTIONS[kind].fixed_keys:
                    hint = draft.suggest(address, "Remove this override.", found)
                    found.append(error("manifest", f'no {kind} "{key}" to remove.', hint, address, place))
            elif change.value is None:
                draft.removed[address] = place
            else:
                draft.nodes[address] = merged(base, _without_partial_entries(base, change, address, found))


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
