"""Reads the declarations of a public header. It knows only the few forms that those headers use."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
CALLBACK = "callback"  # the type of a field that points to a function


class Variable(NamedTuple):
    """A field or a parameter. Its type is spelt as in C, such as `const double*`."""

    type: str
    name: str


class Function(NamedTuple):
    result: str
    name: str
    parameters: list[Variable]


class Header(NamedTuple):
    macros: dict[str, str]  # those with a value, as its text
    enums: list[dict[str, int]]
    structs: dict[str, list[Variable]]
    functions: list[Function]  # the exported ones, not the inline helpers


def _variables(text: str, separator: str) -> list[Variable]:
    variables = []
    for part in (" ".join(part.split()) for part in text.split(separator)):
        if callback := re.search(r"\(\*(\w+)\)", part):
            variables.append(Variable(CALLBACK, callback[1]))
        elif plain := re.fullmatch(r"(.*?[ *])(\w+)", part):
            variables.append(Variable(plain[1].strip(), plain[2]))
        elif part not in ("", "void"):
            raise ValueError(f"cannot read the declaration {part!r}")
    return variables


def _enum(body: str) -> dict[str, int]:
    pairs = (entry.split("=") for entry in body.split(","))
    return {name.strip(): int(value) for name, value in pairs}


def source(name: str) -> str:
    """The text of the header "healfft" or "healfft_mpi", with each of its parts in place of the #include."""
    folder = ROOT / "include/healfft"
    text = (folder / f"{name}.h").read_text()
    return re.sub(r'^#include "(c/.*)"', lambda part: (folder / part[1]).read_text(), text, flags=re.MULTILINE)


def code(name: str) -> str:
    """The same with no comments."""
    return re.sub(r"/\*.*?\*/", "", source(name), flags=re.DOTALL)


def read(name: str) -> Header:
    text = code(name)
    structs = re.findall(r"^typedef struct (\w+) \{(.*?)^\}", text, re.MULTILINE | re.DOTALL)
    functions = re.findall(r"^(?!static|typedef)(\w[\w *]*?) (healfft_\w+)\(([^)]*)\);", text, re.MULTILINE)
    return Header(
        {macro: value.strip() for macro, value in re.findall(r"^#define (\w+) +(\S.*)", text, re.MULTILINE)},
        [_enum(body) for body in re.findall(r"^enum \{(.*?)\};", text, re.MULTILINE | re.DOTALL)],
        {struct: _variables(body, ";") for struct, body in structs},
        [Function(result, function, _variables(parameters, ",")) for result, function, parameters in functions],
    )
