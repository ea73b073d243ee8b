"""Sphinx's settings. `./dev docs` builds the site."""

import os
import re
from pathlib import Path
from typing import Any

import healfft

project, release = "healfft", healfft.__version__
extensions = ["breathe", "myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
html_theme, html_title = "furo", f"healfft {release}"
html_show_copyright = html_copy_source = False
nitpicky = True
default_role = "code"
myst_heading_anchors = 3

autodoc_typehints = "none"  # The docstrings give shapes and types, which say more.
autodoc_member_order = "groupwise"
autosummary_generate = False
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


def setup(app: Any) -> None:
    app.connect("source-read", include_root_pages)
