"""Builds cudawrap._core; everything else about the package is in pyproject.toml."""

import os
import runpy
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

NVIDIA_HEADERS = ["cuda.h", "cudaTypedefs.h", "nvvm.h", "nvrtc.h", "nvJitLink.h"]
STUB = Path("cudawrap/_core.pyi")
RELEASE_FLAGS = ["-O2", "-g1", "-flto=auto"]
# For `build_ext --debug`, which links in a second, and checks the use of locks.
DEBUG_FLAGS = ["-Og", "-DCW_CHECK_LOCKS"]


def nvidia_include_dirs() -> list[str]:
    """Folders that hold NVIDIA's headers: their wheels first, then the toolkit."""
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    wheels = [Path(entry, "nvidia/cu13/include") for entry in sys.path]
    candidates = [*wheels, toolkit / "include", toolkit / "nvvm/include"]
    found = []
    for header in NVIDIA_HEADERS:
        folder = next((folder for folder in candidates if (folder / header).exists()), None)
        if folder is None:
            raise SystemExit(
                f"{header} was not found. Build without --no-build-isolation, so that pip "
                "fetches NVIDIA's headers, or set CUDA_HOME to a CUDA toolkit."
            )
        found.append(str(folder))
    return list(dict.fromkeys(found))


def files(pattern: str) -> list[str]:
    return sorted(str(path) for path in Path("src").rglob(pattern))


def is_current(target: Path, command: str, embedded: list[str]) -> bool:
    """Whether the object file came from this command, and is newer than all that it read."""
    try:
        read = shlex.split(target.with_suffix(".d").read_text().replace("\\\n", " "))[1:]
        newest = max(os.stat(path).st_mtime_ns for path in read + embedded)
        built = target.stat().st_mtime_ns
        return target.with_suffix(".command").read_text() == command and newest < built
    except FileNotFoundError:
        return False


def generate_docstrings(folder: Path) -> str:
    """Writes the C file that has the stub's docstrings, unless it is current, and names it."""
    source = runpy.run_path("tools/stub_docstrings.py")["c_source"](STUB.read_text("utf-8"))
    path = folder / "stub_docstrings.c"
    if not path.exists() or path.read_text("utf-8") != source:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(source, "utf-8")
    return str(path)


class ParallelBuild(build_ext):
    """Compiles on all cores, and only the files that an edit has touched."""

    def finalize_options(self) -> None:
        super().finalize_options()
        # Each kind of build keeps its own objects and result.
        self.build_temp += "-debug" * bool(self.debug)
        self.build_lib += "-debug" * bool(self.debug and self.inplace)

    def build_extensions(self) -> None:
        for extension in self.extensions:
            extension.extra_compile_args += DEBUG_FLAGS if self.debug else RELEASE_FLAGS
            extension.extra_link_args += [] if self.debug else RELEASE_FLAGS
        compile_files, embedded = self.compiler.compile, files("*.ptx")

        def compile_one(source: str, options: dict[str, Any]) -> str:
            [name] = self.compiler.object_filenames([source], output_dir=options["output_dir"])
            command = repr([vars(self.compiler)["compiler_so"], {**options, "depends": None}])
            if self.force or not is_current(Path(name), command, embedded):
                compile_files([source], **options)
                Path(name).with_suffix(".command").write_text(command)
            return str(name)

        def compile_all(sources: list[str], **options: Any) -> list[str]:
            sources = [*sources, generate_docstrings(Path(self.build_temp))]
            with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
                return list(pool.map(lambda source: compile_one(source, options), sources))

        self.compiler.compile = compile_all
        super().build_extensions()


system_includes = [numpy.get_include(), *nvidia_include_dirs()]
setup(
    cmdclass={"build_ext": ParallelBuild},
    ext_modules=[
        Extension(
            "cudawrap._core",
            sources=files("*.c"),
            depends=[*files("*.h"), *files("*.ptx"), str(STUB)],
            include_dirs=["src"],
            define_macros=[("_GNU_SOURCE", "1")],
            extra_compile_args=[
                *("-std=c11", "-Wall", "-Wextra", "-pthread", "-MMD"),
                *("-fvisibility=hidden", "-fno-plt"),
                *(f"-isystem{folder}" for folder in system_includes),
            ],
            libraries=["dl", "m", "pthread"],
        )
    ],
)
