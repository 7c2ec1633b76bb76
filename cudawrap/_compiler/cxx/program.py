"""Compiles one CUDA C++ source with NVRTC, and learns the types of its extern "C" functions."""

import re
from collections.abc import Sequence

from cudawrap._compiler import diagnostics
from cudawrap._compiler.base.brackets import split_call, split_group
from cudawrap._compiler.base.options import Arch, Options
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.libraries import Outcome
from cudawrap._compiler.child.process import Deadline
from cudawrap._compiler.formats import ptx
from cudawrap._compiler.formats.ir_text import Function, Prototype
from cudawrap._compiler.interface import parameters
from cudawrap._compiler.interface.prototypes import Interface
from cudawrap._compiler.records import NoSuchInstance

# A C symbol says nothing of its type, but that of this variable spells out its template argument.
_PROBE = "template <class> __device__ char __cudawrap_type;\n#line 1\n"
_KERNEL = r"__global__\s+(?:\w+\s*\([^()]*\)\s*)?void\s+(?:__\w+__\s*\([^()]*\)\s*)?(\w+)\s*\("
_TYPE_WORDS = "int long short char float double __int128 const __restrict__"
_BODY = re.compile(r"\s*\{")
_NAME_ERROR = re.compile(r"(?m)^__nv_name_map\(\d+\): error: (.*)")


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
        self.source, self._instances = source, instances
        self._arch, self._options, self._deadline, self._folder = arch, options, deadline, folder
        self._alone = alone
        self._code = re.sub(
            r'"(?!C")[^"\n]*"|"C"|//[^\n]*|/\*.*?(?:\*/|\Z)', " ", source.text, flags=re.S
        )

        # Guessing the C kernels usually saves compiling a second time to ask for their types.
        guesses = re.findall(r"\bextern\s+" + _KERNEL, self._code)
        probes, given_up = list(dict.fromkeys(guesses)), set()
        while True:
            outcome = self._compile(options._replace(lto=False), probes)
            if outcome.failure:
                if not probes:
                    raise self._error(outcome)
                given_up.update(
                    [name for name in probes if f"decltype({name})" in outcome.log] or probes
                )
                probes = [name for name in probes if name not in given_up]
                continue
            self.ptx = libraries.decode(outcome.output)
            missed = [name for name in self._c_functions() if name not in {*probes, *given_up}]
            if not missed:
                break
            probes += missed

        self.log = outcome.log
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

    def _c_functions(self) -> list[str]:
        names = (
            function.name
            for function in ptx.functions(self.ptx)
            if (function.is_kernel or (function.linkage and not self._alone))
            and not re.match(r"_Z|__|(vprintf|malloc|free)$", function.name)
        )
        return list(dict.fromkeys(names))

    def _compile(self, options: Options, probes: list[str]) -> Outcome:
        flags = options.for_nvrtc(self._arch) + [f"-I{path}" for path in libraries.header_folders()]
        if not (
            self._alone
            or options.lto
            or any(re.search("rdc|relocatable|^-dc$", flag) for flag in flags)
        ):
            flags.append("-rdc=true")
        expressions = [
            *self._instances,
            *(f"&__cudawrap_type<decltype({name})>" for name in probes),
        ]
        text = _PROBE * bool(probes) + self.source.text
        return libraries.nvrtc(
            self.source.name, text, flags, expressions, self._deadline, self._folder
        )

    def _error(self, outcome: Outcome) -> Exception:
        if self._instances and (reason := _NAME_ERROR.search(outcome.log)):
            return NoSuchInstance(reason[1])
        hint = ""
        if "open source file" in outcome.log:
            folders = (
                ", ".join(libraries.header_folders()) or "missing: install cudawrap's extra `cu13`"
            )
            hint = (
                "Add a folder with flags=['-I/path']. NVRTC has no host headers: printf and the "
                "math functions need none, and for <cstdint> write <cuda/std/cstdint>. The "
                f"toolkit's headers are {folders}."
            )
        return diagnostics.error(diagnostics.failure_text(outcome), hint=hint)

    def interface(self) -> Interface:
        """The C functions whose types all have a plain equivalent in IR."""
        defined = {f.name for f in ptx.functions(self.ptx) if f.linkage != "extern"}
        functions = {}
        for name, (result, arguments) in self.types.items():
            types = list(map(parameters.ir_type_of_cxx, [result, *(arguments or ())]))
            if all(types):
                prototype = Prototype(types[0], tuple(types[1:]))
                functions[name] = Function(name, name in defined, prototype)
        return Interface(self.source, functions)

    def ltoir(self) -> bytes:
        outcome = self._compile(self._options, [])
        if outcome.failure:
            raise self._error(outcome)
        return outcome.output

    def parameter_names(self, kernel: str, count: int) -> list[str]:
        """As the source spells them, where its definitions of that name leave no doubt."""
        plain = kernel.partition("<")[0].rpartition("::")[2]
        spellings = set()
        # What precedes the name is no guide, since it is often a macro.
        for found in re.finditer(rf"\b{re.escape(plain)}\s*\(", self._code):
            items, end = split_group(self._code, found.end() - 1)
            if len(items) == count and _BODY.match(self._code, end):
                spellings.add(tuple(map(_declared_name, items)))
        return list(spellings.pop()) if len(spellings) == 1 else []

    def device_functions(self) -> list[str]:
        return re.findall(r"__device__[^;{}()=]{0,200}?(\w+)\s*\(", self._code)


def _declared_name(parameter: str) -> str:
    found = re.search(r"[\s*&](\w+)\)?\s*(?:\[\w*\]\s*)*$", parameter.partition("=")[0])
    return found[1] if found and found[1] not in _TYPE_WORDS.split() else ""
