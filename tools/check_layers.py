"""Fails if a C file includes a later layer, or if files depend on each other in a ring.

A header and the .c file of its name count as one. So that no dependency hides behind another
header, a .c file must define just what its own header declares.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A file may include its own folder and the earlier ones. docs/architecture.md describes them.
CORE = "base casts order host launch staging memory transfer interop graph ."
PYTHON = "base device array interop arguments launch graph ."
LAYERS = [
    Path("sys"),
    Path("compilers"),
    Path("kernels"),
    *(Path("core", name) for name in CORE.split()),
    *(Path("py", name) for name in PYTHON.split()),
]
INCLUDE = re.compile(r'^#include "(.*)"', re.M)
FUNCTION = re.compile(r"^(?!static|typedef)(?=\w)(?:[^\n(=]|\(\(.*\)\))*?\b(cw_\w+)\((?!\*)", re.M)


def find_faults(root: Path) -> Iterator[str]:
    texts = {path.relative_to(root): path.read_text() for path in sorted(root.rglob("*.[ch]"))}
    dependencies = graphlib.TopologicalSorter[Path]()
    for path, text in texts.items():
        if path.parent not in LAYERS:
            yield f"{path} is in no layer"
            continue
        for included in map(Path, INCLUDE.findall(text)):
            if included.parent not in LAYERS[: LAYERS.index(path.parent) + 1]:
                yield f"{path} includes {included}, of a later layer"
            if included.with_suffix("") != path.with_suffix(""):
                dependencies.add(path.with_suffix(""), included.with_suffix(""))
        partner = path.with_suffix(".c" if path.suffix == ".h" else ".h")
        for name in set(FUNCTION.findall(text)) - set(FUNCTION.findall(texts.get(partner, ""))):
            yield f"{path} has {name}, and {partner.name} does not"
    try:
        dependencies.prepare()
    except graphlib.CycleError as ring:
        yield "a ring of includes: " + " -> ".join(map(str, reversed(ring.args[1])))


if __name__ == "__main__":
    source = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "src"
    sys.exit("\n".join(find_faults(source)) or None)
