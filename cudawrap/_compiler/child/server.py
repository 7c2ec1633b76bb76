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
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any

LIBRARIES = ("nvvm", "nvrtc", "nvJitLink")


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


def demangle(symbols: list[str]) -> list[str]:
    import ctypes

    runtime = ctypes.CDLL("libstdc++.so.6")
    runtime.__cxa_demangle.restype = ctypes.c_void_p
    names = []
    for symbol in symbols:
        text = ctypes.c_void_p(runtime.__cxa_demangle(symbol.encode(), None, None, None))
        names.append(ctypes.string_at(text).decode(errors="replace") if text else symbol)
        ctypes.CDLL(None).free(text)  # the program's own, which a preloaded allocator replaces
    return names


@functools.cache
def load_dwarf() -> Any:
    path = os.path.join(os.path.dirname(__file__), "dwarf.py")
    module = ModuleType("dwarf")
    SourceFileLoader("dwarf", path).exec_module(module)
    return module


def exit_with_parent() -> None:
    """Ends the process when the parent's end of the socket closes, even during a hung compile."""
    hangup = select.poll()
    hangup.register(0, select.POLLHUP)
    hangup.poll()
    os._exit(0)


def serve() -> None:
    sys.path += sys.argv[2:]
    # Address space only. <cuda/std/mdspan> alone fills NVRTC's default for precompiled headers.
    os.environ.setdefault("NVRTC_PCH_HEAP_SIZE", str(512 << 20))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Damaged bitcode can ask for any amount of memory; leave the parent some.
    if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
        with open("/proc/self/statm") as statm:
            reserved = int(statm.read().split()[5])  # terabytes, under a sanitizer
        limit = (reserved + os.sysconf("SC_PHYS_PAGES") // 2) * os.sysconf("SC_PAGE_SIZE")
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    _thread.start_new_thread(exit_with_parent, ())

    with contextlib.suppress(ImportError):  # now, while the parent is busy; `locate` reports it
        importlib.import_module("cuda.pathfinder")

    jobs: dict[str, Any] = {"locate": locate, "run": run, "demangle": demangle}
    jobs["read_types"] = lambda *arguments: load_dwarf().read(*arguments)
    with open(0, "rb", closefd=False) as requests, open(0, "wb", closefd=False) as replies:
        while size := int.from_bytes(requests.read(8)):
            folder, job, arguments = marshal.loads(requests.read(size))
            try:
                os.chdir(folder if os.path.isdir(folder) else "/")
                reply = marshal.dumps((True, jobs[job](*arguments)))
            except Exception as error:
                reply = marshal.dumps((False, str(error) or type(error).__name__))
            replies.write(len(reply).to_bytes(8) + reply)
            replies.flush()


if __name__ == "__main__":
    serve()
