"""What every call of the Python interface passes through, so that it can fail only with a Refusal."""

import gc
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import cache, wraps
from types import UnionType
from typing import Any, ParamSpec, TypeVar, get_args

from pydantic import ConfigDict, TypeAdapter, ValidationError

from a2a_iac.findings import Refusal, error, system_error

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Class = TypeVar("Class", bound=type)

# Strict, because "false" would be true, and a string would be a list of its letters.
_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True)
_GC_THRESHOLD = 1_000_000


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Arguments are held to their annotations, and an error of the system becomes a Refusal."""

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        signature = inspect.signature(function)
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            _check(function.__name__, signature.parameters[name], value)
        try:
            with _seldom_collecting():
                return function(*args, **kwargs)
        except BrokenPipeError:
            raise
        except OSError as problem:
            raise Refusal(system_error(problem)) from problem

    return checked


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """A call builds many small objects and frees few, so Python's own pace of collection is wasted work."""
    before = gc.get_threshold()
    # Collection is off, or a call that began earlier will put the pace back.
    if before[0] == 0 or before[0] >= _GC_THRESHOLD:
        yield
        return
    gc.set_threshold(_GC_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def public_methods(cls: Class) -> Class:
    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member) and not name.startswith("_"):
            setattr(cls, name, public(member))
    return cls


def _check(call: str, parameter: inspect.Parameter, value: object) -> None:
    annotation = parameter.annotation
    if annotation is parameter.empty or value is parameter.default:
        return
    options = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
    if not any(_fits(option, value) for option in options):
        wanted = " or ".join(map(_name, options))
        message = f"`{parameter.name}` of {call}() must be {wanted}, and this {type(value).__name__} is not."
        raise Refusal(error("usage", message, "docs/python.md describes each call."))


def _fits(annotation: Any, value: object) -> bool:
    # A validator takes time to build, so what needs none gets none.
    if type(value) is annotation:
        return True
    if isinstance(annotation, type) and is_dataclass(annotation):
        return isinstance(value, annotation)
    try:
        _adapter(annotation).validate_python(value)
    except ValidationError:
        return False
    return True


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config=_STRICT)


def _name(annotation: Any) -> str:
    if get_args(annotation):
        return f"a {annotation.__name__} of {get_args(annotation)[-1].__name__}"
    return "None" if annotation is type(None) else str(annotation.__name__)
