"""A user's function, checked before a stage takes it."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, Self


class Callback(partial[Any]):
    """A user's function, with what the engine is told of it."""

    name: str
    version: str
    random: bool
    blocking: bool

    @classmethod
    def of(
        cls,
        function: Callable[..., Any],
        stage: str,
        name: str | None,
        version: str,
        random: bool = False,
        blocking: bool = False,
    ) -> Self:
        _check_function(function, stage, random)
        callback = cls(function)
        own_name = getattr(function, "__name__", "")
        callback.name = name or (own_name if own_name.isidentifier() else stage)
        callback.version = str(version)
        callback.random = random
        callback.blocking = blocking
        return callback


def _check_function(function: Callable[..., Any], stage: str, random: bool) -> None:
    # Those of torchvision's v2 would hand on a dict of NumPy's arrays unchanged.
    if type(function).__module__.startswith(("torchvision.transforms", "timm.data")):
        raise TypeError(
            f"{stage}: {type(function).__name__} takes a Pillow image or a tensor, but a sample is "
            "a dict of NumPy's arrays\nhint: use the reader's own stages, such as random_crop, or "
            "give the Dataset with its transform to millstream.torch.DataLoader"
        )
    given = {"source": [], "indexed": ["index"]}.get(stage, ["sample"]) + ["key"] * bool(random)
    form = f"function({', '.join(given)})"
    if not callable(function):
        raise TypeError(
            f"{stage}: a {type(function).__name__} cannot be called\n"
            f"hint: give a function, which the stage calls as {form}"
        )
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except ValueError:  # Some built-in functions do not tell.
        return
    try:
        signature.bind(*given)
    except TypeError:
        raise TypeError(
            f"{stage} calls {form}, but this function takes {signature}\n"
            "hint: a sample is one dict of fields, and only random=True adds a key"
        ) from None
