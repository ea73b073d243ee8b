"""Sphinx's settings. `./dev docs` builds the site."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml

import healfft

sys.path.insert(0, str(Path(__file__).parent))
os.environ["MPI4PY_RC_INITIALIZE"] = "0"  # Reading healfft.mpi's docstrings needs no running MPI.

project, release = "healfft", healfft.__version__
extensions = ["c_reference", "myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_title = "furo", f"healfft {release}"
html_show_copyright = html_copy_source = False
html_static_path, html_css_files = ["site.css"], ["site.css"]
html_math_renderer = "mathml"
nitpicky = True
default_role = "code"
myst_heading_anchors = 3

autodoc_typehints = "none"  # The docstrings give shapes and types, which say more.
autodoc_member_order = "groupwise"
napoleon_use_param = napoleon_use_keyword = False  # These would repeat a shared entry for each of its names.
toc_object_entries_show_parents = "hide"

breathe_projects = {"healfft": f"{os.environ['DOXYGEN_OUTPUT']}/xml"}
breathe_default_project = "healfft"

ROOT_PAGES = {"index": "README.md", "changelog": "CHANGELOG.md", "contributing": "CONTRIBUTING.md"}


def include_root_pages(_app: Any, name: str, source: list[str]) -> None:
    """Sphinx reads only this folder. So a page of the project's root replaces the text of its stub here."""
    if name in ROOT_PAGES:
        text = (Path(__file__).parents[1] / ROOT_PAGES[name]).read_text()
        text = re.sub(r"\]\((?!#|https?:)", "](../", text).replace("](../docs/", "](")
        source[0] = text + "".join(source[0].partition("\n```{toctree}")[1:])
    for stub, page in ROOT_PAGES.items():
        source[0] = source[0].replace(f"../{page}", f"{stub}.md")


def skip_borrowed(_app: Any, what: str, _name: str, value: Any, _skip: bool, _options: Any) -> bool | None:
    """healfft.healpy and healfft.ducc also export the originals' other names, whose text is not ours."""
    is_ours = str(getattr(value, "__module__", "")).startswith("healfft")
    return True if what == "module" and not is_ours else None


def write_mathml(translator: Any, formula: Any) -> None:
    """A browser shows MathML by itself, whereas MathJax needs the network."""
    translator.body.append(tex2mathml(formula.astext(), as_block=isinstance(formula, nodes.math_block)))
    raise nodes.SkipNode


def setup(app: Any) -> None:
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
    app.connect("autodoc-skip-member", skip_borrowed)
    app.connect("source-read", include_root_pages)
