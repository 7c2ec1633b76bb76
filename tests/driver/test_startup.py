"""Importing, and what each way of having no usable driver says."""

import os
from pathlib import Path

import pytest

COMMAND = "import runpy; runpy.run_module('cudawrap', run_name='__main__')"
REPORT = """
import cudawrap as cw
print(cw.is_available())
for attempt in cw.init, lambda: cw.zeros(3), lambda: cw.Device(0):
    try:
        attempt()
    except cw.NoDeviceError as error:
        print(error.code, error.name, error.function, error)
"""


def reports(result):
    """The message, which each attempt must have got alike."""
    available, *messages = result.stdout.splitlines()
    assert available == "False"
    assert messages == messages[:1] * 3
    return messages[0]


def test_import_loads_no_cuda_library_and_starts_no_thread(run_script):
    run_script("""
        import os, sys, numpy
        threads = len(os.listdir("/proc/self/task"))
        import cudawrap
        assert len(os.listdir("/proc/self/task")) == threads
        maps = open("/proc/self/maps").read()
        assert not [name for name in ("libcuda", "libnvvm", "nvrtc", "nvJitLink") if name in maps]
        assert "cuda.pathfinder" not in sys.modules
    """)


def test_ctrl_c_ends_a_wait_whichever_thread_imported_the_package(run_script):
    # Not marked `threads`: ThreadSanitizer can't see the locks of free-threaded Python.
    run_script("""
        import _thread, signal

        def load():
            import threading, cudawrap
            loading.release()

        (loading := _thread.allocate_lock()).acquire()
        _thread.start_new_thread(load, ())
        loading.acquire()

        import pytest, cudawrap as cw
        from support import compile_kernels
        from support.gates import held

        stream = cw.Stream()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with held(compile_kernels(), stream), pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            stream.synchronize()
    """)


def test_nothing_is_public_by_accident():
    import cudawrap as cw

    assert {name for name in dir(cw) if not name.startswith("_")} == {
        *cw.__all__,
        "jax",  # not in __all__, where it would hide JAX itself
        "load_ipython_extension",
    }


def test_no_driver(run_script, tmp_path):
    message = reports(run_script(REPORT, env={"CUDAWRAP_DRIVER": tmp_path / "libcuda.so"}))
    assert "no CUDA driver was found" in message
    assert "CUDAWRAP_DRIVER" in message


def test_a_library_that_is_no_driver(run_script):
    assert "cuDriverGetVersion" in reports(run_script(REPORT, env={"CUDAWRAP_DRIVER": "libm.so.6"}))


def test_the_toolkits_stub(run_script):
    stub = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "lib64/stubs/libcuda.so")
    if not stub.exists():
        pytest.skip("needs the CUDA toolkit")
    message = reports(run_script(REPORT, env={"CUDAWRAP_DRIVER": stub}))
    assert message.startswith("34 CUDA_ERROR_STUB_LIBRARY")
    assert "Install the NVIDIA driver" in message


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"device_count": 0}, ["CUDA_ERROR_NO_DEVICE", "CUDA_VISIBLE_DEVICES"]),
        ({"driver_version": 12020}, ["CUDA 12.2", "12.4 or later", "Update the NVIDIA driver"]),
        ({"init_result": 803}, ["803", "cuInit", "nvidia-smi"]),
    ],
)
def test_a_driver_that_cannot_serve(run_on_fake, settings, expected):
    message = reports(run_on_fake(REPORT, **settings))
    assert [part for part in expected if part not in message] == []


def test_hidden_devices(run_script, gpu):
    assert "sees no GPU" in reports(run_script(REPORT, env={"CUDA_VISIBLE_DEVICES": ""}))


def test_no_device_counts_as_none(run_on_fake):
    source = "import cudawrap as cw; print(cw.device_count(), cw.devices(), cw.driver_version())"
    assert run_on_fake(source, device_count=0).stdout == "0 [] 13000\n"


def test_the_command_shows_devices_and_libraries(run_script):
    import cudawrap as cw

    report = run_script(COMMAND).stdout
    assert cw.Device(0).name in report
    assert "libnvvm.so" in report


def test_the_command_with_no_gpu(run_script):
    report = run_script(COMMAND, env={"CUDAWRAP_DRIVER": "missing.so"}).stdout
    assert "no CUDA driver was found" in report
    assert "libnvvm.so" in report


def test_asking_for_the_drivers_version_does_not_forbid_a_fork(run_script):
    run_script("""
        import os, cudawrap as cw
        assert cw.driver_version() >= 12040
        if not (child := os.fork()):
            os._exit(int(cw.zeros(1, "i4").get()[0]))
        assert os.waitpid(child, 0)[1] == 0
    """)
