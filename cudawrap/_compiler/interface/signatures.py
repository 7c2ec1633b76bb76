"""Reads the signature that a user gives a kernel, and checks it against what is known."""

import re
from collections.abc import Sequence
from dataclasses import replace

from cudawrap._compiler.base.brackets import split_group
from cudawrap._compiler.interface.parameters import (
    FLOAT8,
    KINDS,
    SCALARS,
    Parameter,
    cxx_pointer,
    vector_named,
)


def _declared(text: str, known: Parameter) -> Parameter:
    """One item of a user's signature, such as `const float32* x`, with the size that it implies."""
    words = re.findall(r"\w+|\S", text)
    # Whether each level is const, from the innermost type to the parameter itself.
    levels = ["const" in level.split() for level in " ".join(words).split("*")]
    words = [word for word in words if word not in ("const", "__restrict__")]
    name = known.name
    if len(words) > 1 and words[-1].isidentifier() and " ".join(words) not in SCALARS:
        name = words.pop()
    base = " ".join(word for word in words if word != "*")
    stars = words.count("*")
    vector = vector_named(base)
    if not (base in (*SCALARS, "struct") or vector or (stars and base in ("void", *FLOAT8))):
        raise ValueError(
            f"unknown type {text!r} in the signature; write a dtype's name such as float32 or "
            "uint8, a pointer such as 'const float32*' or 'void*', or 'struct'"
        )
    if stars:
        inner = "".join("*" + " const" * is_const for is_const in levels[1:-1])
        type_ = "const " * levels[0] + base + inner + "*"
        target = "void" if base == "struct" and stars == 1 else base + inner
        return cxx_pointer(name, type_, target, levels[-2])
    if code := SCALARS.get(base):
        return Parameter(name, base, int(code[1:]), KINDS[code[0]])
    if vector:
        return Parameter(
            name, base, vector.length * int(vector.code[1:]), "struct", _has_layout=True
        )
    if known._kind == "struct" and known._has_layout:
        return replace(known, name=name)
    return Parameter(name, base, known.size, "struct")


def _agrees(new: Parameter, known: Parameter) -> bool:
    integers = ("signless", "signed", "unsigned", "bool")
    if known._kind == "pointer" and new._kind == "pointer":
        old, code = known._pointee, new._pointee
        return (
            not (old and code)
            or code == old
            or (old[0] == "n" and code in (f"i{old[1]}", f"u{old[1]}"))
        )
    allowed = {
        "signless": (*integers, "pointer"),  # an address may be passed as an i64
        "integer_or_pointer": (*integers, "pointer"),
        "handle": ("unsigned",),
    }
    # PTX shows a half as an aggregate, and a struct of one field is passed like that field.
    return known._kind in ("unknown", "struct") or new._kind in allowed.get(
        known._kind, (known._kind,)
    )


def from_signature(
    kernel: str, signature: str, known: Sequence[Parameter]
) -> tuple[Parameter, ...]:
    if not isinstance(signature, str):
        raise TypeError(
            f"a signature is a str like 'float32*, int32', not {type(signature).__name__}"
        )
    items = split_group(f"({signature})", 0)[0]
    if len(items) != len(known):
        raise ValueError(
            f"{kernel} has {len(known)} parameters, but the signature has {len(items)}"
        )
    parameters = tuple(map(_declared, items, known))
    for new, old in zip(parameters, known, strict=True):
        if new.size != old.size:
            raise ValueError(
                f"parameter {old.name} of {kernel} has {old.size} bytes, "
                f"but {new.type} has {new.size}"
            )
        if not _agrees(new, old):
            raise ValueError(f"parameter {old.name} of {kernel} is {old.type}, not {new.type}")
    return parameters
