"""Devices, their properties, and the errors' classes."""

import dataclasses
import pickle
import re
import shutil
import subprocess

import pytest
from fake_driver.build import cuda_include_dir

import cudawrap as cw


def test_attributes_are_those_of_cuda_h():
    header = (cuda_include_dir() / "cuda.h").read_text()
    declared = re.findall(r"^\s*CU_DEVICE_ATTRIBUTE_(\w+)\s*=\s*(\d+)", header, re.MULTILINE)
    # A later header may add more, and that should not fail a release that is already out.
    known = {
        name: int(number) for name, number in declared if int(number) <= max(cw.DeviceAttribute)
    }
    assert len(known) > 140
    assert {name: cw.DeviceAttribute[name] for name in known} == known


def test_every_attribute_is_read_or_named_as_too_new():
    device, unknown = cw.Device(0), []
    for attribute in cw.DeviceAttribute:
        try:
            assert isinstance(device.attribute(attribute), int)
        except ValueError as error:
            assert attribute.name in str(error)
            unknown.append(attribute)
    assert [each for each in unknown if each <= cw.DeviceAttribute.MPS_ENABLED] == []


def test_properties():
    device = cw.Device(0)
    found = device.properties
    assert (found.name, found.compute_capability) == (device.name, device.compute_capability)
    assert found.total_memory == device.total_memory == device.memory_info().total
    assert (found.warp_size, found.max_threads_per_block) == (32, 1024)
    assert found.max_block_dim == (1024, 1024, 64)
    assert found.max_grid_dim == (2**31 - 1, 65535, 65535)
    assert found.total_constant_memory == 65536
    assert found.unified_addressing is True
    assert isinstance(found.compute_mode, cw.ComputeMode)
    assert found.maximum_texture1d > 0
    assert (len(found.maximum_texture2d), len(found.maximum_texture3d)) == (2, 3)
    assert 0 < device.memory_info().free <= device.total_memory
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.warp_size = 64


def test_name_and_uuid_are_those_of_nvidia_smi(gpu):
    if not shutil.which("nvidia-smi"):
        pytest.skip("needs nvidia-smi")
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout
    assert f"{cw.Device(0).name} (UUID: GPU-{cw.Device(0).uuid})" in listing


def test_devices_are_counted_and_compared():
    assert cw.is_available()
    assert cw.driver_version() >= 12040
    assert cw.devices() == [cw.Device(ordinal) for ordinal in range(cw.device_count())]
    assert cw.current_device() == cw.zeros(1).device == cw.Device(0)
    assert cw.Device(0).can_access(0)


@pytest.mark.parametrize(
    ("ordinal", "error"),
    [(-1, ValueError), (99, ValueError), (2**70, ValueError), ("0", TypeError), (0.0, TypeError)],
)
def test_bad_ordinals(ordinal, error):
    with pytest.raises(error, match="device"):
        cw.Device(ordinal)
    with pytest.raises(error, match="device"):
        cw.empty(1, device=ordinal)


def test_with_device_nests(fake):
    with cw.Device(1):
        assert cw.zeros(1).device == cw.current_stream().device == cw.Device(1)
        with cw.Device(0):
            assert cw.current_device() == cw.Device(0)
        assert cw.current_device() == cw.Device(1)
    assert cw.current_device() == cw.Device(0)


def test_peer_access_is_the_drivers(fake):
    assert cw.Device(0).can_access(cw.Device(1))
    fake.peer_access = 0
    assert not cw.Device(0).can_access(cw.Device(1))


def test_a_driver_error_names_the_call(fake):
    fake.fail_call(1, 801, "cuDeviceGetName")
    with pytest.raises(cw.DriverError, match="cuDeviceGetName failed") as caught:
        _ = cw.Device(0).name
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.name) == (801, "CUDA_ERROR_NOT_SUPPORTED")
    assert error.function == "cuDeviceGetName"


def test_out_of_memory_is_a_memory_error():
    with pytest.raises(MemoryError, match="more than the device has") as caught:
        cw.empty(2**50, "uint8")
    assert isinstance(caught.value, cw.OutOfMemoryError)
    assert caught.value.name == "CUDA_ERROR_OUT_OF_MEMORY"
