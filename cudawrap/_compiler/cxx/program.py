"""Compiles one CUDA C++ source with NVRTC, and learns the types of its extern "C" functions."""

import functools
import re
from collections.abc import Sequence

from cudawrap._compiler import diagnostics
from cudawrap._compiler.base.brackets import split_call
from cudawrap._compiler.base.options import Arch, Options
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.libraries import Outcome
from cudawrap._compiler.child.process import Deadline
from cudawrap._compiler.cxx import identifiers, includes, log
from cudawrap._compiler.cxx.compilation import Compilation
from cudawrap._compiler.cxx.definitions import Definitions
from cudawrap._compiler.formats import ptx
from cudawrap._compiler.formats.ir_text import Function, Prototype
from cudawrap._compiler.interface import parameters
from cudawrap._compiler.interface.prototypes import Interface
from cudawrap._compiler.records import NoSuchInstance, Recipe

# A C symbol says nothing of its type, but that of this variable spells out its template argument.
_PROBE = "template <class> __device__ char __cudawrap_type;"


class CxxProgram:
    """Compiles on construction. `instances` are the names of the templates' instances to make."""

    def __init__(
        self,
        source: Source,
        instances: Sequence[str],
        arch: Arch,
        options: Options,
        deadline: Deadline,
        folder: str,
        *,
        alone: bool,
    ) -> None:
        self.source, self._alone = source, alone
        self._recipe = Recipe((source,), options, folder, headers={})
        self._expressions = list(map(_expression, instances))
        self._definitions = Definitions(source.text)
        self._compilation = Compilation(source, arch, options, deadline, folder, alone=alone)

        outcome, probes = self._compile_with_probes()
        self.log = self._compilation.log
        symbols = [symbol or "" for symbol in outcome.symbols]
        self.instances = dict(zip(instances, symbols, strict=False))
        probed = symbols[len(instances) :]
        spelled = libraries.demangle(probed, deadline)
        # Each C function's result type and parameter types.
        self.types = {
            name: split_call(
                spelled[symbol].partition("<")[2][:-1].strip().removesuffix(" noexcept")
            )
            for name, symbol in zip(probes, probed, strict=True)
        }

    def _compile_with_probes(self) -> tuple[Outcome, list[str]]:
        """Guessing the C kernels usually saves compiling a second time to ask for their types."""
        probes = list(map(identifiers.escaped, self._definitions.likely_c_kernels()))
        tried = set(probes)
        while True:
            expressions = [f"&__cudawrap_type<decltype({name})>" for name in probes]
            outcome = self._compilation.run(self._expressions + expressions, _PROBE * bool(probes))
            if outcome.failure:
                if not probes:
                    raise self._error(outcome)
                refused = set(re.findall(r"decltype\((\w+)\)", outcome.log)).intersection(probes)
                probes = [name for name in probes if refused and name not in refused]
                continue
            self.ptx = libraries.decode(outcome.output)
            self._functions = ptx.functions(self.ptx)
            if not (missed := [name for name in self._c_functions() if name not in tried]):
                return outcome, probes
            probes += missed
            tried.update(missed)

    def _c_functions(self) -> list[str]:
        names = (
            function.name
            for function in self._functions
            if (function.is_kernel or (function.linkage and not self._alone))
            and not re.match(r"_Z|__|(vprintf|malloc|free)$", function.name)
        )
        return list(dict.fromkeys(names))

    def _error(self, outcome: Outcome) -> Exception:
        reasons = [each for each in log.parse(outcome.log) if each.file == log.NAME_MAP]
        if not (self._expressions and reasons):
            return diagnostics.error(diagnostics.failure_text(outcome))
        reason = identifiers.unescaped(reasons[0].message)
        if "which instance of overloaded" in reason:
            reason += "; give the parameters of one, as in 'scale<float>(float*, int)'"
        return NoSuchInstance(reason)

    def interface(self) -> Interface:
        """The C functions whose types all have a plain equivalent in IR."""
        defined = {f.name for f in self._functions if f.linkage != "extern"}
        functions = {}
        for name, (result, arguments) in self.types.items():
            types = list(map(parameters.ir_type_of_cxx, [result, *(arguments or ())]))
            if all(types):
                prototype = Prototype(types[0], tuple(types[1:]))
                functions[name] = Function(name, name in defined, prototype)
        return Interface(self.source, functions)

    def ltoir(self) -> bytes:
        outcome = self._compilation.run(self._expressions, lto=True)
        if outcome.failure:
            raise self._error(outcome)
        return outcome.output

    @functools.cached_property
    def _header_definitions(self) -> Definitions:
        texts = includes.read_headers(self._recipe).values()
        return Definitions("\n".join(map(libraries.decode, texts)))

    def parameter_names(self, kernel: str, count: int) -> list[str]:
        """As the source or else its headers spell them, where that leaves no doubt."""
        plain = kernel.partition("<")[0].rpartition("::")[2]
        spellings = self._definitions.parameter_names(plain, count)
        spellings = spellings or self._header_definitions.parameter_names(plain, count)
        return list(next(iter(spellings))) if len(spellings) == 1 else []

    def device_functions(self) -> list[str]:
        return self._definitions.device_functions()

    def host_functions(self) -> list[str]:
        """Those that were set aside."""
        return self._compilation.host_functions


def _expression(instance: str) -> str:
    """What NVRTC is asked for. A list of parameters picks one of several overloads."""
    name, types = split_call(instance.strip())
    return name if types is None else f"static_cast<void (*)({', '.join(types)})>({name})"
