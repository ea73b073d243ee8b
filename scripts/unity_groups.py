"""Prints a CMake list with a unity group for each source file that is named.

Files share a group only if none of them uses a name that another keeps private. clang-format starts each declaration of
a namespace in the first column, which is all that this knows of C++.
"""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
LARGEST_GROUP = 12  # so that every core has work
COMMENT_OR_TEXT = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
DECLARATION = re.compile(
    r"^(?:(?:struct|class|enum class|enum) (\w+)|(?:\[\[\w+\]\] )?\w[^\n=(]*?[ *&](\w+) ?[(={\[;])", re.MULTILINE
)
# These reach the files that follow, so only files that have the same ones may share a group.
DIRECTIVE = re.compile(r"^(?:#define|#undef|#pragma GCC|using namespace).*", re.MULTILINE)
BORROWED_NAME = re.compile(r"^(?:using [\w:]+::(?=\w+;)|namespace (?=\w+ =))(\w+)", re.MULTILINE)


class Source(NamedTuple):
    directives: set[str]
    private_names: set[str]
    used_names: set[str]

    def clashes_with(self, other: "Source") -> bool:
        shared = self.private_names & other.used_names or self.used_names & other.private_names
        return bool(shared) or self.directives != other.directives


def code(file: Path) -> str:
    return COMMENT_OR_TEXT.sub("", file.read_text())


def declared(text: str) -> set[str]:
    return {a_type or other for a_type, other in DECLARATION.findall(re.sub(r"\b__\w+__\(.*?\) ", "", text))}


@cache
def names_in_headers(file: Path) -> frozenset[str]:
    """Their functions, and the types and constants that they use."""
    names: set[str] = set()
    for name in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE):
        for header in (folder / name for folder in (ROOT, ROOT / "tests", ROOT / "bench")):
            if header.is_file():
                text = code(header)
                names |= {*declared(text), *re.findall(r"\bk?[A-Z]\w*", text), *names_in_headers(header)}
    return frozenset(names)


def read_source(file: Path) -> Source:
    text = code(file)
    private = re.findall(r"^namespace \{$.*?^\}  $|^(?:static|using) [^\n]*", text, re.MULTILINE | re.DOTALL)
    words = re.findall(r"(?<![\w.])(?<!->)(?<!std::)\w+", text)
    private_names = declared("\n".join(private)) | set(BORROWED_NAME.findall(text))
    return Source(set(DIRECTIVE.findall(text)), private_names, {*words, *names_in_headers(file)})


def group_names(files: list[Path]) -> Iterator[str]:
    groups: list[list[Source]] = []
    for file in files:
        source = read_source(file)
        groups.append([])
        for number, group in enumerate(groups):
            if len(group) < LARGEST_GROUP and not any(map(source.clashes_with, group)):
                group.append(source)
                yield str(number)
                break


if __name__ == "__main__":
    print(*group_names([Path(name) for name in sys.argv[1:]]), sep=";", end="")
