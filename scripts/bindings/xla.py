"""python -m scripts.bindings.xla FILE: lists the C functions that XLA's handlers can call. The build runs it."""

import sys
from pathlib import Path

from .header import Function, read


def _is_callable(function: Function) -> bool:
    """Whether it makes a call on a plan, or sizes the workspace of one."""
    types = [parameter.type for parameter in function.parameters]
    runs = types[:2] == ["healfft_stream", "const healfft_plan*"] and types[-1] == "const healfft_call*"
    return runs or types[-2:] == ["const healfft_call*", "size_t*"]


if __name__ == "__main__":
    names = [function.name for function in read("healfft").functions if _is_callable(function)]
    Path(sys.argv[1]).write_text("".join(f'{{"{name.removeprefix("healfft_")}", call<{name}>}},\n' for name in names))
