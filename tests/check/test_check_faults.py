"""What checked kernels catch, and what the error says. All of this needs a GPU."""

import faulty
import numpy as np
import pytest
from support.compiling import SAXPY

import cudawrap as cw


@pytest.fixture
def k(gpu):
    return faulty.module()


def ints(*values):
    return cw.to_device(np.array(values, "int32"))


def failure(launch, *arguments, kind="index"):
    with pytest.raises(cw.KernelError) as caught:
        launch(*arguments)
    assert caught.value.kind == kind, caught.value
    assert isinstance(caught.value, IndexError) == (kind == "index")
    return caught.value


def headline(error):
    return str(error).splitlines()[0]


def test_the_error_says_what_where_and_who(k):
    x, y = cw.ones(1024, "float32"), cw.ones(1000, "float32")
    error = failure(k["saxpy"][4, 256], 2, x, y, 1024)
    line = faulty.line_of("saxpy")
    assert str(error) == (
        "saxpy read y[1000], but y has 1000 elements\n"
        f"  {faulty.PATH}:{line}:   y[i] += a * x[i]; // saxpy\n"
        "  by thread (232, 0, 0) of block (3, 0, 0); 48 bad accesses in all"
    )
    assert (error.kernel, error.parameter, error.index, error.count) == ("saxpy", "y", 1000, 48)
    assert (error.block, error.thread) == ((3, 0, 0), (232, 0, 0))
    assert (error.file, error.line) == (str(faulty.PATH), line)
    assert (y.get() == 3).all()
    k["saxpy"][4, 256](2, x, y, 1000)
    assert (y.get() == 5).all()


@pytest.mark.parametrize("index", [-1, 4, 6, -(2**40), 2**40])
def test_a_view_holds_though_its_base_goes_on(k, index):
    base = cw.zeros(12, "int32")
    error = failure(k["put"][1, 1], base[4:8], index, 7)
    assert headline(error) == f"put wrote data[{index}], but data has 4 elements"
    assert (error.index, error.count) == (index, 1)
    assert not base.get().any()


def test_an_index_into_another_argument_reads_zero(k):
    base = ints(1, 2, 3, 4)
    error = failure(k["take"][1, 1], base[:2], 3, base[2:])
    assert (error.parameter, error.index) == ("data", 3)
    assert base.get().tolist() == [1, 2, 0, 4]


def test_an_atomic_is_placed_at_the_users_line(k):
    error = failure(k["count"][2, 64], ints(0, 0), 2)
    assert headline(error) == "count atomically updated bins[2], but bins has 2 elements"
    assert (error.file, error.line, error.count) == (str(faulty.PATH), faulty.line_of("count"), 128)


def test_a_vector_that_ends_outside(k):
    error = failure(k["take_vector"][1, 1], cw.ones(6, "float32"), 4, cw.ones(4, "float32"))
    assert error.index == 6


def test_misaligned_accesses(k):
    data, out = cw.ones(12, "float32"), cw.ones(4, "float32")
    error = failure(k["take_vector"][1, 1], data, 1, out, kind="alignment")
    assert "read 16 bytes at data[1], which is not aligned to 16 bytes" in headline(error)
    assert not out.get().any()
    failure(k["take_vector"][1, 1], data[1:], 0, out, kind="alignment")
    k["take_vector"][1, 1](data[1:], 3, out)
    error = failure(k["take_at_byte"][1, 1], ints(1, 2, 3), 6, ints(0), kind="alignment")
    assert "byte 2 of data[1]" in headline(error)


def test_writes_to_what_is_read_only(k):
    data = ints(1, 2)
    error = failure(k["ignore_const"][1, 1], data, kind="readonly")
    assert headline(error) == "ignore_const wrote data[1], but data is read-only"
    assert data.get().tolist() == [1, 2]


def test_none_and_empty_arrays(k):
    assert "data[3], but data is None" in headline(failure(k["put"][1, 1], None, 3, 0))
    assert "has 0 elements" in headline(failure(k["put"][1, 1], cw.empty(0, "int32"), 0, 0))


def test_threads_and_blocks_in_three_dimensions(k):
    error = failure(k["one_of_3d"][(2, 4, 5), (4, 5, 6)], ints(0), 3, 4, 5)
    assert (error.block, error.thread, error.count) == ((1, 2, 3), (3, 4, 5), 1)


def test_shared_memory(k):
    launch = k["in_shared"].configure(1, 32, shared=160)
    launch(ints(0, 0), 31, 39)
    error = failure(launch, ints(0, 0), 32, 0)
    assert headline(error).endswith(
        "tile[32], but the shared array tile has 32 elements of 4 bytes"
    )
    assert error.parameter is None
    assert "staged[40]" in headline(failure(launch, ints(0, 0), 0, 40))
    assert "staged[0]" in headline(failure(k["in_shared"][1, 32], ints(0, 0), 0, 0))
    assert "outside the shared memory" in headline(failure(k["swizzled"][1, 32], ints(0, 0), 9999))


def test_an_asynchronous_copy_counts_only_if_it_reads(k):
    if cw.current_device().compute_capability < (8, 0):
        pytest.skip("needs cp.async")
    launch, out = k["copies_ahead"][1, 1], ints(9)
    launch(ints(1, 2), 1, 4, out)
    assert int(out[0]) == 2
    launch(ints(1, 2), 2, 0, out)
    assert int(out[0]) == 0
    assert failure(launch, ints(1, 2), 2, 4, out).index == 2


def test_swapped_pointers_keep_their_own_bounds(k):
    short, long = ints(0, 0), ints(0, 0, 0)
    k["ping_pong"][1, 1](short, long, 1, 3)
    error = failure(k["ping_pong"][1, 1], short, long, 4, 3)
    assert (error.parameter, error.index, error.count) == ("from", 2, 2)


def test_a_pointer_that_went_through_memory(k):
    a, b = ints(0, 0), ints(0, 0, 0)
    k["through_table"][1, 1](a, b, 1, 2)
    error = failure(k["through_table"][1, 1], a, b, 0, 2)
    assert (error.parameter, error.index) == ("a", 2)


def test_an_index_that_overflows_between_good_ends_of_a_loop(k):
    error = failure(k["overflowing"][1, 1], cw.zeros(4, "int8"), 1 << 28, 20, ints(0))
    assert error.count == 18


def test_a_loop_that_zeros_keep_going_is_stopped(k):
    error = failure(k["search"][1, 1], ints(1, 2), 3, ints(0))
    assert error.index == 2
    assert "before the kernel was stopped" in str(error)


def test_an_assertion_while_others_wait_at_a_barrier(k):
    data = np.ones(256, "int32")
    data[[7, *range(64, 96)]] = 0
    error = failure(k["asserts"][1, 256], cw.to_device(data), kind="assert")
    assert headline(error) == "asserts failed an assertion: x > 0"
    assert (error.line, error.thread, error.count) == (faulty.line_of("positive"), (7, 0, 0), 33)
    k["asserts"][1, 256](cw.ones(256, "int32"))


def test_a_bad_read_is_blamed_for_the_assertion_that_follows(k):
    assert failure(k["asserts_in_line"][1, 256], cw.ones(200, "int32")).index == 200


def test_a_trap_while_others_wait_in_a_loop(k):
    error = failure(k["traps"][4, 64], ints(0), 70, kind="trap")
    assert (error.line, error.block, error.thread) == (
        faulty.line_of("traps"),
        (1, 0, 0),
        (6, 0, 0),
    )
    k["traps"][4, 64](ints(0), -1)


@pytest.mark.parametrize(("first", "end"), [(5, 6), (32, 64), (20, 100), (0, 160)])
def test_a_trap_while_others_wait_at_a_barrier_with_a_count(k, first, end):
    launch, data = k["traps_at_counted_barrier"][300, 256], cw.zeros(256, "int32")
    assert failure(launch, data, first, end, kind="trap").thread[0] in range(first, end)
    launch(data, 0, 0)
    assert (data.get() == 2).all()


def test_ir_without_debug_metadata_names_its_own_line(gpu):
    kernel = cw.compile(("saxpy.ll", SAXPY), check=True)["saxpy"]
    error = failure(kernel[1, 8], 2, cw.ones(7, "float32"), cw.ones(8, "float32"), 8)
    assert (error.file, error.parameter, error.index) == ("saxpy.ll", "x", 7)
    assert SAXPY.splitlines()[error.line - 1].strip() == "%xi = load float, float* %px, align 4"


def test_ptx_names_its_own_line(gpu):
    text = cw.compile(SAXPY, check=False).ptx
    kernel = cw.compile(("saxpy.ptx", text), check=True)["saxpy"]
    error = failure(kernel[1, 8], 2, cw.ones(7, "float32"), cw.ones(8, "float32"), 8)
    assert (error.file, error.parameter, error.index) == ("saxpy.ptx", "arg1", 7)
    assert "ld.global" in text.splitlines()[error.line - 1]


@pytest.mark.parametrize("options", [{}, {"lto": True}, {"debug": True}], ids=str)
def test_bounds_follow_a_call_from_cxx_into_ir(gpu, options):
    caller = """
        extern "C" __device__ void put(int *, int);
        __global__ void k(int *a, int *b, int i) { put(a, 0); put(b, i); }"""
    callee = """define void @put(i32* %p, i32 %i) {
        %q = getelementptr i32, i32* %p, i32 %i
        store i32 1, i32* %q
        ret void
        }"""
    kernel = cw.compile(caller, ("put.ll", callee), check=True, **options)["k"]
    error = failure(kernel[1, 1], ints(0, 0, 0), ints(0, 0), 2)
    assert (error.parameter, error.index, error.file, error.line) == ("b", 2, "put.ll", 3)
