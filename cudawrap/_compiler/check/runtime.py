"""The code that works with a launch's check state: to report, to poll, and to look a pointer up.

It is all written in line, since a call would cost a small kernel half its occupancy in registers.
"""

from typing import NamedTuple

from cudawrap._compiler.check import protocol
from cudawrap._compiler.check.emitter import Emitter

_TICK_SHIFT = 23  # 8 ms
_RANK_MASK = (1 << 30) - 1


class Record(NamedTuple):
    """The registers that hold a thread's first failure."""

    accesses: str  # the number of bad ones
    site: str
    tag: str
    offset: str


def write_report(code: Emitter, state: str, record: Record) -> None:
    """The report with the highest key stays: that of the first thread with a bad access, or else
    with an assertion, which a bad access may have caused. No lock is needed, because only one
    thread gets to write under each key.
    """
    count = code.value(64, "cvt.u64.u32", record.accesses)
    code.do("red.global.add.u64", f"[{state}+{protocol.BAD_ACCESSES}]", count)
    place, rank = {}, "0"
    for name in ("ctaid.z", "ctaid.y", "ctaid.x", "tid.z", "tid.y", "tid.x"):
        place[name] = code.value(32, "mov.u32", f"%{name}")
        side = code.value(32, "mov.u32", f"%n{name}")
        rank = code.value(32, "mad.lo.u32", rank, side, place[name])
    has_accesses = code.compare("ne", "u32", record.accesses, 0)
    highest = code.value(32, "selp.b32", 0xFFFFFFFF, 0x7FFFFFFF, has_accesses)
    key = code.value(32, "sub.u32", highest, code.value(32, "and.b32", rank, _RANK_MASK))
    before = code.value(32, "atom.global.max.u32", f"[{state}+{protocol.KEY}]", key)
    after = code.label()
    code.do(f"@{code.compare('ge', 'u32', before, key)} bra", after)

    low, high = code.register(32), code.register(32)
    code.do("mov.b64", f"{{{low}, {high}}}", record.offset)
    block_yz = code.value(32, "mad.lo.u32", place["ctaid.z"], 1 << 16, place["ctaid.y"])
    thread_yz = code.value(32, "mad.lo.u32", place["tid.z"], 1 << 10, place["tid.y"])
    thread = code.value(32, "mad.lo.u32", thread_yz, 1 << 10, place["tid.x"])
    fields = record.site, record.tag, low, high, place["ctaid.x"], block_yz, thread
    for index, value in enumerate(fields):
        word = code.value(64, "mov.b64", f"{{{value}, {key}}}")
        code.do("red.global.max.u64", f"[{state}+{protocol.FIELDS + 8 * index}]", word)
    signals = code.value(64, "ld.global.u64", f"[{state}+{protocol.SIGNALS}]")
    code.do("st.volatile.global.u32", f"[{signals}+{protocol.FAILED}]", 1)
    code.write(f"{after}:")


def write_stop_flag(code: Emitter, state: str) -> str:
    """Gives a number that is not 0 if the thread should stop.

    Ctrl-C sets a flag in host memory, which is slow to read, so only one thread a tick does.
    It raises the stop flag, and leaves at its next poll, with the rest of its warp.
    """
    stop, tick = code.register(32), code.register(32)
    code.do("ld.volatile.global.v2.u32", f"{{{stop}, {tick}}}", f"[{state}+{protocol.STOP}]")
    now = code.value(32, "shr.u32", code.value(32, "mov.u32", "%globaltimer_lo"), _TICK_SHIFT)
    is_due = code.compare("ne", "u32", now, tick)
    code.do(f"@{is_due} atom.global.exch.b32", tick, f"[{state}+{protocol.TICK}]", now)
    reads = code.compare("ne", "u32", now, tick)
    signals = code.value(64, "ld.global.u64", f"[{state}+{protocol.SIGNALS}]")
    code.do(f"@{reads} ld.volatile.global.u32", now, f"[{signals}+{protocol.INTERRUPTED}]")
    raise_stop_flag(code, state, f"@{code.compare('ne', 'u32', now, 0, reads)} ")
    return stop


def raise_stop_flag(code: Emitter, state: str, condition: str = "") -> None:
    code.do(f"{condition}st.volatile.global.u32", f"[{state}+{protocol.STOP}]", 1)


def write_lookup(code: Emitter, state: str, pointer: str) -> str:
    """A binary search of the table. Gives where the pointer's bounds are, as in `[result+8]`."""
    rows = code.value(32, "ld.global.u32", f"[{state}+{protocol.TABLE_LENGTH}]")
    row, again = code.value(64, "mov.b64", state), code.label()
    code.write(f'{again}:\n.pragma "nounroll";')
    half = code.value(32, "shr.u32", rows, 1)
    code.do("sub.u32", rows, rows, half)
    middle = code.value(64, "mad.wide.u32", half, protocol.TABLE_ROW_BYTES, row)
    listed = code.value(64, "ld.global.u64", f"[{middle}+{protocol.TABLE}]")
    code.do("selp.b64", row, middle, row, code.compare("le", "u64", listed, pointer))
    code.do(f"@{code.compare('gt', 'u32', rows, 1)} bra", again)
    listed = code.value(64, "ld.global.u64", f"[{row}+{protocol.TABLE}]")
    found = code.value(64, "selp.b64", row, state, code.compare("eq", "u64", listed, pointer))
    return code.value(64, "add.u64", found, protocol.TABLE + protocol.POINTER_BYTES)
