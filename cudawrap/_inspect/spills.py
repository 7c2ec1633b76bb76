"""How many bytes of registers a kernel spills, which only the assembler can say."""

import re

from cudawrap._compiler.base import flags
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
    if not sources or recipe.options.check:  # the checks' code has a register limit of its own
        return {}
    options = flags.route(recipe.options, [source.kind for source in recipe.sources]).linker
    if "-Xptxas=-v" not in options.flags:
        options = options._replace(flags=(*options.flags, "-Xptxas=-v"))
    options = options._replace(lto=False)
    again = recipe._replace(sources=tuple(sources), options=options, headers={}, instances=())
    try:
        log = Image(again, image.arch).build.log
    except Error:  # it calls into a cubin, or came in a pickle to a machine with no compilers
        return {}
    return {name: (int(stores), int(loads)) for name, stores, loads in _REPORT.findall(log)}
