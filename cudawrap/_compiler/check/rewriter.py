"""Adds the checks to the PTX of a whole module."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from cudawrap._compiler.base.checking import MARKER
from cudawrap._compiler.check import parser
from cudawrap._compiler.check.bounds import function_parameters, kernel_parameter
from cudawrap._compiler.check.catalog import Catalog, FileNamer
from cudawrap._compiler.check.functions import Edit, FunctionRewriter
from cudawrap._compiler.check.program import Program
from cudawrap._compiler.check.protocol import Checks, Limit
from cudawrap._compiler.check.syntax import Function, ParameterList, Unit
from cudawrap._errors import CompileError


class Rewriter:
    """`units` are PTX texts, each with its name if the user wrote it as PTX, or else with ""."""

    def __init__(self, units: Sequence[tuple[str, str]], arch: int, name_file: FileNamer) -> None:
        named = {parser.parse(text): name for text, name in units}
        self._program = Program(list(named))
        bodies = self._program.bodies.items()
        self._kernels = {function.name: body for function, body in bodies if function.is_kernel}
        if any(body.symbol.is_indirect for body in self._kernels.values()):
            raise CompileError("a kernel that another kernel launches can't be given its bounds")
        self._catalog = Catalog(name_file, {unit: name for unit, name in named.items() if name})
        self._reserved_shared = 1024 if arch >= 80 else 0
        self._limits: dict[str, list[Limit]] = {}
        self._edits = {unit: list(self._edit_unit(unit)) for unit in named}
        for unit, edits in self._edits.items():
            edits += self._added_parameters(unit)

    def has_launch_bounds(self, kernel: str) -> bool:
        directives = self._kernels[kernel].flow.function.directives
        return any(name in directives for name in (".maxntid", ".reqntid", ".maxnreg"))

    def has_calls(self, kernel: str) -> bool:
        body = self._kernels[kernel]
        calls = body.flow.calls.values()
        return any(call.is_indirect or self._program.callee(body.unit, call) for call in calls)

    def checks(self) -> Checks:
        kernels = {
            name: (_plain(body.symbol.passed), _plain(self._limits[name]))
            for name, body in self._kernels.items()
        }
        return Checks(kernels, _plain(self._catalog.sites), _plain(self._catalog.targets))

    def texts(self, register_limits: Mapping[str, int]) -> list[str]:
        """The checked PTX of each unit, with some kernels held to a number of registers."""
        texts = []
        for unit, edits in self._edits.items():
            limits = [
                Edit(function.body[0] - 1, function.body[0] - 1, f" .maxnreg {limit}\n")
                for function in unit.functions
                if function.body and (limit := register_limits.get(function.name))
            ]
            texts.append(_apply(unit.text, edits + limits))
        return texts

    def _edit_unit(self, unit: Unit) -> Iterator[Edit]:
        for function in unit.functions:
            yield from self._edit_function(unit, function)
        yield Edit(len(unit.text), len(unit.text), f"\n.weak .global .b8 {MARKER};\n")

    def _edit_function(self, unit: Unit, function: Function) -> Iterator[Edit]:
        if body := self._program.bodies.get(function):
            yield from (_add(each, [".param .b64 _"], first=True) for each in function.prototypes)
            rewriter = FunctionRewriter(self._program, body, self._catalog, self._reserved_shared)
            yield from rewriter.edits()
            self._limits[function.name] = rewriter.limits

    def _added_parameters(self, unit: Unit) -> Iterator[Edit]:
        for function in unit.functions:
            if not (symbol := self._program.symbol(unit, function.name)):
                continue
            if function.is_kernel:
                limits = self._limits.get(function.name, ())
                added = [kernel_parameter(len(symbol.passed), len(limits))]
            else:
                added = function_parameters(len(symbol.passed))
            yield _add(function.parameter_list, added, first=not function.is_kernel)


def _plain(records: Iterable[tuple[object, ...]]) -> list[tuple[object, ...]]:
    return list(map(tuple, records))


def _add(parameters: ParameterList, added: list[str], *, first: bool) -> Edit:
    """A kernel's own must keep their places, and a function's last may be variadic."""
    text, comma = ", ".join(added), ", " * (not parameters.is_empty)
    at, text = (parameters.start, text + comma) if first else (parameters.end, comma + text)
    return Edit(at, at, text if parameters.has_parentheses else f"({text})")


def _apply(text: str, edits: list[Edit]) -> str:
    parts, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]
