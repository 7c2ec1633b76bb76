"""The manual's code runs, its links lead somewhere, and every public name explains itself."""

import enum
import importlib.util
import inspect
import re

import pytest
from support import ROOT

import cudawrap as cw

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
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
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def public_objects():
    for module in cw, cw.memory, cw.nvvm:
        for name in module.__all__:
            found = getattr(module, name)
            yield f"{module.__name__}.{name}", found
            if inspect.isclass(found) and not issubclass(found, enum.Enum | Exception | tuple):
                for member in vars(found):
                    value = getattr(found, member)
                    if not member.startswith("_") and not inspect.ismemberdescriptor(value):
                        yield f"{name}.{member}", value


def test_every_public_name_has_a_docstring():
    assert [name for name, found in public_objects() if not inspect.getdoc(found)] == []


def test_every_public_function_has_a_signature():
    def has_signature(function):
        try:
            return bool(inspect.signature(function))
        except ValueError:
            return False

    functions = {name: found for name, found in public_objects() if inspect.isroutine(found)}
    assert len(functions) > 50
    assert [name for name, found in functions.items() if not has_signature(found)] == []


@pytest.mark.parametrize(
    ("name", "maker"),
    [
        ("Array", "to_device"),
        ("Columns", "from_numpy"),
        ("Mirror", "mirror"),
        ("Module", "compile"),
        ("Kernel", "compile"),
    ],
)
def test_a_class_that_cannot_be_called_says_what_makes_one(name, maker):
    with pytest.raises(TypeError, match=rf"{maker}\("):
        getattr(cw, name)("anything")
