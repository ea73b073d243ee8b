"""Fails unless the Fortran modules have each constant, struct and function of the C headers, just as it is there.

Usage: check_header.py C_COMPILER FORTRAN_COMPILER MODULE_FOLDER
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = {"healfft": ["healfft.f90", "strings.f90"], "healfft_mpi": ["healfft_mpi.f90"]}
NUMBERS = {
    "int32_t": "integer(c_int32_t)",
    "uint32_t": "integer(c_int32_t)",
    "healfft_status": "integer(c_int32_t)",
    "int64_t": "integer(c_int64_t)",
    "uint64_t": "integer(c_int64_t)",
    "size_t": "integer(c_size_t)",
    "double": "real(c_double)",
}
ADDRESS = "type(c_ptr)"
FOR_C_ALONE = {"HEALFFT_HEALFFT_H", "HEALFFT_HEALFFT_MPI_H", "HEALFFT_MPI_OMIT_MPI_H"}
RENAMED = {"HEALFFT_VERSION": "HEALFFT_VERSION_NUMBER"}  # Fortran would take it for the function healfft_version.
TYPE = r"(?:integer|real|type)\(\w+\)"


def read_header(module):
    text = (ROOT / "include/healfft" / f"{module}.h").read_text()
    return re.sub(r"/\*.*?\*/|#include.*?\n", "", text, flags=re.DOTALL)


def read_fortran(module):
    text = "".join((ROOT / "fortran" / name).read_text() for name in SOURCES[module])
    return re.sub(r"&\s*", "", re.sub(r"!.*", "", text))


def c_declarations(text, separator):
    """Gives {name: type}, in order."""
    found = (re.fullmatch(r"(.*?[ *])(\w+)", " ".join(part.split())) for part in text.split(separator))
    parts = [part for part in text.split(separator) if part.strip() not in ("", "void")]
    declarations = {match[2]: match[1].strip() for match in found if match}
    assert len(declarations) == len(parts), f"cannot read {text}"
    return declarations


def fortran_declarations(body):
    """Gives {name: type and attributes}, in order."""
    lines = re.findall(rf"^ *({TYPE}.*?) :: ([^=\n]*)", body.replace(", target", ""), re.MULTILINE)
    return {name.strip().removesuffix("(*)"): kind for kind, names in lines for name in names.split(",")}


def field_type(c_type):
    if c_type == "callback":
        return "type(c_funptr)"
    return ADDRESS if c_type.endswith("*") or c_type == "healfft_stream" else NUMBERS.get(c_type, f"type({c_type})")


def ways_to_pass(c_type, structs):
    if c_type.endswith("**"):
        return [f"{ADDRESS}, intent(out)"]
    ways = [f"{field_type(c_type)}, value"]
    target = c_type.removeprefix("const ").removesuffix("*")
    if c_type.endswith("*") and (target in structs or target in NUMBERS):
        by_reference = f"{field_type(target)}, intent({'in' if c_type.startswith('const ') else 'out'})"
        return [by_reference] if target in structs else [by_reference, *ways]
    return ways


def signature_faults(name, result, arguments, fortran, structs, is_bound):
    """A procedure that is not bound to C is written in Fortran, so only the names of its arguments must match."""
    head = rf"({TYPE})? *(?:function|subroutine) "
    found = re.search(
        rf'{head}\w+\(([^)]*)\) *(bind\(c, name="{name}"\))(.*?)^ *end ', fortran, re.DOTALL | re.MULTILINE
    )
    found = found or re.search(rf"{head}{name}\(([^)]*)\) *(bind\(c\))?(.*?)^ *end ", fortran, re.DOTALL | re.MULTILINE)
    if not found:
        yield f"{name} is missing"
    elif re.findall(r"\w+", found[2]) != list(arguments):
        yield f"{name} must take ({', '.join(arguments)})"
    elif is_bound:
        if not found[3]:
            yield f"{name} must be bind(c)"
        if found[1] != (None if result == "void" else field_type(result)):
            yield f"{name} must return {result}"
        declared = fortran_declarations(found[4])
        for argument, c_type in arguments.items():
            if declared.get(argument) not in (ways := ways_to_pass(c_type, structs)):
                yield f"{name}: {argument} must be {' or '.join(ways)}"


def struct_faults(name, body, fortran, structs):
    callback = r"(\w+) \(\*(\w+)\)\((.*?)\)"
    for result, field, arguments in re.findall(callback, body, re.DOTALL):
        interface = f"{name.removesuffix('_options')}_{field}"
        yield from signature_faults(interface, result, c_declarations(arguments, ","), fortran, structs, True)
    fields = c_declarations(re.sub(callback, r"callback \2", body, flags=re.DOTALL), ";")
    expected = [(field, field_type(c_type)) for field, c_type in fields.items()]
    found = re.search(rf"type, bind\(c\) :: {name}\n(.*?)end type", fortran, re.DOTALL)
    if not found or list(fortran_declarations(found[1]).items()) != expected:
        yield f"{name} must hold, in this order:" + "".join(f"\n    {kind} :: {field}" for field, kind in expected)


def constants_of(header):
    return sorted(set(re.findall(r"\bHEALFFT_\w+", header)) - FOR_C_ALONE)


def declaration_faults(header, fortran):
    structs = set(re.findall(r"typedef struct (\w+) \{", header + read_header("healfft")))
    unread = set(re.findall(r"\bhealfft_\w+", header)) - structs - {"healfft_status", "healfft_stream"}
    unread -= set(re.findall(r"typedef struct (\w+) \1;", header + read_header("healfft")))
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", header, re.DOTALL):
        yield from struct_faults(name, body, fortran, structs)
    for inline, result, name, listed in re.findall(
        r"^(static inline )?([\w *]+) (\w+)\(([^)]*)\)", header, re.MULTILINE
    ):
        if result.startswith(" "):  # a statement of an inline function
            continue
        unread.discard(name)
        arguments = c_declarations(listed, ",")
        is_bound = not inline and "MPI_Comm" not in arguments.values()
        yield from signature_faults(name, result, arguments, fortran, structs, is_bound)
    yield from (f"{name} is declared in a way that this test cannot read" for name in unread)

    expected = {RENAMED.get(name, name) for name in constants_of(header)}
    declared = set(re.findall(r"parameter :: (HEALFFT_\w+)", fortran))
    yield from (f"{name} is missing" for name in sorted(expected - declared))
    yield from (f"{name} is not in the header" for name in sorted(declared - expected))
    bound = re.findall(r"(?:function|subroutine) (healfft_\w+)\([^)]*\) *bind", fortran)
    yield from (f"{name} is not in the header" for name in bound if name not in header and "monitor" not in name)


def printed_by(source, name, command):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(source)
        subprocess.run([*command, name, "-o", "print"], cwd=folder, check=True)
        return subprocess.run([Path(folder, "print")], capture_output=True, text=True, check=True).stdout.splitlines()


def value_faults(module, c_compiler, fortran_compiler, module_folder):
    """Each compiler gives the values, so that a literal of the wrong kind shows."""
    names = constants_of(read_header(module))
    c_lines = "".join(f"PRINT({name});\n" for name in names)
    in_c = printed_by(
        f"#include <healfft/{module}.h>\n#include <stdio.h>\n"
        '#define PRINT(x) printf(_Generic(x, double: "%.17g\\n", char*: "%s\\n", long: "%ld\\n", int: "%d\\n"), x)\n'
        f"int main(void) {{\n{c_lines}}}\n",
        "print.c",
        [c_compiler, "-DHEALFFT_MPI_OMIT_MPI_H", f"-I{ROOT / 'include'}"],
    )
    fortran_lines = "".join(f"print '(g0)', {RENAMED.get(name, name)}\n" for name in names)
    in_fortran = printed_by(
        f"use {module}\n{fortran_lines}end\n", "print.f90", [fortran_compiler, f"-I{Path(module_folder).resolve()}"]
    )
    for name, expected, found in zip(names, in_c, in_fortran, strict=True):
        if expected != found and ("E" not in found or float(expected) != float(found)):
            yield f"{name} is {found}, but must be {expected}"


def check_that_changes_show():
    header, fortran = read_header("healfft"), read_fortran("healfft")
    for old, new in [
        ("HEALFFT_F32 = 1", "HEALFFT_F32 = 1, HEALFFT_NEW = 2"),
        ("} healfft_call;", "int64_t new_field; } healfft_call;"),
        ("int32_t device;", "int64_t device;"),
        ("int64_t item,", "int32_t item,"),
        ("size_t* bytes);", "int32_t* bytes);"),
        ("double psi, double theta", "double theta, double psi"),
        ("void healfft_plan_destroy", "int32_t healfft_plan_destroy"),
        ("void healfft_plan_destroy", "void healfft_new(void);\nvoid healfft_plan_destroy"),
        (
            "void healfft_plan_destroy",
            "typedef struct healfft_new { double x; } healfft_new;\nvoid healfft_plan_destroy",
        ),
        ("void healfft_plan_destroy", "extern int healfft_new;\nvoid healfft_plan_destroy"),
    ]:
        assert any(declaration_faults(header.replace(old, new), fortran)), f"this test does not notice {new}"


def main():
    faults = []
    for module in SOURCES:
        found = list(declaration_faults(read_header(module), read_fortran(module)))
        faults += [f"fortran/{module}.f90: {fault}" for fault in found or value_faults(module, *sys.argv[1:])]
    if faults:
        sys.exit("\n".join(faults))
    check_that_changes_show()


if __name__ == "__main__":
    main()
