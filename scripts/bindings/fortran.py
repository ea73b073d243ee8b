"""The Fortran modules that mirror the headers. docs/fortran.md says how C's types become Fortran's."""

import re
import textwrap
from collections.abc import Iterator, Mapping

from .header import CALLBACK, Function, Header, Variable, code, read

_ADDRESS = "type(c_ptr)"
_PLAIN_TYPES = {
    "uint8_t": "integer(c_int8_t)",
    "int32_t": "integer(c_int32_t)",
    "uint32_t": "integer(c_int32_t)",
    "healfft_status": "integer(c_int32_t)",
    "int64_t": "integer(c_int64_t)",
    "uint64_t": "integer(c_int64_t)",
    "size_t": "integer(c_size_t)",
    "double": "real(c_double)",
    "healfft_stream": _ADDRESS,
    CALLBACK: "type(c_funptr)",
}
_TEXT = "const char*"
_MAY_BE_NULL = {("healfft_grid_rings", "weights")}  # results that stay addresses for that reason
# The statements that an inline helper may have.
_STATEMENTS = {
    r"\w+ \w+|return \w+": "",
    r"(\w+_init)\(&(\w+), sizeof \w+\)": r"call \1(\2, c_sizeof(\2))",
    r"\w+ (\w+ = \w+\([\w, ]*\))": r"\1",
    r"(\w+)\.(\w+ = -?\w+)": r"\1%\2",
}


def _type(c_type: str) -> str:
    return _ADDRESS if c_type.endswith("*") else _PLAIN_TYPES.get(c_type, f"type({c_type})")


def _pointee(c_type: str) -> str:
    return c_type.removesuffix("*").removeprefix("const ")


def _names(variables: list[Variable]) -> str:
    return ", ".join(variable.name for variable in variables)


def _indented(lines: list[str]) -> list[str]:
    return [line and f"  {line}" for line in lines]


def _block(opening: str, body: list[str], kind: str) -> list[str]:
    return [opening, *_indented(body), f"end {kind}", ""]


def _macro(name: str, value: str) -> str:
    if value.startswith('"'):
        return f"character(*), parameter :: {name} = {value}"
    if power := re.fullmatch(r"\(INT64_C\(1\) << (\d+)\)", value):
        return f"integer(c_int64_t), parameter :: {name} = 2_c_int64_t**{power[1]}"
    if "." in value:
        return f"real(c_double), parameter :: {name} = {value.strip('()')}_c_double"
    return f"integer(c_int32_t), parameter :: {name} = {value}"


def _constants(header: Header) -> Iterator[str]:
    # Fortran ignores case, so HEALFFT_VERSION would be the function healfft_version.
    taken = {*header.structs, *(function.name for function in header.functions)}
    groups: list[Mapping[str, object]] = [header.macros, *header.enums]
    for group in groups:
        for name, value in group.items():
            yield _macro(name + "_NUMBER" * (name.lower() in taken), str(value))
        yield from [""] * bool(group)


def _struct(name: str, fields: list[Variable]) -> list[str]:
    # A struct that was only declared has the size 0, and so is refused.
    body = [f"{_type(field.type)} :: {field.name}{' = 0' * (field.name == 'struct_size')}" for field in fields]
    return _block(f"type, bind(c) :: {name}", body, "type")


def _is_list_of_structs(parameter: Variable) -> bool:
    """As in `healfft_ring* rings`."""
    return _pointee(parameter.type).endswith(f"_{parameter.name[:-1]}")


def _dummy(structs: dict[str, list[Variable]], function: Function, parameter: Variable) -> str:
    name, pointee = parameter.name, _pointee(parameter.type)
    intent = "in" if parameter.type.startswith("const ") else "out"
    if parameter.type.endswith("**"):
        return f"{_ADDRESS}, intent(out) :: {name}"
    if parameter.type.endswith("*") and pointee in structs:
        # Without `target`, gfortran assumes that nothing writes to what the struct points to.
        is_written_through = name == "out" or any(field.type == CALLBACK for field in structs[pointee])
        target = ", target" * (intent == "in" and is_written_through)
        return f"type({pointee}), intent({intent}){target} :: {name}{'(*)' * _is_list_of_structs(parameter)}"
    enqueues = function.parameters[0].type == "healfft_stream" and not function.name.endswith("_query")
    is_in_host_memory = parameter.type.endswith("*") and pointee in _PLAIN_TYPES and not enqueues
    if is_in_host_memory and (function.name, name) not in _MAY_BE_NULL:
        is_array = intent == "in" or pointee == "double" or (name.endswith("s") and pointee != "size_t")
        return f"{_type(pointee)}, intent({intent}) :: {name}{'(*)' * is_array}"
    return f"{_type(parameter.type)}, value :: {name}"


def _interface(structs: dict[str, list[Variable]], function: Function) -> list[str]:
    body = ["import", *(_dummy(structs, function, parameter) for parameter in function.parameters)]
    signature = f"{function.name}({_names(function.parameters)})"
    if function.result == "void":
        return _block(f"subroutine {signature} bind(c)", body, "subroutine")
    if function.result == _TEXT:  # Pure, so that it can give the length of a result.
        return _block(f'pure {_ADDRESS} function c_{signature} bind(c, name="{function.name}")', body, "function")
    return _block(f"{_type(function.result)} function {signature} bind(c)", body, "function")


def _text_function(function: Function) -> list[str]:
    signature = f"{function.name}({_names(function.parameters)})"
    body = [f"{_type(parameter.type)}, intent(in) :: {parameter.name}" for parameter in function.parameters]
    body += [f"character(c_strlen(c_{signature})) :: text", f"call copy_text(c_{signature}, text)"]
    return _block(f"function {signature} result(text)", body, "function")


def _helper_dummy(parameter: Variable) -> str:
    if parameter.type.startswith("const healfft_"):  # Its address is kept, and a pointer accepts no temporary.
        rest = f", contiguous :: {parameter.name}(:)" if _is_list_of_structs(parameter) else f" :: {parameter.name}"
        return f"type({_pointee(parameter.type)}), pointer, intent(in){rest}"
    if parameter.type.endswith("*"):
        return f"{_ADDRESS}, value :: {parameter.name}"
    # Any size but a count of elements fits an ordinary integer, so that a literal needs no kind.
    always_fits = parameter.type == "int64_t" and parameter.name != "count"
    return f"{'integer(c_int)' if always_fits else _type(parameter.type)}, intent(in) :: {parameter.name}"


def _statement(c_statement: str) -> str:
    for pattern, template in _STATEMENTS.items():
        if match := re.fullmatch(pattern, c_statement):
            return match.expand(template)
    raise ValueError(f"cannot put {c_statement!r} into Fortran")


def _inline_helpers(header_name: str) -> Iterator[str]:
    text = code(header_name)
    helpers = re.findall(r"^static inline (\w+) (\w+)\(([^)]*)\) \{(.*?return (\w+));", text, re.MULTILINE | re.DOTALL)
    for struct, name, declarations, c_body, result in helpers:
        parameters = [Variable(*pair) for pair in re.findall(r"(\w[\w *]*) (\w+)(?:,|$)", declarations)]
        statements = [_statement(each.strip()) for each in c_body.split(";")]
        for kept in (each.name for each in parameters if each.type.startswith("const healfft_")):
            statements = [re.sub(rf"= {kept}$", f"= c_loc({kept})", each) for each in statements]
        body = [*map(_helper_dummy, parameters), *filter(None, statements)]
        yield from _block(f"type({struct}) function {name}({_names(parameters)}) result({result})", body, "function")


def _continued(line: str) -> str:
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    return " &\n".join(textwrap.wrap(line, 118, subsequent_indent=indent, break_long_words=False))


def _module(header_name: str, uses: list[str]) -> str:
    header = read(header_name)
    structs = read("healfft").structs | header.structs
    # A communicator's type differs from one MPI to the next.
    functions = [each for each in header.functions if all(one.type != "MPI_Comm" for one in each.parameters)]
    texts = [each for each in functions if each.result == _TEXT]
    declarations = [
        *uses,
        "implicit none",
        *["private :: c_strlen, copy_text"] * bool(texts),
        "",
        *_constants(header),
        *(line for struct in header.structs.items() for line in _struct(*struct)),
        *_block("interface", [line for each in functions for line in _interface(structs, each)][:-1], "interface"),
    ]
    procedures = [*(line for each in texts for line in _text_function(each)), *_inline_helpers(header_name)]
    lines = [
        f"! Generated from {header_name}.h by ./dev generate.",
        f"module {header_name}_header",
        *_indented(declarations),
        "contains",
        "",
        *_indented(procedures[:-1]),
        "end module",
    ]
    return "\n".join(map(_continued, lines)) + "\n"


def files() -> dict[str, str]:
    """The text of each generated file, by its path."""
    uses = {
        "healfft": ["use, intrinsic :: iso_c_binding", "use healfft_strings"],
        "healfft_mpi": ["use healfft_header"],
    }
    return {f"fortran/generated/{name}_header.f90": _module(name, lines) for name, lines in uses.items()}
