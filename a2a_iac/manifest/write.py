"""Write manifests as a person would, such that loading them gives the same values back."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

from a2a_iac.kit.spec import Template, as_data
from a2a_iac.manifest.stack import Header

_FLOW_WIDTH = 72
_TAG = "tag:yaml.org,2002:"


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def choose_scalar_style(self) -> str:
        style: str = super().choose_scalar_style()
        value = getattr(self.event, "value", "")
        return '"' if style == "'" and not re.search(r'["\\]', value) else style


def dump(data: Mapping[str, Any]) -> str:
    """YAML in which Jinja's syntax is escaped, so that text from a card or an instance is never rendered."""
    text, spaced = "", False
    for key, value in data.items():
        node = yaml.MappingNode(f"{_TAG}map", [(_scalar(key), _node(value, 1))], flow_style=False)
        section = yaml.serialize(node, Dumper=_Dumper, allow_unicode=True, width=2**30)
        long = section.count("\n") > 1
        text += ("\n" if text and (long or spaced) else "") + section
        spaced = long
    return text


def plain(stack: Header) -> dict[str, Any]:
    """The stack as plain values, without those that are defaults."""
    return {"version": stack.version, **as_data(stack)}


def _node(value: Any, depth: int) -> yaml.Node:
    if isinstance(value, Mapping):
        pairs = [(_scalar(str(key)), _node(child, depth + 1)) for key, child in value.items()]
        # Sections and their entries take a line a key, which keeps later diffs small. A secret never does.
        small = depth > 2 or (len(value) == 1 and value.keys() <= {"env", "file", "keep"} and depth > 1)
        return yaml.MappingNode(f"{_TAG}map", pairs, flow_style=small and _fits(value))
    if isinstance(value, list | tuple):
        items = [_node(item, depth + 2) for item in value]
        flat = not any(isinstance(item, Mapping) for item in value)
        return yaml.SequenceNode(f"{_TAG}seq", items, flow_style=flat and _fits(value))
    if not isinstance(value, str):
        return yaml.representer.SafeRepresenter().represent_data(value)
    return _scalar(str(value) if isinstance(value, Template) else escaped(value))


def escaped(text: str) -> str:
    """The template that renders as this text."""
    return re.sub(r"\{+[{%#]", r"{{ '\g<0>' }}", text)


def _fits(value: Any) -> bool:
    shown = repr(value)
    return len(shown) <= _FLOW_WIDTH and "\\n" not in shown


def _scalar(text: str) -> yaml.ScalarNode:
    # Only double quotes keep every character. A block that ends in blank lines would end the document.
    block = "\n" in text.strip() and text.replace("\n", "").isprintable() and not text.endswith("\n\n")
    return yaml.ScalarNode(f"{_TAG}str", text, style="|" if block else None if text.isprintable() else '"')
