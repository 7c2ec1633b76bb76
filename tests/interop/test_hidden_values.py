"""Arrays whose memory does not hold their values, and what DLPack's specification asks."""

import numpy as np
import pytest
from support.exporters import DLPack, unpack

import cudawrap as cw

MASKED = np.ma.array([1, 2], mask=[False, True])


class GivesMasked:
    def __array__(self, dtype=None, copy=None):
        return MASKED


@pytest.mark.parametrize(
    "values",
    [
        [MASKED, MASKED],
        ([1, 2], MASKED),
        [[MASKED]],
        GivesMasked(),
        [np.ma.array([(1, 2)], mask=[(0, 1)], dtype="i4,i4")],
    ],
    ids=["list", "tuple", "nested", "__array__", "records"],
)
@pytest.mark.parametrize("upload", [cw.to_device, cw.asarray])
def test_hidden_values_are_not_uploaded(values, upload):
    with pytest.raises(TypeError, match="mask would be lost"):
        upload(values)


def test_hidden_values_are_not_assigned():
    a = cw.zeros((2, 2), "i8")
    for assign in a.set, a.set_async, lambda values: a.__setitem__(..., values):
        with pytest.raises(TypeError, match="mask would be lost"):
            assign([MASKED, MASKED])
    assert not a.get().any()


def test_a_list_of_masked_arrays_that_hide_nothing_is_uploaded():
    assert cw.to_device([np.ma.array([1, 2])] * 2).get().tolist() == [[1, 2], [1, 2]]


@pytest.mark.parametrize("bit", ["neg", "conj"])
def test_a_tensor_with_an_operation_put_off_is_refused(kernels, bit):
    a = cw.zeros(8, "i4")
    tensor = DLPack(a.ptr, (8,))
    tensor.is_neg, tensor.is_conj = (lambda: bit == "neg"), (lambda: bit == "conj")
    for take in cw.asarray, cw.from_dlpack, lambda x: kernels["add"][1, 8](x, 1, 8):
        with pytest.raises(BufferError, match=f"resolve_{bit}"):
            take(tensor)


def test_a_kernel_does_not_write_to_a_copy_that_the_exporter_made(kernels):
    a, out = cw.ones(8, "i4"), cw.zeros(8, "i4")
    copied = DLPack(a.ptr, (8,), flags=2)
    kernels["copy"][1, 8](copied, out, 8)
    assert out.get().sum() == 8
    with pytest.raises(ValueError, match="writes would be lost"):
        kernels["add"][1, 8](copied, 1, 8)


@pytest.mark.parametrize("memory", ["device", "managed", "pinned"])
def test_an_empty_export_has_a_null_pointer(memory):
    empty = cw.ones((4, 3), memory=memory)[2:2]
    assert not unpack(empty.__dlpack__(max_version=(1, 0))).tensor.data
    assert cw.from_dlpack(empty.__dlpack__()).shape == (0, 3)


def test_managed_memory_has_the_device_id_0(fake):
    a = cw.ones(4, memory="managed", device=1)
    assert a.__dlpack_device__() == (13, 0)
    assert cw.from_dlpack(a.__dlpack__(dl_device=(13, 1))).device == cw.Device(1)
