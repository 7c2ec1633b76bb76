"""The pipeline: compile each source, check that the parts fit, link, and describe the result."""

from collections import Counter
from typing import Any

from cudawrap._compiler import diagnostics
from cudawrap._compiler.base import flags
from cudawrap._compiler.base.brackets import split_call
from cudawrap._compiler.base.options import Arch
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.process import Deadline
from cudawrap._compiler.cxx import identifiers, includes
from cudawrap._compiler.cxx.program import CxxProgram
from cudawrap._compiler.formats import ptx
from cudawrap._compiler.interface import handles, parameters, prototypes
from cudawrap._compiler.interface.parameters import Parameter
from cudawrap._compiler.ir.program import IrProgram
from cudawrap._compiler.linking.inputs import ready_made
from cudawrap._compiler.linking.linker import Linker, is_compilers_own, read_output
from cudawrap._compiler.records import Build, Recipe
from cudawrap._errors import CompileError


def _plain_name(demangled: str) -> str:
    """`void ns::f<int>(int*)` as `ns::f<int>`."""
    name = split_call(demangled)[0].removeprefix("void ")
    return name.replace("(anonymous namespace)::", "")


class _Pipeline:
    def __init__(self, recipe: Recipe, arch: Arch) -> None:
        self.recipe, self.arch, self.deadline = recipe, arch, Deadline(recipe.options.timeout)
        alone = len(recipe.sources) == 1
        ir_sources = [source for source in recipe.sources if source.kind in ("nvvm", "bitcode")]
        given = recipe.options  # the report of a checked kernel names a line
        lined = given._replace(lineinfo=given.lineinfo or bool(given.check))
        options = flags.route(lined, [source.kind for source in recipe.sources])

        self.ir = IrProgram(ir_sources, arch, options.ir, self.deadline) if ir_sources else None
        self.cxx: list[CxxProgram] = []
        for index, source in enumerate(recipe.sources):
            if source.kind == "cuda":
                names = [name for owner, name in recipe.instances if owner == index]
                self.cxx.append(
                    CxxProgram(
                        source,
                        names,
                        arch,
                        options.cxx,
                        self.deadline,
                        recipe.folder,
                        alone=alone,
                    )
                )

        self.units = [ptx.as_source(program.source.name, program.ptx) for program in self.cxx]
        if self.ir:
            self.units.insert(
                0, ptx.as_source(", ".join(source.name for source in ir_sources), self.ir.ptx)
            )
        self.units += ready_made(recipe.sources, arch)
        self.declared = [
            (unit, function)
            for unit in self.units
            if unit.kind == "ptx"
            for function in ptx.functions(unit.text)
        ]
        self.ptx_kernels = {each.name: each for _, each in self.declared if each.is_kernel}
        texts = [program.source.data for program in self.cxx]
        self.handles = handles.handle_names([*texts, *recipe.headers.values()])
        self.interfaces = [program.interface() for program in self.cxx]
        self.interfaces += self.ir.interfaces if self.ir else []
        self.logs = [program.log for program in (self.ir, *self.cxx) if program]

    def run(self) -> Build:
        prototypes.check_types(self.interfaces)
        prototypes.check_sizes(self.declared)
        if self.recipe.options.check:
            return self._run_checked()
        linker = self._linker(self.recipe)
        linked = linker.link(self.units)
        self.logs += linker.logs
        return self._describe(*linked, checks=())

    def _run_checked(self) -> Build:
        from cudawrap._compiler.linking.checked import CheckedLinker

        linker = CheckedLinker(self.recipe, self._linker, self.arch, self.deadline)
        linked = linker.link(self.units)
        self.logs += linker.logs
        return self._describe(*linked, checks=linker.checks)

    def _linker(self, recipe: Recipe) -> Linker:
        return Linker(recipe, self.ir, self.cxx, self.arch, self.deadline)

    def _parameters(
        self, symbol: str, demangled: str, sizes: tuple[int, ...]
    ) -> tuple[Parameter, ...]:
        """Each step knows more than the one before, if it knows the kernel at all."""
        known = parameters.from_sizes(sizes)
        if symbol in self.ptx_kernels:
            known = parameters.from_ptx(self.ptx_kernels[symbol], known)
        for outline in self.ir.outlines.values() if self.ir else ():
            if symbol in outline.functions and outline.functions[symbol].defined:
                known = parameters.from_ir(outline.functions[symbol], outline, known)
        types, names = split_call(demangled)[1], list[str]()
        for program in self.cxx:
            types = program.types.get(symbol, ("", types))[1]
            names = names or program.parameter_names(_plain_name(demangled), len(sizes))
        known = known if types is None else parameters.from_cxx(types, names, known)
        return tuple(handles.marked(parameter, self.handles) for parameter in known)

    def _describe(
        self, data: bytes, text: str, cuda_version: tuple[int, ...], checks: tuple[Any, ...]
    ) -> Build:
        cubin = read_output(data)
        for symbol in checks[0] if checks else ():  # the last parameter is not the user's
            cubin.kernels[symbol] = cubin.kernels[symbol][:-1]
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
        spelled = {symbol: identifiers.unescaped(name) for symbol, name in spelled.items()}
        instances = {name: symbol for each in self.cxx for name, symbol in each.instances.items()}
        overloads = {
            symbol for name, symbol in instances.items() if split_call(name)[1] is not None
        }
        uses = Counter(_plain_name(spelled[symbol]) for symbol in cubin.kernels)
        in_source_order = [
            function.name for _, function in self.declared if function.name in cubin.kernels
        ]
        kernels = {}
        for symbol in dict.fromkeys([*in_source_order, *cubin.kernels]):
            name = _plain_name(spelled[symbol])
            if uses[name] > 1 or symbol in overloads:  # they are told apart by their parameters
                name = spelled[symbol].removeprefix("void ")
            kernels[name] = symbol, self._parameters(symbol, spelled[symbol], cubin.kernels[symbol])
        variables = {_plain_name(spelled[symbol]): symbol for symbol in cubin.variables}
        return Build(
            cubin=data,
            ptx=text,
            log="\n".join(dict.fromkeys(filter(None, self.logs))),
            kernels=kernels,
            instances=instances,
            variables={
                name: symbol for name, symbol in variables.items() if not is_compilers_own(name)
            },
            functions=[
                *(
                    _plain_name(spelled[symbol])
                    for symbol in functions
                    if symbol not in cubin.kernels
                ),
                *(name for program in self.cxx for name in program.device_functions()),
                *(name for program in self.cxx for name in program.host_functions()),
            ],
            cuda_version=cuda_version,
            unbounded_stack=cubin.unbounded_stack,
            checks=checks,
        )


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
