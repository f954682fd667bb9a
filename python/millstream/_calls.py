"""Explains a call that has failed for its arguments, in the terms of the public signature.

The binding's own message lists nameless C++ arguments, and Python's gives no way out.
"""

import inspect
import reprlib
from collections.abc import Callable, Sequence
from functools import wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin

from ._foreign_names import KEYWORDS
from ._transform_arguments import Fields

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)


def explained(function: Function) -> Function:
    """Looks at the arguments only after a failure, so it never refuses a call that would work."""

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except TypeError as error:
            if "\nhint: " in str(error) or not (fault := _fault(function, arguments, keywords)):
                raise
            name = function.__qualname__.removesuffix(".__init__").rpartition(".")[2]
            raise TypeError(f"{name}: {fault}") from None

    return cast(Function, call)


def explained_methods(kind: Class) -> Class:
    for name, method in list(vars(kind).items()):
        if inspect.isfunction(method) and not name.startswith("_"):
            setattr(kind, name, explained(method))
    return kind


def _fault(function: Callable[..., Any], arguments: Sequence[Any], keywords: dict[str, Any]) -> str:
    signature = inspect.signature(function)
    parameters = [each for each in signature.parameters.values() if each.name != "self"]
    first = [each.name for each in parameters if each.kind < each.KEYWORD_ONLY]
    later = [each.name for each in parameters if each.kind == each.KEYWORD_ONLY]
    rest = [each.name for each in parameters if each.kind == each.VAR_KEYWORD]
    later += Fields.__annotations__ if rest == ["fields"] else [f"**{name}" for name in rest]
    form = f"its arguments are ({', '.join(first + ['*'] * bool(later) + later)})"

    for name in keywords:
        if name not in first + later and rest in ([], ["fields"]):
            return f"there is no argument {name!r}\nhint: {KEYWORDS.get(name, form)}"
    try:
        given = signature.bind(*arguments, **keywords).arguments
    except TypeError as error:
        return (
            f"{error}\nhint: {form}, and those after the * need their names"
            if later
            else f"{error}\nhint: {form}"
        )

    values = [
        (each, value)
        for each in parameters
        if each.name in given and each.kind != each.VAR_KEYWORD
        for value in (given[each.name] if each.kind == each.VAR_POSITIONAL else [given[each.name]])
    ]
    for each, value in values:
        if not _fits(value, each.annotation):
            return f"{each.name} must be {_in_words(each.annotation)}, not {_brief.repr(value)}"
    negative = [
        each.name for each, value in values if each.annotation in _COUNTS and (value or 0) < 0
    ]
    return f"{negative[0]} must not be negative" if negative else ""


_brief = reprlib.Repr()
_brief.maxother = 60
_COUNTS = (int, int | None)
_WORDS = {int: "an int", float: "a number", str: "a str", Callable: "a function", NoneType: "None"}


def _fits(value: object, annotation: Any) -> bool:
    kind, parts = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if kind is Literal:
        return isinstance(value, str | int) and value in parts
    if kind is Sequence:
        return isinstance(value, Sequence) and all(_fits(item, parts[0]) for item in value)
    try:
        return isinstance(value, {int: Integral, float: Real}.get(kind, kind))
    except TypeError:  # The annotation is not a class.
        return True


def _in_words(annotation: Any) -> str:
    kind, parts = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Union, UnionType):
        return " or ".join(map(_in_words, parts))
    if kind is Literal:
        return " or ".join(map(repr, parts))
    if kind is Sequence:
        return f"a sequence (each {_in_words(parts[0])})"
    return _WORDS.get(kind) or f"of type {getattr(kind, '__name__', kind)}"
