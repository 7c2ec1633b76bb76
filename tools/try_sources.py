"""Compiles each .cu file under a folder that defines a kernel; prints the count and first causes.

Headers are looked for beside each file, and in the folders given with -I.
"""

import argparse
import re
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cudawrap as cw


def defines_a_kernel(path: Path) -> bool:
    code = re.sub(rb"//[^\n]*|/\*.*?\*/", b" ", path.read_bytes(), flags=re.S)
    return bool(re.search(rb"\b__global__\b[^;{}]*\{", code))


def first_cause(error: cw.CompileError) -> str:
    lines = str(error).splitlines()
    return next((line.partition("error: ")[2] for line in lines if "error: " in line), lines[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-I", dest="folders", action="append", default=[], metavar="FOLDER")
    parser.add_argument("--flag", action="append", default=[], help="as in --flag=-std=c++20")
    parser.add_argument("--arch", default="90")
    parser.add_argument("--jobs", type=int, default=1, help="how many to compile at once")
    parser.add_argument("--verbose", action="store_true", help="print a line for each file")
    options = parser.parse_args()

    def attempt(path: Path) -> cw.Module | cw.CompileError:
        flags = [*(f"-I{folder}" for folder in (path.parent, *options.folders)), *options.flag]
        start = time.monotonic()
        result: cw.Module | cw.CompileError
        try:
            result = cw.compile(path, arch=options.arch, flags=flags)
            outcome = f"{len(result.kernels)} kernels"
        except cw.CompileError as error:
            result, outcome = error, first_cause(error)
        if options.verbose:
            print(f"{time.monotonic() - start:5.1f} s  {path}: {outcome}", flush=True)
        return result

    paths = sorted(filter(defines_a_kernel, options.folder.rglob("*.cu")))
    with ThreadPoolExecutor(options.jobs) as pool:
        results = dict(zip(paths, pool.map(attempt, paths), strict=True))
    causes = defaultdict(list)
    for path, result in results.items():
        if isinstance(result, cw.CompileError):
            causes[first_cause(result)].append(str(path.relative_to(options.folder)))
    modules = [result for result in results.values() if isinstance(result, cw.Module)]
    counts = [len(module.kernels) for module in modules]
    print(
        f"{len(modules)} of {len(paths)} files compile, and list {sum(counts)} kernels; "
        f"{counts.count(0)} of them list none"
    )
    for cause, names in sorted(causes.items(), key=lambda item: -len(item[1])):
        print(f"{len(names):4}  {cause}\n      {', '.join(names)}")


if __name__ == "__main__":
    main()
