"""The public surface, as facts about each owner. Run as a module, it adds new ones to the pin."""

import inspect
import json
import re
import subprocess
import zipfile
from collections import defaultdict
from pathlib import Path

import inspan
import inspan.spark
from support.program import BUILD, PROGRAM, ROOT, Server

PIN = Path(__file__).with_name("surface.txt")
SEPARATOR = " | "
INTERNAL = r"  /// Internal\..*\n.*\n"


def printed(*command):
    return subprocess.check_output(command, text=True).splitlines()


def commands():
    for command in printed(PROGRAM, "--complete", ""):
        for typed in "--", "":
            yield from ((command, word) for word in printed(PROGRAM, "--complete", command, typed))


def outputs_of(owner, outputs):
    for output in outputs:
        columns = ",".join(output.get("columns", []))
        yield owner, f"{output['name']}:{output['kind']}" + f"({columns})" * bool(columns)
        yield from outputs_of(f"{owner}.{output['name']}", output.get("fields", []))


def operations():
    for operation in json.loads(printed(PROGRAM, "ops", "--json")[0])["operations"]:
        name = operation["name"]
        for place, given in enumerate(operation["inputs"]):
            yield name, f"{place}:{given['name']}"
        for parameter in operation["parameters"]:
            yield name, f"{parameter['name']}={json.dumps(parameter['default'])}"
            yield from ((name, f"{parameter['name']}:{it}") for it in parameter.get("choices", []))
        yield from outputs_of(f"{name} gives", operation["outputs"])


def routes():
    with Server() as server:
        paths = server.request("GET", "/openapi.json")[1]["paths"]
        metrics = server.fetch("GET", "/metrics")[2].decode()
    for path, methods in paths.items():
        yield from ((path, method.upper()) for method in methods if method != "parameters")
    yield from (("/metrics", name) for name in re.findall(r"^# TYPE (\w+)", metrics, re.M))


def parameters_of(function):
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            yield "*" if one.kind == one.VAR_POSITIONAL else "**"
        else:
            yield one.name if one.kind == one.KEYWORD_ONLY else f"{place}:{one.name}"


def own_members(kind):
    """Without those of Python's own classes, which differ between its versions."""
    own = (base for base in kind.__mro__ if base.__module__.startswith("inspan"))
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    return [name for name in names if not name.startswith("_")]


def python_names():
    for module in inspan, inspan.linalg, inspan.random, inspan.spark:
        for name in module.__all__:
            value, owner = getattr(module, name), f"{module.__name__}.{name}"
            yield module.__name__, name
            if inspect.isfunction(value):
                yield from ((owner, fact) for fact in parameters_of(value))
            elif inspect.isclass(value) and value.__module__.startswith("inspan"):
                for member in own_members(value):
                    yield owner, member
                    if inspect.isfunction(method := vars(value).get(member)):
                        yield from ((f"{owner}.{member}", it) for it in parameters_of(method))


def hidden_methods(header):
    """Private and internal ones, which the library exports with the rest of their class."""
    for name, body in re.findall(r"^class INSPAN_API (\w+).*\{$((?s:.*?))^};", header, re.M):
        hidden = "".join(re.findall(INTERNAL, body)) + body.partition(" private:")[2]
        yield from (f"{name}::{it}" for it in re.findall(r" (\w+)\(", hidden) if it != name)


def cpp_names():
    """A member's place counts, as designated initialisers must follow it."""
    hidden = set()
    for header in (ROOT / "include/inspan").iterdir():
        text = header.read_text()
        hidden.update(hidden_methods(text))
        text = re.sub(r"\s*//.*", "", re.sub(INTERNAL, "", text))
        yield "headers", header.name
        for name, body in re.findall(
            r"^struct (?:INSPAN_API )?(\w+).*\{$((?s:.*?))^};", text, re.M
        ):
            members = re.findall(r"^  [\w:<][^=\n]* (\w+)(?: = .*|\{\})?;", body, re.M)
            yield from ((name, f"{place}:{member}") for place, member in enumerate(members))
        for name, body in re.findall(r"^enum class (\w+).*?\{(.*?)\}", text, re.M | re.S):
            yield from ((name, item) for item in re.sub(r"\s", "", body).strip(",").split(","))
    for line in printed("nm", "--dynamic", "--defined-only", "-C", BUILD / "lib/libinspan.so"):
        line = line.replace("[abi:cxx11]", "")
        found = re.search(r" T inspan::(.*?(?:operator\(\))?)(\(.*)", line)
        if found and found[1] not in hidden:
            yield found[1], short_types(found[2])


def short_types(text):
    """Without what every instance of a standard template repeats."""
    text = text.replace("std::__cxx11::", "").replace("std::", "").replace("inspan::", "")
    nested = r"<(?:[^<>]|<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>)*>"
    text = re.sub(rf", (allocator|char_traits|less){nested} ?", "", text)
    return text.replace("basic_string_view<char>", "string_view").replace(
        "basic_string<char>", "string"
    )


def java_names():
    jar = ROOT / "build/java/client/inspan.jar"
    with zipfile.ZipFile(jar) as opened:
        classes = [name[:-6] for name in opened.namelist() if name.endswith(".class")]
    owner = None
    for line in printed("javap", "-public", "-cp", jar, *classes):
        line = re.sub(r"\b(java\.[a-z.]+|inspan\.)", "", line)
        if found := re.match(r"(public )?[a-z ]*(?:class|interface) ([\w$]+)", line):
            owner = found[1] and found[2]
        elif owner and line.startswith("  "):
            yield owner, line.strip(" ;").removeprefix("public ")


PARTS = {
    "command": commands,
    "operation": operations,
    "http": routes,
    "python": python_names,
    "c++": cpp_names,
    "java": java_names,
}


def pinned():
    facts = {part: set() for part in PARTS}
    for line in PIN.read_text().splitlines():
        part, owner, *rest = line.split(SEPARATOR)
        facts[part].update((owner, fact) for fact in rest)
    return facts


def pin_what_is_new():
    lines = defaultdict(list)
    for part, facts in pinned().items():
        for owner, fact in sorted(facts | set(PARTS[part]())):
            lines[part, owner].append(fact)
    PIN.write_text("".join(SEPARATOR.join([*key, *facts]) + "\n" for key, facts in lines.items()))


if __name__ == "__main__":
    pin_what_is_new()
