"""Render each scalar with an environment's variables. Jinja2 is loaded only for more than a bare name."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from a2a_iac.findings import Finding, Refusal, did_you_mean, error
from a2a_iac.manifest import limits
from a2a_iac.manifest.nodes import Node, mapping, sequence, text
from a2a_iac.manifest.parse import TEMPLATE_START, too_large
from a2a_iac.manifest.values import Mistake
from a2a_iac.urls import SANDBOX_URL

if TYPE_CHECKING:
    from a2a_iac.manifest.expressions import Evaluator

# An expression whose end is plain to see. Whitespace control, braces and escapes are left to Jinja's lexer.
_EXPRESSION = re.compile(r"""\{\{(?![-+])((?:[^{}'"]++|'[^'\\]*+'|"[^"\\]*+")*+)(?<!-)\}\}""")
_NAME = re.compile(r"(?!(?:[Tt]rue|[Ff]alse|[Nn]one)\b)[A-Za-z_]\w*(\.[A-Za-z_]\w*)*")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class _Failed(Exception):
    """A variable's own value could not be rendered. The error belongs there, not at each use."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


class _No(str):
    """Text that prints as it was typed, and that `{% if %}` takes as it was meant."""

    def __bool__(self) -> bool:
        return False


class Scope:
    """One environment's variables. Each is rendered on first use, so they may use each other in any order."""

    def __init__(self, env: str, declared: Mapping[str, Node], given: Mapping[str, str]) -> None:
        self._declared = {
            "env": text(env, ""),
            "sandbox_url": text(SANDBOX_URL, ""),
            **declared,
            **{name: text(value, "", plain=True) for name, value in given.items()},
        }
        self._variables: dict[str, Node] = {}
        self._operands: dict[str, Any] = {}
        self._results: dict[str, Node | Mistake] = {}
        self._open: list[str] = []
        self._depth = 0
        self._size = 0

    def render(self, node: Node) -> Node:
        if not node.templated:
            return node
        self._depth += 1
        try:
            if isinstance(node.value, dict):
                children = {key: self.render(child) for key, child in node.value.items()}
                return mapping(children, node.place, node.key_places)
            if isinstance(node.value, list):
                return sequence(map(self.render, node.value), node.place)
            return self._scalar(str(node.value), node.place)
        except Mistake as mistake:
            return Node(error("manifest", mistake.message, mistake.hint, place=node.place), node.place)
        except _Failed as failed:
            return Node(failed.finding, node.place)
        finally:
            self._depth -= 1

    def _scalar(self, source: str, place: str) -> Node:
        pieces = _split(source)
        if pieces is None or (len(pieces) == 3 and not pieces[0] and not pieces[2]):
            result = self._result(source, place)
        else:
            pieces[1::2] = [_as_text(self._result(piece, place)) for piece in pieces[1::2]]
            _check_growth(sum(map(len, pieces)), source)
            result = text("".join(pieces), place)
        self._size += result.size
        if self._size > limits.EXPANDED_SIZE or result.height > limits.NESTING:
            raise Refusal(too_large(place))
        return _placed(result, place)

    def _result(self, source: str, place: str) -> Node:
        """Agents tend to share their expressions and differ in the text around them, so this is cached."""
        if source not in self._results:
            try:
                self._results[source] = self._direct(source) or self._evaluated(source, place)
            except Mistake as mistake:
                self._results[source] = mistake
        result = self._results[source]
        if isinstance(result, Mistake):
            raise Mistake(result.message, result.hint)
        return result

    def _direct(self, source: str) -> Node | None:
        path = source[2:-2].strip()
        if not (source.startswith("{{") and source.endswith("}}") and _NAME.fullmatch(path)):
            return None
        name, *keys = path.split(".")
        if name not in self._declared:
            raise self._undefined(name)
        node: Node | None = self._variable(name)
        for key in keys:
            node = node.children.get(key) if node else None
        return node

    def _evaluated(self, source: str, place: str) -> Node:
        result = _node(self._evaluator.evaluate(source, place))
        _check_growth(result.size - limits.VALUE_SIZE, source)
        return result

    @cached_property
    def _evaluator(self) -> "Evaluator":
        from a2a_iac.manifest.expressions import Evaluator

        return Evaluator(self._declared.keys(), self._operand, self._undefined)

    def _variable(self, name: str) -> Node:
        if name not in self._variables:
            if name in self._open:
                raise Mistake(f'variable "{name}" is defined by itself.', "Give it a value of its own.")
            if self._depth > limits.NESTING:
                raise Mistake(f"variables are nested more than {limits.NESTING} deep.", "Shorten the chain.")
            self._open.append(name)
            self._variables[name] = self.render(self._declared[name])
            self._open.pop()
        node = self._variables[name]
        if isinstance(node.value, Finding):
            raise _Failed(node.value)
        return node

    def _operand(self, name: str) -> Any:
        if name not in self._operands:
            self._operands[name] = _typed(self._variable(name))
        return self._operands[name]

    def _undefined(self, name: str) -> Mistake:
        hint = f"Set it under `vars` in the environment's file, or pass --var {name}=VALUE."
        known = self._declared if len(self._results) < limits.SUGGESTIONS else ()
        return Mistake(f'variable "{name}" is not defined.', did_you_mean(name, known, hint))


def _split(source: str) -> list[str] | None:
    """Text and `{{ expressions }}` in turn, or None where the scalar has to be rendered as a whole."""
    pieces, end = [], 0
    while start := TEMPLATE_START.search(source, end):
        expression = _EXPRESSION.match(source, start.start())
        if expression is None:
            return None
        pieces += [source[end : start.start()], expression[0]]
        end = expression.end()
    return [*pieces, source[end:]]


def _check_growth(length: int, source: str) -> None:
    if length > len(source) + limits.TEMPLATE_OUTPUT:
        message = f"the template adds more than {limits.TEMPLATE_OUTPUT:,} characters."
        raise Mistake(message, "Make the value shorter.")


def _as_text(node: Node) -> str:
    if isinstance(node.value, Finding):
        raise _Failed(node.value)
    if isinstance(node.value, dict | list):
        raise Mistake("a list or a map cannot be part of a text.", "Pick one item, or use `| join(', ')`.")
    return node.value or ""


def _placed(node: Node, place: str) -> Node:
    """An error in a value is shown where it is used, unless it is in a variable with lines of its own."""
    if node.place and isinstance(node.value, dict | list):
        return node
    if isinstance(node.value, dict):
        children = {key: _placed(child, place) for key, child in node.value.items()}
        return mapping(children, place, dict.fromkeys(children, place))
    if isinstance(node.value, list):
        return sequence((_placed(item, place) for item in node.value), place)
    return node._replace(place=place)


def _typed(node: Node) -> Any:
    """A variable as expressions see it. Only what prints back unchanged becomes a number."""
    value = node.value
    if isinstance(value, Finding):
        raise _Failed(value)
    if isinstance(value, dict):
        return {key: _typed(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if value is None:
        return None
    if node.plain and value.lower() in ("true", "false"):
        return value.lower() == "true"
    if node.plain and _INTEGER.fullmatch(value):
        return int(value)
    return _No(value) if value.lower() in ("false", "no", "off") else value


def _node(value: Any) -> Node:
    if isinstance(value, dict):
        return mapping({str(key): _node(child) for key, child in value.items()}, "", {})
    if isinstance(value, list):
        return sequence(map(_node, value), "")
    if value is None:
        return Node(None, "", plain=True)
    spelled = str(value).lower() if isinstance(value, bool) else str(value)
    return text(spelled, "", plain=not isinstance(value, str))
