"""Compiles the IR sources of a module, together, with libnvvm.

Below compute_100 libnvvm reads the IR of LLVM 7; from there on, that of LLVM 20 or later. What the
old reader refuses is compiled for compute_100 and retargeted, and the assembler judges the result.
"""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from cudawrap._compiler import diagnostics
from cudawrap._compiler.base.options import Arch, Options
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.libraries import Outcome
from cudawrap._compiler.child.process import Deadline
from cudawrap._compiler.formats import bitcode, ir_text, ptx
from cudawrap._compiler.interface.prototypes import Interface
from cudawrap._compiler.ir import atomics, launch_bounds, layouts, repairs
from cudawrap._errors import CompileError

_MODERN = Arch(100)
_INTEGERS = ("i1", "i8", "i16", "i32", "i64", "i128")
_BITCODE_HINT = (
    "Bitcode gets no repairs, and libnvvm reads that of only some LLVM versions. "
    "Pass the IR as text instead (llvm-dis, clang -S -emit-llvm, or str(module))."
)

_Read = TypeVar("_Read")


def _progress(outcome: Outcome) -> tuple[int, ...]:
    """How far a failed job got: the reader that got further has the more useful complaint."""
    if outcome.crashed or "unsupported option" in outcome.log:
        return (0,)
    position = diagnostics.parse_position(outcome.log)
    return (1, *position) if position else (2,)


def _read(reader: Callable[[bytes], _Read], source: Source) -> _Read:
    try:
        return reader(source.data)
    except (ValueError, LookupError, RecursionError):
        raise diagnostics.error(f"{source.name} is damaged.", hint=_BITCODE_HINT) from None


class IrProgram:
    """Compiles on construction; `ptx` and `log` are the result."""

    def __init__(
        self, sources: Sequence[Source], arch: Arch, options: Options, deadline: Deadline
    ) -> None:
        self.sources, self._options, self._deadline = sources, options, deadline
        self._ir_version = libraries.locate("nvvm").version[2:]
        self._texts = {
            index: repairs.repair(source.text, arch)
            for index, source in enumerate(sources)
            if source.kind == "nvvm"
        }
        self._has_bitcode = len(self._texts) < len(sources)
        self._short_shared = not self._has_bitcode and layouts.has_short_shared(
            self._texts.values()
        )
        self._data = self._modules(with_lines=False)
        self.retargeted, self.log = False, ""
        self.outlines = {index: ir_text.Outline(text) for index, text in self._texts.items()}
        self.kernels = set().union(*map(ir_text.kernel_names, self._texts.values()))
        self._check_widths()
        self._check_layouts()
        has_lines = options.lineinfo or options.debug
        outcome = self._compile_with_lines(arch) if has_lines else self._compile_by_either(arch)
        compiled = libraries.decode(outcome.output)
        self.ptx = self._with_what_was_dropped(compiled)
        if self.retargeted or arch.number >= _MODERN.number:
            from cudawrap._compiler.ir.retarget import retarget

            self.ptx = retarget(self.ptx, arch)
        self.amended = self.retargeted or self.ptx != compiled  # which LTO IR cannot be
        self.log = f"{self.log}\n{diagnostics.with_names(outcome.log, sources)}".strip()
        self.interfaces = list(map(self._interface, range(len(sources))))

    def _with_header(self, text: str) -> bytes:
        return repairs.add_header(text, self._ir_version, self._short_shared)

    def _modules(self, *, with_lines: bool) -> list[bytes]:
        modules = [source.data for source in self.sources]
        for index, text in self._texts.items():
            if with_lines:
                from cudawrap._compiler.ir.line_info import add_line_info

                text = add_line_info(text, self.sources[index])
            modules[index] = self._with_header(text)
        return modules

    def _with_what_was_dropped(self, compiled: str) -> str:
        compiled = launch_bounds.restore(compiled, self._texts.values())
        if not atomics.has_unscoped(compiled):
            return compiled
        binaries = (source for source in self.sources if source.kind == "bitcode")
        orderings = set[str]().union(*(_read(bitcode.orderings, each) for each in binaries))
        if orderings or any(map(atomics.needs_system_scope, self._texts.values())):
            return atomics.widen(compiled, orderings)
        return compiled

    def _check_widths(self) -> None:
        """For an integer parameter of an odd width, libnvvm writes invalid PTX or crashes."""
        for index, outline in self.outlines.items():
            for name in sorted(self.kernels & outline.functions.keys()):
                kernel = outline.functions[name]
                for type_ in kernel.prototype.parameters:
                    if re.fullmatch(r"i\d+", type_) and type_ not in _INTEGERS:
                        message = (
                            f"a kernel cannot take an {type_}: make that parameter of {name} one "
                            f"of {', '.join(_INTEGERS)}, and convert it in the body"
                        )
                        source = self.sources[index]
                        raise diagnostics.error(diagnostics.excerpt(source, kernel.line, message))

    def _check_layouts(self) -> None:
        """A malformed data layout crashes or hangs the old reader, so the new one goes first."""
        layout = (layouts.SHORT_SHARED if self._short_shared else layouts.STANDARD).encode()
        for index, text in self._texts.items():
            if fault := layouts.misplaced_pointer(text, self._short_shared):
                raise diagnostics.error(diagnostics.excerpt(self.sources[index], *fault))
            data = self._data[index]
            if layout not in data or data.count(b"datalayout") > 1:
                module = (diagnostics.label(index), data, False)
                flags = [f"-arch=compute_{_MODERN}"]
                outcome = libraries.nvvm([module], flags, self._deadline, verify=True)
                place = diagnostics.parse_position(outcome.log)
                if place and b"datalayout" in diagnostics.line_of(data, place[1]):
                    raise self._error(outcome)

    def _compile_by_either(self, arch: Arch) -> Outcome:
        outcome = self._compile(arch)
        is_old = arch.number < _MODERN.number and f"compute_{arch} is" not in outcome.log
        if outcome.failure and is_old:
            outcome = self._compile_with_modern_reader(arch, outcome)
        if outcome.failure:
            needs_suffix = not arch.suffix and any(b"@llvm.nvvm.tcgen05" in m for m in self._data)
            raise self._error(outcome, diagnostics.arch_hint("100a") * needs_suffix)
        return outcome

    def _compile_with_modern_reader(self, arch: Arch, refusal: Outcome) -> Outcome:
        outcome = self._compile(_MODERN)
        if f"compute_{_MODERN} is an unsupported" in outcome.log:
            raise self._error(
                refusal,
                "This libnvvm is older than CUDA 12.8, and reads only LLVM 7 IR, which has no "
                f"`ptr`, `noundef` or `poison`. {diagnostics.upgrade_hint('nvvm')}",
            )
        if outcome.crashed and diagnostics.parse_position(refusal.log):
            return outcome  # the old reader's complaint may be about a correct line
        if outcome.failure:
            return max(outcome, refusal, key=_progress)
        reason = str(self._error(refusal)).splitlines()[0].replace("error: ", "")
        self.retargeted = True
        self.log = (
            f"note: libnvvm reads only LLVM 7 IR for compute_{arch}, so this IR was compiled for "
            f"compute_{_MODERN} and its PTX retargeted to sm_{arch} "
            f"(the LLVM 7 reader said: {reason})"
        )
        return outcome

    def _compile_with_lines(self, arch: Arch) -> Outcome:
        bare, self._data = self._data, self._modules(with_lines=True)
        try:
            return self._compile_by_either(arch)
        except CompileError:
            self._data = bare  # its error, if it has one, quotes none of the additions
            self._compile_by_either(arch)
            raise

    def _compile(self, arch: Arch, *extra: bytes, lto: bool = False) -> Outcome:
        inputs = [*self._data, *extra]
        modules = [(diagnostics.label(index), data, False) for index, data in enumerate(inputs)]
        flags = self._options._replace(lto=lto).for_nvvm(arch)
        verdict = libraries.nvvm(modules, flags, self._deadline, verify=True)
        if verdict.failure:
            return verdict
        if self._has_bitcode or any(b"__nv_" in data for data in inputs):
            modules.append(("libdevice", libraries.libdevice(), True))
        outcome = libraries.nvvm(modules, flags, self._deadline, verify=False)
        # libnvvm takes an intrinsic that it does not know for an external function.
        unknown = re.search(rb"(?m)^\.extern \.func[^;]*?\b(llvm\.[\w.]+)", outcome.output)
        if unknown and not outcome.failure:
            return Outcome("failed", b"", f"unknown intrinsic {unknown[1].decode()}")
        return outcome

    def _error(self, outcome: Outcome, hint: str = "") -> CompileError:
        outcome = outcome._replace(log=ir_text.real_name(outcome.log))
        hint = _BITCODE_HINT if self._has_bitcode else hint
        if named := re.search(r"(?:unknown|Unsupported) intrinsic:? '?(llvm\.[\w.]+)", outcome.log):
            for index, text in self._texts.items():
                if use := re.search(rf"\bcall\b[^@\n]*@{re.escape(named[1])}\s*\(", text):
                    line = text.count("\n", 0, use.start()) + 1
                    message = f"libnvvm does not have the intrinsic {named[1]}"
                    summary = diagnostics.excerpt(self.sources[index], line, message)
                    return diagnostics.error(summary, outcome.log)
        return diagnostics.nvvm_error(outcome, self.sources, self._data, hint)

    def _interface(self, index: int) -> Interface:
        source = self.sources[index]
        if outline := self.outlines.get(index):
            return Interface(source, outline.functions, list(outline.calls()))
        return Interface(source, _read(bitcode.functions, source))

    def ltoir(self, arch: Arch) -> bytes:
        """The linker drops whatever is not in @llvm.used, so one more module lists it all."""
        lines, used = [], []
        for name in (function.name for function in ptx.functions(self.ptx) if function.is_kernel):
            lines.append(f"declare void @{name}()")
            used.append(f"i8* bitcast (void ()* @{name} to i8*)")
        for variable in ptx.visible_variables(self.ptx):
            type_ = f"[{variable.size} x i8]"
            lines.append(f"@{variable.name} = external addrspace(1) global {type_}")
            used.append(f"i8* addrspacecast ({type_} addrspace(1)* @{variable.name} to i8*)")
        if used:
            array = f"[{len(used)} x i8*] [{', '.join(used)}]"
            lines.append(f'@llvm.used = appending global {array}, section "llvm.metadata"')
        keeper = self._with_header("\n".join(lines))
        outcome = self._compile(arch, keeper, lto=True)
        if outcome.failure:
            raise self._error(outcome)
        return outcome.output
