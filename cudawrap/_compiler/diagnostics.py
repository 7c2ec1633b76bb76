"""Points errors at the user's own lines."""

import re
from collections.abc import Sequence

from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.child import libraries
from cudawrap._compiler.child.libraries import Outcome
from cudawrap._errors import CompileError

_MAX_MESSAGE_LINES = 40
_WIDTH = 160
_CONTROL_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) != "\t"}
_LABEL = re.compile(r"cudawrap-module-(\d+)")
_PARSE_ERROR = re.compile(_LABEL.pattern + r" \((\d+), (\d+)\): parse (.*)")
_UNKNOWN_ARCH = {
    "nvvm": r"-arch=compute_\w+ is an unsupported option",
    "nvrtc": r"invalid value for --gpu-architecture",
    "nvJitLink": r"is not defined for option 'gpu-name'|unrecognized architecture",
}


def label(index: int) -> str:
    """What libnvvm is told that a module is called; users' names need not be distinct."""
    return f"cudawrap-module-{index}"


def excerpt(source: Source, line: int, message: str, column: int | None = None) -> str:
    """`message` with its place, the source line, and a caret under the 0-based `column`."""
    lines = libraries.decode(source.data).rstrip().split("\n")
    if line > len(lines):  # the compiler ran off the end, or into what a repair appended
        line, column = len(lines), len(lines[-1])
    text = lines[line - 1].rstrip("\r").translate(_CONTROL_PICTURES)
    start = max(0, (column or 0) - _WIDTH + 40)
    shown = f"    {text[start : start + _WIDTH]}"
    if column is None:
        return f"{source.name}:{line}: error: {message}\n{shown}"
    indent = re.sub(r"[^\t]", " ", text[start:column])
    return f"{source.name}:{line}:{column + 1}: error: {message}\n{shown}\n    {indent}^"


def upgrade_hint(part: str) -> str:
    title, path = libraries.PARTS[part][0], libraries.locate(part).path
    return f"Upgrade {title}, which is {path}; cudawrap's extras `cu13` and `cu12` install it."


def arch_hint(arch: object) -> str:
    return f'That instruction needs arch="sm_{arch}", and a GPU of that kind.'


def error(summary: str, log: str = "", hint: str = "") -> CompileError:
    for part, refusal in _UNKNOWN_ARCH.items():
        if re.search(refusal, summary):
            title, path = libraries.PARTS[part][0], libraries.locate(part).path
            hint = (
                f"This {title} ({path}) does not know that architecture. A new GPU needs newer "
                "compilers, and one before sm_75 those of cudawrap's extra `cu12`."
            )
    lines = summary.splitlines()
    if len(lines) > _MAX_MESSAGE_LINES:
        lines[_MAX_MESSAGE_LINES:] = ["... (the rest is in the error's .log)"]
    return CompileError("\n".join([*lines, hint]).rstrip(), log or summary)


def failure_text(outcome: Outcome) -> str:
    if outcome.crashed or not outcome.log:
        return f"{outcome.failure}\n{outcome.log}".strip()
    return outcome.log


def parse_position(log: str) -> tuple[int, ...] | None:
    """(module, line, byte column) of libnvvm's parse error."""
    found = _PARSE_ERROR.search(log)
    return tuple(map(int, found.groups()[:3])) if found else None


def with_names(log: str, sources: Sequence[Source]) -> str:
    names = {label(index): source.name for index, source in enumerate(sources)}
    return _LABEL.sub(lambda found: names.get(found[0], "libdevice"), log)


def line_of(data: bytes, number: int) -> bytes:
    return b"".join(data.split(b"\n")[number - 1 : number])


def _original_column(compiled: bytes, column: int, original: bytes) -> int:
    """The character of the user's line that a byte of the repaired line came from."""
    if compiled != original and len(compiled) < 2000:
        added = len(compiled) - len(re.sub(rb'^(target \w+ = "[^"]*" )+', b"", compiled))
        compiled, column = compiled[added:], column - added  # a supplied header is on line 1
        import difflib

        blocks = difflib.SequenceMatcher(None, compiled, original, False).get_matching_blocks()
        block = next((block for block in blocks if column < block.a + block.size), blocks[-1])
        column = block.b + max(0, column - block.a)
    return len(libraries.decode(original[:column]))


def _gist(instruction: str) -> list[str]:
    """Enough of an instruction to know it again after LLVM has printed it its own way."""
    words = instruction.replace('"', "").partition(";")[0].split()
    return words[:3] if words[1:2] == ["="] else words


def _find_quoted_line(log: str, sources: Sequence[Source]) -> tuple[Source, int] | None:
    for quoted in re.findall(r"^  (?:context:)? *(\S.*)", log, re.M)[:4]:
        gist = _gist(quoted)
        places = [
            (source, number)
            for source in sources
            if source.kind != "bitcode"
            for number, line in enumerate(source.text.split("\n"), 1)
            if gist and _gist(line) == gist
        ]
        if len(places) == 1:
            return places[0]
    return None


def nvvm_error(
    outcome: Outcome, sources: Sequence[Source], compiled: Sequence[bytes], hint: str = ""
) -> CompileError:
    """The error for a failed libnvvm job, where `compiled` is what it got for each source."""
    summary = log = with_names(failure_text(outcome), sources)
    found = _PARSE_ERROR.search(outcome.log)
    if found and int(found[1]) < len(sources) and sources[int(found[1])].kind != "bitcode":
        index, line, column = map(int, found.groups()[:3])
        original = line_of(sources[index].data, line)
        column = _original_column(line_of(compiled[index], line), column, original)
        summary = excerpt(sources[index], line, found[4], column)
    elif place := _find_quoted_line(log, sources):
        summary = f"{excerpt(*place, 'libnvvm refuses this instruction')}\n{log}"
    elif len(sources) == 1 and sources[0].name not in log:
        summary = f"{sources[0].name}: {log}"
    return error(summary, log, hint)
