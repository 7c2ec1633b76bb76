"""Describes the public API as plain data. Run on a release, it prints that release's record."""

import dataclasses
import enum
import inspect
import json
import re
import types
from pathlib import Path

import cudawrap as cw
from cudawrap import _core

# What the interpreter gives any class, and differs between its versions.
BOOKKEEPING = re.compile(
    r"__(doc|module|dict|weakref|slots|annotat\w+|firstlineno|static_attributes|dataclass_\w+|"
    r"getattribute|getstate|setstate|replace|new)__"
)


def parameters_of(function):
    """Each as "kind name" or "kind name=default"; None if C code does not say."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return None
    return [
        f"{p.kind.name} {p.name}" + f"={p.default!r}" * (p.default is not p.empty)
        for p in parameters
    ]


def is_public(name):
    is_protocol = name.endswith("_") and not BOOKKEEPING.fullmatch(name)
    return is_protocol or not name.startswith("_")


def describe(name, value):
    """Pairs of a dotted name and what a program may rely on there."""
    if isinstance(value, types.ModuleType):
        for member in value.__all__:
            yield from describe(f"{name}.{member}", getattr(value, member))
    elif isinstance(value, enum.EnumType):
        for member, item in value.__members__.items():
            yield f"{name}.{member}", {"value": item.value}
    elif isinstance(value, type):
        bases = [base.__name__ for base in value.__mro__[1:-1] if issubclass(base, Exception)]
        yield name, {"bases": bases} if bases else {}
        if value.__text_signature__ or "__init__" in vars(value):
            yield f"{name}()", {"parameters": parameters_of(value)}
        if dataclasses.is_dataclass(value):
            yield from ((f"{name}.{member}", {}) for member in field_names(value))
        for member in filter(is_public, {key for base in value.__mro__[:-1] for key in vars(base)}):
            if member not in dir(Exception) or not (bases or dataclasses.is_dataclass(value)):
                yield from describe(f"{name}.{member}", getattr(value, member))
    else:
        parameters = parameters_of(value) if callable(value) else None
        is_slot = isinstance(value, types.WrapperDescriptorType)
        yield name, {} if parameters is None or is_slot else {"parameters": parameters}


def field_names(record):
    return [field.name for field in dataclasses.fields(record) if is_public(field.name)]


def returned_records():
    """The classes that have no public name, but whose instances users get."""
    module = cw.compile('extern "C" __global__ void k(int n) {}')
    managed = cw.empty(1, memory="managed")
    instances = {
        "Device.properties": cw.current_device().properties,
        "Device.memory_info()": cw.current_device().memory_info(),
        "memory.stats()": cw.memory.stats(),
        "Kernel.attributes": module["k"].attributes,
        "Kernel.parameters[0]": module["k"].parameters[0],
        "Array.range_attributes()": managed.range_attributes(),
        "pointer_attributes()": cw.pointer_attributes(managed),
    }
    return {name: type(instance) for name, instance in instances.items()}


def compile_options():
    """Those that `compile` lists when it refuses one."""
    try:
        cw.compile("", no_such_option=1)
    except TypeError as error:
        return str(error).partition("the options are ")[2].split(", ")


def environment_variables():
    files = [Path(_core.__file__), *Path(cw.__file__).parent.rglob("*.py")]
    whole_string = re.compile(rb'(?<=[\0" ])CUDAWRAP_[A-Z_]+(?=[\0"])')
    return {name.decode() for file in files for name in whole_string.findall(file.read_bytes())}


def public_api():
    api = dict(describe("cudawrap", cw))
    api.update(describe("cudawrap.load_ipython_extension", cw.load_ipython_extension))
    for name, record in returned_records().items():
        api.update({f"{name}.{field}": {} for field in field_names(record)})
    api.update({f"compile({name}=)": {} for name in compile_options()})
    api.update({f"${name}": {} for name in environment_variables()})
    return api


if __name__ == "__main__":
    lines = (
        f"{json.dumps(key)}: {json.dumps(facts)}" for key, facts in sorted(public_api().items())
    )
    print("{\n" + ",\n".join(lines) + "\n}")
