"""The JSON Schema for editors, made from the models."""

import json
import re
from collections.abc import Iterable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from a2a_iac.kinds import SECTIONS
from a2a_iac.kit.markers import Link, fields_with
from a2a_iac.kit.spec import Entry, Model
from a2a_iac.kit.values import BOOLEANS, CODES, KEY, SYNONYMS
from a2a_iac.manifest.environment import Environment
from a2a_iac.manifest.stack import BY_SECTION, Stack

Schema = dict[str, Any]

_REF = "#/$defs/"
_TEMPLATE = {"type": "string", "pattern": r"\{[{%#]"}
_NULL = {"type": "null"}


class _Generator(GenerateJsonSchema):
    def encode_default(self, dft: Any) -> Any:
        # Before 2.14, pydantic crashes on a default whose model is not built yet. Dumping builds it.
        return super().encode_default(dft.model_dump(mode="json") if isinstance(dft, Model) else dft)


def json_schema(environment: bool = False) -> Schema:
    """For one manifest file, or one environment file, with every form that the loader accepts."""
    strict = strict_schema(Environment if environment else Stack)
    definitions = {name: _object(model) for name, model in strict.pop("$defs").items()}
    schema = _object(strict)
    del definitions[Entry.__name__]
    definitions["Secret"] |= {"minProperties": 1}
    definitions["Flag"] = {"anyOf": [{"type": "boolean"}, _spellings(BOOLEANS)]}
    definitions["Code"] = {"anyOf": [{"enum": list(CODES)}, _spellings(CODES)]}
    # A file that extends another, or is extended, need not be whole. Nor need an entry that has defaults.
    del schema["required"]
    for each in SECTIONS.values():
        definitions.get(each.spec.__name__, {}).pop("required", None)
    if environment:
        partial = {"type": ["object", "string", "null"]}
        schema["properties"]["overrides"]["anyOf"][0] = {
            "type": "object",
            "properties": {
                name: partial | {"description": Stack.model_fields[name].description}
                for name in (*BY_SECTION, "stack", "defaults")
            },
            "additionalProperties": False,
        }
    else:
        schema["properties"]["defaults"]["anyOf"][0] = {
            "type": "object",
            "properties": {
                name: {"anyOf": [{"$ref": _REF + each.spec.__name__}, _NULL]}
                for name, each in BY_SECTION.items()
                if not each.fixed_keys
            },
            "additionalProperties": False,
        }
        for section in (each.section for each in SECTIONS.values() if not each.fixed_keys):
            schema["properties"][section]["anyOf"][0]["propertyNames"] = {"pattern": f"^{KEY.pattern}$"}
    return schema | {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "a2a-iac environment" if environment else "a2a-iac manifest",
        "description": Environment.__doc__ if environment else "One file of a stack's manifests.",
        # An empty file is valid too.
        "type": "object" if environment else ["object", "null"],
        "patternProperties": {"^x-": {"description": "Ignored: a home for anchors."}},
        "$defs": definitions,
    }


def strict_schema(model: type[Model]) -> Schema:
    """Pydantic's schema, with what the loader knows and the annotations do not say."""
    schema = model.model_json_schema(schema_generator=_Generator)
    definitions = schema["$defs"]
    definitions[Entry.__name__] = Entry.model_json_schema()
    for definition in definitions.values():
        for name in definition["properties"].keys() & {"ignore", "forbid"}:
            definition["properties"][name]["items"] = {"enum": list(CODES)}
    for owner in (each.spec for each in SECTIONS.values() if each.spec.__name__ in definitions):
        properties = definitions[owner.__name__]["properties"]
        for name, link in fields_with(owner, Link):
            if link.or_value:
                about = {key: properties[name].pop(key) for key in ("description", "default")}
                properties[name] = {"anyOf": [properties[name], {"type": "string"}], **about}
            if link.inline:
                forms = [{"type": "string"}, {"$ref": _REF + SECTIONS[link.kind].spec.__name__}]
                properties[name] = {"anyOf": forms, "description": properties[name]["description"]}
    return schema


def _object(model: Schema) -> Schema:
    properties = {
        name: {key: field[key] for key in ("description", "default") if field.get(key) is not None}
        | _lenient(field, nullable=name not in model.get("required", ()))
        for name, field in model["properties"].items()
    }
    return {key: value for key, value in model.items() if key != "title"} | {"properties": properties}


def _lenient(field: Schema, nullable: bool = True) -> Schema:
    return {"anyOf": [*_forms(field), _TEMPLATE, *([_NULL] if nullable else [])]}


def _forms(field: Schema) -> list[Schema]:
    if "anyOf" in field:
        return [form for option in field["anyOf"] if option != _NULL for form in _forms(option)]
    if "oneOf" in field:
        return [*field["oneOf"], _spellings(["none", *field["discriminator"]["mapping"]])]
    if "$ref" in field:
        return [{"$ref": field["$ref"]}]
    if choices_of(field) == list(CODES):
        return [{"$ref": f"{_REF}Code"}]
    if choices := choices_of(field):
        words = ["false", "no", "off", "none"] if choices[0] is False else map(str, choices)
        return [{"enum": choices}, _spellings(words)]
    match field.get("type"):
        case "boolean":
            return [{"$ref": f"{_REF}Flag"}]
        case "string":
            # An editor reads `1.10` and `true` as a number and a boolean. The loader keeps their text.
            return [{"type": ["string", "number", "boolean"]}]
        case "number":
            return [{"type": "number"}, {"type": "string", "pattern": "^[0-9.]+$"}]
        case "integer":
            return [{"type": "integer"}, {"type": "string", "pattern": "^-?[0-9]+$"}]
        case "array":
            return [{"type": "array", "items": _lenient(field["items"])}, *_forms(field["items"])]
    values = field["additionalProperties"]
    return [{"type": "object", "additionalProperties": values is True or _lenient(values)}]


def choices_of(field: Schema) -> list[Any]:
    return [field["const"]] if "const" in field else list(field.get("enum", []))


def _spellings(choices: Iterable[str]) -> Schema:
    """JSON Schema's patterns have no flag to ignore case."""
    words = [word for choice in choices for word in (re.sub("[_-]", "", choice), *SYNONYMS.get(choice, ()))]
    cased = ([f"[{c}{c.upper()}]" if c.isalpha() else c for c in word] for word in words)
    return {"type": "string", "pattern": f"^({'|'.join('[ _.-]*'.join(word) for word in cased)})$"}


def schema_text(*, environment: bool = False) -> str:
    return json.dumps(json_schema(environment), indent=2) + "\n"
