"""A device that is really full, with no limit set. Each test has a process of its own."""

from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.whole_device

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


# All that the driver allocates for itself, each on a card that has just been filled to the end.
DRIVER_NEEDS = """
    import warnings
    import numpy as np
    import cudawrap as cw

    warnings.filterwarnings("ignore", "the device's memory is full")
    ROOM, ELEMENTS, device = {room}, {elements}, cw.Device(0)
    SOURCE = '''
    extern "C" __global__ void fill(int *p, int v, long long n) {{ *p = v; }}
    extern "C" __global__ void local(int *p) {{
        volatile int b[SIZE];
        b[*p % SIZE] = 1;
        *p = b[0];
    }}
    '''
    modules = [cw.compile(f"#define SIZE {{size}}" + SOURCE) for size in {local_sizes}]
    cw.memory.trim()
    {ballast}
    arrays = []

    def add_arrays(count):
        arrays.extend(cw.full(ELEMENTS, len(arrays), "i4") for _ in range(count))

    def fill_up():
        spilled = cw.memory.stats().spilled
        while cw.memory.stats().spilled <= spilled:
            add_arrays(1 + (1 << 18) // ELEMENTS)
        add_arrays(3)

    def transfers():
        host = np.arange(ROOM // 256, dtype="i4")
        assert np.array_equal(cw.to_device(host).get(), host)
        assert np.array_equal(cw.to_device(host)[::2].get_async().result(), host[::2])

    def streams_and_events():
        streams, events = [cw.Stream() for _ in range(8)], [cw.Event() for _ in range(8)]
        made = [cw.full(8, i, "i4", stream=stream) for i, stream in enumerate(streams)]
        assert [a[0] for a in made] == list(range(8))

    def module():
        out = cw.zeros(1, "i4")
        modules[0]["fill"][1, 1](out, 7, 1)
        assert out[0] == 7

    def local_memory():
        modules[0]["local"][1, 1](cw.zeros(1, "i4"))

    def graph():
        graph, out = cw.Graph(), cw.zeros(1, "i4")
        graph.add_kernel(modules[1]["local"][1, 1], out)
        graph.add_kernel(modules[1]["fill"][1, 1], out, 9, 1)
        graph.launch()
        assert out[0] == 9

    def capture():
        out = cw.zeros(1, "i4")
        with cw.capture() as graph:
            out.fill(3)
        graph.launch()
        assert out[0] == 3

    def context():
        with cw.Context(0):
            assert cw.ones(4 * ELEMENTS, stream=cw.Stream())[-1] == 1

    def other_memory():
        assert cw.ones(ELEMENTS, memory="managed")[0] == cw.ones(8, memory="pinned")[0] == 1
        cw.Texture(cw.ones(64, "f4"))

    def stack():
        device.set_limit(cw.Limit.STACK_SIZE, device.limit(cw.Limit.STACK_SIZE) + 256)

    for need in (transfers, streams_and_events, module, local_memory, graph, capture, context,
                 other_memory, stack, transfers):
        fill_up()
        need()
        cw.synchronize()
        print(need.__name__, cw.memory.stats(), flush=True)
    for i in range(0, len(arrays), 1 + len(arrays) // 200):
        assert arrays[i][-1] == i
    del arrays[:]
    transfers()
"""
OWN_BALLAST = "ballast = cw.empty(device.memory_info().free - ROOM, 'u1'); ballast.ptr"
TORCH_BALLAST = (
    "import torch; torch.zeros(1, device='cuda'); "
    "ballast = torch.empty(device.memory_info().free - ROOM, dtype=torch.uint8, device='cuda')"
)


@pytest.mark.timeout(240)
@pytest.mark.parametrize(
    ("elements", "ballast"),
    [(8 << 20, OWN_BALLAST), (50_000, OWN_BALLAST), (3 << 20, TORCH_BALLAST)],
    ids=["32 MiB", "200 kB", "beside PyTorch"],
)
def test_the_driver_gets_room_on_a_real_card(gpu, run_script, elements, ballast):
    if "torch" in ballast and not find_spec("torch"):
        pytest.skip("torch is not installed")
    script = DRIVER_NEEDS.format(
        room=3 << 30, elements=elements, ballast=ballast, local_sizes=(700, 1100)
    )
    print(run_script(script, timeout=200).stdout)


@pytest.mark.parametrize("pools", [True, False])
def test_the_driver_gets_room_on_a_fake_card(run_on_fake, pools):
    script = DRIVER_NEEDS.format(
        room=448 << 20, elements=1 << 18, ballast=OWN_BALLAST, local_sizes=(270, 290)
    )
    run_on_fake(
        script,
        memory_size=1 << 30,
        object_bytes=2 << 20,
        pools_supported=pools,
        env={"CUDAWRAP_COPY_THREADS": 4},
    )


LOCAL_MEMORY = """
    import pytest
    import cudawrap as cw

    def kernel(size):
        body = f"volatile int b[{size}]; b[*p % {size}] = 1; *p = b[0];"
        return cw.compile(f"__global__ void local(int *p) {{ {body} }}")["local"]

    out, kept = cw.zeros(1, "i4"), cw.ones(1 << 20)
    cw.empty(cw.Device(0).memory_info().free - (256 << 20), "u1")
    kernel(2000)[1, 1](out)
    cw.synchronize()

    ballast = cw.empty(cw.Device(0).memory_info().free - (256 << 20), "u1")
    ballast.ptr
    with pytest.raises(cw.OutOfMemoryError, match="bytes of local memory, for each of the"):
        kernel(20_000)[1, 1](out)
    assert kept.resident, "a hopeless launch spilled arrays"
"""


def test_local_memory_takes_the_place_of_cached_memory(run_script):
    run_script(LOCAL_MEMORY)
