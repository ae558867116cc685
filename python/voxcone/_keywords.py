"""The options of a reconstruction, for `help`. Their types are in the stub beside this."""

import inspect
import itertools
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from . import _c
from ._job import entries, text

_Function = TypeVar("_Function", bound=Callable[..., Any])

Options = dict


def _help_lines() -> Iterator[str]:
    rows = (row for row in entries(_c.lib.vxc_option_at) if row.uses & _c.FOR_RECONSTRUCT)
    for group, members in itertools.groupby(rows, lambda row: text(row.group)):
        yield f"\n{group}:"
        for row in members:
            argument = "True|False" if row.argument in (None, b"yes|no") else text(row.argument)
            default = f" (default: {text(row.fallback)})" if row.fallback else ""
            yield f"  {text(row.name).replace('-', '_')}={argument}"
            yield textwrap.indent(textwrap.fill(text(row.help) + default, 84), " " * 6)


_HELP = "\n".join(
    [
        "The options follow. Each takes the text that its flag takes, or a Python value: a tuple",
        "for numbers with commas, a slice for A:B, and an array for a PATH of images or numbers.",
        *_help_lines(),
    ]
)


def lists_options(function: _Function) -> _Function:
    """Ends a function's docstring with the library's own table of options."""
    function.__doc__ = f"{inspect.cleandoc(function.__doc__ or '')}\n\n{_HELP}"
    return function
