"""No false alarms: correct kernels give the same bits with checks as without."""

import functools
from pathlib import Path

import numpy as np
import pytest

import cudawrap as cw

HERE = Path(__file__).parent
N = 512


@functools.cache
def modules(file, **options):
    return [cw.compile(HERE / file, check=check, **options) for check in (False, True)]


def results(kernel, grid=4, block=128):
    """The arrays lie side by side, so that one's end is the address of the next."""
    rng = np.random.default_rng(0)
    host = np.concatenate([rng.random(2 * N, "f4"), rng.integers(0, 1000, N, "i4").view("f4")])
    host[N : 2 * N] = 0
    memory = cw.to_device(host)
    launch = kernel.configure(grid, block, shared=512, cooperative=kernel.name == "groups")
    launch(memory[:N], memory[N : 2 * N], memory[2 * N :].view("i4"), N)
    assert memory.get().tobytes() != host.tobytes(), f"{kernel.name} did nothing"
    return memory.get().view("i4")


@pytest.mark.timeout(300)
@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("correct.cu", {}),
        ("correct.cu", {"debug": True}),
        ("correct.cu", {"lto": True}),
        ("libraries.cu", {}),
        ("libraries.cu", {"debug": True}),
    ],
    ids=str,
)
def test_results_are_bit_identical(gpu, file, options):
    plain, checked = modules(file, **options)
    assert checked.checked
    assert len(checked.kernels) > 5
    different = {}
    for name in plain:
        try:
            if (wrong := np.flatnonzero(results(plain[name]) != results(checked[name]))).size:
                different[name] = f"{wrong.size} values differ, from {wrong[0]} on"
        except cw.KernelError as error:
            different[name] = str(error)
    assert not different, str(different)


def test_ptx_written_by_hand(gpu):
    plain, checked = (results(module["by_hand"]) for module in modules("by_hand.ptx"))
    assert np.array_equal(plain, checked)


def test_any_block_that_launches_without_checks_does_with_them(gpu):
    plain, checked = modules("correct.cu")
    for name in plain:
        largest = plain[name].attributes.max_threads_per_block
        assert checked[name].attributes.max_threads_per_block >= largest, name
    largest = plain["many_registers"].attributes.max_threads_per_block
    results(checked["many_registers"], 1, largest)
