"""Reads what a cubin or a fatbin holds."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from cudawrap._compiler.base.sources import Source
from cudawrap._errors import CompileError

_EXECUTABLE, _CUDA_MACHINE = 2, 190
_PLAIN_SECTIONS = (1, 2, 3)  # data, symbols and strings, which take room in the file
_VARIABLE_SECTIONS = (".nv.global", ".nv.constant")
_OBJECT, _FUNCTION, _KERNEL_FLAG = 1, 2, 0x10
_SIZED_ATTRIBUTE, _PARAMETER, _LARGE_PARAMETER = 4, 0x17, 0x45
_FATBIN_CUBIN = 2


class Cubin(NamedTuple):
    arch: int
    is_linked: bool
    kernels: dict[str, tuple[int, ...]]  # each one's parameter sizes
    functions: list[str]
    variables: list[str]


def runs_on(built_for: int, arch: int) -> bool:
    return built_for // 10 == arch // 10 and built_for <= arch


def _string(table: bytes, offset: int) -> str:
    return table[offset : table.index(0, offset)].decode(errors="replace")


def _parameter_sizes(info: bytes) -> tuple[int, ...]:
    """From the attributes in a kernel's .nv.info section."""
    sizes, position = {}, 0
    while position < len(info):
        form, attribute, length = struct.unpack_from("<BBH", info, position)
        if form == _SIZED_ATTRIBUTE and attribute in (_PARAMETER, _LARGE_PARAMETER):
            ordinal, packed = struct.unpack_from("<4xH2xI", info, position + 4)
            sizes[ordinal] = packed >> 18 if attribute == _PARAMETER else packed & 0xFFFF
        position += 4 + (length if form == _SIZED_ATTRIBUTE else 0)
    return tuple(sizes[ordinal] for ordinal in range(len(sizes)))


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
    cubin = Cubin(flags >> (8 if abi >= 8 else 0) & 0xFF, kind == _EXECUTABLE, {}, [], [])
    strings = contents(headers[sections[".symtab"]][4])
    for offset, info, other, section in struct.iter_unpack(
        "<IBBH16x", contents(sections[".symtab"])
    ):
        name = _string(strings, offset)
        if info & 15 == _FUNCTION and section and other & _KERNEL_FLAG:
            cubin.kernels[name] = _parameter_sizes(contents(sections[f".nv.info.{name}"]))
        elif info & 15 == _FUNCTION and section:
            cubin.functions.append(name)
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
    arch: int
    whole: bytes
    payload: bytes


def _entries(fatbin: Source) -> Iterator[_Entry]:
    data = fatbin.data
    try:
        position, size = struct.unpack_from("<6xHQ", data)
        end = position + size
        while position < end:
            kind, header, size, arch = struct.unpack_from("<H2xIQ12xI", data, position)
            whole = data[position : position + header + size]
            if header < 32 or len(whole) < header + size:
                raise struct.error
            yield _Entry(kind == _FATBIN_CUBIN, arch, whole, whole[header:])
            position += len(whole)
    except struct.error:
        raise CompileError(f"{fatbin.name} is a fatbin that is cut short or damaged") from None


def fatbin_archs(fatbin: Source) -> list[int]:
    return sorted({entry.arch for entry in _entries(fatbin)})


def choose_from_fatbin(fatbin: Source, arch: int, *, alone: bool) -> Source:
    """The best cubin for `arch`, or else a fatbin of only what the linker can use.

    The linker passes over a finished cubin in silence, even if there is PTX beside it.
    """
    entries = sorted(_entries(fatbin), key=lambda entry: -entry.arch)
    cubins = [entry for entry in entries if entry.is_cubin and runs_on(entry.arch, arch)]
    texts = [entry for entry in entries if not entry.is_cubin and entry.arch <= arch]
    for entry in cubins:
        if entry.payload.startswith(b"\x7fELF") and (alone or not texts):
            return Source(fatbin.name, "cubin", entry.payload)
    usable = texts or cubins
    if not usable:
        held = ", ".join(f"sm_{number}" for number in fatbin_archs(fatbin))
        raise CompileError(f"{fatbin.name} has no code that runs on sm_{arch}, only for {held}")
    body = b"".join(entry.whole for entry in usable)
    return fatbin._replace(data=fatbin.data[:6] + struct.pack("<HQ", 16, len(body)) + body)
