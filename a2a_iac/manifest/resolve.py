"""The manifests and one environment file, to a Project. Each step goes on past errors, to report them all."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from a2a_iac.findings import Finding, error
from a2a_iac.manifest.checks import check
from a2a_iac.manifest.compose import Draft, compose
from a2a_iac.manifest.files import Source
from a2a_iac.manifest.models import MODELS, SECTIONS, Entry, Environment, Model, Settings, Stack
from a2a_iac.manifest.nodes import Node, mapping
from a2a_iac.manifest.policy import judge_of
from a2a_iac.manifest.project import Project, Target
from a2a_iac.manifest.references import absent, check_references, references, unknown_environments
from a2a_iac.manifest.validate import validated
from a2a_iac.manifest.values import KEY, Name
from a2a_iac.manifest.variables import Scope


class _Owner(Model):
    """Validating a Stack instead would build the validator of every kind, used or not."""

    stack: Name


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
        check_references(draft, refers, left_out, found)
    else:
        left_out |= draft.added

    sections: dict[str, Any] = {section: {} for section in SECTIONS.values()}
    dormant = {}
    for address in draft.nodes:
        kind, _, key = address.partition(".")
        if kind == "settings":
            continue
        if not KEY.fullmatch(key):
            hint = "Use only letters, digits, `_`, `-` and `.`; `name` takes any text."
            found.append(error("manifest", f'"{key}" cannot be a key.', hint, address, draft.places[address]))
        if address in left_out:
            dormant[address] = _dormant(draft, address, found)
        elif entry := _entry(draft, address, found):
            sections[SECTIONS[kind]][key] = entry

    owner = _owner(tree, overrides, manifests.whole, found)
    present = [address for address in draft.nodes if address not in left_out]
    project = Project(
        Target(root, name, environment),
        Stack.model_construct(stack=owner, settings=_settings(draft, found), **sections),
        absent=dormant,
        needs={address: tuple(refers[address]) for address in present if not address.startswith("settings.")},
        places=draft.places,
        findings=(),
    )
    found = judge_of(project)([*found, *check(project, draft)])
    return replace(project, findings=tuple(found))


def _entry(draft: Draft, address: str, found: list[Finding]) -> Entry | None:
    kind, _, key = address.partition(".")
    node, place, model = draft.nodes[address], draft.places[address], MODELS[kind]
    if address in draft.added and isinstance(node.value, dict):
        missing = [
            name for name, f in model.model_fields.items() if f.is_required() and name not in node.value
        ]
        if missing:
            message = f'no {kind} "{key}" to override, and a new one needs {", ".join(missing)}.'
            hint = draft.suggest(address, "Declare it in the manifests, or in full here.", found)
            found.append(error("manifest", message, hint, address, place))
            return None
    return validated(model, node, address, place, found)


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


def _settings(draft: Draft, found: list[Finding]) -> Settings:
    values: dict[str, Any] = {}
    for key in draft.keys("settings"):
        address = f"settings.{key}"
        if address not in draft.removed:
            place = draft.places[address]
            one = validated(
                Settings, mapping({key: draft.nodes[address]}, place, {key: place}), address, place, found
            )
            values |= {name: getattr(one, name) for name in one.model_fields_set} if one else {}
    return Settings.model_construct(**values)


def _owner(tree: Node, overrides: Node, whole: bool, found: list[Finding]) -> str:
    node = overrides.children.get("stack") or tree.children.get("stack")
    if node is None or node.value is None:
        if whole:
            hint = "Add `stack: NAME` to one file. It marks the records that these manifests own."
            found.append(error("manifest", "no file declares the stack.", hint, place=tree.place))
        return ""
    owner = validated(_Owner, mapping({"stack": node}, node.place, {}), "", node.place, found)
    return owner.stack if owner else ""
