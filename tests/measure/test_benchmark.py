"""`Launch.benchmark`."""

import ctypes
import importlib.util
import pickle

import numpy as np
import pytest

import cudawrap as cw
from cudawrap._measure import benchmark

N = 1000


@pytest.fixture(autouse=True)
def _brief(monkeypatch):
    monkeypatch.setattr(benchmark, "WARM_UP_SECONDS", 0.001)
    monkeypatch.setattr(benchmark, "_MOST_RUNS", 8)


@pytest.fixture
def add(kernels):
    return kernels["add"].forall(N)


def test_a_timing_has_samples_and_shows_the_bandwidth(kernels):
    x, y = cw.ones(1024, "f4"), cw.ones(1024, "f4")
    timing = kernels["saxpy"].forall(1024).benchmark(2, x, y, 1024)
    assert 5 <= len(timing.samples_ms) <= 8
    assert 0 < timing.min_ms == min(timing.samples_ms) <= timing.median_ms
    assert timing.median_ms == np.median(timing.samples_ms)
    assert "8 KiB of arguments at" in str(timing)
    assert "of the peak" in timing._repr_html_()
    assert pickle.loads(pickle.dumps(timing)) == timing
    assert "4 KiB of arguments" in str(kernels["saxpy"].forall(1024).benchmark(2, y, y, 1024))


def test_how_a_timing_prints():
    timing = cw.Timing((0.002, 0.0041, 2.5), "scale<float>", 8_200_000, 4e12, True)
    assert str(timing) == (
        "scale<float>: 4.10 µs (median of 3 cold runs, min 2.00 µs); "
        "7.82 MiB of arguments at 2,000 GB/s, 50% of the peak 4,000 GB/s"
    )
    assert "scale&lt;float&gt;" in timing._repr_html_()
    assert str(cw.Timing((1234.0,), "k", 0, 1, False)) == "k: 1.23 s (median of 1 run, min 1.23 s)"


def test_the_peak_is_the_devices(fake, add):
    assert "of the peak 3,352 GB/s" in str(add.benchmark(cw.zeros(N, "i4"), 1, N))


KINDS = {
    "device": lambda x: (a := cw.to_device(x), a.get),
    "managed": lambda x: (a := cw.to_device(x, memory="managed"), a.get),
    "pinned": lambda x: (a := cw.to_device(x, memory="pinned"), np.asarray(a).copy),
    "numpy": lambda x: (a := x.copy(), a.copy),
    "strided numpy": lambda x: (a := x.repeat(2)[::2], a.copy),
    "mirror": lambda x: (a := cw.mirror(x.copy()), a.array.get),
    "columns": lambda x: (a := cw.Columns.from_numpy(x.view([("x", "i4")])), a["x"].get),
    "reversed": lambda x: (
        cw.strided((a := cw.to_device(x)).reshape(2, -1)[:, ::-1][:, ::-1]),
        a.get,
    ),
}


@pytest.mark.parametrize("cold", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_arguments_keep_their_values(add, kind, cold):
    values = np.arange(N, dtype="i4")
    argument, read = KINDS[kind](values)
    assert ("cold" in str(add.benchmark(argument, 1, N, cold=cold))) == cold
    np.testing.assert_array_equal(read(), values)


def test_keywords_raw_addresses_and_a_stream(kernels):
    data, stream = cw.zeros(N, "i4"), cw.Stream()
    address = ctypes.c_void_p(data.ptr)
    launch = kernels["add"].forall(N, stream=stream, writes=[data])
    launch.benchmark(address, n=N, value=1)
    assert stream.done()
    assert not data.get().any()


def test_hundreds_of_operands(kernels):
    arrays = [cw.zeros(1, "i4") for _ in range(200)]
    kernels["add"].configure(1, 1, writes=arrays, stream=cw.Stream()).benchmark(arrays[7], 1, 1)
    assert not any(array[0] for array in arrays)


def test_a_broadcast_array_counts_once(kernels):
    data = cw.zeros(1, "i4")
    repeated = cw.from_pointer(data.ptr, (N,), "i4", strides=(0,), owner=data)
    assert "4 B of" in str(kernels["add"][1, 1].benchmark(cw.strided(repeated), 1, 1))
    assert data[0] == 0


def test_each_run_starts_from_the_same_values(gpu):
    module = cw.compile("""__device__ int runs, stale;
    struct Job { int *data; };
    __global__ void k(int *a, Job job, int **list) {
        runs++; stale += (*a)++ + (*job.data)++ + (*list[1])++;
    }""")
    arrays = [cw.zeros(1, "i4") for _ in range(3)]
    timing = module["k"][1, 1].benchmark(np.zeros(1, "i4"), {"data": arrays[0]}, arrays[1:])
    assert module.get_global("runs", "i4")[0] > len(timing.samples_ms)
    assert module.get_global("stale", "i4")[0] == 0
    assert [array[0] for array in arrays] == [0, 0, 0]


def test_the_time_is_the_kernels(kernels, gpu):
    timing = kernels["slow_fill"][1, 1].benchmark(cw.zeros(1, "i4"), 1, 1, 2000)
    assert timing.min_ms > 1.99


def test_an_array_with_no_room_for_a_copy_is_kept_on_the_host(kernels):
    data = cw.zeros(2 << 20, "i4")
    cw.memory.set_limit(cw.memory.stats().in_use + data.nbytes // 2)
    cw.memory.set_spill_limit(0)
    try:
        kernels["add"][1, 32].benchmark(data, 1, N)
    finally:
        cw.memory.set_limit(None)
        cw.memory.set_spill_limit(None)
    assert not data.get().any()


def test_bad_calls_are_refused_as_a_launch_refuses_them(kernels, add):
    data = cw.zeros(N, "i4")
    with pytest.raises(TypeError, match="takes 3 arguments"):
        add.benchmark(data)
    with pytest.raises(TypeError, match="cold must be True or False"):
        add.benchmark(data, 1, N, cold="yes")
    with pytest.raises((ValueError, cw.DriverError), match="2048"):
        kernels["add"][1, 2048].benchmark(data, 1, N)
    with pytest.raises(ValueError, match="nothing to time"):
        kernels["add"].forall(0).benchmark(data, 1, 0)
    with cw.capture() as graph, pytest.raises(cw.Error, match="timing a kernel"):
        add.benchmark(data, 1, N)
    assert graph.nodes == []


def test_another_device_is_timed_there(fake, kernels):
    with cw.Device(1):
        data, launch = cw.zeros(N, "i4"), kernels["add"].forall(N, stream=cw.Stream())
    assert "peak 2,039 GB/s" in str(launch.benchmark(data, 1, N, cold=True))


def test_a_pytorch_tensor_keeps_its_values(gpu, run_script):
    if not importlib.util.find_spec("torch"):
        pytest.skip("needs PyTorch")
    run_script("""
        import torch, cudawrap as cw
        from support import compile_kernels
        launch = compile_kernels()["add"].forall(1 << 24)
        with torch.cuda.stream(torch.cuda.Stream()):
            data = torch.arange(1 << 24, dtype=torch.int32, device="cuda")
            launch.benchmark(data, 1, 1 << 24)
            assert torch.equal(data, torch.arange(1 << 24, dtype=torch.int32, device="cuda"))
    """)


def test_importing_cudawrap_imports_none_of_this(run_script):
    run_script("""
        import sys, cudawrap as cw
        from support import compile_kernels
        compile_kernels()["nothing"][1, 1]()
        assert not [name for name in sys.modules if "_measure" in name or "_inspect." in name]
    """)
