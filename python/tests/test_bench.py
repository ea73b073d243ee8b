"""The markers in the docs and the blocks that bench.peers writes between them."""

import importlib
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def tables(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return importlib.import_module("bench.peers.tables")


def blocks_in(tables, page):
    return [(block[2], block[0]) for block in tables.BLOCK.finditer(page.read_text())]


def test_each_block_has_one_marker(tables):
    rendered = tables.blocks(tables.Results("cpu", 64, defaultdict(str)))
    assert set().union(*tables.BLOCKS_OF_PAGES.values()) == set(rendered)
    for page, names in tables.BLOCKS_OF_PAGES.items():
        assert sorted(name for name, _ in blocks_in(tables, ROOT / page)) == sorted(names)


def test_only_what_was_measured_is_rewritten(tables, tmp_path):
    (tmp_path / "docs").mkdir()
    page, readme = Path(shutil.copy(ROOT / "docs/performance.md", tmp_path / "docs")), tmp_path / "README.md"
    readme.write_text("before\n<!-- figures: headline -->\nold\n<!-- end -->\nafter\n")
    old_text, old_blocks = page.read_text(), dict(blocks_in(tables, page))
    results = tables.Results("cpu", 64, defaultdict(str))
    row = {"healfft": [1e-3, 2e-3], "ducc0": [0.5, 0.25]}
    results.rows["transforms"] = {"nside 64, lmax 128": row, "wrong": row}
    results.failures["transforms"]["wrong"] = "the results differ"

    unwritten = tables.write_docs(results, tmp_path)

    new_blocks = dict(blocks_in(tables, page))
    assert {name for name in new_blocks if new_blocks[name] != old_blocks[name]} == {"setup", "transforms"}
    assert len(unwritten) == len(new_blocks) - 2
    assert "| nside 64, lmax 128 | 500 / 250 | 1.00 / 2.00 | 500 / 125 |\n\n<!-- end -->" in new_blocks["transforms"]
    assert tables.BLOCK.sub("", page.read_text()) == tables.BLOCK.sub("", old_text)
    assert "| 0.500 s | 1.00 ms | 500 |" in readme.read_text()
    assert tables.BLOCK.sub("", readme.read_text()) == "before\n\nafter\n"
