"""The Java client's class for each operation."""

import html
import textwrap

from generate_functions import Described

FOLDER = "java/client/src/main/java/inspan"
NOTE = "// Written by ./run generate from the descriptions in src/ops/. Do not edit."
LISTS = ("structures", "images")
# For each kind of parameter, the declarations of its setters' arguments.
SETTERS = {
    "flag": ["boolean"],
    "integer": ["long"],
    "real": ["double"],
    **{kind: ["String", "Data"] for kind in ("cascade", "model")},
    "reals": ["double..."],
    **{kind: ["int..."] for kind in ("size", "box", "integers")},
    **{kind: ["String"] for kind in ("choice", "text", "words")},
    **{kind: ["Data"] for kind in ("terrain", "structure", "table", "image")},
}
# For each kind of output, its type and the method of Fields that reads it.
GETTERS = {
    "integer": ("long", "integer"),
    "flag": ("boolean", "flag"),
    "real": ("double", "real"),
    "images": ("List<NdArray>", "arrays"),
    "bytes": ("byte[]", "bytes"),
    "texts": ("List<String>", "texts"),
    **dict.fromkeys(("text", "document", "sequence", "lines"), ("String", "text")),
    **dict.fromkeys(("array", "image", "value", "terrain", "structure"), ("NdArray", "array")),
}
IMPORTS = {
    "JsonObject": "com.google.gson.JsonObject",
    "(Path ": "java.nio.file.Path",
    "List<": "java.util.List",
}


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def class_name(operation: Described) -> str:
    return f"{operation['name'].capitalize()}Call"


def comment(text: str, indent: int) -> list[str]:
    text = html.escape(f"{text}.", quote=False).replace("@", "&#64;").replace("*/", "*&#47;")
    if len(text) + indent <= 93:
        return [f"/** {text} */"]
    return ["/**", *(f" * {line}" for line in textwrap.wrap(text, 97 - indent)), " */"]


def indented(lines: list[str]) -> list[str]:
    return [line and f"  {line}" for line in lines]


def method(help: str, declaration: str, *body: str, indent: int = 2) -> list[str]:
    return ["", *comment(help, indent), f"public {declaration} {{", *indented([*body]), "}"]


def setters(operation: Described, parameter: Described) -> list[str]:
    name, help = parameter["name"], parameter["help"]
    opening = f"{class_name(operation)} {camel(name)}"
    if parameter["kind"] == "path":
        output = next(each["name"] for each in operation["outputs"] if each["kind"] == "bytes")
        return method(help, f"{opening}(Path path)", f'return update("{name}", "{output}", path);')
    lines = []
    for declared in SETTERS[parameter["kind"]] + ["long"] * parameter.get("takes_number", False):
        lines += method(help, f"{opening}({declared} value)", f'return set("{name}", value);')
    if parameter["asks_for_output"]:
        kind = next(each["kind"] for each in operation["outputs"] if each["name"] == name)
        is_folder = str(kind == "images").lower()
        where = "a new or empty folder" if kind == "images" else "a file"
        body = f'return writeTo("{name}", path, {is_folder});'
        lines += method(f"The same, written to {where}", f"{opening}(Path path)", body)
    return lines


def getter(output: Described) -> list[str]:
    name, help = output["name"], output["help"]
    if output["kind"] == "records":
        kind, read = f"List<{output['record']}>", f'records("{name}", {output["record"]}::new)'
    elif output["kind"] == "table":
        is_whole = str(output["dtype"] == "int32").lower()
        kind, read = "NdArray", f'table("{name}", {is_whole}, {len(output["columns"])})'
        help += f". Columns: {', '.join(output['columns'])}"
    else:
        kind, read = GETTERS[output["kind"]][0], f'{GETTERS[output["kind"]][1]}("{name}")'
    help += ". It may be absent" * output["may_be_absent"]
    return method(help, f"{kind} {camel(name)}()", f"return {read};", indent=4)


def nested_class(
    help: str, name: str, base: str, source: str, outputs: list[Described]
) -> list[str]:
    members = [f"private {name}({source} given) {{", "  super(given);", "}"]
    members += [line for output in outputs for line in getter(output)]
    opening = f"public static final class {name} extends {base} {{"
    return ["", *comment(help, 2), opening, *indented(members), "}"]


def source_file(help: str, declaration: str, members: list[str]) -> str:
    body = "\n".join([*comment(help, 0), f"{declaration} {{", *indented(members), "}"])
    imports = "".join(f"import {name};\n" for sign, name in IMPORTS.items() if sign in body)
    return f"{NOTE}\n\npackage inspan;\n\n{imports}{chr(10) * bool(imports)}{body}\n"


def call_class(operation: Described) -> str:
    name = class_name(operation)
    members = [
        f"{name}(Transport transport) {{",
        f'  super(transport, "{operation["name"]}", Outputs::new);',
        "}",
    ]
    for parameter in operation["parameters"]:
        members += setters(operation, parameter)
    help = f"What {operation['name']} gives"
    members += nested_class(help, "Outputs", "Result", "Result", operation["outputs"])
    for output in operation["outputs"]:
        if output["kind"] == "records":
            help = f"One of the {output['name']}"
            members += nested_class(
                help, output["record"], "Fields", "JsonObject", output["fields"]
            )
    declaration = f"public final class {name} extends Call<{name}, {name}.Outputs>"
    return source_file(operation["summary"], declaration, members)


def starter(operation: Described, inputs: list[Described], takes_many: bool = False) -> list[str]:
    name, help = class_name(operation), operation["summary"]
    arguments, body = [], [f"{name} call = new {name}(transport);"]
    for each in inputs:
        key, kind = each["name"], each["kind"]
        if kind == "named_arrays":
            help += ". Each array is given with set(name, data)"
        elif kind in LISTS and each is not inputs[-1]:
            arguments.append(f"{'List<Data>' if takes_many else 'Data'} {key}")
            given = f"{key}.toArray(new Data[0])" if takes_many else f"new Data[] {{{key}}}"
            body.append(f'call.setAll("{key}", {given}, true);')
        elif kind in LISTS:
            arguments.append(f"Data... {key}")
            body.append(f'call.setAll("{key}", {key}, {str(kind == "structures").lower()});')
        else:
            arguments.append(f"{'String' if kind == 'text' else 'Data'} {key}")
            body.append(f'call.set("{key}", {f"Data.text({key})" if kind == "text" else key});')
    return method(
        help, f"{name} {operation['name']}({', '.join(arguments)})", *body, "return call;"
    )


def files(operations: list[Described]) -> dict[str, str]:
    members = ["final Transport transport;", ""]
    members += ["Operations(Transport transport) {", "  this.transport = transport;", "}"]
    for operation in operations:
        members += starter(operation, operation["inputs"])
        if any(each["kind"] in LISTS for each in operation["inputs"][:-1]):
            members += starter(operation, operation["inputs"], takes_many=True)
        if operation["inputs"][0]["kind"] == "terrain":
            members += starter(operation, [])
    help = "Each begins a call, with the inputs that docs/reference.md describes"
    return {
        f"{FOLDER}/Operations.java": source_file(help, "public abstract class Operations", members),
        **{f"{FOLDER}/{class_name(each)}.java": call_class(each) for each in operations},
    }
