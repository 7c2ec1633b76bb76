"""Disassembles one kernel, and the functions that it calls, with NVIDIA's nvdisasm."""

import functools
import importlib
import os
import re
import shutil
import subprocess
import tempfile

from cudawrap._errors import Error
from cudawrap._image import Image
from cudawrap._inspect.listing import Listing
from cudawrap._inspect.reachable import reachable
from cudawrap._inspect.source_lines import SourceLines

_INSTALL = "pip install --upgrade nvidia-cuda-nvdisasm"
_SECTION = re.compile(r"(?m)^//-+ (\S+) +-+$")
_DIRECTIVE = re.compile(r"(?m)^(?:[ \t]+\.\w.*|\.text\..*|)\n")
# An endless loop and no-ops fill up the end of a function.
_PADDING = re.compile(r"(?m)^(\.L\w+):\n.*BRA `\(\1\);\n(?:.*NOP;\n)*(?:\.L\w+:\n)*\Z")
_PLACES = re.compile(r"(?m)(?:^[ \t]*//## File .*\n)+")


def _find_nvdisasm() -> str:
    pathfinder = importlib.import_module("cuda.pathfinder")  # it has no types
    search_path = os.pathsep.join([*os.get_exec_path(), "/usr/local/cuda/bin"])
    path = pathfinder.find_nvidia_binary_utility("nvdisasm")
    if path := path or shutil.which("nvdisasm", path=search_path):
        return str(path)
    raise Error(
        f"nvdisasm, NVIDIA's disassembler, was not found. Install it with `{_INSTALL}`, or set "
        "CUDA_HOME to a CUDA toolkit."
    )


def _disassemble(nvdisasm: str, cubin: bytes) -> dict[str, str]:
    """Each function's code, by its symbol."""
    with tempfile.NamedTemporaryFile(prefix="cudawrap-", suffix=".cubin") as file:
        file.write(cubin)
        file.flush()
        command = [nvdisasm, "--print-code", "--print-line-info-inline", file.name]
        run = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if run.returncode:
        raise Error(
            f"{nvdisasm} could not read the machine code. If it is older than the compiler, "
            f"`{_INSTALL}`. It said: {run.stderr.strip()}"
        )
    parts = _SECTION.split(run.stdout)
    return {
        name.removeprefix(".text."): _PADDING.sub("", _DIRECTIVE.sub("", code))
        for name, code in zip(parts[1::2], parts[2::2], strict=True)
    }


_functions = functools.lru_cache(maxsize=4)(_disassemble)


def kernel_sass(image: Image, symbol: str) -> Listing:
    functions = _functions(_find_nvdisasm(), image.build.cubin)
    calls = {name: re.findall(r"`\(([\w$.]+)\)", code) for name, code in functions.items()}
    text = "\n".join(functions[name] for name in reachable(symbol, calls))
    lines = SourceLines(image.recipe)

    def comment(run: re.Match[str]) -> str:
        places = re.findall(r'"([^"\n]*)", line (\d+)', run[0])
        return lines.comment([(path, int(line)) for path, line in places])

    return Listing(_PLACES.sub(comment, re.sub(r"(?m)^ +(/\*\w+\*/) {1,12}", r"    \1", text)))
