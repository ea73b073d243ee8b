"""Turns the @code blocks of some headers into one source file, which main.c runs.

Usage: extract.py OUTPUT PUBLIC_HEADER [PART]...

Each block becomes the body of a function. The compiler's messages and failed assertions name its line in the header.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The public headers promise that the examples need no others.
STANDARD_HEADERS = {
    ".c": ["assert.h", "complex.h", "math.h", "stdio.h", "string.h"],
    ".cpp": ["cassert", "cmath", "complex", "vector"],
}


def examples(header: Path) -> Iterator[tuple[int, str]]:
    """The first line's number and the text of each block."""
    text = header.read_text()
    blocks = list(re.finditer(r"^ *\* @code\n(.*?)^ *\* @endcode$", text, re.MULTILINE | re.DOTALL))
    if len(blocks) != text.count("@code"):
        sys.exit(f"{header}: @code and @endcode must each have a line of a /** comment to themselves")
    for block in blocks:
        yield text.count("\n", 0, block.start(1)) + 1, re.sub(r"^ *\* ?", "", block[1], flags=re.MULTILINE)


def program(suffix: str, headers: list[Path]) -> Iterator[str]:
    yield "#undef NDEBUG"
    yield f"#include <healfft/{headers[0].name}>"
    yield from (f"#include <{name}>" for name in STANDARD_HEADERS[suffix])
    yield '#include "examples.h"'
    entries: list[str] = []
    for header in headers:
        for line, body in examples(header):
            function = f"example_{len(entries)}"
            yield f'static void {function}(void) {{\n#line {line} "{header.as_posix()}"\n{body}}}'
            checks_failures_itself = suffix == ".cpp" or "HEALFFT_ERROR_" in body
            entries.append(f'{{"{header.name}:{line}", {function}, {checks_failures_itself:d}}}')
    yield f"const struct example examples[] = {{{', '.join(entries)}}};"
    yield f"const int example_count = {len(entries)};"


if __name__ == "__main__":
    output, *inputs = map(Path, sys.argv[1:])
    output.write_text("\n".join(program(output.suffix, inputs)) + "\n")
