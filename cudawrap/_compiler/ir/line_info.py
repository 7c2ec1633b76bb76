"""Gives IR that has no debug metadata line information that points at its own lines.

The text has no comments. Nothing is added before a line's last instruction ends, nor any line
before the last, so positions stay the user's own.
"""

import re
from collections.abc import Iterator

from cudawrap._compiler.base.sources import Source
from cudawrap._compiler.formats.ir_text import NAME

_FIRST_ID = 1_000_000_000
_TOKEN = re.compile(rf"[%@!#]?{NAME}(?:\s*[:=])?|\S")
_OPCODES = frozenset(
    """store br ret switch indirectbr unreachable fence call tail musttail notail load alloca phi
    atomicrmw cmpxchg va_arg freeze fneg""".split()  # noqa: SIM905
)
# These also begin constant expressions, which go on with a bracket and not with a type.
_SHARED_OPCODES = re.compile(
    r"(?:f?(?:add|sub|mul)|[fsu](?:div|rem)|shl|[al]shr|and|x?or|[fi]cmp|select|getelementptr"
    r"|(?:extract|insert)(?:value|element)|shufflevector|(?:fp)?trunc|(?:z|s|fp)ext|fpto[su]i"
    r"|[su]itofp|ptrtoint|inttoptr|(?:bit|addrspace)cast)\s(?!(?:\s*+[a-z]++){0,4}\s*\()"
)
_BEFORE_AN_OPCODE = ("tail", "musttail", "notail", "atomicrmw", "volatile")


def _begins_instruction(token: re.Match[str], previous: str) -> bool:
    if token[0].endswith("="):
        return token[0].startswith("%")
    if previous.endswith("=") or previous in _BEFORE_AN_OPCODE:
        return False
    return token[0] in _OPCODES or bool(_SHARED_OPCODES.match(token.string, token.start()))


def _outermost(tokens: Iterator[re.Match[str]]) -> Iterator[re.Match[str]]:
    """The tokens outside all brackets, these included, up to one that closes an earlier bracket."""
    depth = 0
    for token in tokens:
        depth -= token[0] in ")]}>"
        if depth <= 0:
            yield token
        if depth < 0:
            return
        depth += token[0] in "([{<"


def _instructions(body: Iterator[re.Match[str]]) -> Iterator[tuple[int, int]]:
    """Where each instruction begins and ends."""
    begin, end, previous, is_open = None, 0, "", False
    for token in _outermost(body):
        is_last = token[0] == "}" and not is_open
        is_next = _begins_instruction(token, previous)
        if is_last or is_next or token[0].endswith(":"):
            if begin is not None:
                yield begin, end
            begin = token.start() if is_next else None
        previous, end, is_open = token[0], token.end(), token[0] == "{"


def _functions(text: str) -> Iterator[tuple[str, int, int, list[tuple[int, int]]]]:
    """Each definition's name, its start, the position of its body's brace, and its instructions."""
    tokens = _TOKEN.finditer(text)
    for token in tokens:
        if token[0] == "define":
            name = next((each[0] for each in tokens if each[0].startswith("@")), None)
            brace = next((each for each in _outermost(tokens) if each[0] == "{"), None)
            if name and brace:
                yield name[1:].strip('"'), token.start(), brace.start(), list(_instructions(tokens))


def _file_name(source: Source) -> str:
    """As an IR string. The assembler cannot read a name that holds a quote."""
    name = source.name.replace('"', "'").encode(errors="replace")
    return '"' + "".join(f"\\{byte:02X}" for byte in name) + '"'


def add_line_info(text: str, source: Source) -> str:
    """`text` is the repaired source. It loses its version, which may lack the debug format's."""
    if re.search(r"!llvm\.dbg\.cu\b", text):
        return text
    text = re.sub(r"!nvvmir\.version *= *!\{[^}\n]*\}", "", text)
    last_line = source.data.count(b"\n") + 1
    unit, file, type_, flag = (f"!{_FIRST_ID + offset}" for offset in range(4))
    metadata = [
        f"!llvm.dbg.cu = !{{{unit}}}",
        f"{unit} = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: {file}, "
        "isOptimized: true, emissionKind: DebugDirectivesOnly)",
        f'{file} = !DIFile(filename: {_file_name(source)}, directory: "")',
        f"{type_} = !DISubroutineType(types: !{{}})",
    ]
    if '"Debug Info Version"' not in text:
        metadata += [
            f"!llvm.module.flags = !{{{flag}}}",
            # 4 is "override": NVRTC and clang give this flag behaviours that conflict.
            f'{flag} = !{{i32 4, !"Debug Info Version", i32 3}}',
        ]
    pieces: list[str] = []
    copied, line = 0, 1

    def insert(begin: int, end: int, template: str) -> int:
        nonlocal copied, line
        first_line = line + text.count("\n", copied, begin)
        pieces.extend((text[copied:end], template.format(line=first_line)))
        copied, line = end, first_line + text.count("\n", begin, end)
        return first_line

    for index, (name, start, brace, instructions) in enumerate(_functions(text)):
        if line + text.count("\n", copied, start) > last_line:
            break  # the repairs' own functions take the lines of their callers
        scope = f"!{_FIRST_ID + 4 + index}"
        first_line = insert(start, brace, f" !dbg {scope} ")
        metadata.append(
            f'{scope} = distinct !DISubprogram(name: "{name}", linkageName: "{name}", '
            f"scope: {file}, file: {file}, line: {first_line}, scopeLine: {first_line}, "
            f"type: {type_}, isDefinition: true, unit: {unit})"
        )
        for begin, end in instructions:
            insert(begin, end, f", !dbg !DILocation(line: {{line}}, scope: {scope})")
    return "\n".join(["".join([*pieces, text[copied:]]), *metadata, ""])
