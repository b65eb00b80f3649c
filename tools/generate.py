"""Writes the Python functions, Java classes and reference pages from the program's descriptions.

Usage: generate.py PROGRAM [--check]
"""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import generate_functions
import generate_java
from generate_functions import Described

ROOT = Path(__file__).resolve().parent.parent
# For each kind of input: its declaration, and how it is handed over.
INPUTS = {
    "image": ("ImageSource", "as_source({})"),
    "image_or_video": ("ImageSource", "as_source({})"),
    "text": ("str", "as_text({})"),
    "terrain": ("TerrainSource | None = None", "as_terrain({})"),
    "document": ("Path | bytes", "as_document({})"),
    "structure": ("ImageSource", "as_source({})"),
    "structures": ("ImageSource | Iterable[ImageSource]", 'as_sources({0}, {2}, "{1}")'),
    "images": ("ImageSource", "[as_source(one) for one in {}]"),
    "index": ("Path | bytes", "as_source({})"),
    "named_arrays": ("Mapping[str, ImageSource] | None = None", "as_named_arrays({}, named)"),
}
# Where it is not the operation's name.
PAGES = {
    "eval": "arrays.md",
    "surface": "trend.md",
    "index": "search.md",
    "cluster": "clustering.md",
} | dict.fromkeys(["grey", "subtract", "threshold", "blur", "edges", "blobs", "warp"], "stages.md")
# Where the array language has the operation's name.
FUNCTIONS = {"subtract": "subtract_image"}
# For each kind of parameter: its type, how it is handed over, and its values in words.
PARAMETERS = {
    "flag": ("bool", "{}", "true, false"),
    "integer": ("int", "{}", ""),
    "real": ("float", "{}", ""),
    "choice": ("", "{}", ""),
    "size": ("int | Sequence[int]", "as_list({})", "side, or width x height"),
    "box": ("Sequence[int]", "as_list({})", "x, y, width, height"),
    "integers": ("int | Sequence[int]", "as_list({})", ""),
    "text": ("str | Sequence[object]", "as_list({})", "a list with commas"),
    "terrain": ("TerrainSource", "as_data({})", "a file or an array"),
    "words": ("str", "{}", "text"),
    "crs": ("CrsSource", "as_crs({})", "text"),
    "structure": ("ImageSource", "as_file({})", "a file"),
    "table": ("ImageSource", "as_file({})", "a file or an array"),
    "image": ("ImageSource", "as_file({})", "a file or an array"),
    "reals": ("ArrayLike", "as_list({})", "numbers with commas"),
    "path": ("Path", "as_request({})", "a path"),
    "cascade": ("Cascade | Path | bytes", "as_cascade({})", "a name or file"),
    "model": ("Path | bytes", "as_model({})", "a name or file"),
}
OUTPUT_TYPES = {
    "integer": "int",
    "text": "str",
    "flag": "bool",
    "real": "float",
    "table": "NDArray[np.{dtype}]",
    "records": "list[{record}]",
    "images": "list[NDArray[np.uint8]]",
    "array": "NDArray[Any]",
    "image": "NDArray[np.uint8]",
    "value": "Any",
    "terrain": "NDArray[np.float64]",
    "document": "str",
    "lines": "str",
    "structure": "NDArray[np.float32]",
    "sequence": "str",
    "bytes": "bytes",
    "texts": "list[str]",
}
RUN_OPTIONS = [
    ("devices", 'Sequence[str] | str = "auto"', '"auto", or ids such as "cpu,opencl:0"'),
    ("split", "Sequence[float] | str | None = None", "Per cent for each device; else balanced"),
    ("policy", "str | None = None", 'How devices are shared, such as "tokens:2"; else adaptive'),
    ("priority", "int | None = None", "This stage's rank under the policy priority; 1 is the top"),
    ("threads", "int | None = None", "CPU threads; else INSPAN_THREADS, or every usable core"),
    ("profile", "bool = False", "Fill the result's run.profile"),
    ("on_progress", "OnProgress | None = None", "Called with the stage and its fraction done"),
]
# For an operation that takes video: each hook, its output and its meaning.
HOOKS = [
    ("on_frame", "frames", "Called with each frame in order; the result then keeps none"),
    ("on_track", "tracks", "Called with each track when it ends, and at its start if announced"),
]
PYTHON_HEADER = '''\
"""Written by ./run generate from the descriptions in src/ops/. Do not edit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from inspan._call import (
    CrsSource,
    OnProgress,
    OnServer,
    Result,
    TerrainSource,
    as_cascade,
    as_columns,
    as_crs,
    as_data,
    as_document,
    as_file,
    as_hook,
    as_list,
    as_model,
    as_named_arrays,
    as_records,
    as_request,
    as_sources,
    as_terrain,
    as_text,
    as_value,
    call,
)
from inspan._cascade import Cascade
from inspan._inputs import ImageSource, Path, as_source
'''
REFERENCE_HEADER = """\
# Operations

<!-- Written by ./run generate from the descriptions in src/ops/. Do not edit. -->

Names are the same in C++, Python, JSON and HTTP forms. The command line spells them with hyphens,
and turns a flag off with `--no-NAME`. An output marked *on request* is made when the parameter of
its name is true; it goes to a file when that is a path in Python, or given as `--NAME FILE`.
[Calling an operation](calling.md) has the options that all operations share.
"""


def literal(value: object) -> str:
    return json.dumps(value) if isinstance(value, str) else repr(value)


def function_name(operation: Described) -> str:
    return str(FUNCTIONS.get(operation["name"], operation["name"]))


def result_class(operation: Described) -> str:
    return f"{operation['name'].capitalize()}Result"


def form_of(parameter: Described) -> tuple[str, str, str]:
    return PARAMETERS["crs" if parameter["name"] == "crs" else parameter["kind"]]


def parameter_type(parameter: Described) -> str:
    if parameter["kind"] == "choice":
        return f"Literal[{', '.join(map(literal, parameter['choices']))}]"
    if parameter["asks_for_output"]:
        return "bool | Path"
    if parameter.get("takes_number"):
        return "bool | int"
    return form_of(parameter)[0] + (" | None" if parameter["default"] is None else "")


def output_type(output: Described) -> str:
    if output["name"] == "attributes":
        return "dict[str, list[Any]]"
    return OUTPUT_TYPES[output["kind"]].format(**output)


def handed_over(parameter: Described) -> str:
    form = "as_request({})" if parameter["asks_for_output"] else form_of(parameter)[1]
    return form.format(parameter["name"])


def records_of(operation: Described) -> list[Described]:
    return [output for output in operation["outputs"] if output["kind"] == "records"]


def output_help(output: Described) -> str:
    columns = f". Columns: {', '.join(output['columns'])}" if output["columns"] else ""
    return f"{output['help']}{columns}"


def docstring(summary: str, heading: str, entries: list[tuple[str, str]]) -> list[str]:
    lines = [f'    """{summary}.', "", f"    {heading}:"]
    for name, text in entries:
        lines += textwrap.wrap(
            f"{name}: {text}.", 100, initial_indent=" " * 8, subsequent_indent=" " * 12
        )
    return [*lines, '    """']


def python_class(declaration: str, summary: str, outputs: list[Described]) -> list[str]:
    return [
        "",
        "",
        "@dataclass(slots=True, eq=False)",
        f"class {declaration}:",
        *docstring(
            summary,
            "Attributes",
            [(output["name"], output_help(output)) for output in outputs],
        ),
        "",
        *(
            f"    {output['name']}: {output_type(output)}"
            + (" | None" if output["may_be_absent"] and output["kind"] != "value" else "")
            for output in outputs
        ),
    ]


def python_function(operation: Described) -> list[str]:
    inputs, parameters = operation["inputs"], operation["parameters"]
    entries = [(each["name"], each["help"]) for each in inputs]
    for each in parameters:
        entries.append((each["name"], "Also give: " * each["asks_for_output"] + each["help"]))
    entries += [(name, text) for name, _, text in RUN_OPTIONS]
    records = {output["name"]: output["record"] for output in records_of(operation)}
    hooks = HOOKS if inputs[0]["kind"] == "image_or_video" else []
    entries += [(name, text) for name, _, text in hooks]
    takes_names = inputs[-1]["kind"] == "named_arrays"
    entries += [("named", "More arrays, as keywords")] * takes_names
    takes_more = inputs[-1]["kind"] == "structures"
    entries[len(inputs) : len(inputs)] = [("more", "Further ones")] * takes_more
    rest = [each for each in inputs if each["kind"] == "images"]
    more = "more" if takes_more else "()"
    handed = [INPUTS[i["kind"]][1].format(i["name"], operation["name"], more) for i in inputs]
    return [
        f"def {function_name(operation)}(",
        *(f"    {each['name']}: {INPUTS[each['kind']][0]}," for each in inputs if each not in rest),
        "    *more: ImageSource," if takes_more or rest else "    *,",
        *(f"    {p['name']}: {parameter_type(p)} = {literal(p['default'])}," for p in parameters),
        *(f"    {name}: {declaration}," for name, declaration, _ in RUN_OPTIONS),
        *(f"    {name}: Callable[[{records[of]}], object] | None = None," for name, of, _ in hooks),
        *["    **named: ImageSource,"] * takes_names,
        f") -> {result_class(operation)}:",
        *docstring(operation["summary"], "Args", entries),
        "    return call(",
        f"        {literal(operation['name'])},",
        f"        _finish_{operation['name']},",
        f"        ({', '.join(handed)}{',' * (len(inputs) == 1)}),",
        "        {",
        *(f"            {literal(each['name'])}: {handed_over(each)}," for each in parameters),
        "        },",
        *(f"        {name}," for name, _, _ in RUN_OPTIONS),
        *(f"        as_hook({records[of]}, {name})," for name, of, _ in hooks),
        "    )",
    ]


def python_finisher(operation: Described) -> list[str]:
    return [
        f"def _finish_{operation['name']}(fields: list[Any]) -> {result_class(operation)}:",
        *(
            f"    fields[{at}] = as_records({output['record']}, fields[{at}])"
            for at, output in enumerate(operation["outputs"], 2)
            if output["kind"] == "records"
        ),
        *(
            f"    fields[{at}] = as_columns(fields[{at}])"
            for at, output in enumerate(operation["outputs"], 2)
            if output["name"] == "attributes"
        ),
        *["    fields[2] = as_value(fields[2])"] * (operation["outputs"][0]["kind"] == "value"),
        f"    return {result_class(operation)}(*fields)",
    ]


def python_module(operations: list[Described]) -> str:
    names = [*map(function_name, operations), *map(result_class, operations)]
    names = sorted(names + [output["record"] for each in operations for output in records_of(each)])
    lines = [PYTHON_HEADER, "__all__ = [", *(f"    {literal(name)}," for name in names), "]"]
    for operation in operations:
        name = operation["name"]
        for output in records_of(operation):
            summary = f"One of {name}'s {output['name']}"
            lines += python_class(output["record"], summary, output["fields"])
        declaration = f"{result_class(operation)}(Result)"
        lines += python_class(declaration, f"What {name} returns", operation["outputs"])
        lines += ["", "", *python_finisher(operation), "", "", *python_function(operation)]
    lines += [
        "",
        "",
        "class Operations:",
        '    """The same functions, as a client has them."""',
        "",
    ]
    lines += [f"    {name} = OnServer({name})" for name in map(function_name, operations)]
    return "\n".join(lines) + "\n"


def table(header: list[str], rows: list[list[str]]) -> list[str]:
    return ["", *(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])]


def parameter_row(parameter: Described) -> list[str]:
    if "min" in parameter:
        values = f"{parameter['min']:.10g} to {parameter['max']:.10g}"
    else:
        values = ", ".join(parameter.get("choices", [])) or PARAMETERS[parameter["kind"]][2]
    default = parameter["default"]
    shown = "automatic" if default is None else str(default).lower().removesuffix(".0")
    return [f"`{parameter['name']}`", values, shown, parameter["help"]]


def reference_page(operations: list[Described]) -> str:
    lines = [REFERENCE_HEADER.rstrip()]
    for operation in operations:
        name = operation["name"]
        page = PAGES.get(name, f"{name}.md")
        lines += ["", f"## {name}", "", f"{operation['summary']}. See [{page}]({page})."]
        lines += table(
            ["Input", "Meaning"], [[f"`{i['name']}`", i["help"]] for i in operation["inputs"]]
        )
        lines += table(
            ["Parameter", "Values", "Default", "Meaning"],
            [parameter_row(p) for p in operation["parameters"] if not p["asks_for_output"]],
        )
        lines += table(
            ["Output", "Kind", "Meaning"],
            [
                [f"`{o['name']}`", o["kind"] + ", on request" * o["on_request"], output_help(o)]
                for o in operation["outputs"]
            ],
        )
        for output in records_of(operation):
            lines += table(
                [f"Field of `{output['name']}`", "Kind", "Meaning"],
                [[f"`{f['name']}`", f["kind"], output_help(f)] for f in output["fields"]],
            )
    return "\n".join(lines) + "\n"


def main(program: str, *options: str) -> int:
    described = json.loads(subprocess.check_output([program, "ops", "--json"]))
    operations, functions = described["operations"], described["functions"]
    for name, text in {
        "python/inspan/_operations.py": python_module(operations),
        "docs/reference.md": reference_page(operations),
        "python/inspan/_functions.py": generate_functions.python_module(functions),
        "docs/functions.md": generate_functions.reference_page(functions),
        **generate_java.files(operations),
    }.items():
        if "--check" not in options:
            (ROOT / name).write_text(text)
        elif not (ROOT / name).exists() or (ROOT / name).read_text() != text:
            print(f"{name} is out of date: ./run generate rewrites it", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
