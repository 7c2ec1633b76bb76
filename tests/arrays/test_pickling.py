"""Arrays, columns, modules and kernels through pickle."""

import copy
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import DTYPES, MEMORIES, RECORDS, assert_same, native, sample
from support.compiling import SAXPY, build, checks_of

import cudawrap as cw
from cudawrap import _pickling
from cudawrap._compiler import cache
from cudawrap._compiler.child import libraries

SCALE = "template <class T> __global__ void scale(T *p, T by) { *p *= by; }"
USES_VALUE = (
    "\n__device__ int value = VALUE;\nnamespace { __global__ void k(int *p) { *p = value; } }"
)
SHAPES = [(), (0,), (5,), (3, 4), (2, 0, 3), (2, 3, 4)]


def travelled(value, protocol=5):
    return pickle.loads(pickle.dumps(value, protocol))


def travelled_out_of_band(value):
    buffers = []
    data = pickle.dumps(value, 5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[bytes(buffer) for buffer in buffers])


@pytest.fixture
def later_release(monkeypatch):
    """Loads a pickle as a release would that cannot use the machine code in it."""

    def load(data):
        with monkeypatch.context() as patch:
            patch.setattr(cache, "own_code", lambda: b"later")
            return pickle.loads(data)

    return load


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_goes_out_of_band(dtype):
    host, buffers = sample((40, 50), native(dtype)), []
    data = pickle.dumps(cw.to_device(host), 5, buffer_callback=buffers.append)
    assert len(data) < 1000
    assert [buffer.raw().nbytes for buffer in buffers] == [host.nbytes]
    assert_same(pickle.loads(data, buffers=buffers).get(), host)


@given(
    st.sampled_from(SHAPES),
    st.sampled_from("CF"),
    st.sampled_from(MEMORIES),
    st.booleans(),
    st.integers(0, 5),
)
def test_an_array_keeps_its_order_memory_and_flag(shape, order, memory, writeable, protocol):
    host = sample(shape, "i4")
    array = cw.to_device(host, order=order, memory=memory)
    loaded = travelled(array if writeable else array.readonly(), protocol)
    assert_same(loaded.get(), host)
    assert (loaded.memory, loaded.writeable) == (memory, writeable)
    assert (loaded.c_contiguous, loaded.f_contiguous) == (array.c_contiguous, array.f_contiguous)


def test_a_view_takes_only_its_own_elements():
    host = sample((300, 400), "f8")
    view = cw.to_device(host)[::-50, 3:9:2]
    assert len(pickle.dumps(view)) < 500
    loaded = travelled_out_of_band(view)
    assert loaded.c_contiguous
    assert_same(loaded.get(), host[::-50, 3:9:2])


@pytest.mark.parametrize("memory", MEMORIES)
def test_the_buffer_is_a_snapshot_after_queued_work(kernels, memory):
    array, buffers = cw.zeros(1000, np.int32, memory=memory), []
    kernels["slow_fill"][1, 32, cw.Stream()](array, 7, array.size, 20_000)
    data = pickle.dumps(array, 5, buffer_callback=buffers.append)
    array.fill(9)
    cw.synchronize()
    loaded = pickle.loads(data, buffers=buffers)
    buffers[0].raw()[:4] = bytes(4)
    np.testing.assert_array_equal(loaded.get(), 7)


@pytest.mark.parametrize("dtype", RECORDS, ids=str)
@pytest.mark.parametrize("shape", [(), (0,), (6, 5)])
def test_columns(dtype, shape):
    host = sample(shape, native(dtype))
    columns = cw.Columns.from_numpy(host)
    for loaded in travelled(columns, 4), travelled_out_of_band(columns):
        assert isinstance(loaded, cw.Columns)
        assert_same(loaded.get(), host)


def test_a_read_only_slice_of_managed_columns():
    host = sample((9,), RECORDS[3])
    loaded = travelled(cw.Columns.from_numpy(host, memory="managed")[::-2].readonly())
    assert (loaded.memory, loaded.writeable) == ("managed", False)
    assert_same(loaded.get(), host[::-2])


def test_a_freed_array_is_refused():
    array = cw.zeros(4)
    array.free()
    with pytest.raises(ValueError, match=r"free\(\)"):
        pickle.dumps(array)


def test_a_wrong_buffer_is_named():
    data = pickle.dumps(cw.zeros(4), 5, buffer_callback=lambda buffer: None)
    with pytest.raises(pickle.UnpicklingError, match="needs 32 bytes, but came with 33"):
        pickle.loads(data, buffers=[bytes(33)])


def test_an_unknown_version_is_named(monkeypatch, kernels):
    values = cw.zeros(4), cw.Columns.empty(2, RECORDS[0]), kernels, kernels["saxpy"]
    with monkeypatch.context() as patch:
        patch.setattr(_pickling, "VERSION", 99)
        pickles = list(map(pickle.dumps, values))
    for data in pickles:
        with pytest.raises(pickle.UnpicklingError, match=r"version 99.*version 1\. Upgrade"):
            pickle.loads(data)


def test_everything_loads_on_the_current_device(fake):
    host = np.arange(8, dtype=np.float32)
    records = cw.Columns.from_numpy(np.ones(8, [("y", "f4")]))
    data = pickle.dumps((cw.compile(SAXPY)["saxpy"], cw.to_device(host), records))
    with cw.Device(1) as older:
        saxpy, x, columns = pickle.loads(data)
        assert x.device == columns.device == older
        saxpy.forall(8)(2, x, columns, 8)
        assert saxpy.attributes.binary_version == 80
    np.testing.assert_array_equal(columns["y"].get(), 2 * host + 1)


def test_the_same_gpu_needs_no_compiler(monkeypatch):
    module = cw.compile(SAXPY, cache=False)
    monkeypatch.setattr(libraries, "_run", None)
    loaded = travelled(module)
    assert (loaded.cubin, loaded.ptx) == (module.cubin, module.ptx)
    y = cw.ones(4, np.float32)
    loaded["saxpy"].forall(4)(2, cw.ones(4, np.float32), y, 4)
    np.testing.assert_array_equal(y.get(), 3)


def test_code_loads_and_pickles_again_with_no_gpu(run_script):
    data = pickle.dumps(build(SAXPY)["saxpy"])
    script = f"import pickle; print(pickle.dumps(pickle.loads({data!r})).hex())"
    printed = run_script(script, env={"CUDAWRAP_DRIVER": "absent-libcuda.so"}).stdout
    assert pickle.loads(bytes.fromhex(printed)).name == "saxpy"


def test_code_from_compilers_newer_than_the_driver_is_rebuilt():
    module = cw.compile(SAXPY)
    module._image.build = module._image.build._replace(cuda_version=(99, 0), cubin=b"unloadable")
    assert travelled(module)["saxpy"].attributes.max_threads_per_block > 0


def test_an_architecture_that_the_compilers_have_dropped(later_release):
    module = cw.compile(SAXPY)
    module._image.arch = module._image.arch._replace(number=20)
    assert later_release(pickle.dumps(module)).cubin == module.cubin


def test_a_kernel_keeps_its_signature(later_release):
    typed = cw.compile(build(SAXPY).ptx)["saxpy"].with_signature(
        "float a, const float* x, float* y, int n"
    )
    kernel = typed.with_signature("float, const float*, float*, int count")
    for loaded in travelled(kernel), later_release(pickle.dumps(kernel)):
        assert [parameter.name for parameter in loaded.parameters] == ["a", "x", "y", "count"]
        assert checks_of(loaded) == checks_of(kernel)


def test_templates_and_overloads(later_release):
    module = build(SCALE + "__global__ void fill(int *) {} __global__ void fill(float *) {}")
    kernels = [module["scale<int>"], module["fill(float*)"]]
    data = pickle.dumps((module, kernels))
    for loaded, loaded_kernels in pickle.loads(data), later_release(data):
        assert list(map(repr, loaded_kernels)) == list(map(repr, kernels))
        assert loaded["scale<double>"].parameters[1].size == 8


def test_globals_start_afresh_and_are_shared_within_one_pickle(kernels):
    module = travelled(kernels)
    module.get_global("counter", np.int32).fill(100)
    bump_counter, loaded = travelled((module["bump_counter"], module))
    bump_counter[1, 1](cw.empty(1, np.int32), 1)
    assert loaded.get_global("counter", np.int32).item() == 8
    assert module.get_global("counter", np.int32).item() == 100


def test_copying_code_gives_the_code_itself(kernels):
    for code in kernels, kernels["saxpy"]:
        assert copy.copy(code) is copy.deepcopy(code) is code


@pytest.fixture
def project(tmp_path, monkeypatch):
    """VALUE is 42, from two headers of one name, of which one is reached by two paths."""
    files = {
        "include/outer.h": '#include "part.h"\n#include "../lib/inner.h"\n#define VALUE (A + B)',
        "include/part.h": "#pragma once\nconstexpr int A = 40;",
        "lib/inner.h": '#include "part.h"\n#include "../include/part.h"',
        "lib/part.h": "constexpr int B = 2;",
        "source/k.cu": "",
    }
    root = tmp_path / "my project"
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    monkeypatch.chdir(root)
    return root


@pytest.mark.parametrize("afterwards", ["deleted", "edited"])
@pytest.mark.parametrize(
    ("name", "include", "flags"),
    [
        ("source/k.cu", '#include "../include/outer.h"', []),
        ("ROOT/source/k.cu", '#include "../include/outer.h"', []),
        ("source/k.cu", '#include "ROOT/include/outer.h"', []),
        ("source/k.cu", "#include <outer.h>", ["-Iinclude"]),
        ("source/k.cu", "#include <outer.h>", ["-IROOT/include"]),
        ("source/k.cu", "#include <outer.h>", ["--include-path", "ROOT/source/../include"]),
        ("source/k.cu", "", ["--pre-include=ROOT/include/outer.h"]),
        ("source/k.cu", '#define NAME "../include/outer.h"\n#include NAME', []),
        ("source/k.cu", "#include NAME", ['-DNAME="ROOT/include/outer.h"']),
    ],
)
def test_headers_travel_as_they_were_compiled(
    project, later_release, name, include, flags, afterwards
):
    name, include, *flags = (text.replace("ROOT", str(project)) for text in (name, include, *flags))
    Path(name).write_text(include + USES_VALUE)
    module = cw.compile(Path(name), flags=flags, cache=False)
    if afterwards == "deleted":
        shutil.rmtree(project)
    else:
        (project / "lib/part.h").write_text("constexpr int B = 1000;")
    loaded = later_release(pickle.dumps(module))
    assert loaded.get_global("value", np.int32).item() == 42


def test_another_architecture_is_built_from_the_recorded_headers(project):
    path = project / "source/k.cu"
    path.write_text('#include "../include/outer.h"' + USES_VALUE)
    module = cw.compile(path, arch=75)
    (project / "lib/part.h").write_text("constexpr int B = 1000;")
    assert module.get_global("value", np.int32).item() == 42
    assert module["k"].attributes.max_threads_per_block > 0


def test_a_header_that_cannot_be_recorded_is_named_at_once(project):
    module = build("#define QUOTE(x) #x\n#include QUOTE(include/outer.h)" + USES_VALUE)
    with pytest.raises(pickle.PicklingError, match=r"(?s)a macro computes.*include/outer\.h"):
        pickle.dumps(module)
