"""IR compiles as people and their tools write it, or the error shows the line."""

import re

import llvmlite.binding
import pytest
from support.compiling import IR, SAXPY, bitcode, build, case, checks_of, kernel_ir, llvmlite_saxpy

import cudawrap as cw
from cudawrap._compiler.formats import bitcode as bitcode_reader

ARCHS = [75, 90, 100]
KERNELS_OF = {
    **dict.fromkeys(["link_helper", "link_helper_wrong_type", "no_kernel"], ()),
    **dict.fromkeys(["debug_info", "float_options", "libdevice_sin", "param_kinds"], ("k",)),
    **dict.fromkeys(["llvm_exp", "llvm_fabs", "llvm_round"], ("k",)),
}
ERROR_OF = {
    "bad_datalayout": r"bad_datalayout.ll:2:",
    "bad_phi": r"(?s)bad_phi.ll:13: .*PHINode",
    "host_triple": "x86_64-unknown-linux-gnu",
    "intrinsic_typo": r":8: .*llvm.nvvm.read.ptx.sreg.tid.q",
    "libdevice_wrong_type": r":5: .*__nv_sin .*libdevice has it as double \(double\)",
    "link_main": ":5: error: triple is used, but none of the sources defines it",
    "syntax_error": ":24:9: error: expected instruction opcode",
}


def error_of(*sources, **options):
    with pytest.raises(cw.CompileError) as caught:
        build(*sources, **options)
    assert caught.value.log
    return str(caught.value)


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("name", sorted(path.stem for path in IR.glob("*.ll")))
def test_each_case_compiles_or_names_its_fault(name, arch):
    if name in ERROR_OF:
        assert re.search(ERROR_OF[name], error_of(case(name), arch=arch))
        return
    module = build(case(name), arch=arch)
    assert tuple(module.kernels) == KERNELS_OF.get(name, ("saxpy",))
    assert f".target sm_{arch}" in module.ptx
    assert ".extern" not in module.ptx
    assert module.cubin.startswith(b"\x7fELF")


@pytest.mark.parametrize("arch", [75, 80, 86, 89, 90, "90a", 100, 120])
def test_the_log_says_when_modern_ir_was_retargeted(arch):
    module = build(case("opaque_pointers"), arch=arch)
    assert ("retargeted" in module.log) == (arch not in (100, 120))
    assert build(SAXPY, arch=arch).log == ""


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + SAXPY.encode(),
        "\ufeff" + SAXPY.replace("\n", "\r\n"),
        SAXPY.replace("\n", "\r"),
        SAXPY.replace("  ", "\t").rstrip(),
        SAXPY.encode() + b'; caf\xe9 "\n',
        SAXPY + "\0",
        SAXPY.replace("\n", "\n    "),
    ],
    ids=["bom", "crlf", "cr", "tabs", "latin-1", "nul", "indented"],
)
def test_text_as_it_is_saved(saved):
    module, clean = build(saved), build(SAXPY)
    assert (module.ptx, module["saxpy"].parameters) == (clean.ptx, clean["saxpy"].parameters)


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        (SAXPY.encode("utf-16"), cw.CompileError, "UTF-16"),
        (" \n", cw.CompileError, "empty"),
        ("hello", cw.CompileError, "language="),
        ("kernels/saxpy.ll", ValueError, "Path"),
        (case("absent"), FileNotFoundError, "absent"),
        (3, TypeError, "not int"),
        ((3, SAXPY), TypeError, "name"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_not_a_source(source, error, message):
    with pytest.raises(error, match=message):
        build(source)


def test_language_overrides_the_guess():
    assert "expected top-level entity" in error_of("hello", language="nvvm")
    with pytest.raises(ValueError, match="language"):
        build(SAXPY, language="llvm")


def test_a_huge_source_is_refused(tmp_path):
    with (tmp_path / "huge.ll").open("wb") as file:
        file.truncate((256 << 20) + 1)
    for compile_ in (cw.compile, cw.nvvm.compile):
        for source in (tmp_path / "huge.ll", bytes((256 << 20) + 1)):
            with pytest.raises(ValueError, match="256 MiB"):
                compile_(source)


@pytest.mark.parametrize("arch", ARCHS)
def test_llvmlite_modules(arch):
    module = llvmlite_saxpy()
    kernel = build(module, arch=arch)["saxpy"]
    assert [parameter.name for parameter in kernel.parameters] == ["arg0", "x", "arg2"]
    parsed = build(llvmlite.binding.parse_assembly(str(module)), arch=arch)["saxpy"]
    assert [check[:2] for check in checks_of(parsed)] == [("float", 4), *[("pointer", 8)] * 2]


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("clang", ["clang14", "clang23"])
def test_clang_output(clang, arch):
    module = build(IR / "clang" / f"{clang}.ll", arch=arch)
    x, _, line, _ = module["mirror"].parameters
    assert (x._readonly, line._kind, line.size) == (True, "struct", 16)
    clamp = module["clamp<unsigned int>"]
    assert checks_of(clamp) == [("pointer", 8, "u4", False), ("unsigned", 4, "", False)]
    assert "bar.sync" in module.ptx


def stored_bits(instruction):
    """The constant that a kernel stores."""
    ptx = build(kernel_ir("ptr %p", instruction)).ptx
    constant = re.search(r"(?:mov|st)\S+\s+[^,]+, (?:0[fdx]([0-9A-F]+)|(-?\d+));", ptx)
    return int(constant[1], 16) if constant[1] else int(constant[2]) % (1 << 64)


@pytest.mark.parametrize(
    ("literal", "bits"),
    [
        ("float 3.000000e-01", 0x3E99999A),
        ("float f0x3E99999B", 0x3E99999B),
        ("float 0x3FD3333340000000", 0x3E99999A),
        ("float +inf", 0x7F800000),
        ("double 0.3", 0x3FD3333333333333),
        ("double f0x3FD3333333333334", 0x3FD3333333333334),
        ("double -inf", 0xFFF0 << 48),
        ("double +qnan", 0x7FF8 << 48),
        ("float +nan(0x3FFFFF)", 0x7FFFFFFF),
        ("double -snan(0x5)", 0xFFF0 << 48 | 5),
        ("half +nan(0x1)", 0x7E01),
        ("half 0.3", 0x34CD),
        ("bfloat 0.3", 0x3E9A),
    ],
)
def test_float_literals(literal, bits):
    assert stored_bits(f"store {literal}, ptr %p") == bits


def test_round_and_frem_are_not_left_to_libnvvm():
    assert "cvt.rni" not in build(case("llvm_round")).ptx  # which takes ties to even
    text = kernel_ir(
        "float* %p, float %a", "%r = frem fast float %a, 3.0", "store float %r, float* %p"
    )
    assert "cvt.rmi" not in build(text).ptx  # which takes the divisor's sign


def test_repairs_leave_strings_alone():
    words = "float 0.3; captures(none) @llvm.exp.f32( frem float %a, %b"
    text = f'@s = addrspace(1) global [{len(words)} x i8] c"{words}"\n{kernel_ir("")}'
    assert words.encode() in build(text).cubin


def test_an_instruction_that_the_gpu_lacks_is_named():
    body = ["%a = load i128, ptr %p", "%b = atomicrmw xchg ptr %p, i128 %a monotonic"]
    assert re.search(
        r"(?s)b128.* requires .*retargeted", error_of(kernel_ir("ptr %p", *body), arch=75)
    )


@pytest.mark.parametrize(
    "line",
    [
        "define ptx_kernel void @k(flaot %a) {",
        'flaot ; target triple = "nvptx64-nvidia-cuda"',
        'define ptx_kernel void @"k"(ptr captures(none) %"é", flaot %a) {',
        "\tdefine ptx_kernel void @k(i32 %b,\tflaot %a) { ; note",
    ],
)
@pytest.mark.parametrize("blank_lines", [0, 3])
def test_the_caret_is_under_the_users_own_text(line, blank_lines):
    message = error_of(
        ("mine.ll", "\r\n" * blank_lines + f"{line}\r\nret void\r\n}}"), language="nvvm"
    )
    place, shown, caret = message.splitlines()
    assert place.startswith(f"mine.ll:{blank_lines + 1}:{line.index('flaot') + 1}: error:")
    assert shown == f"    {line}"
    assert shown[caret.index("^") :].startswith("flaot")
    assert caret.count("\t") == line.count("\t")


def test_a_pasted_colour_code_is_made_visible():
    assert "␛[1mret" in error_of("define void @f() {\n\x1b[1mret void\n}")


def test_an_error_in_the_second_source_names_it():
    assert error_of(SAXPY, "define void @f() {\n  rett void\n}").startswith("<source 2>:2:3:")


def test_text_that_ends_too_soon_points_at_its_own_last_line():
    assert error_of("define void @f() {\n  ret void\n").startswith("<source>:2:")


def test_a_use_that_its_definition_does_not_dominate():
    body = ["br i1 %c, label %a, label %b", "a:", "%v = add i32 1, 2", "br label %b", "b:"]
    assert "dominate" in error_of(kernel_ir("i1 %c, i32* %p", *body, "store i32 %v, i32* %p"))


@pytest.mark.parametrize("lto", [False, True])
@pytest.mark.parametrize("form", [case, bitcode])
def test_linking_checks_types(form, lto):
    assert ".extern" not in build(case("link_main"), form("link_helper"), lto=lto).ptx
    message = error_of(case("link_main"), form("link_helper_wrong_type"), lto=lto)
    assert re.search(r"triple is used as float \(float\), but .* double \(double\)", message)


def test_a_function_defined_twice():
    assert "multiply defined" in error_of(case("link_helper"), case("link_helper"))


@pytest.mark.parametrize(
    ("call", "declaration", "message"),
    [
        ("float @__nv_sin(float 1.0)", "double @__nv_sin(double)", ":2: .*its declaration"),
        ("i32 @__nv_sinf(i32 1)", "i32 @__nv_sinf(i32)", "libdevice has it as float"),
        ("double @llvm.exp.f32(double 1.0)", "double @llvm.exp.f32(double)", "llvm.exp.f32"),
        ("ptr @malloc(i32 1)", "ptr @malloc(i32)", r"ptr \(i64\)"),
        ("float @__nv_sine(float 1.0)", "float @__nv_sine(float)", "none of the sources"),
    ],
)
def test_mistyped_and_unresolved_calls(call, declaration, message):
    store = f"store {call.split()[0]} %r, ptr %p"
    text = kernel_ir("ptr %p", f"%r = call {call}", store, before=f"declare {declaration}")
    assert re.search(message, error_of(text))


def test_calls_that_are_only_spelled_differently_link():
    call = "%r = tail call noundef %A (ptr, i32) @f(float* align 4 dereferenceable(4) %p, i32 1)"
    main = "%A = type { i32, [2 x float] }\ndeclare %A @f(ptr, i32 signext)\n"
    main += kernel_ir("float* %p", call)
    helper = "define {i32,[2 x float]} @f(i8* %p,\n  i32 %n) {\n ret {i32,[2 x float]} undef\n}"
    assert list(build(main, helper).kernels) == ["k"]


def test_bitcode_compiles_or_the_error_says_to_pass_text():
    assert [parameter.size for parameter in build(bitcode("saxpy"))["saxpy"].parameters] == [
        4,
        8,
        8,
        4,
    ]
    assert ".extern" not in build(bitcode("libdevice_sin")).ptx
    assert "libdevice has it as double" in error_of(bitcode("libdevice_wrong_type"))
    unversioned = llvmlite.binding.parse_assembly(case("no_version").read_text()).as_bitcode()
    for data in (unversioned, bitcode("saxpy")[:600]):
        assert "Pass the IR as text" in error_of(data)


def test_the_bitcode_reader_agrees_with_llvm_about_libdevice():
    data = cw.nvvm.libdevice()
    read = {
        name: (f.defined, str(f.prototype)) for name, f in bitcode_reader.functions(data).items()
    }
    expected = {
        f.name: (True, str(f.global_value_type))
        for f in llvmlite.binding.parse_bitcode(data).functions
        if f.name.startswith("__nv_")
    }
    assert len(expected) > 300
    assert {name: read[name] for name in expected} == expected


@pytest.mark.parametrize("arch", [90, 100])
def test_lto_keeps_kernels_and_variables(arch):
    variables = '@g = addrspace(1) global i32 3\n@c = addrspace(4) constant [2 x i8] c"ab"\n'
    module = build(SAXPY + variables, lto=True, arch=arch)
    assert (list(module.kernels), module.log) == (["saxpy"], "")
    assert ".u32 g = 3" in module.ptx


def test_an_unknown_kernel_lists_the_known_ones():
    with pytest.raises(KeyError, match="no kernel is named saxby; the kernels are saxpy"):
        build(SAXPY)["saxby"]
    with pytest.raises(KeyError, match="saxpy is a function, but it is not marked as a kernel"):
        build(case("no_kernel"))["saxpy"]


@pytest.mark.parametrize("type_", ["i2", "i7", "i24", "i65", "i256"])
def test_a_parameter_of_an_odd_width_is_refused(type_):
    with pytest.raises(cw.CompileError, match=rf":1: error: a kernel cannot take an {type_}:.*i32"):
        build(kernel_ir(f"{type_} %v, {type_}* %p", f"store {type_} %v, {type_}* %p"))


def test_128_bit_integers():
    kernel = build(kernel_ir("i128 %v, i128* %p", "store i128 %v, i128* %p"))["k"]
    assert checks_of(kernel) == [("signless", 16, "", False), ("pointer", 8, "", False)]
    assert checks_of(kernel.with_signature("uint128, void*"))[0] == ("unsigned", 16, "", False)
