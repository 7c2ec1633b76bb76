"""Chooses the driver for the run, and offers the fixtures that docs/testing.md describes."""

import gc
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass

import pytest
from fake_driver.build import build as build_fake_driver
from hypothesis import HealthCheck, settings
from support import compile_kernels, scripts
from support.fake import SETTINGS, Fake, is_fake

# In a subprocess, so that tests decide when this process first uses CUDA.
FIND_GPU = """
import ctypes
cuda, name = ctypes.CDLL("libcuda.so.1"), ctypes.create_string_buffer(256)
if cuda.cuInit(0) == 0 and cuda.cuDeviceGetName(name, len(name), 0) == 0:
    print(name.value.decode())
"""

settings.register_profile(
    "quick",
    max_examples=50,
    stateful_step_count=30,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=2000)
settings.load_profile("quick")


@dataclass(frozen=True)
class Driver:
    description: str
    fake: Fake | None = None


DRIVER = pytest.StashKey[Driver]()


def choose_driver(environment):
    path = os.environ.get("CUDAWRAP_DRIVER")
    if not path:
        probe = [sys.executable, "-I", "-S", "-c", FIND_GPU]
        if name := subprocess.run(probe, capture_output=True, text=True, timeout=120).stdout:
            return Driver(f"real, on {name.strip()}")
        path = str(build_fake_driver())
        environment.setenv("CUDAWRAP_DRIVER", path)
    if is_fake(path):
        return Driver("FAKE, so nothing ran on a GPU", Fake(path))
    return Driver(f"real, {path}")


def pytest_configure(config):
    config.addinivalue_line("markers", "threads: uses threads, so also runs under ThreadSanitizer")
    config.addinivalue_line("markers", "whole_device: needs the GPU to itself, so not under xdist")
    cache = tempfile.TemporaryDirectory(prefix="cudawrap-cache-")
    environment = pytest.MonkeyPatch()
    config.add_cleanup(cache.cleanup)
    config.add_cleanup(environment.undo)
    environment.setenv("CUDAWRAP_CACHE_DIR", cache.name)
    # Or each script that uses JAX would take three quarters of the GPU.
    environment.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # Or its idle threads would spin in each script.
    environment.setenv("OPENBLAS_NUM_THREADS", "1")
    # A shell's background job starts with Ctrl-C ignored, and would pass that on to scripts too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.stash[DRIVER] = choose_driver(environment)


def pytest_collection_finish():
    # Many tests run the collector, which would walk every imported module each time.
    gc.freeze()


def pytest_runtest_setup(item):
    is_shared = hasattr(item.config, "workerinput") and not item.config.stash[DRIVER].fake
    if is_shared and item.get_closest_marker("whole_device"):
        pytest.skip("needs the GPU to itself: run it with -n 0")


def pytest_report_header(config):
    return f"CUDA driver: {config.stash[DRIVER].description}"


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.write_line(pytest_report_header(config))


@pytest.fixture(autouse=True)
def _no_violations(pytestconfig):
    yield
    if fake := pytestconfig.stash[DRIVER].fake:
        fake.drain()  # work that the test never waited for is checked too
        if violations := fake.take_violations():
            pytest.fail(f"violations on the fake driver: {violations}", pytrace=False)


@pytest.fixture(scope="session")
def on_fake(pytestconfig):
    """Whether this run uses the fake driver."""
    return pytestconfig.stash[DRIVER].fake is not None


@pytest.fixture(scope="session")
def gpu(on_fake):
    """Skips the test on the fake driver."""
    if on_fake:
        pytest.skip("needs a real GPU")


@pytest.fixture
def fake(pytestconfig, on_fake):
    """The fake driver's controls; skips the test on a real GPU."""
    if not on_fake:
        pytest.skip("needs the fake driver")
    with pytestconfig.stash[DRIVER].fake.restored() as controls:
        yield controls


@pytest.fixture(scope="session")
def fake_library(on_fake):
    """The path of the fake driver, also on a machine with a GPU."""
    return os.environ["CUDAWRAP_DRIVER"] if on_fake else str(build_fake_driver())


@pytest.fixture
def no_collector():
    """Turns the cycle collector off."""
    gc.collect()
    gc.disable()
    yield
    gc.enable()


@pytest.fixture(scope="session")
def kernels():
    """The module of tests/support/kernels.cu."""
    return compile_kernels()


@pytest.fixture(scope="session")
def run_script():
    """Runs source in a subprocess, on this run's driver."""
    return scripts.run_script


@pytest.fixture(scope="session")
def run_on_fake(fake_library):
    """As run_script, always on the fake driver; its settings are further keywords."""

    def run(source, *, env=None, **options):
        variables = {"CUDAWRAP_DRIVER": fake_library, **(env or {})}
        for name in options.keys() & SETTINGS:
            variables[f"FAKE_CUDA_{name.upper()}"] = int(options.pop(name))
        return scripts.run_script(source, env=variables, **options)

    return run
