"""How many bytes of registers a kernel spills, which only the assembler can say."""

import re

from cudawrap._compiler.formats import ptx
from cudawrap._errors import Error
from cudawrap._image import Image
from cudawrap._inspect import ptx_listing

_REPORT = re.compile(
    r"Function properties for (\S+)\s[^\n]*?(\d+) bytes spill stores, (\d+) bytes spill loads"
)


def read_spills(image: Image) -> dict[str, tuple[int, int]]:
    """Each function's bytes of stores and of loads; empty if there is no PTX to assemble again."""
    recipe = image.recipe
    sources = [ptx.as_source("PTX", "".join(unit)) for unit in ptx_listing.units(image.build.ptx)]
    if not sources:
        return {}
    went_to_linker = not any(each.kind in ("cuda", "nvvm", "bitcode") for each in recipe.sources)
    flags = ("-verbose", "-Xptxas=-v", *(recipe.options.flags if went_to_linker else ()))
    options = recipe.options._replace(flags=tuple(dict.fromkeys(flags)), lto=False)
    again = recipe._replace(sources=tuple(sources), options=options, headers={}, instances=())
    try:
        log = Image(again, image.arch).build.log
    except Error:  # it calls into a cubin, or came in a pickle to a machine with no compilers
        return {}
    return {name: (int(stores), int(loads)) for name, stores, loads in _REPORT.findall(log)}
