"""Lay one node over another: maps merge, and anything else replaces."""

from collections.abc import Iterator

from a2a_iac.kinds import SECTIONS
from a2a_iac.kit.spec import Model, Secret, models_in
from a2a_iac.kit.values import SYNONYMS, chosen, squeezed
from a2a_iac.manifest.environment import Environment
from a2a_iac.manifest.nodes import Node, mapping


def _secret_keys(model: type[Model]) -> Iterator[str]:
    for name, info in model.model_fields.items():
        for inner in models_in(info.annotation):
            yield from [name] if inner is Secret else _secret_keys(inner)


_MODELS: list[type[Model]] = [Environment, *(each.spec for each in SECTIONS.values())]
SECRET_KEYS = {name for model in _MODELS for name in _secret_keys(model)}


def merged(base: Node, change: Node, key: str = "") -> Node:
    """A secret, and a credential of another type, replace too: half of each would be neither."""
    if not (isinstance(base.value, dict) and isinstance(change.value, dict)):
        return change
    names_source = change.value.keys() <= Secret.model_fields.keys()
    if (
        key in SECRET_KEYS
        and names_source
        and any(child.value is not None for child in change.value.values())
    ):
        return change
    if key == "auth" and change.text_at("type") and _auth_type(change) != _auth_type(base):
        return change
    children = dict(base.value)
    for name, child in change.value.items():
        children[name] = merged(children[name], child, name) if name in children else child
    return mapping(children, base.place, {**base.key_places, **change.key_places})


def without_blanks(node: Node) -> Node:
    """A key whose lines are commented out must not remove what it inherits. `null` does."""
    if not isinstance(node.value, dict):
        return node
    kept = {k: without_blanks(v) for k, v in node.value.items() if v.value is not None or v.plain}
    return node._replace(value=kept)


def _auth_type(auth: Node) -> str:
    word = auth.text_at("type") or ""
    return chosen(word, SYNONYMS) or squeezed(word)
