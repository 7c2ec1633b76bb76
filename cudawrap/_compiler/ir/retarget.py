"""Turns libnvvm's PTX for compute_100 into PTX for an older GPU.

Plain IR makes libnvvm choose instructions that older GPUs lack. Each is replaced, on its own line,
by older ones that give the same bits; the assembler refuses whatever else is too new.
"""

import contextlib
import re

from cudawrap._compiler.base.memo import memoized
from cudawrap._compiler.base.options import Arch
from cudawrap._compiler.formats import ptx
from cudawrap._compiler.ir.older_instructions import REPLACEMENTS, Registers, Replacement

_INSTRUCTION = re.compile(r"(?m)(?<=^\t)([a-z][\w.:]*+)[ \t]*+([^;\n]*+);")
_OPERAND = re.compile(r"\{[^}]*\}|[^,\s][^,]*")


@memoized
def _replacement(opcode: str, gpu: int) -> tuple[re.Match[str], Replacement] | None:
    for pattern, replacement, since in REPLACEMENTS:
        if gpu < since and (found := re.fullmatch(pattern, opcode)):
            return found, replacement
    return None


def _lowered(instruction: str, gpu: int, new: Registers) -> list[str]:
    """What replaces an instruction may be too new as well."""
    opcode, _, operands = instruction.partition(" ")
    if chosen := _replacement(opcode, gpu):
        found, replacement = chosen
        # Inline assembly can have any operands; the assembler will say what is wrong with them.
        with contextlib.suppress(ValueError, IndexError):
            if steps := replacement(found, _OPERAND.findall(operands), new):
                return [each for step in steps for each in _lowered(step, gpu, new)]
    return [instruction]


def retarget(text: str, arch: Arch) -> str:
    def replace(found: re.Match[str]) -> str:
        if not _replacement(found[1], arch.number):
            return found[0]
        new, instruction = Registers(), f"{found[1]} {found[2]}".strip()
        steps = _lowered(instruction, arch.number, new)
        if steps == [instruction]:
            return found[0]
        return f"{{ {'; '.join([*new.declarations, *steps])}; }}"

    return ptx.with_target(_INSTRUCTION.sub(replace, text), arch)
