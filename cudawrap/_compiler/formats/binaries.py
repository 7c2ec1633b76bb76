"""Reads what a cubin, a fatbin, or a host object or archive holds."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from cudawrap._compiler.base.options import Arch
from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.formats import targets
from cudawrap._errors import CompileError

_EXECUTABLE, _CUDA_MACHINE = 2, 190
_PLAIN_SECTIONS = (1, 2, 3)  # data, symbols and strings, which take room in the file
_VARIABLE_SECTIONS = (".nv.global", ".nv.constant")
_OBJECT, _FUNCTION, _KERNEL_FLAG = 1, 2, 0x10
_SIZED_ATTRIBUTE, _PARAMETER, _LARGE_PARAMETER = 4, 0x17, 0x45
_MIN_STACK_SIZE, _REGISTER_COUNT, _UNKNOWN_SIZE = 0x12, 0x2F, 0xFFFFFFFF
_ONE_CHIP_ONLY = 9  # an attribute in .nv.compat
_FATBIN_CUBIN, _FATBIN_SUFFIXES = 2, {1: "a", 2: "f"}
_FATBIN_HEADER = b"\x50\xed\x55\xba\x01\x00\x10\x00"
# The first half of IADD3 or VIADD R1, R1, n with n > 0, which gives a stack frame back.
_POP_FRAME = re.compile(rb"(?s)(?:.{16})*?[\x10\x36].\x01\x01...\x00")


class Cubin(NamedTuple):
    arch: Arch
    is_linked: bool
    kernels: dict[str, tuple[int, ...]]  # each one's parameter sizes
    functions: list[str]
    variables: list[str]
    unbounded_stack: list[str]  # the kernels whose need of stack the assembler could not bound
    registers: dict[str, int]  # each kernel's


def _string(table: bytes, offset: int) -> str:
    return table[offset : table.index(0, offset)].decode(errors="replace")


def _attributes(section: bytes) -> Iterator[tuple[int, bytes]]:
    """The code and value of each record of a .nv.info or .nv.compat section."""
    position = 0
    while position < len(section):
        form, code, length = struct.unpack_from("<BBH", section, position)
        start, length = (position + 4, length) if form == _SIZED_ATTRIBUTE else (position + 2, 2)
        position = start + length
        yield code, section[start:position]


def _parameter_sizes(info: bytes) -> tuple[int, ...]:
    """From the attributes in a kernel's .nv.info section."""
    sizes = {}
    for code, value in _attributes(info):
        if code in (_PARAMETER, _LARGE_PARAMETER):
            ordinal, packed = struct.unpack_from("<4xH2xI", value)
            sizes[ordinal] = packed >> 18 if code == _PARAMETER else packed & 0xFFFF
    return tuple(sizes[ordinal] for ordinal in range(len(sizes)))


def _arch(abi: int, flags: int, compatibility: bytes) -> Arch:
    """CUDA 12 marks the suffix `a` in the header, and 13 in a section. `f` leaves no trace."""
    number, mark = (flags >> 8 & 0xFF, flags & 8) if abi >= 8 else (flags & 0xFF, flags & 0x800)
    is_marked = mark or any(dict(_attributes(compatibility)).get(_ONE_CHIP_ONLY, b""))
    return Arch(number, "a" if is_marked else "")


def _by_symbol(info: bytes, wanted: int) -> dict[int, int]:
    return dict(struct.unpack("<II", value) for code, value in _attributes(info) if code == wanted)


def _read_cubin(data: bytes) -> Cubin:
    abi, kind, machine, segments, table, flags, segment_count, count, names_index = (
        struct.unpack_from("<8xB7xHH12xQQI4xH2xHH", data)
    )
    if machine != _CUDA_MACHINE:
        raise ValueError("it is an ELF file for another kind of processor")
    headers = [struct.unpack_from("<II16xQQI20x", data, table + 64 * i) for i in range(count)]
    ends = [start + size for _, type_, start, size, _ in headers if type_ in _PLAIN_SECTIONS]
    if max([segments + 56 * segment_count, *ends]) > len(data):
        raise ValueError("it is cut short")

    def contents(index: int) -> bytes:
        _, _, start, size, _ = headers[index]
        return data[start : start + size]

    names = contents(names_index)
    sections = {_string(names, header[0]): index for index, header in enumerate(headers)}
    section_names = {index: name for name, index in sections.items()}

    def optional(name: str) -> bytes:
        return contents(sections[name]) if name in sections else b""

    cubin = Cubin(
        _arch(abi, flags, optional(".nv.compat")), kind == _EXECUTABLE, {}, [], [], [], {}
    )
    strings = contents(headers[sections[".symtab"]][4])
    stacks = _by_symbol(optional(".nv.info"), _MIN_STACK_SIZE)
    registers = _by_symbol(optional(".nv.info"), _REGISTER_COUNT)
    symbols = struct.iter_unpack("<IBBHQQ", contents(sections[".symtab"]))
    for index, (offset, info, other, section, start, size) in enumerate(symbols):
        name = _string(strings, offset)
        if info & 15 == _FUNCTION and section and other & _KERNEL_FLAG:
            cubin.kernels[name] = _parameter_sizes(contents(sections[f".nv.info.{name}"]))
            cubin.unbounded_stack.extend([name] * (stacks.get(index) == _UNKNOWN_SIZE))
            cubin.registers[name] = registers.get(index, 0)
        elif info & 15 == _FUNCTION and section:
            cubin.functions.append(name)
            # `nvcc -cubin` records nothing of recursion. It copies a function into the kernel,
            # as `$kernel$function`, and only a recursive one has a stack frame of its own.
            start += headers[section][2]
            if name[:1] == "$" and _POP_FRAME.match(data, start, start + size):
                cubin.unbounded_stack.append(section_names[section].removeprefix(".text."))
        elif info & 15 == _OBJECT and section_names.get(section, "").startswith(_VARIABLE_SECTIONS):
            cubin.variables.append(name)
    return cubin


def read_cubin(name: str, data: bytes) -> Cubin:
    try:
        return _read_cubin(data)
    except (struct.error, LookupError, ValueError, OverflowError) as error:
        reason = error if type(error) is ValueError else "it is cut short or damaged"
        raise CompileError(f"{name} is not a usable cubin: {reason}") from None


class _Entry(NamedTuple):
    is_cubin: bool
    arch: Arch
    whole: bytes
    payload: bytes

    def suits(self, gpu: int) -> bool:
        return (targets.runs_on if self.is_cubin else targets.assembles_for)(self.arch, gpu)


def _entries(source: Source) -> Iterator[_Entry]:
    """Those of a fatbin, or of all the fatbins inside a host object or archive."""
    data, is_fatbin = source.data, source.kind == "fatbin"
    start = 0 if is_fatbin else data.find(_FATBIN_HEADER)
    try:
        while start >= 0:
            length, size = struct.unpack_from("<6xHQ", data, start)
            position, end = start + length, start + length + size
            while position < end:
                kind, header, size, arch, flags = struct.unpack_from(
                    "<H2xIQ12xI8xI", data, position
                )
                whole = data[position : position + header + size]
                if header < 32 or len(whole) < header + size:
                    raise struct.error
                suffix = _FATBIN_SUFFIXES.get(flags >> 20 & 3, "")
                yield _Entry(kind == _FATBIN_CUBIN, Arch(arch, suffix), whole, whole[header:])
                position += len(whole)
            start = -1 if is_fatbin else data.find(_FATBIN_HEADER, position)
    except struct.error:
        held = "is" if is_fatbin else "holds"
        raise CompileError(f"{source.name} {held} a fatbin that is cut short or damaged") from None


def fatbin_archs(source: Source) -> list[Arch]:
    return sorted({entry.arch for entry in _entries(source)})


def _usable_entries(source: Source, gpu: int) -> list[_Entry]:
    """The best first."""
    if usable := [entry for entry in _entries(source) if entry.suits(gpu)]:
        return sorted(usable, key=lambda entry: (-entry.arch.number, not entry.arch.suffix))
    held = ", ".join(f"sm_{arch}" for arch in fatbin_archs(source))
    raise CompileError(f"{source.name} has no code that runs on sm_{gpu}, only for {held}")


def check_host_binary(source: Source, gpu: int) -> None:
    """The linker passes over finished device code in silence."""
    if b"__nv_relfatbin" not in source.data:
        raise CompileError(
            f"{source.name} has no device code that can be linked; build it with nvcc -rdc=true"
        )
    _usable_entries(source, gpu)


def choose_from_fatbin(fatbin: Source, gpu: int, *, alone: bool) -> Source:
    """The best cubin for `gpu`, or else a fatbin of only what the linker can use.

    The linker passes over a finished cubin in silence, even if there is PTX beside it.
    """
    entries = _usable_entries(fatbin, gpu)
    cubins = [entry for entry in entries if entry.is_cubin]
    texts = [entry for entry in entries if not entry.is_cubin]
    for entry in cubins:
        if entry.payload.startswith(b"\x7fELF") and (alone or not texts):
            return Source(fatbin.name, "cubin", entry.payload)
    body = b"".join(entry.whole for entry in texts or cubins)
    return fatbin._replace(data=fatbin.data[:6] + struct.pack("<HQ", 16, len(body)) + body)
