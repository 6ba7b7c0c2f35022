"""Jinja2 with a bound on its work.

Jinja's sandbox keeps a template away from Python, but not from the machine's memory. With no loops, each
operation runs at most once, so it is enough to charge for each before it runs.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import wraps
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined, UndefinedError, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from a2a_iac.findings import Refusal, did_you_mean, error
from a2a_iac.manifest import limits
from a2a_iac.manifest.values import Mistake

FILTERS = (
    *("abs", "capitalize", "center", "count", "d", "default", "first", "float", "format", "indent", "int"),
    *("join", "last", "length", "list", "lower", "max", "min", "replace", "reverse", "sort", "string"),
    *("title", "trim", "truncate", "unique", "upper", "urlencode"),
)
METHODS = (
    *("capitalize", "endswith", "get", "join", "lower", "lstrip", "removeprefix", "removesuffix", "replace"),
    *("rsplit", "rstrip", "split", "startswith", "strip", "title", "upper", "zfill"),
)
# Their result, or their time, can be as large as their subject times their arguments.
_MULTIPLYING = {"*", "%", "center", "format", "indent", "join", "replace", "zfill"}
_MULTIPLYING |= {"lstrip", "rsplit", "rstrip", "strip", "trim"}


class _Exhausted(Exception):
    pass


class Evaluator(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"+", "*", "**", "%"})

    def __init__(
        self, names: Collection[str], lookup: Callable[[str], Any], missing: Callable[[str], Mistake]
    ) -> None:
        super().__init__(
            undefined=StrictUndefined, keep_trailing_newline=True, optimized=False, finalize=_printed
        )
        self._names, self._lookup, self._missing = names, lookup, missing
        self._work = 0
        self.globals.clear()
        self.filters = {name: self._metered(name, self.filters[name]) for name in FILTERS}
        # These apply `%` to whatever they are given, text included.
        for name in ("divisibleby", "even", "odd"):
            self.tests[name] = self._metered("%", self.tests[name])

    def evaluate(self, source: str, place: str) -> Any:
        """The value of one whole expression, or else the rendered text."""
        try:
            tree = self._parsed(source)
            uses = [name.name for name in tree.find_all(nodes.Name) if name.name in self._names]
            values = {name: self._lookup(name) for name in uses}
            return self._run(tree, values)
        except _Exhausted:
            message = (
                f"too much template work: the limits are {limits.TEMPLATE_STEP:,} characters in one step, "
                f"and {limits.TEMPLATE_WORK:,} in all."
            )
            hint = "Simplify this expression, or put its result in a variable."
            raise Refusal(error("manifest", message, hint, place=place)) from None

    def _parsed(self, source: str) -> nodes.Template:
        if len(source) > limits.TEMPLATE_SOURCE:
            message = f"the template is longer than {limits.TEMPLATE_SOURCE:,} characters."
            raise Mistake(message, "Move its text into variables.")
        # Compiling is the slow part.
        self._work += 2000 + 100 * len(source)
        self._charge(0)
        try:
            tree = self.parse(source)
            statements = list(tree.find_all(nodes.Stmt))
        except TemplateSyntaxError as problem:
            hint = "For literal braces, put the text between {% raw %} and {% endraw %}."
            raise Mistake(f"invalid template: {str(problem.message).rstrip('.')}.", hint) from None
        except (RecursionError, ValueError):
            raise Mistake(
                "the template is nested too deeply, or has too long a number.", "Simplify it."
            ) from None
        if not all(isinstance(statement, nodes.Output | nodes.If) for statement in statements):
            raise Mistake("templates allow no statements but `if` and `raw`.", "Write the values out.")
        for used in tree.find_all(nodes.Filter):
            if used.name not in FILTERS:
                hint = did_you_mean(used.name, FILTERS, f"Use one of {', '.join(FILTERS)}.")
                raise Mistake(f'there is no filter "{used.name}" here.', hint)
        return tree

    def _run(self, tree: nodes.Template, values: dict[str, Any]) -> Any:
        try:
            self._charge_uses(tree, values)
            match tree.body:
                case [nodes.Output(nodes=[whole])] if not isinstance(whole, nodes.TemplateData):
                    keep = nodes.Assign(nodes.Name("result", "store"), whole, lineno=1)
                    template = self.from_string(nodes.Template([keep], lineno=1).set_environment(self))  # type: ignore[arg-type]
                    return _data(vars(template.make_module(values))["result"])
            return self.from_string(tree).render(values)
        except (Mistake, _Exhausted):
            raise
        except UndefinedError as problem:
            if name := re.fullmatch(r"'(\w+)' is undefined", str(problem)):
                raise self._missing(name[1]) from None
            raise Mistake(f"the template fails: {problem}.", "Check the variable's keys.") from None
        except Exception as problem:  # An expression can raise whatever Python's operators can.
            message = f"the template fails: {str(problem).rstrip('.')}."
            raise Mistake(message, "Check the expression and the types of its variables.") from None

    def _charge_uses(self, tree: nodes.Template, values: dict[str, Any]) -> None:
        """`~` and list literals cannot be intercepted, but they only hold what the variables bring."""
        picked = {
            id(access.node)
            for access in tree.find_all((nodes.Getattr, nodes.Getitem))
            if isinstance(access, nodes.Getattr)
            or (isinstance(access, nodes.Getitem) and not isinstance(access.arg, nodes.Slice))
        }
        for name in tree.find_all(nodes.Name):
            if id(name) not in picked:
                self._charge(_size(values.get(name.name)))

    def getattr(self, obj: Any, attribute: str) -> Any:
        # A variable's key wins over a method of the same name, such as `items`.
        if isinstance(obj, dict) and attribute in obj:
            return self._charged(obj[attribute])
        return self._charged(super().getattr(obj, attribute))

    def getitem(self, obj: Any, argument: Any) -> Any:
        # YAML keys stay text, also those that look like numbers.
        return self._charged(super().getitem(obj, str(argument) if isinstance(obj, dict) else argument))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        name = getattr(_defined(function), "__name__", "")
        if name not in METHODS:
            raise Mistake(f'"{name}" cannot be called here.', f"Use a filter, or {', '.join(METHODS)}.")
        self._charge_operation(name, [function.__self__, *args, *kwargs.values()])
        return self._charged(function(*args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if not (isinstance(left, int | float) and isinstance(right, int | float)):
            self._charge_operation(operator, [right, left] if isinstance(left, int) else [left, right])
        elif operator == "**" and _size(left) * abs(right) > 1000:
            raise _Exhausted
        return self._charged(super().call_binop(context, operator, left, right))

    def _metered(self, name: str, function: Any) -> Callable[..., Any]:
        # Jinja passes some filters its environment first.
        skip = int(hasattr(function, "jinja_pass_arg"))

        @wraps(function)
        def metered(*args: Any, **kwargs: Any) -> Any:
            self._charge_operation(name, [*args[skip:], *kwargs.values()])
            result = function(*args, **kwargs)
            return self._charged(list(result) if isinstance(result, Iterator) else result)

        return metered

    def _charge_operation(self, name: str, operands: Sequence[Any]) -> None:
        subject, *rest = operands
        if name not in _MULTIPLYING:
            self._charge(_size(subject))
        elif name in ("%", "format"):
            widths = re.findall(r"[0-9]+|\*", " ".join(re.findall(r"[%)][-#+ .0-9*]+", str(subject))))
            padding = sum(limits.TEMPLATE_WORK if w == "*" else int(w) for w in widths)
            self._charge(padding + _size(subject) * _size(rest))
        else:
            self._charge((_size(subject) + 1) * sum(abs(x) if isinstance(x, int) else _size(x) for x in rest))

    def _charged(self, value: Any) -> Any:
        self._charge(_size(value))
        return value

    def _charge(self, work: int) -> None:
        self._work += work
        if work > limits.TEMPLATE_STEP or self._work > limits.TEMPLATE_WORK:
            raise _Exhausted


def _size(value: Any) -> int:
    return len(value if isinstance(value, str) else repr(value))


def _defined(value: Any) -> Any:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    return value


def _data(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _data(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [_data(item) for item in value]
    # `{{ "a" if false }}` gives the lenient Undefined, which stands for nothing.
    if value is None or type(value) is Undefined:
        return None
    if not isinstance(_defined(value), str | int | float):
        raise Mistake("the expression gives a method, not a value.", "Add () to call it.")
    return value


def _printed(value: Any) -> Any:
    value = _data(value)
    if isinstance(value, dict | list):
        raise Mistake("a list or a map cannot be part of a text.", "Pick one item, or use `| join(', ')`.")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else value
