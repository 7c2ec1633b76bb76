"""Pickles that earlier releases wrote still load."""

import pickle
import pickletools

import numpy as np
import pytest
from support import ROOT

import cudawrap as cw

FIRST = ROOT / "tests/pickles/1"
GRID = np.arange(12, dtype=np.float32).reshape(3, 4)


def stored(name, **options):
    return pickle.loads((FIRST / f"{name}.pickle").read_bytes(), **options)


def test_arrays():
    for array in stored("array"), stored("array_out_of_band", buffers=[GRID.tobytes()]):
        np.testing.assert_array_equal(array.get(), GRID, strict=True)
        assert (array.memory, array.c_contiguous, array.writeable) == ("device", True, True)
    array = stored("array_fortran_managed_readonly")
    np.testing.assert_array_equal(array.get(), GRID, strict=True)
    assert (array.memory, array.f_contiguous, array.writeable) == ("managed", True, False)


def test_columns():
    columns = stored("columns")
    point = [("x", "f8"), ("y", "f8")]
    dtype = np.dtype([("id", "u1"), ("pos", point), ("counts", "i2", (2,))], align=True)
    expected = np.array([(1, (0.5, 1.5), (2, 3)), (4, (2.5, 3.5), (5, 6))], dtype)
    assert isinstance(columns, cw.Columns)
    np.testing.assert_array_equal(columns.get(), expected, strict=True)


def test_a_module_with_a_header_and_its_kernel():
    module, bump_counter = stored("module_and_kernel")
    assert set(module) == {"bump_counter", "scale<float>"}
    assert ".ftz" in module.ptx
    before = cw.zeros(1, np.int32)
    bump_counter[1, 1](before, 5)
    assert (before.item(), module.get_global("counter", np.int32).item()) == (9, 14)


def test_a_kernel_with_a_signature():
    saxpy = stored("kernel")
    assert repr(saxpy) == "<Kernel saxpy(float32 factor, const float32* x, float32* y, int32 n)>"
    y = cw.ones(12, np.float32)
    saxpy.forall(12)(2, cw.to_device(GRID), y, 12)
    np.testing.assert_array_equal(y.get(), 2 * GRID.ravel() + 1)


@pytest.mark.parametrize("path", sorted(FIRST.iterdir()), ids=lambda path: path.stem)
def test_only_the_loader_is_named(path):
    texts = [arg for _, arg, _ in pickletools.genops(path.read_bytes()) if isinstance(arg, str)]
    modules = {text for text in texts if text.startswith(("cudawrap", "numpy"))}
    assert modules - {"numpy"} == {"cudawrap._pickling"}
