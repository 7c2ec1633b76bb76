"""Every public name explains itself, and is in the reference."""

import dataclasses
import enum
import importlib
import inspect
import re
import typing

import pytest
from support import ROOT

import cudawrap as cw

LISTED = [
    name
    for page in ROOT.glob("docs/reference/*.md")
    for name in re.findall(r"^::: (.*)", page.read_text(), re.MULTILINE)
]


def look_up(name):
    module, _, member = name.rpartition(".")
    return getattr(importlib.import_module(module), member)


def with_members(name, found):
    yield name, found
    if inspect.ismodule(found):
        for member in found.__all__:
            yield from with_members(f"{name}.{member}", getattr(found, member))
    elif inspect.isclass(found) and not issubclass(found, enum.Enum | Exception):
        for member in set(dir(found)) - attributes_of(found):
            if not member.startswith("_"):
                yield f"{name}.{member}", getattr(found, member)


def public_objects():
    return [pair for name in LISTED for pair in with_members(name, look_up(name))]


def attributes_of(class_):
    """Those that can't have a docstring of their own."""
    if dataclasses.is_dataclass(class_):
        return {field.name for field in dataclasses.fields(class_) if field.name[0] != "_"}
    if issubclass(class_, Exception):
        return {*vars(class_("")), *typing.get_type_hints(class_)}
    return set()


def test_the_reference_lists_every_public_name_once():
    assert {f"cudawrap.{name}" for name in cw.__all__} - set(LISTED) == set()
    assert len(LISTED) == len(set(LISTED))


def test_every_public_name_has_a_description():
    assert [name for name, found in public_objects() if not found.__doc__] == []


def test_every_attribute_is_described_with_its_class():
    classes = [found for _, found in public_objects() if inspect.isclass(found)]
    missing = [
        f"{class_.__name__}.{name}"
        for class_ in classes
        for name in attributes_of(class_)
        if not any(f" {name}: " in (base.__doc__ or "") for base in class_.__mro__)
        and name.upper() not in cw.DeviceAttribute.__members__
    ]
    assert missing == []


def test_help_has_the_stubs_signature_and_text():
    assert str(inspect.signature(cw.Array.get)) == "(self, /, out=None, *, dtype=None, stream=None)"
    assert str(inspect.signature(cw.Columns.from_pointers)) == "(ptrs, shape, dtype, *, owner=None)"
    assert str(inspect.signature(cw.Stream)) == "(priority=0, *, device=None)"
    assert f'"""{cw.Array.ptr.__doc__}"""' in (ROOT / "cudawrap/_core.pyi").read_text()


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
