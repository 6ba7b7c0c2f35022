"""One YAML file to nodes.

This works from the parser's events. PyYAML's own composer recurses in C, so deep nesting would crash it
before a limit could be checked, and its constructor lets a repeated key win silently.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from a2a_iac.findings import Finding, Refusal, error
from a2a_iac.manifest import limits
from a2a_iac.manifest.nodes import Node, mapping, sequence, text

TEMPLATE_START = re.compile(r"\{[{%#]")

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_TAGS = {"!", *(f"tag:yaml.org,2002:{tag}" for tag in ("str", "int", "float", "bool", "null", "map", "seq"))}
_UNQUOTED = "a template without quotes reads as a YAML map."
_TOO_DEEP = (f"nested more than {limits.NESTING} levels deep.", "Look for brackets that are not closed.")
_QUOTE_IT = 'Put the whole value in quotes: "{{ name }}/path".'


def parse(content: bytes, file: str, found: list[Finding]) -> list[Node]:
    """The file's documents. Errors that leave the rest readable go to `found`; others are raised."""
    reader = _Reader(yaml.parse(content, _LOADER), file)
    try:
        return [
            reader.node(next(reader.events), 1)
            for event in reader.events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as problem:
        finding = _syntax_error(problem, content, file)
        # Text after an unquoted template breaks the syntax too. That is one mistake, not two.
        line = finding.place.rpartition(":")[0] + ":"
        raise Refusal(next((f for f in reader.found if f.place.startswith(line)), finding)) from None
    except yaml.reader.ReaderError as problem:
        number = content.count(b"\n", 0, problem.position) + 1
        hint = "Save the file as UTF-8, without control characters."
        message = f"not readable as text: {problem.reason}."
        raise Refusal(error("manifest", message, hint, place=f"{file}:{number}:1")) from None
    finally:
        found += reader.found


def _syntax_error(problem: yaml.MarkedYAMLError, content: bytes, file: str) -> Finding:
    # str(problem) quotes the source line, which may hold a secret.
    mark, start = problem.problem_mark, problem.context_mark
    number, column = (mark.line, mark.column) if mark else (0, 0)
    *before, line = content.split(b"\n", number + 1)[: number + 1]
    line = line.replace(b"\0", b"")
    message = f"invalid YAML: {problem.problem}."
    if start and start.line != number:
        message = f"invalid YAML: {problem.problem} {problem.context} that starts on line {start.line + 1}."
    hint = 'Check the indentation and brackets, and quote text that has ": " in it or starts with a symbol.'
    if b"\t" in line[: column + 1]:
        message, hint = "YAML does not allow a tab here.", "Indent with spaces."
    elif re.match(rb"[^\"']*\{[{%]", line):
        message, hint = _UNQUOTED, _QUOTE_IT
    elif line.startswith(b"```"):
        message, hint = "a Markdown fence is not YAML.", "Remove the lines of backticks."
    elif ":\N{NO-BREAK SPACE}".encode() in b"".join([*before[-1:], line]):
        message = "a no-break space follows a colon, on this line or the one above."
        hint = "Retype it as an ordinary space. Text copied from a web page often has them."
    elif "nesting depth" in str(problem.problem):
        # Newer builds of libyaml look far enough ahead to meet their own limit first.
        message, hint = _TOO_DEEP
    elif "escape" in str(problem.problem) or "hexdecimal" in str(problem.problem):
        hint = "A backslash is special inside double quotes: use single quotes, or forward slashes."
    return error("manifest", message, hint, place=f"{file}:{number + 1}:{column + 1}")


@dataclass
class _Reader:
    events: Iterator[Any]
    file: str
    found: list[Finding] = field(default_factory=list)
    anchors: dict[str, Node] = field(default_factory=dict)
    size: int = 0
    """Of everything read so far, so that a refusal comes before the work and not after it."""

    def place(self, event: Any) -> str:
        mark = event.start_mark
        return f"{self.file}:{mark.line + 1}:{mark.column + 1}"

    def node(self, event: Any, depth: int, key: str = "") -> Node:
        place, kind = self.place(event), type(event)
        if kind is yaml.AliasEvent:
            return self.alias(event.anchor, place, depth)
        if kind is yaml.ScalarEvent:
            node = _scalar(event, place, key)
            self.count(node.size, depth, place)
        else:
            self.count(limits.VALUE_SIZE, depth, place)
            self.anchors.pop(event.anchor, None)
            node = self.map(place, depth) if kind is yaml.MappingStartEvent else self.items(place, depth)
        if event.tag and event.tag not in _TAGS:
            hint = "Quote text that starts with `!`. A secret is {env: NAME} or {file: PATH}."
            node = self.failed("YAML tags are not supported.", hint, place)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def alias(self, anchor: str, place: str, depth: int) -> Node:
        node = self.anchors.get(anchor)
        if node is None:
            # Not named, since a password may start with an asterisk.
            hint = "Define the anchor earlier in this file and outside this value, or quote the text."
            return self.failed("this `*` alias has no finished anchor to refer to.", hint, place)
        self.count(node.size, depth + node.height - 1, place)
        return node

    def items(self, place: str, depth: int) -> Node:
        items = []
        while type(event := next(self.events)) is not yaml.SequenceEndEvent:
            items.append(self.node(event, depth + 1))
        return sequence(items, place)

    def map(self, place: str, depth: int) -> Node:
        children: dict[str, Node] = {}
        places: dict[str, str] = {}
        bases: list[Node] = []
        failure = None
        while type(event := next(self.events)) is not yaml.MappingEndEvent:
            scalar = type(event) is yaml.ScalarEvent
            key = event.value if scalar and not event.anchor else self.node(event, depth + 1).value
            value = self.node(next(self.events), depth + 1, event.value if scalar else "")
            if not isinstance(key, str):
                what = (
                    (_UNQUOTED, _QUOTE_IT) if isinstance(key, dict) else ("a key must be text.", "Quote it.")
                )
                failure = self.failed(*what, place)
            elif key == "<<" and scalar and not event.style:
                bases += value.value if isinstance(value.value, list) else [value]
            elif key in children:
                self.found.append(repeated(key, places[key], self.place(event)))
            else:
                children[key], places[key] = value, self.place(event)
        for base in bases:
            if not isinstance(base.value, dict | Finding):
                self.failed("`<<` merges maps only.", "Point it at an anchored map: `<<: *name`.", place)
            for key, value in base.children.items():
                if key not in children:
                    children[key], places[key] = value, base.key_places[key]
        return failure or mapping(children, place, places)

    def count(self, size: int, depth: int, place: str) -> None:
        self.size += size
        if depth > limits.NESTING:
            raise Refusal(error("manifest", *_TOO_DEEP, place=place))
        if self.size > limits.EXPANDED_SIZE:
            raise Refusal(too_large(place))

    def failed(self, message: str, hint: str, place: str) -> Node:
        self.found.append(error("manifest", message, hint, place=place))
        return Node(self.found[-1], place)


def _scalar(event: Any, place: str, key: str) -> Node:
    value = event.value
    plain = not event.style and event.tag != "tag:yaml.org,2002:str"
    # `name: NULL` is an attempt at a name, which gets its own refusal.
    if plain and value in _NULLS and (key, value) != ("name", "NULL"):
        return Node(None, place, plain=bool(value))
    return text(value, place, "{" in value and bool(TEMPLATE_START.search(value)), plain)


def repeated(key: str, first: str, second: str, address: str = "") -> Finding:
    message = f'"{key}" is declared twice: here and at {first}.'
    return error("manifest", message, "Remove or rename one, or join the two.", address, second)


def too_large(place: str) -> Finding:
    message = f"the manifests expand to more than {limits.EXPANDED_SIZE:,} characters."
    hint = "Look for anchors or variables that repeat each other, or split the stack."
    return error("manifest", message, hint, place=place)
