"""Split, compile and run templates, all with Jinja2.

Compiling is the slow part. So the text around expressions is never compiled, and a compiled template is
kept apart from its variables: it can run again with other values.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from jinja2 import Environment, Template, TemplateSyntaxError, Undefined, UndefinedError, nodes
from jinja2.visitor import NodeTransformer

from a2a_iac.findings import Refusal, did_you_mean, error
from a2a_iac.kit.values import Mistake
from a2a_iac.manifest import limits
from a2a_iac.manifest.expressions import FILTERS, OPERAND, Exhausted, MeteredEnvironment, defined
from a2a_iac.manifest.nodes import Node, mapping, sequence, text
from a2a_iac.manifest.operands import BrokenVariable, as_text, check_growth, usable


class Part(NamedTuple):
    source: str
    is_template: bool


class _Compiled(NamedTuple):
    template: Template
    names: dict[str, str]
    """Each variable's name in the source, with its name in the compiled template."""


class Evaluator:
    def __init__(self, missing: Callable[[str], Mistake]) -> None:
        self._missing = missing
        self._jinja = MeteredEnvironment(finalize=lambda value: as_text(_as_node(value)))
        self._by_source: dict[str, _Compiled] = {}
        self._by_tree: dict[str, Template] = {}

    def split(self, source: str) -> list[Part]:
        """A scalar's texts and `{{ expressions }}`. One with a statement is a single template."""
        # The lexer rewrites carriage returns, so it gets spaces for them, and parts are cut from the source.
        lexed = source.replace("\r", " ")
        parts, opened, end = [], None, 0
        with _syntax_errors():
            for _, kind, token in self._jinja.lex(lexed):
                end = lexed.index(token, end) + len(token)
                if kind == "block_begin":
                    return [Part(source, True)]
                if kind == "data":
                    parts.append(Part(source[end - len(token) : end], False))
                elif kind == "variable_begin":
                    opened = end - len(token)
                elif kind == "variable_end":
                    parts.append(Part(source[opened:end], True))
                    opened = None
        if opened is not None:  # It is not closed, which the parser will say.
            parts.append(Part(source[opened:], True))
        return parts

    def evaluate(self, source: str, variable: Callable[[str], Node | None], place: str) -> Node:
        """The value of one whole expression, or else the rendered text."""
        try:
            if source not in self._by_source:
                self._by_source[source] = self._compile(source)
            template, names = self._by_source[source]
            values = {names[name]: variable(name) or self._jinja.undefined(name=name) for name in names}
            return self._run(template, values, source)
        except Exhausted:
            message = (
                f"too much template work: the limits are {limits.TEMPLATE_STEP:,} characters in one step, "
                f"and {limits.TEMPLATE_WORK:,} in all."
            )
            hint = "Simplify this expression, or put its result in a variable."
            raise Refusal(error("manifest", message, hint, place=place)) from None

    def _compile(self, source: str) -> _Compiled:
        if len(source) > limits.TEMPLATE_SOURCE:
            message = f"the template is longer than {limits.TEMPLATE_SOURCE:,} characters."
            raise Mistake(message, "Move its text into variables.")
        self._jinja.spend(25 * len(source))
        rewriter = _Rewriter()
        with _syntax_errors():
            tree = rewriter.visit(self._jinja.parse(source)).set_environment(self._jinja)
            key = repr(tree)
            if key not in self._by_tree:
                self._jinja.spend(2000 + 75 * len(source))
                self._by_tree[key] = self._jinja.from_string(tree)
        return _Compiled(self._by_tree[key], rewriter.names)

    def _run(self, template: Template, values: dict[str, Any], source: str) -> Node:
        try:
            module = template.make_module(values)
            value = getattr(module, "result", str(module))
            result = _as_node(value)
        except (Mistake, BrokenVariable, Exhausted):
            raise
        except UndefinedError as problem:
            if name := re.fullmatch(r"'(\w+)' is undefined", str(problem)):
                raise self._missing(name[1]) from None
            raise Mistake(f"the template fails: {problem}.", "Check the variable's keys.") from None
        except Exception as problem:  # An expression can raise whatever Python's operators can.
            message = f"the template fails: {str(problem).rstrip('.')}."
            raise Mistake(message, "Check the expression and the types of its variables.") from None
        if result is not value:  # A variable that is only handed on adds nothing.
            check_growth(result.size - limits.VALUE_SIZE, source)
        return result


def names_in(source: str) -> set[str]:
    """The variables that a template names; none if it is not valid, which is reported where it is used."""
    try:
        with _syntax_errors():
            return {found.name for found in Environment().parse(source).find_all(nodes.Name)}
    except Mistake:
        return set()


class _Rewriter(NodeTransformer):
    """Refuses what manifests may not use, and prepares the rest to be run on nodes.

    A variable stays a node while it is only picked from or handed on, so it keeps its spelling and its place.
    Anything else gets it through the filter OPERAND. Variables are renamed by position, so templates that
    differ only in those names are compiled once.
    """

    def __init__(self) -> None:
        self.names: dict[str, str] = {}

    def visit_Template(self, tree: nodes.Template) -> nodes.Template:
        if not all(isinstance(found, nodes.Output | nodes.If) for found in tree.find_all(nodes.Stmt)):
            raise Mistake("templates allow no statements but `if` and `raw`.", "Write the values out.")
        for used in tree.find_all(nodes.Filter):
            if used.name not in FILTERS:
                hint = did_you_mean(used.name, FILTERS, f"Use one of {', '.join(FILTERS)}.")
                raise Mistake(f'there is no filter "{used.name}" here.', hint)
        match tree.body:
            case [nodes.Output(nodes=[whole])]:  # Assigned and not printed, so that it keeps its type.
                tree.body = [nodes.Assign(nodes.Name("result", "store"), self._keeping_node(whole), lineno=1)]
            case _:
                self.generic_visit(tree)
        return tree

    def _as_operand(self, expression: nodes.Expr) -> nodes.Expr:
        return nodes.Filter(self._keeping_node(expression), OPERAND, [], [], None, None, lineno=1)

    visit_Name = visit_Getattr = visit_Getitem = _as_operand

    def _keeping_node(self, expression: nodes.Expr) -> nodes.Expr:
        match expression:
            case nodes.Name():
                expression.name = self.names.setdefault(expression.name, f"v{len(self.names)}")
            case nodes.Getattr():
                expression.node = self._keeping_node(expression.node)
            case nodes.Getitem() if not isinstance(expression.arg, nodes.Slice):
                expression.node = self._keeping_node(expression.node)
                expression.arg = self.visit(expression.arg)
            case _:
                self.generic_visit(expression)
        return expression


@contextmanager
def _syntax_errors() -> Iterator[None]:
    try:
        yield
    except TemplateSyntaxError as problem:
        hint = "For literal braces, put the text between {% raw %} and {% endraw %}."
        raise Mistake(f"invalid template: {str(problem.message).rstrip('.')}.", hint) from None
    except Mistake:
        raise
    except (RecursionError, SyntaxError, MemoryError, ValueError):  # The limits of Python's own compiler.
        message = "the template is nested too deeply, or has too long a number."
        raise Mistake(message, "Simplify it.") from None


def _as_node(value: Any) -> Node:
    if isinstance(value, Node):
        return usable(value)
    if isinstance(value, dict):
        return mapping({str(key): _as_node(child) for key, child in value.items()}, "", {})
    if isinstance(value, list | tuple):
        return sequence(map(_as_node, value), "")
    # `{{ "a" if false }}` gives the lenient Undefined, which stands for nothing.
    if value is None or type(value) is Undefined:
        return Node(None, "", plain=True)
    if isinstance(defined(value), str):
        return text(str(value), "")
    if isinstance(value, int | float):
        return text(str(value).lower(), "", plain=True)
    raise Mistake("the expression gives a method, not a value.", "Add () to call it.")
