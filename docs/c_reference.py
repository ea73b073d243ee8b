"""A Sphinx extension that fits Breathe's output to the comments of the C and C++ headers."""

import re
from os.path import commonprefix
from typing import Any

from docutils import nodes
from sphinx import addnodes

# Names in signatures that have no entry of their own.
UNDOCUMENTED_NAMES = r"(u?int\d+_t|size_t|CUstream_st|MPI_Comm|healfft|std(::.*)?|detail(::.*)?)"


def tidy_entry(_app: Any, domain: str, _kind: str, content: nodes.Element) -> None:
    if domain not in ("c", "cpp"):
        return
    for example in content.findall(nodes.literal_block):
        example["language"] = domain
    for parameters in [child for child in content.children if isinstance(child, nodes.field_list)]:
        # In `@param a,b`, Sphinx would take "a," for the type of b.
        for name in parameters.findall(nodes.field_name):
            name.children = [nodes.Text(name.astext().replace(", ", ","))]
        # Breathe puts the example before the parameters.
        for example in [child for child in content.children if child.next_node(nodes.literal_block)]:
            content.remove(example)
            content.append(example)


def name_enums(_app: Any, document: nodes.document) -> None:
    """An anonymous enum shows what its constants share, such as HEALFFT_FIELD_*."""
    for entry in document.findall(addnodes.desc):
        if (entry["domain"], entry["objtype"]) == ("c", "enum"):
            own, *constants = entry.findall(addnodes.desc_name)
            prefix = commonprefix([constant.astext() for constant in constants]).rpartition("_")[0]  # noqa: RUF071
            own.children = [nodes.Text(f"{prefix}_*")]
            entry[0]["_toc_name"] = own.astext()


def link_pages(_app: Any, document: nodes.document) -> None:
    """Turns `docs/points.md` in a comment into a link."""
    for literal in list(document.findall(nodes.literal)):
        page = re.fullmatch(r"docs/(\w+)\.md", literal.astext())
        if page and not isinstance(literal.parent, nodes.reference | addnodes.pending_xref):
            link = addnodes.pending_xref(
                "",
                nodes.inline(),
                refdomain="std",
                reftype="doc",
                reftarget=f"/{page[1]}",
                refexplicit=False,
                refwarn=True,
            )
            literal.replace_self(link)


def resolve_type(app: Any, env: Any, link: addnodes.pending_xref, text: nodes.Element) -> nodes.Element | None:
    """Links a C name in a C++ signature to its C entry."""
    if link["reftype"] != "identifier":
        return None
    if re.fullmatch(UNDOCUMENTED_NAMES, link["reftarget"]):
        return text
    return env.domains["c"].resolve_xref(env, link["refdoc"], app.builder, "any", link["reftarget"], link, text)


def setup(app: Any) -> dict[str, bool]:
    app.setup_extension("breathe")
    app.config.breathe_domain_by_extension = {"h": "c", "hpp": "cpp"}
    app.config.breathe_show_include = False
    app.config.breathe_show_enumvalue_initializer = app.config.breathe_show_define_initializer = True
    app.connect("object-description-transform", tidy_entry)
    app.connect("doctree-read", name_enums, priority=400)  # before the page's contents are collected
    app.connect("doctree-read", link_pages)
    app.connect("missing-reference", resolve_type)
    return {"parallel_read_safe": True}
