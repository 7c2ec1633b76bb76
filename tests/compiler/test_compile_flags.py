"""Every option takes effect, or the log says that it had none."""

import re

import pytest
from support.compiling import IR, SAXPY, bitcode, build, case

import cudawrap as cw

HUNGRY = """extern "C" __global__ void k(volatile float *p) {
    float a[48];
#pragma unroll
    for (int i = 0; i < 48; i++) a[i] = p[i * threadIdx.x];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 48; i++) p[i] = a[47 - i];
}"""
FILL = IR / "binary/fill.ptx"


def registers(module):
    return int(re.search(r"Used (\d+) registers", module.log)[1])


@pytest.mark.parametrize(
    "flags",
    [
        ["--maxrregcount=32", "-Xptxas", "-v"],
        ["-maxrregcount", "32", "--ptxas-options=-v"],
        ["-Xptxas=-v,--maxrregcount=32", "-DUNUSED"],
        ["-Xptxas -maxrregcount 32 -v"],
    ],
    ids=" ".join,
)
def test_the_assemblers_flags_reach_it(flags):
    assert registers(build(HUNGRY, flags=flags)) == 32


def test_from_ptx_and_under_lto_too():
    plain, flags = build(HUNGRY, flags=["-Xptxas=-v"]), ["--maxrregcount=32", "-Xptxas=-v"]
    assert registers(plain) > 48
    assert registers(build(plain.ptx, flags=flags)) == 32
    optimised = build(HUNGRY, lto=True, flags=flags)
    assert (registers(optimised), optimised.log.count("Used ")) == (32, 1)


def test_the_report_has_every_kernels_lines():
    log = build(SAXPY, SAXPY.replace("saxpy", "other"), flags=["-Xptxas", "-v", "-ftz=1"]).log
    assert log.count("0 bytes spill stores") == 2


def test_the_driver_sees_the_limit(gpu):
    assert cw.compile(HUNGRY, flags=["--maxrregcount=32"])["k"].attributes.num_regs == 32


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-Xptxas", "-bogus"], "Unknown option 'bogus'"),
        (["-Xptxas"], "takes options for the assembler"),
        (["--maxrregcount=many"], "takes a number of registers, not 'many'"),
    ],
)
def test_bad_flags_for_the_assembler(flags, message):
    with pytest.raises(cw.CompileError, match=message):
        build(SAXPY, flags=flags)


@pytest.mark.parametrize(
    ("source", "flag", "option"),
    [
        (HUNGRY, "-lineinfo", "lineinfo"),
        (HUNGRY, "-dlto", "lto"),
        (SAXPY, "-generate-line-info", "lineinfo"),
        (SAXPY, "-gen-lto", "lto"),
    ],
    ids=lambda value: value[:20],
)
def test_a_flag_that_spells_an_option_is_that_option(source, flag, option):
    flagged, chosen = build(source, flags=[flag]), build(source, **{option: True})
    assert flagged.ptx == chosen.ptx
    assert getattr(flagged._image.recipe.options, option)
    assert len(flagged.cubin) == len(chosen.cubin)  # line information holds a file's time


@pytest.mark.parametrize(
    ("source", "options", "idle"),
    [
        (lambda: FILL, {"ftz": True, "opt": 1, "lto": True}, "ftz=True, lto=True"),
        (lambda: FILL, {"flags": ["-prec-div=0", "-maxrregcount=32"]}, "-prec-div=0"),
        (lambda: FILL, {"lineinfo": True}, "lineinfo=True"),
        (lambda: bitcode("saxpy"), {"debug": True}, "debug=True"),
        (lambda: build(FILL).cubin, {"opt": 0, "flags": ["-Xptxas=-v"]}, "opt=0, -Xptxas=-v"),
        (lambda: IR / "binary/sm90.fatbin", {"fma": False}, "fma=False"),
        (lambda: "__global__ void k() {}", {"flags": ["--dopt=on"]}, "--dopt=on"),
    ],
)
def test_the_log_names_what_had_no_effect(source, options, idle):
    assert re.findall(r"note: (.*) had no effect, since", build(source(), **options).log) == [idle]


@pytest.mark.parametrize(
    "source", [HUNGRY, SAXPY, case("opaque_pointers")], ids=["C++", "IR", "ptr"]
)
def test_each_level_of_optimisation(source):
    cubins = [build(source, opt=level, lto=level == 2).cubin for level in range(4)]
    assert cubins[0] != cubins[1] != cubins[3]


def test_options_that_act_get_no_note():
    assert build(SAXPY, FILL, ftz=True, fma=False, opt=0, lineinfo=True).log == ""
