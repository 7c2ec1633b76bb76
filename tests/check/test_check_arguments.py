"""Checks reach into every kind of argument. All of this needs a GPU."""

import ctypes
from pathlib import Path

import faulty
import numpy as np
import pytest

import cudawrap as cw


@pytest.fixture(scope="module")
def launches(gpu):
    module = cw.compile(Path(__file__).with_name("compound.cu"), check=True)
    return {name: kernel[1, 1] for name, kernel in module.kernels.items()}


def ints(*shape):
    return cw.zeros(shape, "int32")


def failure(launch, *arguments):
    with pytest.raises(cw.KernelIndexError) as caught:
        launch(*arguments)
    return caught.value.parameter, caught.value.index, str(caught.value).split()[2].rstrip(",")


def test_spans(launches):
    launches["in_span"](ints(9)[:5], 4)
    assert failure(launches["in_span"], ints(9)[:5], 5) == ("data", 5, "data[5]")
    launches["in_matrix"](ints(9, 8)[:3, :4], 2, 3)
    assert failure(launches["in_matrix"], ints(9, 8)[:3, :4], 2, 4) == ("matrix", 20, "matrix[20]")


def test_structs(launches):
    job = {"in": np.ones(3, "int32"), "outs": [ints(4), ints(5)], "table": [1, 2, 3]}
    launches["in_struct"](job, 2, 1, 4)
    assert failure(launches["in_struct"], job, 3, 1, 4) == ("job", 3, "job.in[3]")
    assert failure(launches["in_struct"], job, 2, 0, 4) == ("job", 4, "job.outs[0][4]")
    assert failure(launches["in_struct"], {**job, "in": None}, 0, 0, 0) == ("job", 0, "job.in[0]")
    launches["in_parameter"](job, 2)
    assert failure(launches["in_parameter"], job, 100)[0] == "job"


def test_lists(launches):
    matrix = ints(300, 4)
    rows = list(matrix)
    for row in 0, 1, 150, 299:
        launches["in_list"](rows, row, 3)
        assert failure(launches["in_list"], rows, row, 4) == ("rows", 4, f"rows[{row}][4]")
    assert failure(launches["in_list"], rows[::2], 1, -1) == ("rows", -1, "rows[1][-1]")
    assert failure(launches["in_list"], rows, 300, 0) == ("rows", 300, "rows[300]")
    assert matrix.get().sum() == 4
    launches["from_the_end"](rows, 4)


def test_a_table_of_raw_addresses(launches):
    first, second = ints(4), ints(8)
    table = cw.to_device(np.array([first.ptr, second.ptr + 4, 0], "uint64"))
    launches["in_list"](table, 0, 3)
    launches["in_list"](table, 1, -1)
    assert second.get()[0] == 1
    with pytest.raises(cw.KernelIndexError, match="address 0x8, through a null pointer"):
        launches["in_list"](table, 2, 2)


def test_a_raw_address(gpu):
    array, put = ints(4), faulty.module()["put"][1, 1]
    put(ctypes.c_void_p(array.ptr + 8), -1, 7)
    assert array.get().tolist() == [0, 7, 0, 0]


def test_a_numpy_array_gets_the_good_writes(gpu):
    x, y = np.ones(8, "float32"), np.ones(5, "float32")
    assert failure(faulty.module()["saxpy"][1, 8], 2, x, y, 8) == ("y", 5, "y[5]")
    assert y.tolist() == [3] * 5
    graph = cw.Graph()
    graph.add_kernel(faulty.module()["saxpy"][1, 8], 2, x, y, 8)
    graph.instantiate().launch()
    assert failure(cw.synchronize) == ("y", 5, "y[5]")
    assert y.tolist() == [5] * 5


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_other_libraries_arrays(gpu, library):
    other = pytest.importorskip(library)
    base = other.zeros(9, dtype=other.int32, **({"device": "cuda"} if library == "torch" else {}))
    put = faulty.module()["put"][1, 1]
    put(base[2:6], 3, 7)
    assert failure(put, base[2:6], 4, 7) == ("data", 4, "data[4]")
    assert base.tolist() == [0, 0, 0, 0, 0, 7, 0, 0, 0]


def test_in_another_librarys_graph(gpu):
    cupy = pytest.importorskip("cupy")
    stream, array = cupy.cuda.Stream(non_blocking=True), ints(4)
    put = faulty.module()["put"].configure(1, 1, stream=stream)
    put(array, 0, 1)
    stream.begin_capture()
    put(array, 4, 1)
    graph = stream.end_capture()
    cw.synchronize()
    for _ in range(2):
        graph.launch(stream)
        assert failure(cw.synchronize) == ("data", 4, "data[4]")


def test_a_doubtful_argument_raises():
    source = "struct P { float x, y; }; __global__ void k(P *p) {}"
    with pytest.raises(TypeError, match="parameter 1"):
        cw.compile(source, check=True)["k"][1, 1](cw.zeros(4, "float64"))
