"""Compares a dtype with a type, field by field."""

import bisect
import enum
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cudawrap._compiler.layouts.dtypes import EXTENSION_NAMES, dtype_of
from cudawrap._compiler.layouts.model import Opaque, Pointer, Scalar, Struct, Type, split_axes

_BYTES = "V1"
_EXTENSION_CODES = {name: code for code, name in EXTENSION_NAMES.items()}


class Fit(enum.IntEnum):
    """From the best to the worst. src/py/arguments has the same list."""

    EXACT = 0
    ROWS = 1  # its numbers are the type's, so it fits if each row of the array is one element
    DOUBTFUL = 2
    WRONG = 3


class Verdict(NamedTuple):
    fit: Fit
    reason: str = ""


class _Run(NamedTuple):
    """Scalars of one kind, side by side."""

    offset: int
    end: int
    code: str
    name: str


def _runs_of_type(type_: Type, offset: int = 0, name: str = "") -> Iterator[_Run]:
    element, shape = split_axes(type_)
    if isinstance(element, Struct):
        for i in range(math.prod(shape)):
            for field in element.fields:
                start = offset + i * element.size + field.offset
                inner = f"{name}[{i}].{field.name}" if shape else f"{name}.{field.name}"
                yield from _runs_of_type(field.type, start, inner)
        return
    code = "n8" if isinstance(element, Pointer) else _BYTES
    if isinstance(element, Scalar) and element.size <= 8:
        is_signless = element.is_enum or element.name == "char"
        code = f"n{element.size}" if is_signless else element.code
    yield _Run(offset, offset + type_.size, code, name[1:])


def _code_of(dtype: np.dtype[Any]) -> str:
    if dtype.isbuiltin == 2:  # another package's
        return _EXTENSION_CODES.get(dtype.name, f"?{dtype.itemsize}")
    if dtype.kind == "c":
        return f"f{dtype.itemsize // 2}"
    others = {"M": "i8", "m": "i8", "S": "n1", "U": "n4", "V": _BYTES}
    return others.get(dtype.kind, f"{dtype.kind}{dtype.itemsize}")


def _runs_of_dtype(dtype: np.dtype[Any], offset: int = 0, name: str = "") -> Iterator[_Run]:
    element = dtype.base
    if element.fields is None:
        yield _Run(offset, offset + dtype.itemsize, _code_of(element), name[1:])
        return
    for i in range(math.prod(dtype.shape)):
        for field in element.names or ():
            start = offset + i * element.itemsize + element.fields[field][1]
            inner = f"{name}[{i}].{field}" if dtype.shape else f"{name}.{field}"
            yield from _runs_of_dtype(element[field], start, inner)


def _compare_codes(wanted: str, given: str) -> Fit:
    if wanted == given or _BYTES in (wanted, given):
        return Fit.EXACT
    letters = {wanted[0], given[0]}
    if wanted[1:] != given[1:] or not letters <= set("iunb"):
        return Fit.WRONG
    return Fit.DOUBTFUL if letters == {"i", "u"} else Fit.EXACT


def _spell(run: _Run) -> str:
    bits = 8 * int(run.code[1:])
    names = {"f": f"float{bits}", "u": f"uint{bits}", "b": "bool", "?": "another type"}
    name = EXTENSION_NAMES.get(run.code) or names.get(run.code[0], f"int{bits}")
    return f"{name} at byte {run.offset}"


def _compare_field(wanted: _Run, given: list[_Run]) -> Verdict:
    """`given` are the runs that share bytes with the field."""
    field = f"{wanted.name or 'The value'} is {_spell(wanted)}"
    fit, culprit = Fit.EXACT, wanted
    for run in given:
        own = _compare_codes(wanted.code, run.code)
        if _BYTES not in (wanted.code, run.code) and (run.offset - wanted.offset) % int(
            run.code[1:]
        ):
            own = Fit.WRONG
        if run.code in ("u1", "i1", "n1") and run.end - run.offset > 1:  # perhaps the field's bytes
            own = min(own, Fit.DOUBTFUL)
        if own > fit:
            fit, culprit = own, run
    if fit:
        return Verdict(fit, f"{field}, but that has {_spell(culprit)}.")
    covered = sum(min(run.end, wanted.end) - max(run.offset, wanted.offset) for run in given)
    if covered < wanted.end - wanted.offset and wanted.code != _BYTES:
        return Verdict(Fit.DOUBTFUL, f"{field}, where that has no field.")
    return Verdict(Fit.EXACT)


def _compare_fields(wanted: list[_Run], given: list[_Run]) -> Iterator[Verdict]:
    given = sorted(given)
    places = {run.name: run.offset for run in given}
    furthest = np.maximum.accumulate([0] + [run.end for run in given])[1:]  # fields may overlap
    for run in wanted:
        first = bisect.bisect_right(furthest, run.offset)
        near = given[first : bisect.bisect_left(given, (run.end,))]
        yield _compare_field(run, [each for each in near if each.end > run.offset])
        if run.name and places.get(run.name, run.offset) != run.offset:
            reason = f"{run.name} is at byte {run.offset}, but that has it at {places[run.name]}."
            yield Verdict(Fit.DOUBTFUL, reason)


def _only_code(runs: list[_Run], size: int) -> str:
    """The one scalar that fills all of the bytes, if there is one."""
    is_dense = sum(run.end - run.offset for run in runs) == size
    return runs[0].code if is_dense and len({run.code for run in runs}) == 1 else ""


def _compare_numbers(type_: Type, wanted: list[_Run], dtype: np.dtype[Any]) -> Verdict:
    """For a dtype without fields, of which a buffer is made."""
    own, given = _only_code(wanted, type_.size), _code_of(dtype)
    if isinstance(type_, Pointer) and given not in ("i8", "u8"):  # perhaps room for a table
        return Verdict(Fit.DOUBTFUL if given[0] in "iunV" else Fit.WRONG)
    if given in (_BYTES, "u1"):
        return Verdict(Fit.EXACT)
    fit = _compare_codes(own, given) if own else Fit.WRONG
    element = split_axes(type_)[0]
    if not isinstance(element, Struct) or element.is_vector:
        return Verdict(fit)
    if fit:
        return Verdict(Fit.DOUBTFUL)
    return Verdict(Fit.EXACT if dtype.itemsize == type_.size else Fit.ROWS)


def compare(type_: Type, dtype: np.dtype[Any]) -> Verdict:
    """Whether an array of the dtype holds values of the type."""
    if isinstance(type_, Opaque):
        fits = dtype.names is None or dtype.itemsize == type_.size
        return Verdict(Fit.EXACT if fits else Fit.DOUBTFUL, f"It has {type_.size} bytes.")
    wanted = list(_runs_of_type(type_))
    if dtype.names is None:
        return _compare_numbers(type_, wanted, dtype)
    given = list(_runs_of_dtype(dtype))
    if dtype.itemsize == type_.size:
        worst = max(_compare_fields(wanted, given), key=lambda each: each.fit, default=None)
        return worst or Verdict(Fit.EXACT)
    own, theirs = _only_code(wanted, type_.size), _only_code(given, dtype.itemsize)
    regroups = own and theirs and _compare_codes(own, theirs) == Fit.EXACT
    if regroups and not isinstance(type_, Struct):
        return Verdict(Fit.EXACT)
    reason = f"{type_.name} has {type_.size} bytes, but that has {dtype.itemsize}."
    return Verdict(Fit.DOUBTFUL if regroups else Fit.WRONG, reason)


def compare_value(type_: Type, dtype: np.dtype[Any]) -> Verdict:
    """Whether one value of the dtype, which has the right size, is one of the type."""
    verdicts = _compare_fields(list(_runs_of_type(type_)), list(_runs_of_dtype(dtype)))
    return max(verdicts, key=lambda each: each.fit, default=Verdict(Fit.EXACT))


def right_dtype(type_: Type) -> str:
    """Advice that shows the dtype."""
    try:
        dtype = dtype_of(split_axes(type_)[0])
    except TypeError as error:
        return f"{error}."
    if dtype.names is None:
        return f"The right dtype is {dtype}."
    return f"The right dtype, which module.dtype() gives, is {dtype}."
