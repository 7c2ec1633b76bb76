"""Turns the report of a checked kernel into its exception. The extension calls `error_for`."""

import linecache
import re
import struct
from collections.abc import Sequence
from typing import NamedTuple

from cudawrap._compiler.check import protocol
from cudawrap._compiler.check.protocol import Checks, Site, Target
from cudawrap._compiler.records import Recipe
from cudawrap._errors import KernelError, KernelIndexError
from cudawrap._kernel import Kernel

_VERBS = {"read": "read", "write": "wrote", "update": "atomically updated"}
_SPACES = {"shared": "shared", "const": "constant", "global": "global"}
_LONGEST_QUOTE = 160


class Operand(NamedTuple):
    """An array of the launch."""

    path: str  # as in "x", "p.x" or "rows[2]"
    itemsize: int  # 0 for None
    size: int
    first: int  # where in its bytes its first element is
    nbytes: int  # from its lowest address to its highest


class Report(NamedTuple):
    was_stopped: bool
    bad_accesses: int
    failed_threads: int
    site: int
    tag: int
    offset: int
    block: tuple[int, int, int]
    thread: tuple[int, int, int]

    @classmethod
    def read(cls, state: bytes) -> "Report":
        (stop,) = struct.unpack_from("<I", state, protocol.STOP)
        bad_accesses, failed_threads = struct.unpack_from("<QQ", state, protocol.BAD_ACCESSES)
        site, tag, low, high, x, yz, thread = struct.unpack_from(
            "<I4xI4xI4xi4xI4xI4xI4x", state, protocol.FIELDS
        )
        return cls(
            bool(stop),
            bad_accesses,
            failed_threads,
            site,
            tag,
            (high << 32) + low,
            (x, yz & 0xFFFF, yz >> 16),
            (thread & 1023, thread >> 10 & 1023, thread >> 20),
        )


class Finding(NamedTuple):
    kind: str
    text: str  # what follows the kernel's name
    parameter: str | None = None
    element: int | None = None


def error_for(
    kernel: Kernel,
    checks: Checks,
    state: bytes,
    added: bytes,
    operands: Sequence[tuple[object, ...]] | None,
    shared: int,
) -> BaseException | None:
    """`added` is the kernel's added parameter, and `shared` its bytes of dynamic shared memory."""
    report = Report.read(state)
    if not (report.bad_accesses or report.failed_threads):
        return KeyboardInterrupt(f"{kernel.name} was stopped") if report.was_stopped else None
    site = Site._make(checks.sites[report.site])
    report = report._replace(tag=_tag_of(site, report, added))
    number = (report.tag >> protocol.TAG_SHIFT) - 1
    if not report.bad_accesses:
        finding = _of_failed_thread(site)
    elif report.tag & protocol.IS_VARIABLE:
        finding = _of_variable(kernel, site, report, Target._make(checks.targets[number]), shared)
    elif report.tag and operands:
        operand = Operand._make(operands[number // 2])
        if number % 2:  # each operand has two numbers, and under the second no lower bound
            begin = _pointer_with_tag(state, report.tag) - operand.first
            report = report._replace(offset=report.offset + protocol.LOWEST_ADDRESS - begin)
        finding = _of_operand(kernel, site, report, operand)
    else:
        finding = _of_address(site, (report.offset + protocol.LOWEST_ADDRESS) % 2**64)
    return _error(kernel, site, report, finding)


def _tag_of(site: Site, report: Report, added: bytes) -> int:
    """A kernel reports only a tag that can vary."""
    if site.slot is None:
        return report.tag if site.tag is None else site.tag
    bounds = protocol.POINTER_BYTES + site.slot * protocol.BOUNDS_BYTES
    return int(struct.unpack_from("<I", added, bounds + protocol.TAG_IN_BOUNDS)[0])


def _error(kernel: Kernel, site: Site, report: Report, finding: Finding) -> KernelError:
    file, quote = _find_line(kernel._origin[0].recipe, site)
    lines = [f"{kernel.name} {finding.text}"]
    lines += [f"  {file}:{site.line}:   {quote}".rstrip()] if file else []
    lines.append(f"  by thread {report.thread} of block {report.block}; {_tally(report)}")
    count = report.bad_accesses or report.failed_threads
    facts = finding.kind, kernel.name, report.block, report.thread, count, file, site.line
    if finding.kind != "index":
        return KernelError("\n".join(lines), *facts)
    error = KernelIndexError("\n".join(lines), *facts)
    error.parameter, error.index = finding.parameter, finding.element
    return error


def _pointer_with_tag(state: bytes, tag: int) -> int:
    rows = struct.iter_unpack("<Q16xI4x", state[protocol.TABLE :])
    return next(int(pointer) for pointer, its_tag in rows if its_tag == tag)


def _counted(count: int, noun: str, ending: str = "s") -> str:
    return f"{count} {noun}{ending * (count != 1)}"


def _tally(report: Report) -> str:
    if not report.bad_accesses:
        return f"{_counted(report.failed_threads, 'thread')} in all"
    accesses = _counted(report.bad_accesses, "bad access", "es")
    return (
        f"{accesses} before the kernel was stopped" if report.was_stopped else f"{accesses} in all"
    )


def _of_failed_thread(site: Site) -> Finding:
    if site.action == "trap":
        return Finding("trap", "reached a trap")
    return Finding("assert", "failed an assertion" + f": {site.message}" * bool(site.message))


def _misaligned(site: Site, place: str) -> Finding:
    size = site.alignment
    text = f"{_VERBS[site.action]} {size} bytes at {place}, which is not aligned to {size} bytes"
    return Finding("alignment", text)


def _first_bad_byte(offset: int, size: int) -> int:
    """A vector may begin within an array, and end outside."""
    return size if 0 <= offset < size else offset


def _of_address(site: Site, address: int) -> Finding:
    if 0 <= address - protocol.LOWEST_ADDRESS < protocol.UNKNOWN_SIZE:
        return _misaligned(site, f"address {address:#x}")
    is_near_null = min(address, 2**64 - address) < protocol.LOWEST_ADDRESS
    cause = "through a null pointer" if is_near_null else "where no memory can be"
    return Finding("index", f"{_VERBS[site.action]} address {address:#x}, {cause}")


def _of_operand(kernel: Kernel, site: Site, report: Report, operand: Operand) -> Finding:
    name, verb = operand.path, _VERBS[site.action]
    owners = (each.name for each in kernel.parameters)
    parameter = next(
        (each for each in owners if re.match(rf"{re.escape(each)}($|[.[])", name)), None
    )
    offset, size, first = report.offset, operand.nbytes, operand.first
    itemsize = operand.itemsize or site.alignment
    if 0 <= offset <= size - site.width:
        index, rest = divmod(offset - first, itemsize)
        if site.action != "read" and report.tag & protocol.READ_ONLY:
            return Finding("readonly", f"{verb} {name}[{index}], but {name} is read-only")
        return _misaligned(site, f"byte {rest} of " * bool(rest) + f"{name}[{index}]")
    index = (_first_bad_byte(offset, size) - first) // itemsize
    if not operand.itemsize:
        extent = "is None"
    elif size == operand.size * itemsize and not first:
        extent = f"has {_counted(operand.size, 'element')}"
    else:
        lowest, highest = -first // itemsize, (size - first) // itemsize - 1
        extent = f"is a strided view that reaches from {name}[{lowest}] to {name}[{highest}]"
    return Finding("index", f"{verb} {name}[{index}], but {name} {extent}", parameter, index)


def _of_variable(
    kernel: Kernel, site: Site, report: Report, target: Target, shared: int
) -> Finding:
    """Its type is unknown, so its elements are taken to be of the size of the access."""
    verb, offset, size = _VERBS[site.action], report.offset, target.size or shared
    if not target.name:
        if offset % site.alignment:
            return _misaligned(site, f"byte {offset} of shared memory")
        return Finding("index", f"{verb} outside the shared memory of its block")
    name, parameter = target.name, None
    if target.space == "param":
        numbered = re.search(r"_param_(\d+)$", name)
        name = parameter = kernel.parameters[int(numbered[1])].name if numbered else name
    elif name.startswith("__local_depot"):
        name = "its local variables"
    if 0 <= offset <= size - site.width:
        if site.action != "read" and report.tag & protocol.READ_ONLY:
            return Finding("readonly", f"{verb} byte {offset} of {name}, which is read-only")
        return _misaligned(site, f"byte {offset} of {name}")
    offset = _first_bad_byte(offset, size)
    index = offset // site.alignment
    if target.space not in _SPACES:
        text = (
            f"{verb} byte {offset} of {name}, outside the {_counted(size, 'byte')} that there are"
        )
        return Finding("index", text, parameter, index)
    text = (
        f"{verb} {name}[{index}], but the {_SPACES[target.space]} array {name} has "
        f"{_counted(size // site.alignment, 'element')} of {_counted(site.alignment, 'byte')}"
    )
    return Finding("index", text + f" (shared={shared})" * (not target.size), None, index)


def _find_line(recipe: Recipe, site: Site) -> tuple[str | None, str]:
    """The file's name and the line's text, as they were when the module was compiled."""
    if not (site.file and site.line):
        return None, ""
    files = {**recipe.headers, **{source.name: source.data for source in recipe.sources}}
    # A rebuild from a pickle sees the files under a temporary root.
    names = [name for name in files if name[:1] == "/" and site.file.endswith(name)]
    name = site.file if site.file in files else max(names, key=len, default=site.file)
    if name in files:
        lines = files[name].splitlines()[site.line - 1 : site.line]
        text = b"".join(lines).decode("utf-8-sig", errors="replace")
    else:
        text = linecache.getline(name, site.line)
    return name, text.strip()[:_LONGEST_QUOTE]
