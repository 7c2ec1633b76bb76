"""Names the options that a build could do nothing with."""

import re
from collections.abc import Iterator, Sequence

from cudawrap._compiler.base.flags import route
from cudawrap._compiler.base.options import Options
from cudawrap._compiler.base.sources import Source

_COMPILERS = ("ftz", "fast_sqrt", "fast_div")
_ASSEMBLERS = ("opt", "fma", "debug", "lineinfo")
_ASSEMBLER_FLAGS = r"-Xptxas=|-maxrregcount=|-O\d"
_LTO_LINKER_FLAGS = r"-(ftz|fma|prec-div|prec-sqrt|Xnvvm|split-compile|optimize-unused-variables)"


def _given(options: Options, names: Sequence[str]) -> list[str]:
    values = ((name, getattr(options, name)) for name in names)
    return [f"{name}={value}" for name, value in values if value != Options._field_defaults[name]]


def _matching(flags: Sequence[str], pattern: str) -> list[str]:
    return [flag for flag in flags if re.match(pattern, flag)]


def _idle(
    options: Options, sources: Sequence[Source], units: Sequence[Source]
) -> Iterator[tuple[list[str], str]]:
    """Groups of options, each with the reason."""
    kinds = [source.kind for source in sources]
    cxx, _, linker = route(options, kinds)
    if not {"cuda", "nvvm", "bitcode"} & {*kinds}:
        # A fatbin or an archive may hold LTO IR.
        has_ltoir = options.lto and any(unit.kind not in ("ptx", "cubin") for unit in units)
        if not has_ltoir:
            idle = _given(options, (*_COMPILERS, "lto"))
            yield idle + _matching(linker.flags, _LTO_LINKER_FLAGS), "no source is C++ or IR"
    if all(unit.kind == "cubin" for unit in units):
        idle = _given(options, _ASSEMBLERS) + _matching(linker.flags, _ASSEMBLER_FLAGS)
        yield idle, "the sources are machine code already"
    elif all(unit.kind == "ptx" and not re.search(rb"\.loc\s", unit.data) for unit in units):
        yield _given(options, ("debug", "lineinfo")), "the sources have no line information"
    if not options.lto:
        yield _matching(cxx.flags, "--?gen-opt-lto"), "lto is off"
    if not options.debug:
        yield _matching(cxx.flags, "--?dopt"), "debug is off"
    yield _matching(cxx.flags, "--?(ewp|extensible-whole-program)$"), "a module is linked whole"


def notes(options: Options, sources: Sequence[Source], units: Sequence[Source]) -> list[str]:
    """`units` are the sources as the linker gets them."""
    return [
        f"note: {', '.join(idle)} had no effect, since {reason}"
        for idle, reason in _idle(options, sources, units)
        if idle
    ]
