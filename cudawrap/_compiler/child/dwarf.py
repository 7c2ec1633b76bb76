"""A job of the compile server: reads the types out of PTX that has debug information.

The server loads this file by its path, so it imports nothing of cudawrap.
"""

import inspect
import io
import re
from typing import Any

from elftools.dwarf.dwarf_expr import DWARFExprParser
from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo

_SECTION = re.compile(r"\.section\s+\.(debug_info|debug_abbrev)\s*\{([^}]*)\}")
_DATA = re.compile(r"\.b(8|16|32|64)\s+([^\n/]*)")
_LIBRARIES_OWN = re.compile(r"_ZN(\d+_INTERNAL\w*?)?(4cuda3|6thrust|3cub\d)")


def _section(name: str, text: str) -> Any:
    """Labels become 0, since types have no addresses. The assembler would need all code linked."""
    data = b"".join(
        (int(item) if item.strip().isdigit() else 0).to_bytes(int(bits) // 8, "little")
        for bits, items in _DATA.findall(text)
        for item in items.split(",")
    )
    return DebugSectionDescriptor(io.BytesIO(data), f".{name}", 0, len(data), 0)


def _open(ptx: str) -> Any:
    sections: dict[str, Any] = dict.fromkeys(inspect.signature(DWARFInfo).parameters)
    sections |= {f"{name}_sec": _section(name, text) for name, text in _SECTION.findall(ptx)}
    sections["config"] = DwarfConfig(little_endian=True, machine_arch="", default_address_size=8)
    return DWARFInfo(**sections)


def _attribute(entry: Any, name: str, default: Any = 0) -> Any:
    value = getattr(entry.attributes.get(f"DW_AT_{name}"), "value", default)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _type_of(entry: Any) -> int:
    """0 stands for void."""
    has_type = "DW_AT_type" in entry.attributes
    return int(entry.get_DIE_from_attribute("DW_AT_type").offset) if has_type else 0


def _member(entry: Any) -> tuple[str, str, int, int]:
    """Its role, name, type, and a number: an offset, a length or an enumerator's value."""
    role = "bit field" if "DW_AT_bit_size" in entry.attributes else entry.tag[7:]
    name, number = _attribute(entry, "name", ""), _attribute(entry, "data_member_location")
    if role == "member" and name.startswith("__b_"):  # as older compilers write a base class
        role = "inheritance"
    if isinstance(number, list):
        number = DWARFExprParser(entry.cu.structs).parse_expr(number)[0].args[0]
    elif role == "subrange_type":
        number = _attribute(entry, "count", _attribute(entry, "upper_bound", -1) + 1)
    elif role == "enumerator":
        number = _attribute(entry, "const_value")
    return role, name, _type_of(entry), number


def _node(entry: Any) -> tuple[Any, ...]:
    return (
        entry.tag[7:].removesuffix("_type"),
        _attribute(entry, "name", ""),
        _attribute(entry, "byte_size"),
        _attribute(entry, "encoding"),
        _type_of(entry),
        tuple(map(_member, entry.iter_children())),
    )


def read(ptx: str, kernels: list[str]) -> tuple[Any, ...]:
    """The kernels' parameters and the variables' types by symbol, and all types that they reach."""
    debug_info, wanted = _open(ptx), set(kernels)
    parameters: dict[str, list[tuple[str, int]]] = {}
    variables: dict[str, int] = {}
    for unit in debug_info.iter_CUs() if debug_info.has_debug_info else ():
        for entry in unit.get_top_DIE().iter_children():
            symbol = _attribute(entry, "MIPS_linkage_name", _attribute(entry, "linkage_name", ""))
            if entry.tag == "DW_TAG_variable" and not _LIBRARIES_OWN.match(symbol):
                variables[symbol] = _type_of(entry)
            elif entry.tag == "DW_TAG_subprogram" and symbol in wanted:
                parameters[symbol] = [
                    (_attribute(child, "name", ""), _type_of(child))
                    for child in entry.iter_children()
                    if child.tag == "DW_TAG_formal_parameter"
                ]
    nodes: dict[int, tuple[Any, ...]] = {0: ("unspecified", "void", 0, 0, 0, ())}
    pending = [*variables.values(), *(type_ for each in parameters.values() for _, type_ in each)]
    while pending:
        if (offset := pending.pop()) not in nodes:
            *_, target, members = nodes[offset] = _node(debug_info.get_DIE_from_refaddr(offset))
            pending += [target, *(member[2] for member in members)]
    return parameters, variables, nodes
