"""A node to a model, with pydantic's errors put in the manifest's words and places."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from a2a_iac.findings import Finding, did_you_mean, error
from a2a_iac.kinds import SECTIONS
from a2a_iac.kit.markers import Link, fields_with
from a2a_iac.kit.spec import Model, Secret, models_in
from a2a_iac.kit.values import LiteralSecret, Mistake
from a2a_iac.manifest.nodes import Node

_Model = TypeVar("_Model", bound=Model)

_MAP = ("must be a map of keys.", "Indent its keys under it, with a space after each colon.")
_SHAPES = {
    "string_type": (
        "must be text, not a list or a map.",
        'Give one value, quoted if it has ": " or brackets.',
    ),
    "dict_type": _MAP,
    "model_type": _MAP,
    "model_attributes_type": _MAP,
}


def validated(
    model: type[_Model], node: Node, address: str, place: str, found: list[Finding]
) -> _Model | None:
    """The model, or None with the reasons added to `found`. `place` is that of the entry's key."""
    try:
        return model.model_validate({} if node.value is None else node.data())
    except ValidationError as problem:
        details = problem.errors(include_url=False, include_input=False)
    explained = [(detail, _explain(detail, model, node, place)) for detail in details]
    # A misspelt key is also a missing one, and the first message says it all.
    suggested = {(d["loc"][:-1], f.hint) for d, f in explained if d["type"] == "extra_forbidden"}
    found += (
        replace(finding, address=address)
        for detail, finding in explained
        if detail["type"] != "missing"
        or (detail["loc"][:-1], f'Did you mean "{detail["loc"][-1]}"?') not in suggested
    )
    return None


def _explain(detail: ErrorDetails, model: type[Model], root: Node, start: str) -> Finding:
    path, owner = _follow(model, detail["loc"])
    mistake = detail.get("ctx", {}).get("error")
    if isinstance(mistake, Mistake):
        path += mistake.path
    node, parent = root.nearest(path), root.nearest(path[:-1])
    label = ".".join(step for step in path if isinstance(step, str))
    subject = f"`{label}`" if label else "the entry"
    if detail["type"] == "extra_forbidden":
        key = str(path[-1])
        hint = did_you_mean(key.lower()[:50], owner.model_fields, f"Use {', '.join(owner.model_fields)}.")
        return error("manifest", f'unknown key "{label}".', hint, place=parent.key_places.get(key, start))
    if detail["type"] == "missing":
        field = owner.model_fields[str(path[-1])]
        about = (
            "{env: NAME} or {file: PATH}."
            if Secret in models_in(field.annotation)
            else str(field.description)
        )
        place = parent.place if len(path) > 1 else start
        return error(
            "manifest", f"{subject} is missing.", f"Add it: {about[0].lower()}{about[1:]}", place=place
        )
    if isinstance(node.value, Finding) and not isinstance(mistake, LiteralSecret):
        return node.value
    if isinstance(mistake, Mistake):
        message, hint = mistake.message, mistake.hint
    elif (
        (link := dict(fields_with(owner, Link)).get(label))
        and not link.or_value
        and isinstance(node.value, dict)
    ):
        message = "cannot be written inline here."
        hint = f"Declare it under `{SECTIONS[link.kind].section}`, and give its key."
    else:
        message, hint = _SHAPES.get(detail["type"], (f"is not valid: {detail['msg']}.", "Correct it."))
    return error("manifest", f"{subject} {message}", hint, place=node.place)


def _follow(model: type[Model], location: Sequence[str | int]) -> tuple[list[str | int], type[Model]]:
    """The path without the steps that pydantic adds, and the model that its last key belongs to."""
    path: list[str | int] = []
    owner, inside = model, [model]
    for step in location:
        if len(inside) > 1:
            inside = [m for m in inside if step in get_args(m.model_fields["type"].annotation)]
        elif step != "[key]":
            path.append(step)
            if inside and isinstance(step, str):
                owner = inside[0]
                field = owner.model_fields.get(step)
                inside = list(models_in(field.annotation)) if field else []
    return path, owner
