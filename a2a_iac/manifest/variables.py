"""Render each scalar with an environment's variables. Jinja2 is loaded when the first template is met."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from a2a_iac.findings import Refusal, did_you_mean, error
from a2a_iac.kit.values import Mistake
from a2a_iac.manifest import limits
from a2a_iac.manifest.nodes import Node, mapping, sequence, text
from a2a_iac.manifest.operands import BrokenVariable, as_text, check_growth, usable
from a2a_iac.manifest.parse import too_large
from a2a_iac.urls import SANDBOX_URL

if TYPE_CHECKING:
    from a2a_iac.manifest.templates import Evaluator


class Scope:
    """One environment's variables. Each is rendered on first use, so they may use each other in any order."""

    def __init__(self, env: str, declared: Mapping[str, Node], given: Mapping[str, str]) -> None:
        self._declared = {
            "env": text(env, ""),
            "sandbox_url": text(SANDBOX_URL, ""),
            **declared,
            **{name: text(value, "", plain=True) for name, value in given.items()},
        }
        self._unused = set(given)
        self._variables: dict[str, Node] = {}
        self._results: dict[str, Node | Mistake] = {}
        self._open: list[str] = []
        self._depth = 0
        self._size = 0

    def unused(self) -> list[str]:
        """The given variables that nothing rendered so far names, not even in a branch that is not taken."""
        return sorted(self._unused)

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
        except BrokenVariable as broken:
            return Node(broken.finding, node.place)
        finally:
            self._depth -= 1

    @cached_property
    def _evaluator(self) -> "Evaluator":
        from a2a_iac.manifest.templates import Evaluator

        return Evaluator(self._undefined)

    def _scalar(self, source: str, place: str) -> Node:
        parts = [
            self._result(part.source, place) if part.is_template else text(part.source, place)
            for part in self._evaluator.split(source)
        ]
        if len(parts) == 1:
            result = parts[0]
        else:
            texts = [as_text(part) for part in parts]
            check_growth(sum(map(len, texts)), source)
            result = text("".join(texts), place)
        self._size += result.size
        if self._size > limits.EXPANDED_SIZE or result.height > limits.NESTING:
            raise Refusal(too_large(place))
        return _placed(result, place)

    def _result(self, source: str, place: str) -> Node:
        """Agents tend to share their expressions and differ in the text around them, so this is cached."""
        if source not in self._results:
            try:
                self._results[source] = self._evaluator.evaluate(source, self._variable, place)
            except Mistake as mistake:
                self._results[source] = mistake
        result = self._results[source]
        if isinstance(result, Mistake):
            raise Mistake(result.message, result.hint)
        return result

    def _variable(self, name: str) -> Node | None:
        if name not in self._declared:
            return None
        self._unused.discard(name)
        if name not in self._variables:
            if name in self._open:
                raise Mistake(f'variable "{name}" is defined by itself.', "Give it a value of its own.")
            if self._depth > limits.NESTING:
                raise Mistake(f"variables are nested more than {limits.NESTING} deep.", "Shorten the chain.")
            self._open.append(name)
            self._variables[name] = self.render(self._declared[name])
            self._open.pop()
        return usable(self._variables[name])

    def _undefined(self, name: str) -> Mistake:
        hint = f"Set it under `vars` in the environment's file, or pass --var {name}=VALUE."
        known = self._declared if len(self._results) < limits.SUGGESTIONS else ()
        return Mistake(f'variable "{name}" is not defined.', did_you_mean(name, known, hint))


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
