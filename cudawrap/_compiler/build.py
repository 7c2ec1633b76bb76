"""The pipeline: compile each source, check that the parts fit, link, and describe the result."""

import re
from collections import Counter

from cudawrap._compiler import diagnostics
from cudawrap._compiler.base.brackets import split_call
from cudawrap._compiler.base.options import Arch, Options
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.process import Deadline
from cudawrap._compiler.cxx import includes
from cudawrap._compiler.cxx.program import CxxProgram
from cudawrap._compiler.formats import binaries, ptx
from cudawrap._compiler.interface import parameters, prototypes
from cudawrap._compiler.interface.parameters import Parameter
from cudawrap._compiler.ir.program import IrProgram
from cudawrap._compiler.records import Build, Recipe
from cudawrap._errors import CompileError

_COMPILERS_OWN = re.compile(r"_?[$.]|__|_INTERNAL|(cuda|thrust|cub|nv|cooperative_groups)::")
_NEWEST_PTX = re.compile(r"Unsupported \.version .*current version is '(\d+\.\d+)'")


def _plain_name(demangled: str) -> str:
    """`void ns::f<int>(int*)` as `ns::f<int>`."""
    name = split_call(demangled)[0].removeprefix("void ")
    return name.replace("(anonymous namespace)::", "")


class _Pipeline:
    def __init__(self, recipe: Recipe, arch: Arch) -> None:
        self.arch, self.deadline = arch, Deadline(recipe.options.timeout)
        alone = len(recipe.sources) == 1
        kinds = {source.kind for source in recipe.sources}
        ir_sources = [source for source in recipe.sources if source.kind in ("nvvm", "bitcode")]
        # `flags` are for one tool: NVRTC, or else libnvvm, or else the linker.
        unflagged = recipe.options._replace(flags=())
        ir_options = unflagged if "cuda" in kinds else recipe.options
        self.options = unflagged if "cuda" in kinds or ir_sources else recipe.options

        self.ir = IrProgram(ir_sources, arch, ir_options, self.deadline) if ir_sources else None
        self.cxx: list[CxxProgram] = []
        self.ready_made: list[Source] = []
        for index, source in enumerate(recipe.sources):
            if source.kind == "cuda":
                names = [name for owner, name in recipe.instances if owner == index]
                self.cxx.append(
                    CxxProgram(
                        source,
                        names,
                        arch,
                        recipe.options,
                        self.deadline,
                        recipe.folder,
                        alone=alone,
                    )
                )
            elif source.kind == "fatbin":
                self.ready_made.append(
                    binaries.choose_from_fatbin(source, arch.number, alone=alone)
                )
            elif source.kind in ("ptx", "cubin"):
                self.ready_made.append(source)

        self.units = [_ptx_unit(program.source.name, program.ptx) for program in self.cxx]
        if self.ir:
            self.units.insert(
                0, _ptx_unit(", ".join(source.name for source in ir_sources), self.ir.ptx)
            )
        self.units += self.ready_made
        self.declared = [
            (unit, function)
            for unit in self.units
            if unit.kind == "ptx"
            for function in ptx.functions(unit.text)
        ]
        self.interfaces = [program.interface() for program in self.cxx]
        self.interfaces += self.ir.interfaces if self.ir else []
        self.logs = [program.log for program in (self.ir, *self.cxx) if program]
        self.linker_is_older = False

    def run(self) -> Build:
        prototypes.check_types(self.interfaces)
        prototypes.check_sizes(self.declared)
        if self._is_finished_cubin():
            return self._describe(self.units[0].data, "", ())
        cubin = self._link_plainly()
        text = "\n".join(libraries.decode(unit.data) for unit in self.units if unit.kind == "ptx")
        if self.options.lto and not self.linker_is_older:
            cubin, text = self._link_with_lto(cubin, text)
        return self._describe(cubin, text, libraries.locate("nvJitLink").version)

    def _link_plainly(self) -> bytes:
        """PyTorch pins nvJitLink but not libnvvm, whose PTX may thus claim too new a version.

        It is relabelled, and the assembler still refuses any instruction that it does not know.
        """
        options = self.options._replace(lto=False)
        try:
            return self._link(self.units, options)
        except CompileError as error:
            if not (known := _NEWEST_PTX.search(error.log)):
                raise
        self.linker_is_older = True
        self.units = [
            unit
            if unit in self.ready_made
            else _ptx_unit(unit.name, ptx.with_version(unit.text, known[1]))
            for unit in self.units
        ]
        self.logs.append(
            f"note: nvJitLink is older than the compiler, so the PTX was relabelled as version "
            f"{known[1]}" + ", and linked without link-time optimisation" * self.options.lto
        )
        return self._link(self.units, options)

    def _is_finished_cubin(self) -> bool:
        for unit in self.units:
            if unit.kind != "cubin":
                continue
            cubin = binaries.read_cubin(unit.name, unit.data)
            if not binaries.runs_on(cubin.arch, self.arch.number):
                raise CompileError(
                    f"{unit.name} is machine code for sm_{cubin.arch}, which does not run on "
                    f"sm_{self.arch}; pass its source or its PTX instead"
                )
            if cubin.is_linked and len(self.units) > 1:
                raise CompileError(
                    f"{unit.name} is a finished cubin, which cannot be linked with other sources; "
                    "build it with nvcc -rdc=true"
                )
            if cubin.is_linked:
                return True
        return False

    def _link(self, units: list[Source], options: Options, *extra: str) -> bytes:
        # The assembler refuses other characters than ASCII even in a comment.
        inputs = [
            (name, re.sub(rb"[\x80-\xff]", b"?", data) + b"\0" if kind == "ptx" else data, kind)
            for name, kind, data in units
        ]
        outcome = libraries.link(inputs, [*options.for_linker(self.arch), *extra], self.deadline)
        if outcome.failure:
            raise self._link_error(diagnostics.failure_text(outcome))
        self.logs += [line for line in outcome.log.splitlines() if "LTOIR Container" not in line]
        return outcome.output

    def _link_error(self, log: str) -> CompileError:
        summary = re.sub(r"(?m)^ERROR \d+: (finish|complete)$", "", log).strip()
        if undefined := re.search(r"Undefined reference to '(.*?)'", log):
            name = libraries.demangle([undefined[1]], self.deadline)[undefined[1]]
            summary = f"{name} is used, but none of the sources defines it"
            if any(name in program.device_functions() for program in self.cxx):
                summary += ' under that symbol: in C++, declare it extern "C"'
            for interface in self.interfaces:
                if use := interface.functions.get(undefined[1]):
                    return interface.error(use, summary, log)
        ptx_units = [unit for unit in self.units if unit.kind == "ptx"]
        for unit in ptx_units:
            if (target := ptx.target(unit.text)) > self.arch.number:
                summary = f"{unit.name} is PTX for sm_{target}, which is newer than sm_{self.arch}"
        refused = re.search(r"line (\d+); (?:error|fatal) *: (.*)", log)
        if refused and len(ptx_units) == 1:
            unit = ptx_units[0]
            unit = unit if unit in self.ready_made else unit._replace(name=f"PTX of {unit.name}")
            summary = diagnostics.excerpt(unit, int(refused[1]), refused[2])
        hint = self.ir.log if refused and self.ir and self.ir.retargeted else ""
        if refused and self.linker_is_older:
            upgrade = diagnostics.upgrade_hint("nvJitLink")
            hint = f"{hint}\nThe PTX is newer than the linker. {upgrade}".lstrip()
        return diagnostics.error(summary, log, hint)

    def _link_with_lto(self, cubin: bytes, text: str) -> tuple[bytes, str]:
        """The plain link came first, since LTO hides both mismatched calls and lost kernels."""
        units = [Source(program.source.name, "ltoir", program.ltoir()) for program in self.cxx]
        if self.ir and self.ir.retargeted:
            self.logs.append("note: retargeted IR is linked as PTX, without link-time optimisation")
            units.append(self.units[0])
        elif self.ir:
            units.append(Source(self.units[0].name, "ltoir", self.ir.ltoir(self.arch)))
        units += self.ready_made
        if not any(unit.kind in ("ltoir", "fatbin") for unit in units):
            return cubin, text
        optimised = self._link(units, self.options)
        before, after = (
            binaries.read_cubin("the linker's output", data) for data in (cubin, optimised)
        )
        kept = {*after.kernels, *after.variables}
        names = libraries.demangle({*before.kernels, *before.variables} - kept, self.deadline)
        if lost := sorted(name for name in names.values() if not _COMPILERS_OWN.match(name)):
            self.logs.append(
                f"note: linked without link-time optimisation, which drops {', '.join(lost)}"
            )
            return cubin, text
        if all(unit.kind == "ltoir" for unit in units):
            text = libraries.decode(self._link(units, self.options, "-ptx"))
        return optimised, text

    def _parameters(
        self, symbol: str, demangled: str, sizes: tuple[int, ...]
    ) -> tuple[Parameter, ...]:
        """Each step knows more than the one before, if it knows the kernel at all."""
        known = parameters.from_sizes(sizes)
        for _, function in self.declared:
            if function.name == symbol and function.is_kernel:
                known = parameters.from_ptx(function, known)
        for outline in self.ir.outlines.values() if self.ir else ():
            if symbol in outline.functions and outline.functions[symbol].defined:
                known = parameters.from_ir(outline.functions[symbol], outline, known)
        types, names = split_call(demangled)[1], list[str]()
        for program in self.cxx:
            types = program.types.get(symbol, ("", types))[1]
            names = names or program.parameter_names(_plain_name(demangled), len(sizes))
        return tuple(known if types is None else parameters.from_cxx(types, names, known))

    def _describe(self, data: bytes, text: str, cuda_version: tuple[int, ...]) -> Build:
        cubin = binaries.read_cubin("the linker's output", data)
        if self.ir and (lost := sorted(self.ir.kernels - set(cubin.kernels))):
            raise diagnostics.error(
                f"{lost[0]} is marked as a kernel, but libnvvm made no kernel of it",
                hint="An old libnvvm ignores `ptx_kernel`, and needs !nvvm.annotations. "
                + diagnostics.upgrade_hint("nvvm"),
            )
        if not cubin.kernels and (
            fatbins := [unit for unit in self.units if unit.kind == "fatbin"]
        ):
            raise CompileError(
                f"no kernel could be read from {fatbins[0].name}. If its machine code is "
                "compressed, build it with nvcc --no-compress, or with PTX in it."
            )
        functions = cubin.functions + [
            name for each in self.interfaces for name, f in each.functions.items() if f.defined
        ]
        spelled = libraries.demangle([*cubin.kernels, *cubin.variables, *functions], self.deadline)
        uses = Counter(_plain_name(spelled[symbol]) for symbol in cubin.kernels)
        in_source_order = [
            function.name for _, function in self.declared if function.name in cubin.kernels
        ]
        kernels = {}
        for symbol in dict.fromkeys([*in_source_order, *cubin.kernels]):
            name = _plain_name(spelled[symbol])
            if uses[name] > 1:  # overloads are told apart by their parameters
                name = spelled[symbol].removeprefix("void ")
            kernels[name] = symbol, self._parameters(symbol, spelled[symbol], cubin.kernels[symbol])
        variables = {_plain_name(spelled[symbol]): symbol for symbol in cubin.variables}
        return Build(
            cubin=data,
            ptx=text,
            log="\n".join(dict.fromkeys(filter(None, self.logs))),
            kernels=kernels,
            instances={
                name: symbol for program in self.cxx for name, symbol in program.instances.items()
            },
            variables={
                name: symbol for name, symbol in variables.items() if not _COMPILERS_OWN.match(name)
            },
            functions=[
                *(
                    _plain_name(spelled[symbol])
                    for symbol in functions
                    if symbol not in cubin.kernels
                ),
                *(name for program in self.cxx for name in program.device_functions()),
            ],
            cuda_version=cuda_version,
        )


def _ptx_unit(name: str, text: str) -> Source:
    return Source(name, "ptx", text.encode())


def build(recipe: Recipe, arch: Arch) -> Build:
    """Reads the headers where they lie, unless they differ from the record before or afterwards."""
    if includes.read_headers(recipe) == recipe.headers:
        result = _Pipeline(recipe, arch).run()
        if includes.read_headers(recipe) == recipe.headers:
            return result
    return build_from_record(recipe, arch)


def build_from_record(recipe: Recipe, arch: Arch) -> Build:
    with includes.relocated(recipe) as moved:
        return _Pipeline(moved, arch).run()


def oldest_arch(source: Source) -> int:
    """The first architecture that a source can be built for; 0 if it does not say."""
    if source.kind == "cubin":
        return binaries.read_cubin(source.name, source.data).arch
    if source.kind == "fatbin":
        return min(binaries.fatbin_archs(source), default=0)
    return ptx.target(source.text) if source.kind == "ptx" else 0
