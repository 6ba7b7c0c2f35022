"""Render each scalar with an environment's variables. Jinja2 is loaded when the first template is met."""

from collections.abc import Iterable, Mapping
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
    from a2a_iac.manifest.templates import Evaluator, Part

_KEY = "key"


def is_named(name: str, nodes: Iterable[Node]) -> bool:
    """Whether any template names the variable, even in a branch that is not taken."""
    from a2a_iac.manifest.templates import names_in

    for node in (node for node in nodes if node.templated):
        if isinstance(node.value, str):
            if name in node.value and name in names_in(node.value):
                return True
        elif is_named(name, node.value if isinstance(node.value, list) else node.children.values()):
            return True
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
        self.asked: set[str] = set()
        """The variables that the templates rendered so far name, whether or not they are defined."""
        self._templates: dict[str, str] = {}
        """Those rendered so far, by place."""
        self._key: str | None = None
        self._key_reads = 0
        """What reads `key`, even through a variable, holds for one entry only."""
        self._for_key: dict[str, Node] = {}
        self._parts: dict[str, list[Part]] = {}
        self._variables: dict[str, Node] = {}
        self._results: dict[str, Node | Mistake] = {}
        self._open: list[str] = []
        self._depth = 0
        self._size = 0

    def overruled_by(self, declared: Mapping[str, Node]) -> "Scope":
        """The same, except that these variables win."""
        scope = Scope("", {**self._declared, **declared}, {})
        scope.asked = self.asked
        return scope

    def origins(self, place: str) -> dict[str, str]:
        """By name, where each variable is set that the value at this place uses, even through others."""
        if place not in self._templates:
            return {}
        from a2a_iac.manifest.templates import names_in

        found: dict[str, str] = {}
        places = [place]
        while places:
            source = self._templates.get(places.pop(), "")
            for name in sorted((names_in(source) & self._declared.keys()) - found.keys()):
                found[name] = self._declared[name].place
                places.append(found[name])
        return {name: where for name, where in found.items() if where not in ("", place)}

    def render_entry(self, node: Node, key: str) -> Node:
        """A variable that the user called `key` keeps its meaning here."""
        return self.render(node) if _KEY in self._declared else self.render_for(node, key)

    def render_for(self, node: Node, key: str) -> Node:
        self._key, self._for_key = key, {}
        try:
            return self.render(node)
        finally:
            self._key, self._for_key = None, {}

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
        self._templates[place] = source
        if source not in self._parts:
            self._parts[source] = self._evaluator.split(source)
        parts = [
            self._result(part.source, place) if part.is_template else text(part.source, place)
            for part in self._parts[source]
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
        result = self._results.get(source)
        if result is None:
            reads = self._key_reads
            try:
                result = self._evaluator.evaluate(source, self._variable, place)
            except Mistake as mistake:
                result = mistake
            if reads == self._key_reads:
                self._results[source] = result
        if isinstance(result, Mistake):
            raise Mistake(result.message, result.hint)
        return result

    def _variable(self, name: str) -> Node | None:
        if name == _KEY:
            self._key_reads += 1
            if self._key is not None:
                return text(self._key, "")
        self.asked.add(name)
        if name not in self._declared:
            return None
        if name in self._variables:
            return usable(self._variables[name])
        if name in self._for_key:
            self._key_reads += 1
            return usable(self._for_key[name])
        if name in self._open:
            raise Mistake(f'variable "{name}" is defined by itself.', "Give it a value of its own.")
        if self._depth > limits.NESTING:
            raise Mistake(f"variables are nested more than {limits.NESTING} deep.", "Shorten the chain.")
        reads = self._key_reads
        self._open.append(name)
        node = self.render(self._declared[name])
        self._open.pop()
        kept = self._variables if reads == self._key_reads else self._for_key
        kept[name] = node
        return usable(node)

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
