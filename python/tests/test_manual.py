"""Runs the code that the README and the manual show."""

import re
import subprocess
import textwrap
from pathlib import Path

import pytest

import healfft

ROOT = Path(__file__).parents[2]
TUTORIALS = sorted((ROOT / "docs" / "tutorials").glob("*.md"))
RUN_ELSEWHERE = ["mpi.md", "porting.md"]  # by test_mpi.py and test_porting.py
PAGES = [ROOT / "README.md", *sorted(page for page in (ROOT / "docs").glob("*.md") if page.name not in RUN_ELSEWHERE)]
COMPILERS = {"c": ["cc", "-std=c99", "-xc"], "cpp": ["c++", "-std=c++20", "-xc++"]}
HEADERS = {"c": ["healfft/healfft.h", "stdio.h"], "cpp": ["healfft/healfft.hpp", "complex", "vector"]}


def blocks(page, language):
    return re.findall(rf"(?<!<!-- not run -->\n)^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def assert_shown(page, output):
    """A comment at the end of a line that prints shows what it prints."""
    shown = re.findall(r"^ *printf?\(.*(?:#|/\*) prints (.*?)(?: \*/)?$", page, re.MULTILINE)
    assert [line for line in shown if line not in output.splitlines()] == []


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem)
def test_python(page, capsys):
    code = "\n".join(blocks(page, "python"))
    exec(compile(code, str(page), "exec"), {})
    assert_shown(code, capsys.readouterr().out)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        pytest.param(language, code, id=f"{page.stem}-{language}")
        for page in PAGES
        for language in COMPILERS
        for code in blocks(page, language)
    ],
)
def test_c(language, code, tmp_path):
    if "int main" not in code:  # Such a block checks few statuses, so any failure is found at its end.
        includes = "".join(f"#include <{header}>\n" for header in HEADERS[language])
        code = f"{includes}int main(void) {{\n{code}return *healfft_last_error() != 0; }}"
    folder, program = Path(healfft.__file__).parent, tmp_path / "program"
    library = ["-xnone", folder / "libhealfft.so.0", f"-Wl,-rpath,{folder}"]
    command = [*COMPILERS[language], "-Werror", "-I", ROOT / "include", "-", *library, "-o", program]
    subprocess.run(command, input=code, text=True, check=True)
    assert_shown(code, subprocess.check_output(program, text=True))


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_a_tutorial_quotes_its_program(page):
    """The first program that it links to, which has a test of its own."""
    program = (page.parent / re.search(r"\]\((\S+\.(?:c|py))\)", page.read_text())[1]).read_text()
    quoted = blocks(page, "c") + blocks(page, "python")
    assert quoted
    assert [code for code in quoted if code not in program and textwrap.indent(code, "  ") not in program] == []


def test_the_troubleshooting_page_quotes_real_messages():
    patterns = ["capi/*pp", "src/**/*pp", "cmake/*.cmake", "python/healfft/**/*.py"]
    files = [path for pattern in patterns for path in ROOT.glob(pattern)]
    source = re.sub(r'"\s+f?"', "", "".join(path.read_text() for path in files))  # Joins the lines of a long string.
    page = (ROOT / "docs" / "troubleshooting.md").read_text().partition("## No message")[0]
    parts = [part.strip() for message in re.findall(r"^\| `(.*?)`", page, re.MULTILINE) for part in message.split("…")]
    assert len(parts) > 20
    assert [part for part in parts if part not in source] == []


def test_the_reference_lists_every_name_of_healfft():
    page = (ROOT / "docs" / "reference" / "python.md").read_text()
    assert sorted(re.findall(r"^\.\. (?:auto)?(?:class|data|exception|function):: (\w+)", page, re.M)) == sorted(
        healfft.__all__
    )


def test_the_citation_names_this_version():
    assert f"\nversion: {healfft.__version__}\n" in (ROOT / "CITATION.cff").read_text()
