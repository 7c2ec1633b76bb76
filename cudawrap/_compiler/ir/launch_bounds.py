"""Recent LLVM writes launch bounds as attributes, which most of libnvvm's readers drop."""

import re
from collections.abc import Iterable

from cudawrap._compiler.formats.ir_text import NAME

_DIRECTIVES = {
    "maxntid": ".maxntid",
    "reqntid": ".reqntid",
    "minctasm": ".minnctapersm",
    "maxnreg": ".maxnreg",
    "cluster_dim": ".reqnctapercluster",
    "maxclusterrank": ".maxclusterrank",
    "blocksareclusters": ".blocksareclusters",
}
_ATTRIBUTE = re.compile(rf'"nvvm\.({"|".join(_DIRECTIVES)})"(?:\s*=\s*"([\d, ]*)")?')
_GROUP = re.compile(r"(?m)^[ \t]*attributes\s+(#\d+)\s*=([^\n]*)")
_DEFINITION = re.compile(rf"(?m)^[ \t]*define\s[^@]{{0,2000}}+@({NAME})\s*\(([^\n]*)")
_ENTRY = re.compile(r"(\.entry ([\w$]+)\([^()]*\))([^{;]*)")


def _wanted(text: str) -> dict[str, dict[str, str]]:
    """Each function's directives, with their operands."""
    groups = dict(_GROUP.findall(text))
    wanted = {}
    for name, header in _DEFINITION.findall(text):
        header = re.sub(r"#\d+", lambda group: groups.get(group[0], ""), header)
        wanted[name] = {_DIRECTIVES[key]: value for key, value in _ATTRIBUTE.findall(header)}
    return wanted


def restore(ptx: str, texts: Iterable[str]) -> str:
    wanted: dict[str, dict[str, str]] = {}
    for text in texts:
        wanted |= _wanted(text) if '"nvvm.' in text else {}

    def complete(entry: re.Match[str]) -> str:
        bounds = wanted.get(entry[2], {})
        # The assembler refuses both, and the exact size says more.
        present = entry[3] + " .maxntid" * (".reqntid" in bounds or ".reqntid" in entry[3])
        lost = [f"\n{name} {value}" for name, value in bounds.items() if name not in present]
        return entry[1] + "".join(lost) + entry[3]

    return _ENTRY.sub(complete, ptx) if wanted else ptx
