"""Compiles a C++ source once more, with debug information, for the types in it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from cudawrap._compiler import cache
from cudawrap._compiler.base.brackets import split_group
from cudawrap._compiler.base.options import Arch
from cudawrap._compiler.child import libraries, process
from cudawrap._compiler.cxx import includes
from cudawrap._compiler.cxx.program import CxxProgram
from cudawrap._compiler.formats import ptx
from cudawrap._compiler.records import Recipe
from cudawrap._errors import CompileError

# Debug information has no alignments, leaves out what no code needs, and spells template arguments
# as the source does. A probe shows the first, forces the second, and has the third in its symbol.
_PROBES = """

#line 1 "<type>"
template <class T> struct __cudawrap_after_char { char before; T value; };
template <int, class T> __global__ void __cudawrap_probe(__cudawrap_after_char<T>* p) {
    p->before = 0;
}
"""
_PROBE = """using __cudawrap_{0} = {1};
template __global__ void __cudawrap_probe<{0}>(__cudawrap_after_char<__cudawrap_{0}>*);
"""


class Member(NamedTuple):
    role: str  # DWARF's tag, or "bit field"
    name: str
    type: int
    number: int  # an offset, an array's length or an enumerator's value


class Node(NamedTuple):
    tag: str  # DWARF's, without "_type"
    name: str
    size: int
    encoding: int
    target: int
    members: tuple[Member, ...]

    @property
    def is_class(self) -> bool:
        return self.tag in ("structure", "class")


class Probe(NamedTuple):
    type: int
    alignment: int
    spelled: str  # demangled


class DebugInfo(NamedTuple):
    """Types are keys of `nodes`. Kernels and variables go by their demangled names."""

    kernels: dict[str, list[tuple[str, int]]]
    variables: dict[str, int]
    nodes: dict[int, Node]
    probes: dict[str, Probe]  # by the C++ that was asked for

    def aliases(self, key: int) -> Iterator[int]:
        """The type, and each that is behind its typedefs and qualifiers."""
        yield key
        while self.nodes[key].tag in ("typedef", "const", "volatile", "restrict"):
            yield (key := self.nodes[key].target)

    def node(self, key: int) -> Node:
        return self.nodes[list(self.aliases(key))[-1]]

    def is_const(self, key: int) -> bool:
        if any(self.nodes[alias].tag == "const" for alias in self.aliases(key)):
            return True
        return self.node(key).tag == "array" and self.is_const(self.node(key).target)

    def members(self, node: Node, start: int = 0) -> Iterator[tuple[Member, Node]]:
        """Those of base classes too, each with its offset in the whole and with its own class."""
        for member in node.members:
            if member.role == "inheritance":
                yield from self.members(self.node(member.type), start + member.number)
            elif member.role in ("member", "bit field"):
                yield member._replace(number=start + member.number), node


def _compile(recipe: Recipe, index: int, arch: Arch, probes: tuple[str, ...]) -> tuple[Any, ...]:
    source, options = recipe.sources[index], recipe.options
    asked = _PROBES + "".join(_PROBE.format(*probe) for probe in enumerate(probes))
    flags = tuple(flag for flag in options.flags if flag not in ("-G", "--device-debug"))
    deadline = process.Deadline(options.timeout)
    text = CxxProgram(
        source._replace(data=source.data + asked.encode()) if probes else source,
        [name for owner, name in recipe.instances if owner == index],
        arch,
        options._replace(debug=True, lto=False, flags=flags),
        deadline,
        recipe.folder,
        alone=len(recipe.sources) == 1,
    ).ptx
    symbols = [function.name for function in ptx.functions(text) if function.is_kernel]
    try:
        kernels, variables, nodes = process.call("read_types", (text, symbols), deadline)
    except (process.Crash, process.JobFailed) as error:
        raise CompileError(f"pyelftools could not read the debug information: {error}") from None
    names = [node[1] for node in nodes.values()]
    spelled = libraries.demangle([*kernels, *variables, *names], deadline)
    # Older compilers mangle the names of types. The newer leave out their namespaces.
    for key, (tag, name, *rest) in nodes.items():
        nodes[key] = tag, re.sub(r"^(\w+::)+", "", spelled[name]), *rest
    return (
        {spelled[symbol]: parameters for symbol, parameters in kernels.items()},
        {spelled[symbol]: type_ for symbol, type_ in variables.items()},
        nodes,
    )


def _compile_as_recorded(
    recipe: Recipe, index: int, arch: Arch, probes: tuple[str, ...]
) -> tuple[Any, ...]:
    """The headers may have been edited since the module was built."""
    if includes.read_headers(recipe) == recipe.headers:
        return _compile(recipe, index, arch, probes)
    with includes.relocated(recipe) as moved:
        return _compile(moved, index, arch, probes)


def read(recipe: Recipe, index: int, arch: Arch, probes: tuple[str, ...]) -> DebugInfo:
    """For one source of the recipe. `probes` are further types to tell of, in C++."""
    kernels, variables, flat = cache.cached(
        recipe,
        arch,
        ("types", index, probes),
        lambda: _compile_as_recorded(recipe, index, arch, probes),
    )
    nodes = {
        key: Node._make((*node[:-1], tuple(map(Member._make, node[-1]))))
        for key, node in flat.items()
    }
    answers = {}
    for name, parameters in kernels.items():
        if found := re.match(r"void __cudawrap_probe(<)(\d+),", name):
            value = nodes[nodes[parameters[0][1]].target].members[1]
            spelled = split_group(name, found.start(1))[0][1]
            answers[probes[int(found[2])]] = Probe(value.type, value.number, spelled)
    return DebugInfo(kernels, variables, nodes, answers)
