"""Compiles generated IR for every target. With a GPU, also compares its values with the CPU's.

The GPU runs the PTX of each target that is not newer than itself. It takes some minutes of CPU.
"""

import argparse
import multiprocessing

from support import generated_ir

import cudawrap as cw

TARGETS = (75, 80, 86, 89, 90, 100, 120)


def faults(chosen, arch, expected, modern):
    try:
        text = generated_ir.kernels(chosen, modern)
        module = cw.compile(text, arch=arch, fma=False, cache=False)
    except cw.CompileError as error:
        if len(chosen) == 1:
            return [f"{chosen[0].name}: {str(error).splitlines()[0]}"]
        half = len(chosen) // 2
        parts = slice(half), slice(half, None)
        return [
            each for part in parts for each in faults(chosen[part], arch, expected[part], modern)
        ]
    if not expected or divmod(arch, 10) > cw.current_device().compute_capability:
        return []
    module = cw.compile(module.ptx, cache=False)
    return [
        generated_ir.difference(case, generated_ir.on_gpu(module, case), values)
        for case, values in zip(chosen, expected, strict=True)
    ]


def sweep(job):
    chosen, targets, modern = job
    expected = generated_ir.on_cpu(chosen) if cw.is_available() else []
    found = ((arch, fault) for arch in targets for fault in faults(chosen, arch, expected, modern))
    return [f"sm_{arch} {fault}" for arch, fault in found if fault]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", type=int, nargs="+", default=TARGETS)
    parser.add_argument("--lanes", type=int, nargs="+", default=(0, 2, 4, 8), help="0 is scalar")
    parser.add_argument("--processes", type=int, default=4)
    parser.add_argument("--old-reader", action="store_true", help="for the cases that it takes")
    given = parser.parse_args()
    cases = list(generated_ir.cases(given.lanes))
    size = 1 if given.old_reader else 64
    batches = (cases[start : start + size] for start in range(0, len(cases), size))
    jobs = [(batch, given.targets, not given.old_reader) for batch in batches]
    count = 0
    with multiprocessing.get_context("spawn").Pool(given.processes) as pool:
        for found in pool.imap(sweep, jobs):
            count += len(found)
            print(*found, sep="\n", end="\n" * bool(found), flush=True)
    print(f"{len(cases)} cases for {len(given.targets)} targets: {count} faults")
    return bool(count)


if __name__ == "__main__":
    raise SystemExit(main())
