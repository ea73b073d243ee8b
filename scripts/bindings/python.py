"""Python's constants, the definitions of the native module, and its stub.

A C function becomes one with the same name, less its prefix, and the same parameters. Arrays and streams are addresses,
a status is an exception, and the results of a function that moves no arrays are returned.
"""

import keyword
from collections.abc import Iterator
from typing import NamedTuple

from .header import CALLBACK, ROOT, Function, Header, Variable, read

_NOTICE = "Generated from the C headers by ./dev generate."
# The enums whose values users give by name, by their prefix.
_CHOICES = {
    "TRANSFORM": "Transform",
    "FIELD": "Field",
    "ORDER": "Ordering",
    "ALM": "AlmLayout",
    "WEIGHTS": "Weights",
    "NORM": "RingNorm",
    "PHASE": "RingPhase",
    "RINGS": "RingStrategy",
    "ARITHMETIC": "Arithmetic",
    "QUADRATURE": "Quadrature",
    "ALIASES": "Aliases",
    "PRECONDITIONER": "Preconditioner",
    "REDUCE": "Statistic",
    "TAPER": "Taper",
    "PARITY": "Parity",
    "COORDINATES": "Coordinates",
    "INTERPOLATION": "Interpolation",
    "MISSING": "Missing",
    "MPI_EXCHANGE": "Exchange",
}
# These own memory or call back, so native/module.cpp binds them.
_BY_HAND = (
    "plan_create",
    "coupling_plan_create",
    "allocate",
    "free",
    "points_create",
    "points_destroy",
    "solve",
    "grid_pixel_count",
    "grid_rings",
)
_DESCRIBED = ("healfft_plan_desc", "healfft_grid")  # which Python gives as descriptions
_RESULT_TYPES = {"size_t*": "int", "int64_t*": "int", "const char**": "str"}


class _Parameter(NamedTuple):
    name: str
    python_type: str
    native_type: str
    argument: str  # as the C function takes it


def _short(name: str) -> str:
    return name.removeprefix("healfft_").removeprefix("HEALFFT_")


def _class_name(struct: str) -> str:
    return _short(struct).title().replace("_", "")


def _pointee(c_type: str) -> str:
    return c_type.removesuffix("*").removeprefix("const ")


def _option_structs(header: Header) -> dict[str, list[Variable]]:
    """Those that start with their size, and their other fields."""
    sized = {name: fields for name, fields in header.structs.items() if fields[0].name == "struct_size"}
    return {
        name: [field for field in fields[1:] if field.type != CALLBACK]
        for name, fields in sized.items()
        if name not in _DESCRIBED
    }


def _parameter(header: Header, variable: Variable) -> _Parameter:
    name, pointee = variable.name + "_" * keyword.iskeyword(variable.name), _pointee(variable.type)
    if pointee in ("healfft_plan", "healfft_points"):
        owner = "Handle" if pointee == "healfft_plan" else "PointSet"
        return _Parameter(name, owner, f"const {owner}&", f"{name}.get()")
    if pointee == "healfft_plan_desc":
        return _Parameter(name, "Sequence[int]", "const Words&", f"Description({name}, kHost).desc()")
    if pointee in _option_structs(header):
        return _Parameter(name, _class_name(pointee), f"const {pointee}&", f"&{name}")
    if variable.type.endswith("*") or variable.type == "healfft_stream":
        return _Parameter(name, "int", "Address", f"reinterpret_cast<{variable.type}>({name})")
    return _Parameter(name, "float" if variable.type == "double" else "int", variable.type, name)


class _Binding:
    def __init__(self, header: Header, function: Function) -> None:
        self.c_name, self.name = function.name, _short(function.name)
        self.enqueues = function.parameters[0].type == "healfft_stream" and not self.name.endswith("_query")
        self.parameters: list[_Parameter] = []
        self.arguments: list[str] = []
        self.declarations: list[str] = []
        self.results: list[tuple[str, str]] = []  # each one's C++ expression and Python type
        for variable in function.parameters:
            pointee = variable.type.removesuffix("*")
            if self.enqueues or not (variable.type in _RESULT_TYPES or pointee in header.structs):
                self.parameters.append(_parameter(header, variable))
                self.arguments.append(self.parameters[-1].argument)
                continue
            self.declarations.append(f"{pointee} {variable.name}{{}};")
            self.arguments.append(f"&{variable.name}")
            fields = [_parameter(header, field) for field in header.structs.get(pointee, [])]
            parts = [(f"{variable.name}.{field.name}", field.python_type) for field in fields]
            self.results += parts or [(variable.name, _RESULT_TYPES[variable.type])]

    def definition(self) -> str:
        body = list(self.declarations)
        if self.enqueues:
            body.append(f"const WithoutGil released({self.parameters[1].name}.is_on_gpu());")
        body.append(f"check({self.c_name}({', '.join(self.arguments)}));")
        if self.results:
            values = ", ".join(value for value, _ in self.results)
            body.append(f"return {values if len(self.results) == 1 else f'std::tuple({values})'};")
        signature = ", ".join(f"{each.native_type} {each.name}" for each in self.parameters)
        names = "".join(f', nb::arg("{each.name}")' for each in self.parameters)
        return f'module.def("{self.name}", []({signature}) {{ {" ".join(body)} }}{names});'

    def stub(self) -> str:
        types = [python_type for _, python_type in self.results]
        result = "None" if not types else types[0] if len(types) == 1 else f"tuple[{', '.join(types)}]"
        parameters = ", ".join(f"{each.name}: {each.python_type}" for each in self.parameters)
        return f"def {self.name}({parameters}) -> {result}: ..."


def _bindings(header: Header) -> list[_Binding]:
    functions = (each for each in header.functions if each.result == "healfft_status")
    return [_Binding(header, each) for each in functions if _short(each.name) not in _BY_HAND]


def _constants(header: Header) -> Iterator[str]:
    yield f'"""{_NOTICE} In a Literal, the place of a name is its value."""\n'
    yield "from typing import Literal\n"
    yield f"UNSEEN = {header.macros['HEALFFT_UNSEEN'].strip('()')}"
    for enum in header.enums + read("healfft_mpi").enums:
        names = list(map(_short, enum))
        prefix = "_".join(names[0].split("_")[: 1 + names[0].startswith("MPI_")])
        if prefix in _CHOICES:
            assert list(enum.values()) == list(range(len(enum)))
            choices = ", ".join(f'"{name.removeprefix(f"{prefix}_").lower()}"' for name in names)
            yield f"{_CHOICES[prefix]} = Literal[{choices}]"
        elif prefix != "SUCCESS":  # Statuses become exceptions.
            yield from (f"{_short(name)} = {value}" for name, value in enum.items())


def _stub(header: Header) -> Iterator[str]:
    yield f'"""{_NOTICE} It starts with native/module.pyi."""\n'
    yield (ROOT / "python/native/module.pyi").read_text()
    for struct, fields in _option_structs(header).items():
        declarations = [f"{field.name}: {'float' if field.type == 'double' else 'int'}" for field in fields]
        yield f"class {_class_name(struct)}:"
        yield from (f"    {declaration}" for declaration in declarations)
        yield f"    def __init__(self, *, {', '.join(f'{each} = ...' for each in declarations)}) -> None: ...\n"
    yield from (binding.stub() for binding in _bindings(header))


def files() -> dict[str, str]:
    """The text of each generated file, by its path."""
    header = read("healfft")
    lines = {"python/healfft/_constants.py": _constants(header), "python/healfft/_native.pyi": _stub(header)}
    return {path: "\n".join(text) + "\n" for path, text in lines.items()}


def native_definitions() -> str:
    """The statements that native/module.cpp includes. The build generates them."""
    header, lines = read("healfft"), []
    for struct, fields in _option_structs(header).items():
        members = "".join(f'.field("{field.name}", &{struct}::{field.name})' for field in fields)
        lines.append(f'OptionClass<{struct}>(module, "{_class_name(struct)}", {struct}_init){members};')
    return "\n".join([*lines, *(binding.definition() for binding in _bindings(header))]) + "\n"
