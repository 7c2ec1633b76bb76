"""What a notebook shows of a kernel's resources."""

import re

import pytest

import cudawrap as cw

SOURCE = """
__device__ __forceinline__ void hold_many(float *p) {
    float a[96];
#pragma unroll
    for (int i = 0; i < 96; i++) a[i] = p[i * threadIdx.x];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 96; i++) p[i] = a[i];
}
__global__ void light(float *p) { *p = 1; }
__global__ void many_registers(float *p) { hold_many(p); }
__global__ void __launch_bounds__(1024, 1) spilling(float *p) { hold_many(p); }
__global__ void local_array(int *p) { volatile int a[64]; a[p[0]] = 1; *p = a[p[1]]; }
__global__ void much_shared(int *p) { __shared__ int s[12000]; s[*p] = 1; *p = s[p[1]]; }
"""


@pytest.fixture(scope="module")
def module():
    return cw.compile(SOURCE)


def rows_of(shown):
    """Each row's cells, by its first."""
    rows = [re.findall(r">([^<]*)</td>", row) for row in shown._repr_html_().split("<tr>")]
    return {row[0].partition("(")[0]: row[1:] for row in rows if row}


def test_spills_are_told_from_local_arrays(module):
    rows = rows_of(module)
    assert rows["light"][1] == "none"
    assert rows["local_array"][1] == "none; 256 B of local memory"
    assert re.match(r"[1-9]\d+ B stored, [1-9]\d+ B loaded; ", rows["spilling"][1])
    assert rows_of(cw.compile(module.cubin))["spilling"][1].startswith("unknown; ")


def test_spills_are_those_that_the_assembler_reported_under_the_users_flags():
    capped = cw.compile(SOURCE, flags=["--maxrregcount=40", "-Xptxas", "-v"])
    stores, loads = re.search(
        r"for \w*many_registers.*\n.* (\d+) bytes spill stores, (\d+)", capped.log
    ).groups()
    assert rows_of(capped)["many_registers"][1].startswith(f"{stores} B stored, {loads} B loaded")


@pytest.mark.parametrize(
    ("name", "threads", "limit"),
    [
        ("light", 32, "the number of blocks"),
        ("light", 256, "nothing"),
        ("many_registers", 128, "registers"),
        ("much_shared", 64, "shared memory"),
    ],
)
def test_what_limits_occupancy(module, name, threads, limit):
    kernel = module[name]
    blocks, share, shown_limit = rows_of(kernel)[str(threads)]
    most = cw.current_device().properties.max_threads_per_multiprocessor
    assert (int(blocks), shown_limit) == (kernel.occupancy(threads), limit)
    assert share == f"{int(blocks) * threads / most:.0%}"


def test_only_blocks_that_can_be_launched_are_listed(module):
    kernel = module["many_registers"]
    sizes = [int(name) for name in rows_of(kernel) if name.isdigit()]
    assert sizes[-1] == kernel.attributes.max_threads_per_block < 1024


def test_without_a_gpu_the_signature_is_shown(run_on_fake):
    source = """import cudawrap as cw
print(cw.compile("__global__ void k(int *p) {}")["k"]._repr_html_())"""
    assert re.search(r"k\(int\* p\).*needs a GPU", run_on_fake(source, device_count=0).stdout)
