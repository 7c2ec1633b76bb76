"""The manual's code runs, and its links lead somewhere."""

import importlib.util
import re

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "CONTRIBUTING.md"]
NEED_A_GPU = {"cupy", "jax", "numba", "torch"}


def code_of(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def can_run(block, on_fake):
    imported = set(re.findall(r"^\s*(?:import|from) (\w+)", block, re.MULTILINE))
    return all(map(importlib.util.find_spec, imported)) and not (on_fake and imported & NEED_A_GPU)


@pytest.mark.parametrize("page", [*filter(code_of, PAGES)], ids=lambda page: page.name)
def test_a_pages_code_runs(page, run_script, on_fake):
    blocks = []
    for block in code_of(page):
        if not can_run(block, on_fake):
            break
        blocks.append(block)
    if not blocks:
        pytest.skip("needs a library that is missing, or a GPU")
    result = run_script("\n".join([*blocks, "print('the end')"]), timeout=100)
    assert "the end" in result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)[^)]*\)", re.sub(r"`[^`]*`", "", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in readme] == []
