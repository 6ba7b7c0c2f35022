"""The manifests and one environment file, to a Project. Each step goes on past errors, to report them all."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from a2a_iac.addresses import key_of, kind_of
from a2a_iac.findings import Finding, error, errors
from a2a_iac.kinds import SECTIONS
from a2a_iac.kit.spec import ABSENT_KEYS, Absent, Entry
from a2a_iac.kit.values import KEY
from a2a_iac.manifest.checks import check
from a2a_iac.manifest.compose import Draft, compose
from a2a_iac.manifest.environment import Environment
from a2a_iac.manifest.extends import EnvironmentFile, relocated
from a2a_iac.manifest.files import Source
from a2a_iac.manifest.inherited import loosened_change_control, policy_of
from a2a_iac.manifest.nodes import Node, mapping
from a2a_iac.manifest.project import Project, Target
from a2a_iac.manifest.references import (
    absent,
    check_references,
    references,
    unknown_environments,
)
from a2a_iac.manifest.stack import BY_SECTION, Header
from a2a_iac.manifest.typos import misspelt_overrides, misspelt_removals, misspelt_variables
from a2a_iac.manifest.validate import validated
from a2a_iac.manifest.variables import Scope
from a2a_iac.policy.sign_ins import SignInSecret
from a2a_iac.policy.spec import Policy


def scope_of(name: str, sources: Sequence[Source], variables: Mapping[str, str]) -> Scope:
    """The variables of a later source win."""
    declared = [source.tree.children["vars"] for source in sources if "vars" in source.tree.children]
    return Scope(name, {key: node for each in declared for key, node in each.children.items()}, variables)


def resolve_environment(file: EnvironmentFile, scope: Scope, found: list[Finding]) -> Environment | None:
    tree = file.tree
    # Variables and overrides are rendered where they are used, since not every command uses them.
    own = {
        key: node if key in ("vars", "overrides") else relocated(scope.render(node), file.folders, (key,))
        for key, node in tree.children.items()
    }
    if policy := policy_of(file, scope, found):
        own["policy"] = policy
    environment = validated(Environment, mapping(own, tree.place, tree.key_places), "", tree.place, found)
    if environment and environment.auth is None and environment.instance != "sandbox":
        hint = "Add it, such as `auth: {type: basic, username: NAME, password: {env: SN_PASSWORD}}`."
        found.append(error("manifest", "`auth` is missing.", hint, place=own["instance"].place))
    if environment:
        found += loosened_change_control(file, scope, environment)
    return environment


def resolve(
    root: Path,
    name: str,
    manifests: Source,
    file: EnvironmentFile,
    variables: Mapping[str, str],
    environments: Collection[str],
    imposed: Policy,
    sign_ins: tuple[SignInSecret, ...],
) -> Project:
    """Unlike a loaded project, this one has errors among its findings, and is of no use if there are any."""
    found: list[Finding] = []
    scope = scope_of(name, [manifests, file], variables)
    # With the instance unknown, the sandbox stands in: it is the one that adds no errors of its own.
    environment = resolve_environment(file, scope, found) or Environment.model_construct(instance="sandbox")
    overrides = _overrides(file, scope)
    about_overrides = list(misspelt_removals(overrides))
    draft = compose(manifests.tree, overrides, scope, about_overrides)
    draft.nodes = {address: relocated(node, file.folders) for address, node in draft.nodes.items()}
    refers = references(draft)
    left_out = absent(draft, refers, name)
    found += unknown_environments(draft, environments)
    if manifests.whole:
        found += about_overrides
        left_out |= misspelt_overrides(draft, refers, left_out, found)
        check_references(draft, refers, left_out, found)
    else:
        left_out |= draft.added.keys()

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
    if manifests.whole and not found:
        found += misspelt_variables(manifests.tree, file.tree, scope.asked)
    order = list(SECTIONS)
    entries = dict(sorted(entries.items(), key=lambda item: order.index(item[1].kind)))
    owner = resolve_stack(manifests, file, scope, found)
    project = Project(
        Target(root, name, environment, imposed, sign_ins), owner, entries, dormant, draft.places, draft.nodes
    )
    findings = tuple(project.judge()([*found, *check(project, draft)]))
    origins = {each.place: scope.origins(each.place) for each in errors(findings)}
    return replace(project, findings=findings, origins=origins)


def _overrides(file: Source, scope: Scope) -> Node:
    tree = file.tree.children.get("overrides", Node(None, ""))
    sections = {}
    for name, node in tree.children.items():
        if name in BY_SECTION and node.children:
            entries = {key: scope.render_entry(entry, key) for key, entry in node.children.items()}
            sections[name] = node._replace(value=entries)
        else:
            sections[name] = node if name == "defaults" else scope.render(node)
    return tree._replace(value=sections)


def _entry(draft: Draft, address: str, found: list[Finding]) -> Entry | None:
    section, key = SECTIONS[kind_of(address)], key_of(address)
    node, place = draft.nodes[address], draft.places[address]
    if section.fixed_keys is None:
        return validated(section.spec, node, address, place, found)
    alone = validated(section.fixed_keys, mapping({key: node}, place, {key: place}), address, place, found)
    value = getattr(alone, key, None)
    return None if value is None else section.spec.model_construct(name=key, value=value)


def _dormant(draft: Draft, address: str, found: list[Finding]) -> Entry:
    node = draft.nodes[address]
    kept = {
        key: child
        for key, child in node.children.items()
        if key in ABSENT_KEYS and not isinstance(child.value, Finding)
    }
    entry = validated(Absent, node._replace(value=kept), address, node.place, found) if kept else None
    return entry or Absent.model_construct()


def resolve_stack(manifests: Source, file: Source, scope: Scope, found: list[Finding]) -> str:
    """The stack's name in one environment; empty if it has no valid one."""
    tree, overrides = manifests.tree, file.tree.children.get("overrides", Node(None, ""))
    written = overrides.children.get("stack") or tree.children.get("stack")
    node = scope.render(written) if written else None
    if node is None or node.value is None:
        if manifests.whole:
            hint = "Add `stack: NAME` to one file. It marks the records that these manifests own."
            found.append(error("manifest", "no file declares the stack.", hint, place=tree.place))
        return ""
    owner = validated(Header, mapping({"stack": node}, node.place, {}), "", node.place, found)
    return owner.stack if owner else ""
