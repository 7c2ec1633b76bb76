"""A target's suffix, `a` or `f`, is never lost."""

import numpy as np
import pytest
from support.compiling import IR, build

import cudawrap as cw
from cudawrap._compiler.formats import binaries

FILL = (IR / "binary/fill.ptx").read_text()
SUFFIXES = IR / "binary/suffixes.fatbin"
WGMMA = '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }'
TCGEN = '__global__ void k() { asm volatile("tcgen05.fence::before_thread_sync;"); }'


def target_of(cubin):
    return str(binaries.read_cubin("", cubin).arch)


def fill_for(target):
    lines = [line for line in FILL.splitlines() if not line.startswith((".version", ".target"))]
    return "\n".join([".version 8.8", f".target sm_{target}", *lines])


@pytest.mark.parametrize("source", [fill_for("90a"), SUFFIXES], ids=["ptx", "fatbin"])
def test_sm_90a_needs_no_arch(on_fake, source):
    assert target_of(build(source, arch=90).cubin) == "90a"
    if cw.current_device().compute_capability == (9, 0):
        out = cw.zeros(1, np.float32)
        cw.compile(source)["fill"].with_signature("float*, float")[1, 1](out, 2.0)
        assert on_fake or out.get() == 2


def test_the_default_target_takes_the_suffix_of_the_ptx(run_script):
    script = f"import cudawrap as cw; print(cw.compile({fill_for('100f')!r}))"
    printed = run_script(script, env={"CUDAWRAP_DRIVER": "absent-libcuda.so"}).stdout
    assert printed == "<Module for sm_100f: fill>\n"


@pytest.mark.parametrize(("arch", "gpu"), [("100f", (10, 3)), ("100a", (10, 3))])
def test_a_rebuild_keeps_the_suffix(arch, gpu):
    assert target_of(build(TCGEN, arch=arch)._image.cubin_for(gpu)).startswith("103")


@pytest.mark.parametrize(("arch", "gpu"), [("100f", (9, 0)), ("90a", (8, 0))])
def test_a_rebuild_drops_a_suffix_that_the_gpu_has_not(arch, gpu):
    assert target_of(build(FILL, arch=arch)._image.cubin_for(gpu)) == f"{gpu[0]}0"


def test_code_for_one_chip_is_refused_for_its_sibling():
    for source, message in [
        (build(FILL, arch="100a").cubin, "machine code for sm_100a, which does not run on sm_103"),
        (fill_for("100a"), "PTX for sm_100a, which does not run on sm_103"),
        (fill_for("90a"), "PTX for sm_90a, which does not run on sm_103"),
        (SUFFIXES, "no code that runs on sm_103, only for sm_90a, sm_100a, sm_120f"),
    ]:
        with pytest.raises(cw.CompileError, match=message):
            build(source, arch=103)


def test_code_for_a_family_is_taken_for_its_members():
    assert "fill" in build(build(FILL, arch="100f").cubin, arch=103)
    assert "fill" in build(fill_for("100f"), arch=103)
    assert "fill" in build(SUFFIXES, arch=121)


@pytest.mark.parametrize(
    ("source", "arch", "needed"),
    [(WGMMA, 90, "90a"), (WGMMA, 80, "90a"), (WGMMA, 100, "90a"), (TCGEN, 103, "103a")],
    ids=lambda value: str(value)[-30:],
)
def test_an_instruction_that_needs_a_suffix_names_it(source, arch, needed):
    with pytest.raises(cw.CompileError, match=f'needs arch="sm_{needed}"'):
        build(source, arch=arch)
    assert "k" in build(source, arch=needed)


def test_an_instruction_that_only_needs_a_newer_gpu_names_no_suffix():
    with pytest.raises(cw.CompileError, match="sm_90 or higher") as caught:
        build('__global__ void k() { asm volatile("barrier.cluster.arrive;"); }', arch=80)
    assert "arch=" not in str(caught.value)
