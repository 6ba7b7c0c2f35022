"""What an environment's file can only tighten: the policy and the change control of those that it extends."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from a2a_iac.findings import Finding, error
from a2a_iac.hosts import is_within
from a2a_iac.manifest.environment import Environment
from a2a_iac.manifest.extends import EnvironmentFile, laid_over, relocated
from a2a_iac.manifest.nodes import Node, mapping, sequence
from a2a_iac.manifest.validate import validated
from a2a_iac.manifest.variables import Scope


def policy_of(file: EnvironmentFile, scope: Scope, found: list[Finding]) -> Node | None:
    """Every file's policy in one; None if no file has any."""
    scopes = [*(each for _, each in _bases(file, scope)), scope]
    policy = None
    for tree, its_scope in zip(file.layers, scopes, strict=True):
        if "policy" in tree.children:
            own = its_scope.render(tree.children["policy"])
            policy = own if policy is None else _tightened(policy, own, found)
    return policy


def loosened_change_control(
    file: EnvironmentFile, scope: Scope, environment: Environment
) -> Iterator[Finding]:
    """It belongs to an instance, so a file that names another instance decides for itself."""
    own = environment.change
    for tree, its_scope in _bases(file, scope):
        keys = {key: tree.children[key] for key in ("instance", "data", "change") if key in tree.children}
        node = relocated(its_scope.render(mapping(keys, tree.place, tree.key_places)), file.folders)
        base = validated(Environment, node, "", tree.place, [])
        if not (base and base.change.required):
            continue
        # Without `data`, each environment has a sandbox of its own.
        other_sandbox = base.instance == "sandbox" and (not base.data or base.data != environment.data)
        if base.instance != environment.instance or other_sandbox:
            continue
        loosened = {
            "required": not own.required,
            "states": not set(own.states) <= set(base.change.states),
            "environment": own.environment != base.change.environment,
        }
        for key in filter(loosened.get, loosened):
            message = f"`change.{key}` loosens what this file inherits from {keys['change'].place}."
            hint = "Change it there: a file can only tighten the change control of an instance."
            yield error("manifest", message, hint, place=file.tree.nearest(("change", key)).place)


def _bases(file: EnvironmentFile, scope: Scope) -> Iterator[tuple[Node, Scope]]:
    """Each as it reads alone, the furthest first. No later file, and no --var, replaces its variables."""
    for tree in accumulate(file.layers[:-1], laid_over):
        yield tree, scope.overruled_by(tree.children.get("vars", Node(None, "")).children)


def _tightened(base: Node, own: Node, found: list[Finding]) -> Node:
    if not isinstance(base.value, dict):
        return own if base.value is None else base
    if not isinstance(own.value, dict):
        return base if own.value is None else own
    children = {key: node for key, node in base.value.items() if node.value is not None}
    for key, node in own.value.items():
        inherited, added = base.listed_at(key), own.listed_at(key)
        if key not in children:
            children[key] = node
        elif key != "hosts":
            children[key] = sequence([*inherited, *added], node.place)
        elif node.value is not None:
            found += [_wider(host, children[key]) for host in added if not _within(host, inherited)]
            children[key] = node
    return mapping(children, own.place, {**base.key_places, **own.key_places})


def _within(host: Node, patterns: Sequence[Node]) -> bool:
    return any(is_within(str(host.value).strip(), str(pattern.value).strip()) for pattern in patterns)


def _wider(host: Node, inherited: Node) -> Finding:
    message = f'"{host.value}" is outside the hosts that this file inherits from {inherited.place}.'
    return error("manifest", message, "Add it there: a file can only narrow them.", place=host.place)
