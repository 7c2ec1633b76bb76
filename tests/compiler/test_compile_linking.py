"""Archives, the device runtime, and what the linker learns of a kernel's stack."""

import numpy as np
import pytest
from support.compiling import IR, build, case

import cudawrap as cw
from cudawrap._compiler.child import libraries

ARCHIVE = IR / "binary/triple_and_fill.a"
RECURSION = IR / "binary/recursion.cu"
LAUNCHER = """
extern "C" __global__ void child(int *p) { p[threadIdx.x] = 7; }
extern "C" __global__ void parent(int *p) { child<<<1, 4>>>(p); }
"""
IR_LAUNCHER = """
%dim3 = type { i32, i32, i32 }
declare i8* @cudaGetParameterBufferV2(i8*, %dim3, %dim3, i32)
declare i32 @cudaLaunchDeviceV2(i8*, i8*)
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define ptx_kernel void @child(i32* %p) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %q = getelementptr i32, i32* %p, i32 %i
  store i32 7, i32* %q
  ret void
}
define ptx_kernel void @parent(i32* %p) {
  %buffer = call i8* @cudaGetParameterBufferV2(i8* bitcast (void (i32*)* @child to i8*),
      %dim3 { i32 1, i32 1, i32 1 }, %dim3 { i32 4, i32 1, i32 1 }, i32 0)
  %slot = bitcast i8* %buffer to i32**
  store i32* %p, i32** %slot
  %status = call i32 @cudaLaunchDeviceV2(i8* %buffer, i8* null)
  ret void
}
"""


def first_object():
    data = ARCHIVE.read_bytes()
    start = data.index(b"\x7fELF")
    return data[start : start + int(data[start - 12 : start - 2])]


@pytest.mark.parametrize("lto", [False, True])
@pytest.mark.parametrize("library", [lambda: ARCHIVE, first_object], ids=["archive", "object"])
def test_a_function_from_an_archive(on_fake, library, lto):
    kernel = cw.compile(library(), case("link_main"), lto=lto)["k"]
    x = cw.to_device(np.float32([5]))
    kernel[1, 1](x)
    assert on_fake or x.get() == 15


def test_an_archive_gives_its_kernels():
    assert [parameter.size for parameter in build(ARCHIVE)["fill"].parameters] == [8, 4]


def test_the_assemblers_error_quotes_the_source_at_fault():
    faulty = (IR / "binary/fill.ptx").read_text().replace("ret;", "rett;")
    with pytest.raises(cw.CompileError, match=r"^mine\.ptx:15: .*\n +rett;"):
        build(case("saxpy"), ("mine.ptx", faulty))


def test_unusable_archives():
    data = ARCHIVE.read_bytes()
    for source, arch, message in [
        (data.replace(b"__nv_relfatbin", b"...._nv_fatbin"), 90, "build it with nvcc -rdc=true"),
        (data, 70, "no code that runs on sm_70, only for sm_75"),
        (data[: data.index(b"\x50\xed\x55\xba") + 200] + b"__nv_relfatbin", 90, "cut short"),
    ]:
        with pytest.raises(cw.CompileError, match=message):
            build(source, arch=arch)
    with pytest.raises(ValueError, match="pass Path"):
        build("libmine.a")


@pytest.mark.parametrize("lto", [False, True])
@pytest.mark.parametrize(
    "source",
    [LAUNCHER, IR_LAUNCHER, IR_LAUNCHER + "@modern = addrspace(1) global ptr null"],
    ids=["C++", "IR", "modern IR"],
)
def test_a_launch_from_the_device(on_fake, source, lto):
    module = cw.compile(source, lto=lto)
    assert set(module.kernels) == {"child", "parent"}
    assert set(module._image.build.variables) <= {"modern"}
    if not on_fake:
        out = cw.zeros(5, np.int32)
        module["parent"][1, 1](out)
        assert out.get().tolist() == [7, 7, 7, 7, 0]


def test_a_missing_device_runtime_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(libraries._located, "cudart", libraries.Location(f"{tmp_path}/include", ()))
    with pytest.raises(cw.CompileError, match=r"has no libcudadevrt\.a\. Pass its Path"):
        build(IR_LAUNCHER)


def test_a_function_that_only_looks_like_the_runtimes():
    with pytest.raises(cw.CompileError, match="cudaLaunchDevise is used, but none of the sources"):
        build(IR_LAUNCHER.replace("DeviceV2", "Devise"))


def unbounded(module):
    return set(module._image.build.unbounded_stack)


def test_recursion_is_read_from_the_cubin():
    module = build(RECURSION)
    assert unbounded(module) == unbounded(build(module.cubin)) == {"recurses"}
    assert unbounded(build(RECURSION, lto=True)) == {"recurses"}
    assert unbounded(build(IR / "binary/recursion_sm90.cubin")) == {"recurses"}


def test_recursion_through_a_pointer():
    module = build("""
        extern __device__ int (*table[2])(int);
        __device__ int stop(int n) { return n; }
        __device__ int step(int n) { return 3 * table[n > 1](n - 1) + n; }
        __device__ int (*table[2])(int) = {stop, step};
        extern "C" __global__ void k(int *p) { *p = table[*p > 1](*p); }
    """)
    assert unbounded(module) == {"k"}
