"""Jinja2 with a bound on its work.

Jinja's sandbox keeps a template away from Python, but not from the machine's memory. With no loops, each
operation runs at most once, so it is enough to charge for each before it runs.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import wraps
from typing import Any

from jinja2 import StrictUndefined, Undefined
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from a2a_iac.kit.values import Mistake
from a2a_iac.manifest import limits
from a2a_iac.manifest.nodes import Node
from a2a_iac.manifest.operands import as_operand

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
# A filter that no template can name. It charges for each use of a variable, and so for `~` and list
# literals, which cannot be intercepted.
OPERAND = "operand"


class Exhausted(Exception):
    pass


class MeteredEnvironment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"+", "*", "**", "%"})

    def __init__(self, finalize: Callable[[Any], Any]) -> None:
        super().__init__(
            undefined=StrictUndefined, keep_trailing_newline=True, optimized=False, finalize=finalize
        )
        self._work = 0
        self._operands: dict[int, tuple[Node, Any]] = {}  # Holding the node keeps its id from being reused.
        self.globals.clear()
        self.filters = {name: self._metered(name, self.filters[name]) for name in FILTERS}
        self.filters[OPERAND] = self._operand
        # These apply `%` to whatever they are given, text included.
        for name in ("divisibleby", "even", "odd"):
            self.tests[name] = self._metered("%", self.tests[name])

    def getattr(self, obj: Any, attribute: str) -> Any:
        # A variable's key wins over a method of the same name, such as `items`.
        if attribute in _children(obj):
            return _children(obj)[attribute]
        return super().getattr(self._plain(obj), attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        # YAML keys stay text, also those that look like numbers.
        if _children(obj) and str(argument) in _children(obj):
            return _children(obj)[str(argument)]
        return super().getitem(self._plain(obj), argument)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        name = getattr(defined(function), "__name__", "")
        if name not in METHODS:
            raise Mistake(f'"{name}" cannot be called here.', f"Use a filter, or {', '.join(METHODS)}.")
        self._charge_operation(name, [function.__self__, *args, *kwargs.values()])
        return self._charged(function(*args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if not (isinstance(left, int | float) and isinstance(right, int | float)):
            self._charge_operation(operator, [right, left] if isinstance(left, int) else [left, right])
        elif operator == "**" and _size(left) * abs(right) > 1000:
            raise Exhausted
        return self._charged(super().call_binop(context, operator, left, right))

    def _charged(self, value: Any) -> Any:
        self._charge(_size(value))
        return value

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > limits.TEMPLATE_WORK:
            raise Exhausted

    def _operand(self, value: Any) -> Any:
        return self._charged(self._plain(value))

    def _plain(self, value: Any) -> Any:
        if not isinstance(value, Node):
            return value
        if id(value) not in self._operands:
            self._operands[id(value)] = (value, as_operand(value))
        return self._operands[id(value)][1]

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

    def _charge(self, work: int) -> None:
        if work > limits.TEMPLATE_STEP:
            raise Exhausted
        self.spend(work)


def _children(value: Any) -> Mapping[str, Any]:
    if isinstance(value, Node):
        return value.children
    return value if isinstance(value, dict) else {}


def _size(value: Any) -> int:
    return len(value if isinstance(value, str) else repr(value))


def defined(value: Any) -> Any:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    return value
