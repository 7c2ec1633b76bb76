"""The compile server: a script that runs NVIDIA's compilers for its parent, and may crash.

It imports neither NumPy nor cudawrap. Standard input is a socket that carries marshalled requests
and replies. The libraries are looked for here, so that copies which other packages have loaded
into the parent are neither picked up nor disturbed.
"""

import _thread
import contextlib
import functools
import importlib
import marshal
import os
import resource
import select
import sys
import time
from collections.abc import Callable
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any

LIBRARIES = ("nvvm", "nvrtc", "nvJitLink")
# Mostly address space. <cuda/std/mdspan> alone fills NVRTC's default for precompiled headers.
PCH_HEAP_SIZE = 512 << 20
LEAST_FOR_A_JOB = 256 << 20
# Reading what memory is left takes a dozen files, so the jobs of one compile share a reading.
READING_LASTS_NS = 100_000_000


def load_binding() -> Any:
    loader = ExtensionFileLoader("_compilers", sys.argv[1])
    module = loader.create_module(ModuleSpec("_compilers", loader, origin=sys.argv[1]))
    loader.exec_module(module)
    return module


def search(name: str) -> Any:
    pathfinder = importlib.import_module("cuda.pathfinder")  # it has no types

    if name == "libdevice":
        return pathfinder.find_bitcode_lib("device")
    if name == "nvcc" and os.path.isdir(os.path.join(search("cudart"), "crt")):
        return search("cudart")  # CUDA 13 has crt/ there, in a wheel that pathfinder overlooks
    if name in LIBRARIES:
        return pathfinder.load_nvidia_dynamic_lib(name).abs_path
    if folder := pathfinder.find_nvidia_header_directory(name):
        return folder
    raise FileNotFoundError("no such headers")


def find(name: str, preferred_path: str) -> tuple[str, tuple[int, ...]]:
    """The path and version of a library, which is loaded, or of libdevice or a header folder."""
    path = preferred_path or search(name)
    return path, getattr(binding(), f"open_{name}")(os.fsencode(path)) if name in LIBRARIES else ()


binding, locate = functools.cache(load_binding), functools.cache(find)


def run(library: str, preferred_path: str, *arguments: object) -> Any:
    locate(library, preferred_path)
    return getattr(binding(), library)(*arguments)


def load_demangler() -> Callable[[str], str]:
    import ctypes

    spell = ctypes.CDLL("libstdc++.so.6").__cxa_demangle
    spell.restype = ctypes.c_void_p
    free = ctypes.CDLL(None).free  # the program's own, which a preloaded allocator replaces

    def demangle(symbol: str) -> str:
        text = ctypes.c_void_p(spell(symbol.encode(), None, None, None))
        name = ctypes.string_at(text).decode(errors="replace") if text else symbol
        free(text)
        return name

    return demangle


def load_dwarf() -> Any:
    path = os.path.join(os.path.dirname(__file__), "dwarf.py")
    module = ModuleType("dwarf")
    SourceFileLoader("dwarf", path).exec_module(module)
    return module


demangler, dwarf = functools.cache(load_demangler), functools.cache(load_dwarf)


def exit_with_parent() -> None:
    """Ends the process when the parent's end of the socket closes, even during a hung compile."""
    hangup = select.poll()
    hangup.register(0, select.POLLHUP)
    hangup.poll()
    os._exit(0)


def read_available_memory(period: int) -> int:
    return int(binding().available_memory())


available_memory = functools.lru_cache(1)(read_available_memory)


def limit_memory(address_space: int) -> None:
    """Damaged bitcode can ask for any amount; a job gets half of what the container has left."""
    with open("/proc/self/statm") as statm:  # terabytes, under a sanitizer
        held = int(statm.read().split()[5]) * os.sysconf("SC_PAGE_SIZE")
    available = available_memory(time.monotonic_ns() // READING_LASTS_NS)
    limit = held + address_space + max(available // 2, LEAST_FOR_A_JOB)
    resource.setrlimit(resource.RLIMIT_DATA, (limit, resource.RLIM_INFINITY))


def serve() -> None:
    sys.path += sys.argv[2:]
    os.environ.setdefault("NVRTC_PCH_HEAP_SIZE", str(PCH_HEAP_SIZE))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    has_users_limit = resource.getrlimit(resource.RLIMIT_DATA)[0] != resource.RLIM_INFINITY
    _thread.start_new_thread(exit_with_parent, ())

    with contextlib.suppress(ImportError):  # now, while the parent is busy; `locate` reports it
        importlib.import_module("cuda.pathfinder")

    jobs: dict[str, Any] = {"locate": locate, "run": run}
    jobs["demangle"] = lambda symbols: list(map(demangler(), symbols))
    jobs["read_types"] = lambda *arguments: dwarf().read(*arguments)
    with open(0, "rb", closefd=False) as requests, open(0, "wb", closefd=False) as replies:
        while size := int.from_bytes(requests.read(8)):
            folder, job, arguments = marshal.loads(requests.read(size))
            try:
                if not has_users_limit:
                    limit_memory(PCH_HEAP_SIZE if arguments[:1] == ("nvrtc",) else 0)
                os.chdir(folder if os.path.isdir(folder) else "/")
                reply = marshal.dumps((True, jobs[job](*arguments)))
            except Exception as error:
                reply = marshal.dumps((False, str(error) or type(error).__name__))
            replies.write(len(reply).to_bytes(8) + reply)
            replies.flush()


if __name__ == "__main__":
    serve()
