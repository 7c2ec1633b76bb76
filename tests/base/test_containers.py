"""A container's CPU quota and memory limit, in both versions of control groups."""

import ctypes
import os
import shutil
import subprocess

import pytest
from support import CC, ROOT

GIB = 1 << 30
CPUS = len(os.sched_getaffinity(0))
V1 = "5:cpu,cpuacct:/jobs/a\n4:memory:/jobs/a\n0::/\n"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machine")
    root, library = folder / "root", folder / "machine.so"
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", f'-DFILE_ROOT="{root}"', f"-I{ROOT / 'src'}"]
    subprocess.run([*CC, *flags, ROOT / "src/sys/machine.c", "-o", library], check=True)

    def read(groups, files):
        shutil.rmtree(root, ignore_errors=True)
        texts = {"proc/self/cgroup": groups, "proc/meminfo": f"MemAvailable: {64 << 20} kB"}
        for name, text in (texts | {f"sys/fs/cgroup/{k}": v for k, v in files.items()}).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(f"{text}\n")
        loaded = ctypes.CDLL(str(library))
        loaded.cw_machine_available_memory.restype = ctypes.c_size_t
        return loaded.cw_machine_cpus(), loaded.cw_machine_available_memory() / GIB

    return read


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/a", {"a/cpu.max": "max 100000", "a/memory.max": "max"}, (CPUS, 64)),
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/memory.max": 8 * GIB}, (1, 8)),
        ("0::/", {"memory.max": 8 * GIB, "memory.high": 4 * GIB, "memory.current": GIB}, (CPUS, 3)),
        (
            V1,
            {
                "cpu/jobs/a/cpu.cfs_quota_us": 100000,
                "cpu/jobs/a/cpu.cfs_period_us": 100000,
                "memory/jobs/memory.limit_in_bytes": 8 * GIB,
                "memory/jobs/memory.usage_in_bytes": 5 * GIB,
                "memory/jobs/memory.stat": f"inactive_file 1\ntotal_inactive_file {2 * GIB}",
            },
            (1, 5),
        ),
        (V1, {"memory/memory.limit_in_bytes": 2 * GIB}, (CPUS, 2)),
        (
            V1,
            {
                "cpu/cpu.cfs_quota_us": -1,
                "cpu/cpu.cfs_period_us": 100000,
                "memory/memory.limit_in_bytes": 9223372036854771712,
            },
            (CPUS, 64),
        ),
    ],
    ids=["v2 unlimited", "v2 nested", "v2 high", "v1", "v1 in a container", "v1 unlimited"],
)
def test_limits(machine, groups, files, expected):
    assert machine(groups, files) == expected
