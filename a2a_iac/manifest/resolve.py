"""The manifests and one environment file, to a Project. Each step goes on past errors, to report them all."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.findings import Finding, error
from a2a_iac.kinds import SECTIONS
from a2a_iac.kit.spec import Entry
from a2a_iac.kit.values import KEY
from a2a_iac.manifest.checks import check
from a2a_iac.manifest.compose import Draft, compose
from a2a_iac.manifest.environment import Environment
from a2a_iac.manifest.files import Source
from a2a_iac.manifest.nodes import Node, mapping
from a2a_iac.manifest.project import Project, Target
from a2a_iac.manifest.references import (
    absent,
    check_references,
    misspelt_overrides,
    references,
    unknown_environments,
)
from a2a_iac.manifest.stack import Header
from a2a_iac.manifest.validate import validated
from a2a_iac.manifest.variables import Scope


def scope_of(name: str, file: Source, variables: Mapping[str, str]) -> Scope:
    declared = file.tree.children.get("vars")
    return Scope(name, declared.children if declared else {}, variables)


def resolve_environment(file: Source, scope: Scope, found: list[Finding]) -> Environment | None:
    tree = file.tree
    # Variables and overrides are rendered where they are used, since not every command uses them.
    own = {
        key: node if key in ("vars", "overrides") else scope.render(node)
        for key, node in tree.children.items()
    }
    environment = validated(Environment, mapping(own, tree.place, tree.key_places), "", tree.place, found)
    if environment and environment.auth is None and environment.instance != "sandbox":
        hint = "Add it, such as `auth: {type: basic, username: NAME, password: {env: SN_PASSWORD}}`."
        found.append(error("manifest", "`auth` is missing.", hint, place=own["instance"].place))
    return environment


def resolve(
    root: Path,
    name: str,
    manifests: Source,
    file: Source,
    variables: Mapping[str, str],
    environments: Collection[str],
) -> Project:
    """Unlike a loaded project, this one has errors among its findings, and is of no use if there are any."""
    found: list[Finding] = []
    scope = scope_of(name, file, variables)
    # With the instance unknown, the sandbox stands in: it is the one that adds no errors of its own.
    environment = resolve_environment(file, scope, found) or Environment.model_construct(instance="sandbox")
    tree = scope.render(manifests.tree)
    overrides = file.tree.children.get("overrides", Node(None, ""))
    overrides = scope.render(overrides) if overrides.children else Node(None, "")
    about_overrides: list[Finding] = []
    draft = compose(tree, overrides, about_overrides)
    refers = references(draft)
    left_out = absent(draft, refers, name)
    found += unknown_environments(draft, environments)
    if manifests.whole:
        found += about_overrides
        left_out |= misspelt_overrides(draft, refers, found)
        check_references(draft, refers, left_out, found)
    else:
        left_out |= draft.added

    entries: dict[str, Entry] = {}
    dormant = {}
    for address in draft.nodes:
        fixed_keys, key = SECTIONS[kind_of(address)].fixed_keys, key_of(address)
        if not (fixed_keys or KEY.fullmatch(key)):
            hint = "Use only letters, digits, `_`, `-` and `.`; `name` takes any text."
            found.append(error("manifest", f'"{key}" cannot be a key.', hint, address, draft.places[address]))
        if address not in left_out:
            if entry := _entry(draft, address, found):
                entries |= {address: entry, **entry.implied()}
        elif not fixed_keys:
            dormant[address] = _dormant(draft, address, found)
    order = list(SECTIONS)
    entries = dict(sorted(entries.items(), key=lambda item: order.index(item[1].kind)))
    owner = _owner(tree, overrides, manifests.whole, found)
    project = Project(Target(root, name, environment), owner, entries, dormant, draft.places)
    return replace(project, findings=tuple(project.judge()([*found, *check(project, draft)])))


def _entry(draft: Draft, address: str, found: list[Finding]) -> Entry | None:
    section, key = SECTIONS[kind_of(address)], key_of(address)
    node, place = draft.nodes[address], draft.places[address]
    if section.fixed_keys is None:
        return validated(section.spec, node, address, place, found)
    alone = validated(section.fixed_keys, mapping({key: node}, place, {key: place}), address, place, found)
    value = getattr(alone, key, None)
    return None if value is None else section.spec.model_construct(name=key, value=value)


def _dormant(draft: Draft, address: str, found: list[Finding]) -> Entry:
    """What still matters about an absent entry: where its records are, and whether they may be deleted."""
    node = draft.nodes[address]
    kept = {
        key: child
        for key, child in node.children.items()
        if key in ("moved_from", "protect", "release") and not isinstance(child.value, Finding)
    }
    entry = validated(Entry, node._replace(value=kept), address, node.place, found) if kept else None
    return entry or Entry.model_construct()


def _owner(tree: Node, overrides: Node, whole: bool, found: list[Finding]) -> str:
    node = overrides.children.get("stack") or tree.children.get("stack")
    if node is None or node.value is None:
        if whole:
            hint = "Add `stack: NAME` to one file. It marks the records that these manifests own."
            found.append(error("manifest", "no file declares the stack.", hint, place=tree.place))
        return ""
    owner = validated(Header, mapping({"stack": node}, node.place, {}), "", node.place, found)
    return owner.stack if owner else ""
