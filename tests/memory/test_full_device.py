"""A device that is really full, with no limit set. Each test has a process of its own."""

import pytest

PAST_THE_END = """
    import warnings
    import numpy as np
    import pytest
    import cudawrap as cw
    from support import compile_kernels
    from support.limits import figures
    from support.raw_driver import RawDriver

    UNIT = {unit}
    device, add = cw.Device(0), compile_kernels()["slow_add"]
    streams = [cw.current_stream(), cw.Stream()]
    cw.memory.trim()
    free_at_start = device.memory_info().free

    def report(when):
        print(when, cw.memory.stats(), device.memory_info(), flush=True)

    # The ballast can't move, so that only a few units have to.
    ballast = cw.empty(free_at_start - 9 * UNIT // 2, np.uint8)
    ballast.ptr
    report("with ballast")

    # Memory that is dropped while busy is waited for, and nothing is spilled.
    warnings.simplefilter("error")
    for i in range(4):
        with streams[i % 2]:
            busy = cw.empty(3 * UNIT // 4, np.int32)
            add[1, 32](busy, 1, 32, 20_000)
            del busy
    report("after busy arrays")

    with pytest.warns(RuntimeWarning, match="set_spill_limit") as caught:
        arrays = [cw.full(UNIT // 4, i, np.int32) for i in range(7)]
        report("past the end")
        assert cw.memory.stats().spilled >= 3 * UNIT and not arrays[0].resident
        for i, a in enumerate(arrays):
            add[256, 256, streams[i % 2]](a, 100, a.size, 0)
    assert len(caught) == 1 and ballast.resident

    # A module can still be loaded.
    late = cw.compile('extern "C" __global__ void fill(int *p, int v, long long n) {{ *p = v; }}')
    late["fill"][1, 1](arrays[0], 100, 1)

    spilled = cw.memory.stats().spilled
    with pytest.raises(cw.OutOfMemoryError, match=str(6 * UNIT)) as refusal:
        cw.empty(6 * UNIT, np.uint8)
    assert figures(refusal.value)["unspillable"] == ballast.nbytes, refusal.value
    assert cw.memory.stats().spilled == spilled, "a hopeless request spilled arrays"

    # Small arrays take the very last bytes.
    crumbs = [cw.full(UNIT // 256, i, np.int32) for i in range(80)]
    report("with crumbs")
    for i, a in enumerate(crumbs):
        assert a[-1] == i
    for i, a in enumerate(arrays):
        values = a[::1009].get()
        assert values.min() == values.max() == i + 100, (i, values)

    del a, arrays, crumbs, ballast, refusal
    assert cw.memory.stats().cached > free_at_start // 2
    cw.memory.trim()
    report("trimmed")
    stats = cw.memory.stats()
    assert (stats.in_use, stats.cached, stats.spilled) == (0, 0, 0)

    # Another library can now have it.
    other = RawDriver()
    other.use_device(0)
    other.allocate(other.pool(), free_at_start - 2 * UNIT, 0)
"""


@pytest.mark.timeout(180)
def test_going_past_the_end_of_a_real_card(gpu, run_script):
    print(run_script(PAST_THE_END.format(unit=256 << 20), timeout=150).stdout)


def test_going_past_the_end_of_a_fake_card(run_on_fake):
    run_on_fake(PAST_THE_END.format(unit=8 << 20), memory_size=256 << 20)
