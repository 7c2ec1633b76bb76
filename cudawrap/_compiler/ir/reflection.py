"""Answers `__nvvm_reflect` where libnvvm would answer wrongly."""

import re

from cudawrap._compiler.base.options import Arch
from cudawrap._compiler.formats.ir_text import NAME
from cudawrap._compiler.ir.rewriting import TAIL, WORD, rewrite

_QUESTION = rf'(?m)^[ \t]*(@{NAME})\s*=[^"\n]*c"(__CUDA_\w+)\\00"'
_CALL = (
    rf"{WORD}(?:(?:no)?tail\s+)?call\s+(?:noundef\s+)?i32\s+@(?:__nvvm_reflect|llvm\.nvvm\.reflect)"
    rf"\s*\((?P<operand>(?:[^()\n]|\((?:[^()\n]|\((?:[^()\n]|\(\d\))*+\))*+\))*+)\){TAIL}"
)


def answer(text: str, arch: Arch) -> str:
    """Retargeted IR would see compute_100, and some readers ignore the module's flag for ftz."""
    if "nvvm_reflect" not in text and "nvvm.reflect" not in text:
        return text
    answers = {"__CUDA_ARCH": str(10 * arch.number)}
    if flag := re.search(r'!"nvvm-reflect-ftz"\s*,\s*i32 (1)\b', text):
        answers["__CUDA_FTZ"] = flag[1]
    questions = dict(re.findall(_QUESTION, text))

    def replace(call: re.Match[str]) -> str:
        string = re.search(rf"@{NAME}", call["operand"])
        value = string and answers.get(questions.get(string[0], ""))
        return f"add i32 0, {value}" if value else call[0]

    return rewrite(text, _CALL, replace)
