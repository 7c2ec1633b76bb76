"""Makes the ordering and scope of every atomic instruction hold.

libnvvm's readers differ in which of them they drop, and refuse atomic loads, stores and often
fences. So each access is made a relaxed one between PTX fences, which means the same in PTX's
memory model, and is then widened to the system's scope in the PTX.
"""

import re
from collections.abc import Collection

from cudawrap._compiler.ir.rewriting import END, FLOAT_BITS, RESULT, TAIL, WORD, rewrite

_ORDERING = rf"(?:unordered|monotonic|acquire|release|acq_rel|seq_cst){END}"
_ATOMIC = (
    rf"{RESULT}{WORD}(?P<opcode>atomicrmw|cmpxchg|fence|(?:load|store)(?=\s+atomic\s)){END}"
    r'(?P<operands>(?:[^"=]|"[^"]*"){0,999}?)\s(?:syncscope\s*\(\s*"(?P<scope>[^"]*)"\s*\)\s*)?'
    rf"(?P<ordering>{_ORDERING})(?:\s+(?P<on_failure>{_ORDERING}))?{TAIL}"
)
_INVALID = {
    "load": ("release", "acq_rel"),
    "store": ("acquire", "acq_rel"),
    "fence": ("unordered", "monotonic"),
    "atomicrmw": ("unordered",),
    "cmpxchg": ("unordered",),
}
# A cluster is part of a GPU, and not every GPU has them. Any other name gets the widest scope.
_SCOPES = {"singlethread": "", "block": "cta", "cluster": "gpu", "device": "gpu"}
_UNSCOPED = re.compile(
    r"// begin inline asm(?s:.*?)(?:// end inline asm|\Z)|(?<=\t)((?:atom|red)"
    r"(?:\.(?:relaxed|acquire|release|acq_rel))?+)(?![.\w:]*\.(?:cta|cluster|gpu|sys)\b)(\.[^;\n]*;)"
)


def _fences(orderings: Collection[str], opcode: str = "atomicrmw") -> tuple[str, str]:
    """The kinds of fence that go before and after the access; empty for none."""
    if "seq_cst" in orderings:
        return "sc", "" if opcode == "store" else "acq_rel"
    releases, acquires = (
        kind in orderings or "acq_rel" in orderings for kind in ("release", "acquire")
    )
    return "acq_rel" * releases, "acq_rel" * acquires


def _fence_call(kind: str, scope: str) -> str:
    instruction = f"fence.{kind}.{scope};" if scope else ""
    return f' call void asm sideeffect "{instruction}", "~{{memory}}"() ' if kind else ""


def _is_one_access(operands: str, tail: str) -> bool:
    """Whether a volatile load or store of that type and alignment is a single instruction."""
    alignment = re.search(r"align\s+(\d+)", tail)
    type_ = re.match(
        r"\s*(?:(ptr\b|[^,]*\*)|i(8|16|32|64)\b|(half|bfloat|float|double)\b)", operands
    )
    if not alignment or not type_:
        return False
    return 8 * int(alignment[1]) >= (64 if type_[1] else int(type_[2] or FLOAT_BITS[type_[3]]))


def _relaxed(found: re.Match[str], scope: str) -> str | None:
    opcode, operands = found["opcode"], found["operands"]
    if opcode in ("load", "store"):  # PTX takes a volatile access for a relaxed one
        operands = re.sub(r"^\s*atomic(?:\s+volatile)?", "", operands)
        return f"{opcode} volatile{operands}" if _is_one_access(operands, found["tail"]) else None
    name = {"sys": "", "cta": ' syncscope("block")'}.get(scope, ' syncscope("device")')
    return f"{opcode}{operands}{name} monotonic{' monotonic' * bool(found['on_failure'])}"


def _lower(found: re.Match[str]) -> str:
    """What is invalid stays as it is, for libnvvm to refuse."""
    opcode, orderings = found["opcode"], (found["ordering"], found["on_failure"])
    if orderings[0] in _INVALID[opcode] or orderings[1] in ("unordered", "release", "acq_rel"):
        return found[0]
    scope = _SCOPES.get(found["scope"], "sys")
    before, after = _fences(orderings, opcode)
    if opcode == "fence":
        return _fence_call(before or after, scope) + found["tail"]
    if not (access := _relaxed(found, scope)):
        return found[0]
    access = f"{found['result'] or ''}{access}{found['tail']}"
    return _fence_call(before, scope) + access + _fence_call(after, scope)


def lower(text: str) -> str:
    if not any(word in text for word in ("atomic", "cmpxchg", "fence")):
        return text
    lowered = rewrite(text, _ATOMIC, _lower)
    if lowered.count('"fence.') == text.count('"fence.'):
        return lowered
    # The optimiser would move accesses through a `noalias` pointer across the fences.
    return rewrite(lowered, rf"{WORD}noalias{END}", "")


def needs_system_scope(lowered: str) -> bool:
    return " monotonic" in lowered and bool(re.search(r'(?<!"\))(?<!tonic) monotonic', lowered))


def has_unscoped(ptx: str) -> bool:
    return any(found[1] for found in _UNSCOPED.finditer(ptx))


def widen(ptx: str, orderings: Collection[str] = ()) -> str:
    """Gives the system's scope to the atomics that have none, and all of `orderings` to each.

    Those are the orderings in bitcode, where no single instruction can be told from the others.
    """
    before, after = (f" fence.{kind}.sys; " if kind else "" for kind in _fences(orderings))
    return _UNSCOPED.sub(
        lambda found: f"{before}{found[1]}.sys{found[2]}{after}".strip() if found[1] else found[0],
        ptx,
    )
