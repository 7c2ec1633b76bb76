"""Arrays in structs, spans and lists, and in reads= and writes=, are operands like any other."""

import ctypes
import dataclasses
import functools
import gc
import sys
import weakref

import numpy as np
import pytest
from support.arguments import job, launcher, numbers
from support.exporters import library  # noqa: F401
from support.gates import held
from support.limits import ignore_spill_warning, room_for

import cudawrap as cw

COUNT = 64


def by_address(kernels, source, out, stream):
    launch = kernels["copy"].configure(1, 1, stream=stream, reads=[source], writes=out)
    launch(ctypes.c_void_p(source.ptr), ctypes.c_void_p(out.ptr), source.size)


# Each copies `source` to `out`.
COPIES = {
    "struct": lambda _, source, out, stream: launcher("run_job", stream)(job(source, out)),
    "list": lambda _, source, out, stream: launcher("sum_rows", stream)([source], 1, out),
    "mdspan": lambda _, source, out, stream: launcher("copy_right", stream)(
        source.reshape(1, -1), out.reshape(1, -1)
    ),
    "address": by_address,
}
each_copy = pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)


def operands(kernels, copy):
    """Loading a kernel may synchronize, so it is launched once beforehand."""
    source, out = cw.zeros(COUNT, np.int32), cw.zeros(COUNT, np.int32)
    copy(kernels, source, out, None)
    return source, out


@each_copy
def test_ordered_after_writes_and_before_them(kernels, copy):
    source, out = operands(kernels, copy)
    first, second, third = cw.Stream(), cw.Stream(), cw.Stream()
    kernels["slow_fill"][1, 64, first](source, 1, COUNT, 20_000)
    copy(kernels, source, out, second)
    kernels["fill"][1, 64, third](source, 2, COUNT)
    third.synchronize()
    assert out.get(stream=third).tolist() == [1] * COUNT


@each_copy
def test_const_means_read_only(kernels, copy):
    source, out = operands(kernels, copy)
    blocked, free = cw.Stream(), cw.Stream()
    copy(kernels, source, out, blocked)
    with held(kernels, blocked):
        copy(kernels, source, out, blocked)
        assert not source.get(stream=free).any()


@ignore_spill_warning
@pytest.mark.parametrize("name", ["struct", "list", "mdspan"])
def test_spilled_arrays_come_back(kernels, name):
    count = 1 << 14
    with room_for(10 * count):
        source, out = cw.to_device(numbers(count)), cw.zeros(count, np.int32)
        others = [cw.zeros(count, np.int32) for _ in range(2)]
        assert cw.memory.stats().spilled >= 8 * count
        COPIES[name](kernels, source, out, None)
        others[0].fill(1), others[1].fill(1)
        np.testing.assert_array_equal(out.get(), numbers(count))


@pytest.mark.parametrize("name", ["struct", "list"])
def test_an_array_may_be_dropped_at_once(kernels, name):
    out, stream = cw.zeros(COUNT, np.int32), cw.Stream()
    kernels["slow_fill"][1, 64, stream](out, 1, COUNT, 20_000)
    source = cw.to_device(numbers(COUNT))
    alive = weakref.ref(source)
    COPIES[name](kernels, source, out, stream)
    del source
    gc.collect()
    assert alive() is None
    cw.full(COUNT, -1, np.int32)
    np.testing.assert_array_equal(out.get(), numbers(COUNT))


@pytest.mark.parametrize("name", ["struct", "list"])
def test_another_librarys_arrays(kernels, library, name):  # noqa: F811
    out = cw.zeros(library.count, np.int32)
    library.fill_late(7)
    COPIES[name](kernels, library.interface(), out, cw.Stream())
    assert out.get().tolist() == [7] * library.count


def test_numpy_arrays_in_fields_and_lists():
    out, rows = np.zeros(4, np.int32), np.zeros((3, 4), np.int32)
    launcher("run_job")(job(numbers(8)[::2], out, 1))
    assert out.tolist() == [1, 3, 5, 7]
    launcher("number_rows")([rows[2], cw.zeros(4, np.int32), rows[0], rows[2]], 4, 4)
    assert rows[:, 0].tolist() == [3, 0, 5]


@pytest.mark.parametrize("count", [0, 1, 3, 500])
def test_lists_of_any_length(count):
    grid, out = cw.zeros((count, 8), np.int32), cw.ones(4, np.int32)
    rows = [grid[i, :4] if i % 2 else cw.zeros(4, np.int32) for i in range(count)]
    launcher("number_rows", cw.Stream())(rows, count, 4)
    launcher("sum_rows", cw.Stream())(tuple(rows), count, out)
    assert out.get().tolist() == [count * (count + 1) // 2] * 4


def test_a_launch_runs_no_python(no_collector):
    @dataclasses.dataclass
    class Source:
        data: object
        offset: int

    array, frames = cw.zeros(4, np.int32), []
    calls = [
        functools.partial(launcher("run_job"), job={"input": Source(array, 0), "out": array}),
        functools.partial(launcher("sum_rows"), [array], 0, out=array),
    ]
    for call in calls:
        call()
        sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame))
        call()
        sys.setprofile(None)
    assert frames == []


def test_tables_of_tables(gpu):
    source = """
        struct Batch { int** rows; };
        __global__ void k(const int* const* const* t, Batch b) {
            b.rows[1][0] = t[1][0][1] + t[0][1][0];
        }
    """
    a, b, out = cw.to_device(numbers(2)), np.int32([10, 20]), np.zeros(1, np.int32)
    cw.compile(source)["k"][1, 1]([[None, b], [a]], {"rows": [None, out]})
    assert out[0] == 11


def test_a_lists_members_are_checked():
    good, launch = cw.zeros(4, np.int32), launcher("number_rows")
    with pytest.raises(
        TypeError, match=r"number_rows: rows\[1\] \(int\*\) takes an array of int32"
    ):
        launch([good, cw.zeros(4)], 2, 4)
    with pytest.raises(ValueError, match=r"rows\[2\] .*C-contiguous"):
        launch([good, good, good[::2]], 3, 2)
    assert not good.get().any()
    good.free()  # nothing holds it any more


def test_const_in_a_signature_belongs_to_its_level():
    kernel = cw.compile(cw.compile('extern "C" __global__ void k(void* p) {}').cubin)["k"]
    for signature, readonly in ("const float** p", False), ("float* const* p", True):
        declared = kernel.with_signature(signature)
        assert declared.parameters[0]._readonly == readonly
        declared[1, 1]([cw.zeros(1, np.float32)])
        with pytest.raises(TypeError, match=r"p\[0\] .*float32"):
            declared[1, 1]([cw.zeros(1)])


def test_what_reads_and_writes_take(kernels):
    nothing, array = kernels["nothing"], cw.zeros((4, 4), np.int32)
    columns = cw.Columns.from_numpy(np.zeros(2, "i4,f4"))
    nothing.forall(1, reads=[array.T, columns], writes=(each for each in [array[::2]]))()
    with pytest.raises(TypeError, match=r"reads\[1\] takes an array on the device.* NumPy"):
        nothing.forall(1, reads=[array, numbers(4)])()
    with pytest.raises(TypeError, match="writes"):
        nothing.forall(1, writes=array.ptr)()
    with pytest.raises(ValueError, match=r"writes\[0\] .*read-only"):
        nothing.forall(1, writes=[array.readonly()])()
    launch = nothing.forall(1, reads=array)
    array.free()
    with pytest.raises(ValueError, match=r"reads\[0\] .*free\(\)"):
        launch()


@pytest.mark.parametrize("memory", ["pinned", "managed"])
class TestOneMemoryInTwoArguments:
    def test_no_write_is_lost(self, kernels, memory):
        array = cw.zeros(11, np.int64, memory=memory)
        host = np.asarray(array)
        kernels["echo_scalars"][1, 1](array, host.view("f8")[8:], *[1] * 9, 0.5, 2.5)
        assert host[:8].tolist() == [1] * 8
        assert host[8:10].view("f8").tolist() == [0.5, 2.5]

    @pytest.mark.parametrize("host_writes", [False, True])
    def test_each_sees_the_others_writes(self, kernels, memory, host_writes):
        # One thread copies forwards, so it reads what it has just written only if they overlap.
        array = cw.to_device(numbers(8) + 1, memory=memory)
        host = np.asarray(array)
        source, out = (array, host) if host_writes else (host, array)
        kernels["slow_copy"][1, 1](source[1:-1], out[2:], 6, 20_000)
        assert host.tolist() == [1] + [2] * 7

    def test_a_layout_that_needs_a_copy_is_refused(self, kernels, memory):
        array = cw.to_device(numbers(8), memory=memory)
        host = np.asarray(array)
        with pytest.raises(ValueError, match="shares memory with another argument"):
            kernels["copy"][1, 1](array[:4], host[::2], 4)
        kernels["copy"][1, 1](array[:2], host[4::2], 2)
        assert host.tolist() == [0, 1, 2, 3, 0, 5, 1, 7]

    def test_a_strided_mdspan_needs_no_copy(self, memory):
        array = cw.to_device(numbers(4, 2), memory=memory)
        host = np.asarray(array)
        launcher("copy_stride")(array[:3, :1], host[1:, :1])
        assert host.tolist() == [[0, 1], [0, 3], [0, 5], [0, 7]]
