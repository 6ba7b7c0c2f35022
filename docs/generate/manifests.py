"""The tables of the manifest reference, from the models."""

import json
from collections.abc import Iterable
from typing import Any

from a2a_iac.kinds import SECTIONS
from a2a_iac.kit.spec import Entry
from a2a_iac.kit.values import CODES
from a2a_iac.manifest import limits
from a2a_iac.manifest.environment import Environment
from a2a_iac.manifest.expressions import FILTERS, METHODS
from a2a_iac.manifest.schema import Schema, choices_of, strict_schema
from a2a_iac.manifest.stack import Stack


def reference_page() -> str:
    """Markdown tables of every key, and of the limits."""
    stack, environment = strict_schema(Stack), strict_schema(Environment)
    models = environment["$defs"] | stack["$defs"]
    fixed = [each.fixed_keys.__name__ for each in SECTIONS.values() if each.fixed_keys]
    kinds = [each.spec.__name__ for each in SECTIONS.values() if not each.fixed_keys]
    parts = [name for name in stack["$defs"] if name not in (*kinds, *fixed, "Entry")]
    own = [name for name in environment["$defs"] if name not in stack["$defs"]]
    return "\n".join(
        [
            _table("## Manifest files", stack | {"description": "Each file may hold any of these sections."}),
            *(_table(f"### {name}", models[name]) for name in fixed),
            _table("### Keys of every kind", models["Entry"]),
            *(_table(f"### {name}", models[name], Entry.model_fields) for name in kinds),
            "## Parts of entries\n",
            *(_table(f"### {name}", models[name]) for name in parts),
            _table("## Environment files", environment),
            *(_table(f"### {name}", models[name]) for name in own),
            f"## Finding codes\n\n`ignore` and `policy.forbid` take {_code(CODES)}.\n",
            "## Limits\n\n| What | At most |\n|---|---|",
            *(f"| {what} | {limit} |" for what, limit in limits.DESCRIBED.items()),
            f"\nTemplates have no statements but `if` and `raw`. Their filters are {_code(FILTERS)}.",
            f"Their methods are {_code(METHODS)}.\n",
        ]
    )


def _table(heading: str, model: Schema, without: Iterable[str] = ()) -> str:
    rows = [
        heading,
        "",
        model["description"],
        "",
        "| Key | Type | Default | Description |",
        "|---|---|---|---|",
    ]
    # A key that belongs to one `type` is described in that type's own table.
    options = model["properties"].get("type", {}).get("anyOf", [])
    types = tuple(f"`{choice}`: " for option in options for choice in choices_of(option))
    typed = [name for name, field in model["properties"].items() if field["description"].startswith(types)]
    for name, field in model["properties"].items():
        if name not in (*without, *typed):
            default = field.get("default")
            if isinstance(default, dict):
                default = default.get("type")
            shown = "" if default in (None, "", []) else _code([default])
            shown = "required" if name in model.get("required", ()) else shown
            rows.append(f"| `{name}` | {_type(field)} | {shown} | {field['description']} |")
    if typed:
        rows.append(
            "\nIt also takes the keys of its `type`, listed under [parts of entries](#parts-of-entries)."
        )
    return "\n".join([*rows, ""])


def _type(field: Schema) -> str:
    if options := field.get("anyOf") or field.get("oneOf"):
        return " or ".join(_type(option) for option in options if option != {"type": "null"})
    if "$ref" in field:
        name = field["$ref"].removeprefix("#/$defs/")
        return f"[{name}](#{name.lower()})"
    if choices := choices_of(field):
        return "[code](#finding-codes)" if choices == list(CODES) else _code(choices)
    if field["type"] == "array":
        return f"list of {_type(field['items'])}"
    if field["type"] == "object":
        values = field["additionalProperties"]
        return "map" if values is True else f"map of {_type(values)}"
    return "text" if field["type"] == "string" else str(field["type"])


def _code(values: Iterable[Any]) -> str:
    return ", ".join(f"`{value if isinstance(value, str) else json.dumps(value)}`" for value in values)
