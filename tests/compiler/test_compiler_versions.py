"""Compilers that are older or newer than each other, the source or the driver."""

import re

import numpy as np
import pytest
from support.compiling import IR, SAXPY, build, case

import cudawrap as cw
from cudawrap._compiler.child import libraries

NEWEST_CUBIN = IR / "binary/saxpy_cuda13_5.cubin"


@pytest.fixture
def change_libnvvm(monkeypatch):
    """Passes libnvvm's flags and outcomes through a function."""
    real = libraries.nvvm

    def change(function):
        def changed(modules, flags, *rest, **options):
            return function(flags, real(modules, flags, *rest, **options))

        monkeypatch.setattr(libraries, "nvvm", changed)

    return change


def from_the_future(outcome):
    return outcome._replace(output=re.sub(rb"\.version \S+", b".version 99.0", outcome.output))


def check_saxpy(saxpy):
    host = np.arange(1000, dtype=np.float32)
    y = cw.ones(1000, np.float32)
    saxpy.forall(1000)(2, cw.to_device(host), y, 1000)
    np.testing.assert_array_equal(y.get(), 2 * host + 1)


@pytest.mark.parametrize("lto", [False, True])
def test_a_linker_older_than_libnvvm(change_libnvvm, lto):
    change_libnvvm(lambda flags, outcome: from_the_future(outcome))
    module = cw.compile(SAXPY, lto=lto, cache=False)
    version = re.search(r"\.version (\S+)", module.ptx)[1]
    assert f"relabelled as version {version}" in module.log
    assert ("without link-time" in module.log) == lto
    check_saxpy(module["saxpy"])


def test_an_instruction_that_the_older_linker_lacks(change_libnvvm):
    def with_a_new_instruction(flags, outcome):
        return from_the_future(outcome._replace(output=outcome.output.replace(b"fma.", b"fmb.")))

    change_libnvvm(with_a_new_instruction)
    with pytest.raises(cw.CompileError, match=r"(?s)fmb.*Upgrade nvJitLink, which is /"):
        build(SAXPY)


def test_a_users_ptx_keeps_its_version():
    text = re.sub(r"\.version \S+", ".version 99.0", build(SAXPY).ptx)
    with pytest.raises(cw.CompileError, match=r"(?s)version 99\.0.*Upgrade nvJitLink"):
        build(text)


def test_a_libnvvm_with_only_the_old_reader(change_libnvvm):
    refusal = libraries.Outcome("failed", b"", "error: -arch=compute_100 is an unsupported option")
    change_libnvvm(lambda flags, outcome: refusal if "-arch=compute_100" in flags else outcome)
    assert "saxpy" in build(SAXPY)
    with pytest.raises(cw.CompileError, match=r"(?s)expected type.*older than CUDA 12\.8.*Upgrade"):
        build(case("opaque_pointers"))


@pytest.mark.parametrize(
    ("source", "title"),
    [
        (SAXPY, "libnvvm"),
        ("__global__ void k() {}", "NVRTC"),
        (IR / "binary/fill.ptx", "nvJitLink"),
    ],
    ids=["IR", "C++", "PTX"],
)
def test_an_unknown_architecture_names_the_compiler(source, title):
    with pytest.raises(cw.CompileError, match=rf"This {title} \(/.*\) does not know that arch"):
        build(source, arch=990)


def test_a_cubin_from_newer_compilers_runs_on_this_driver():
    if cw.current_device().compute_capability != (9, 0) or cw.driver_version() < 13000:
        pytest.skip("the cubin is for sm_90 and a CUDA 13 driver")
    check_saxpy(cw.compile(NEWEST_CUBIN)["saxpy"].with_signature("float, float*, float*, int"))


@pytest.mark.parametrize(("driver", "wheel"), [(12080, "cuda_cccl"), (13000, "cu13")])
def test_with_both_extras_the_driver_decides(run_on_fake, tmp_path, driver, wheel):
    for name in ("cuda_cccl/include", "cuda_nvrtc/lib", "cu13"):
        (tmp_path / "nvidia" / name).mkdir(parents=True)
    nvrtc = tmp_path / "nvidia/cuda_nvrtc/lib/libnvrtc.so.12"
    nvrtc.symlink_to(libraries.locate("nvrtc").path)
    if "cu13" not in libraries.locate("cccl").path:
        pytest.skip("the extra cu13 is not installed")
    script = f"""
        import sys
        sys.path.append({str(tmp_path)!r})
        from cudawrap._compiler.child import libraries
        print(*(libraries.locate(part).path for part in ("cccl", "nvrtc")), sep="\\n")
    """
    cccl, found = run_on_fake(script, driver_version=driver).stdout.splitlines()
    assert f"/nvidia/{wheel}/" in cccl
    assert (found == str(nvrtc)) == (driver < 13000)
