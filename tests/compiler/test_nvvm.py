"""cudawrap.nvvm, against the real libnvvm."""

import numpy as np
import pytest
from support.compiling import HEADER, SAXPY, bitcode, build, case, kernel_ir

import cudawrap as cw
from cudawrap import nvvm


def float_ptx(**options):
    return nvvm.compile(case("float_options"), lazy=[nvvm.libdevice()], arch=90, **options).ptx


def test_result_is_ptx_without_a_trailing_nul():
    result = nvvm.compile(SAXPY, arch=80)
    assert ".entry saxpy(" in result.ptx
    assert "\0" not in result.ptx
    assert (result.ltoir, result.log) == (None, "")


def test_versions_are_those_that_the_library_accepts():
    assert len(nvvm.version()) == 2
    numbers = ", ".join(f"i32 {number}" for number in nvvm.ir_version())
    assert len(nvvm.ir_version()) == 4
    assert nvvm.compile(SAXPY.replace("i32 2, i32 0", numbers), arch=90).ptx


@pytest.mark.parametrize("data", [SAXPY.encode(), bitcode("saxpy")], ids=["text", "bitcode"])
@pytest.mark.parametrize("wrap", [bytes, bytearray, memoryview, lambda b: np.frombuffer(b, "u1")])
def test_any_buffer_is_a_module(data, wrap):
    assert ".entry saxpy(" in nvvm.compile(wrap(data), arch=90).ptx


def test_a_module_is_copied_when_added():
    data = bytearray(SAXPY.encode())
    program = nvvm.Program()
    program.add_module(data)
    data.clear()
    assert ".entry saxpy(" in program.compile(arch=90).ptx


@pytest.mark.parametrize("arch", [80, "80", "sm_80", "compute_80", (8, 0), np.int64(80)])
def test_spellings_of_arch(arch):
    assert ".target sm_80\n" in nvvm.compile(SAXPY, arch=arch).ptx


def test_default_arch_is_the_current_devices():
    major, minor = cw.current_device().compute_capability
    assert f".target sm_{major}{minor}\n" in nvvm.compile(SAXPY).ptx


@pytest.mark.parametrize(
    ("option", "default", "changed"),
    [
        ({"ftz": True}, "div.rn.f32", "div.rn.ftz.f32"),
        ({"fma": False}, "fma.rn", "mul.rn"),
        ({"fast_div": True}, "div.rn", "div.full"),
        ({"fast_sqrt": True}, "sqrt.rn", "sqrt.approx"),
        ({"flags": ["-ftz=1"]}, "div.rn.f32", "div.rn.ftz.f32"),
    ],
)
def test_float_options(option, default, changed):
    plain = float_ptx()
    assert default in plain
    assert changed not in plain
    for ptx in (float_ptx(**option), build(case("float_options"), **option).ptx):
        assert changed in ptx
        assert default not in ptx


def test_opt_0_leaves_arithmetic_unfused():
    assert "mad.lo" in nvvm.compile(SAXPY, arch=90).ptx
    assert "mad.lo" not in nvvm.compile(SAXPY, arch=90, opt=0).ptx


def test_debug_and_line_information():
    text = case("debug_info").read_text()
    full = nvvm.compile(text, arch=90, debug=True, opt=0).ptx
    assert "sm_90, debug" in full
    assert ".debug_info" in full
    lines = nvvm.compile(
        text.replace("FullDebug", "DebugDirectivesOnly"), arch=90, lineinfo=True
    ).ptx
    assert ".loc\t1 42 3" in lines
    assert "sm_90, debug" not in lines


def test_lto_gives_ltoir():
    result = nvvm.compile(SAXPY, arch=90, lto=True)
    assert result.ptx is None
    assert result.ltoir[:4] == b"\xed\x43\x4e\x7f"


@pytest.mark.parametrize(
    ("options", "error", "named"),
    [
        ({"fast": True}, TypeError, "'fast'"),
        ({"cache": True}, TypeError, "'cache'"),
        ({"ftz": "no"}, TypeError, "ftz"),
        ({"opt": 7}, ValueError, "opt"),
        ({"timeout": 0}, ValueError, "timeout"),
        ({"flags": "-g"}, TypeError, "flags"),
        ({"arch": 9.0}, ValueError, "arch"),
        ({"arch": 91}, cw.CompileError, "compute_91"),
        ({"flags": ["-bogus"]}, cw.CompileError, "-bogus"),
    ],
)
def test_a_bad_option_is_named(options, error, named):
    with pytest.raises(error, match=named):
        nvvm.compile(SAXPY, **{"arch": 90, **options})


def test_modules_link_and_lazy_ones_give_only_what_is_used():
    helper = bitcode("link_helper")
    assert ".extern .func" in nvvm.compile(case("link_main"), arch=90).ptx
    assert ".extern" not in nvvm.compile(case("link_main"), case("link_helper"), arch=90).ptx
    assert ".extern" not in nvvm.compile(case("link_main"), lazy=[helper], arch=90).ptx
    assert "triple" in nvvm.compile(SAXPY, helper, arch=90).ptx
    assert "triple" not in nvvm.compile(SAXPY, lazy=[helper], arch=90).ptx


def test_lazy_modules_may_be_added_first():
    with nvvm.Program() as program:
        program.add_module(nvvm.libdevice(), lazy=True)
        program.add_module(case("libdevice_sin"))
        assert ".extern" not in program.compile(arch=90).ptx


def test_bad_lazy_modules():
    with pytest.raises(cw.CompileError, match="helper is not bitcode"):
        nvvm.compile(SAXPY, lazy=[("helper", case("link_helper"))])
    with pytest.raises(cw.CompileError, match=r"(?i)malformed|invalid|bitcode"):
        nvvm.compile(SAXPY, lazy=[nvvm.libdevice()[:1000]], arch=90)


def test_the_log_names_the_module():
    program = nvvm.Program()
    program.add_module(SAXPY)
    assert program.verify(arch=90) == ""
    program.add_module(case("syntax_error"), "second.ll")
    for step in (program.verify, program.compile):
        with pytest.raises(cw.CompileError, match=r"second\.ll:24:9") as caught:
            step(arch=90)
        assert "second.ll (24, 8)" in caught.value.log


def test_the_log_of_a_success_holds_warnings():
    text = HEADER + kernel_ir("").replace(") {", ") noinline {")
    assert "overriding noinline" in nvvm.compile(text, arch=90).log


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("saxpy_bare", r"IR version 1\.0 incompatible"),
        ("opaque_pointers", "expected type"),
        ("llvm_round", "Unsupported intrinsic"),
        ("host_triple", "Invalid target triple"),
    ],
)
def test_nothing_is_repaired(name, message):
    with pytest.raises(cw.CompileError, match=message):
        nvvm.compile(case(name), arch=90)


def test_empty_and_closed_programs():
    with nvvm.Program() as program, pytest.raises(ValueError, match="needs a module"):
        program.compile()
    with pytest.raises(ValueError, match="closed"):
        program.add_module(SAXPY)
