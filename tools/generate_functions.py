"""The array functions' Python module and reference page, for generate.py."""

import textwrap
from typing import Any, TypeAlias

Described: TypeAlias = dict[str, Any]

ARRAY = ("ArrayLike", "")
# A parameter's name decides its annotation, and what turns it into a native argument.
KINDS = {
    name: kind
    for kind, names in {
        ("Sequence[ArrayLike]", "operands"): "arrays",
        ("DTypeLike", "type_name"): "dtype",
        ("int | Sequence[int]", "setting"): "shape size axes axis ranks",
        ("int", "setting"): "n num seed stream decimals axis1 axis2 source destination amount "
        "shift minlength",
        ("float", "setting"): "ddof",
        ("bool", "setting"): "keepdims endpoint full_matrices",
        ("str", "setting"): "edge how side kind mode norm",
        ("tuple[float, float]", "setting"): "range",
    }.items()
    for name in names.split()
}
ONLY_IN_TEXT = {"getitem"}
PYTHON_HEADER = '''\
"""Written by ./run generate from src/array/text/function_registry.cpp. Do not edit."""

from collections.abc import Sequence

from numpy.typing import ArrayLike, DTypeLike

from inspan._array import Array, apply, apply_for_several, operands, setting, type_name
'''
REFERENCE_HEADER = """\
# Array functions

<!-- Written by ./run generate from src/array/text/function_registry.cpp. Do not edit. -->

These are the names in Python and in the text of `eval`; C++ has them in `inspan/functions.h`.
[Arrays](arrays.md) has the rules that they share.

An elementwise function means what it does in NumPy, or else in OpenCL C.
"""


def python_function(function: Described) -> list[str]:
    name, several = function["name"], function["gives_several"]
    lines = [f"def {name}("]
    passed = [f'"{name}"']
    for parameter in function["parameters"]:
        annotation, convert = KINDS.get(parameter["name"], ARRAY)
        default = parameter["default"].replace("'", '"')
        if default == "None" or (parameter["name"], default) == ("axis", "-1"):
            annotation += " | None"
        lines.append(f"    {parameter['name']}: {annotation}{f' = {default}' if default else ''},")
        passed.append(f"{convert}({parameter['name']})" if convert else parameter["name"])
    lines.append(f") -> {'tuple[Array, ...]' if several else 'Array'}:")
    if len(one_line := lines[0] + " ".join(map(str.strip, lines[1:-1]))[:-1] + lines[-1]) <= 100:
        lines = [one_line]
    if function["help"]:
        lines += textwrap.wrap(
            f'"""{function["help"]}."""', 100, initial_indent=" " * 4, subsequent_indent=" " * 4
        )
    call = f"    return {'apply_for_several' if several else 'apply'}("
    if len(one_line := f"{call}{', '.join(passed)})") <= 100:
        return [*lines, one_line]
    return [*lines, call, *(f"        {each}," for each in passed), "    )"]


def python_module(functions: list[Described]) -> str:
    offered = [each for each in functions if each["name"] not in ONLY_IN_TEXT]
    names = sorted(each["name"] for each in offered)
    lines = [PYTHON_HEADER, "__all__ = [  # noqa: RUF022", *(f'    "{n}",' for n in names), "]"]
    for function in offered:
        lines += ["", "", *python_function(function)]
    return "\n".join(lines) + "\n"


def reference_page(functions: list[Described]) -> str:
    lines = [REFERENCE_HEADER]
    for count, heading in (1, "Of `x`"), (2, "Of `x` and `y`"):
        names = [f["name"] for f in functions if not f["help"] and len(f["parameters"]) == count]
        lines += [textwrap.fill(f"{heading}: `{'`, `'.join(sorted(names))}`.", 100), ""]
    lines += ["| Function | Meaning |", "| --- | --- |"]
    for function in functions:
        if function["help"] and function["name"] not in ONLY_IN_TEXT:
            shown = (
                p["name"] + "=" * bool(p["default"]) + p["default"] for p in function["parameters"]
            )
            lines.append(f"| `{function['name']}({', '.join(shown)})` | {function['help']} |")
    return "\n".join(lines) + "\n"
