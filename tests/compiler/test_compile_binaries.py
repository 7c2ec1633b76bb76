"""PTX, cubins and fatbins as sources, and the signatures that they lack."""

import dataclasses

import pytest
from support.compiling import IR, SAXPY, build, case, checks_of, kernel_ir

import cudawrap as cw

FILL = (IR / "binary/fill.ptx").read_text()


def fatbin(name):
    return IR / "binary" / f"{name}.fatbin"


def test_ir_parameters():
    kernel = build(case("param_kinds"))["k"]
    assert [check[:2] for check in checks_of(kernel)] == [
        *[("pointer", 8), ("signless", 8), ("float", 8), ("float", 4), ("signless", 4)],
        *[("signless", 2), ("signless", 1), ("bool", 1), ("float", 2), *[("struct", 16)] * 2],
    ]
    with pytest.raises(dataclasses.FrozenInstanceError):
        kernel.parameters[0].size = 4


@pytest.mark.parametrize(
    ("written", "pointee", "readonly"),
    [
        ("double addrspace(1)* noalias readonly %p", "f8", True),
        ("i16* %readonly", "n2", False),
        ("i8* %p", "", False),
        ("ptr align 4 dereferenceable(8) readonly %p", "", True),
        ("<4 x float>* %p", "f4", False),
        ("%Complex* %p", "f8", False),
        ("{ i32, float }* %p", "", False),
        ("float** %p", "", False),
        ("void (float, float)* %p", "", False),
    ],
)
def test_ir_pointers(written, pointee, readonly):
    text = "%Complex = type { double, [1 x double] }\n" + kernel_ir(written)
    assert checks_of(build(text)["k"]) == [("pointer", 8, pointee, readonly)]


def test_ptx():
    module = build("// café\n" + FILL)
    assert repr(module["fill"]) == "<Kernel fill(u64 out, f32 value)>"
    assert [check[0] for check in checks_of(module["fill"])] == ["integer_or_pointer", "float"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FILL.replace("ret;", "rett;"), r"<source>:15: .*'rett'\n +rett;"),
        (FILL.replace("sm_75", "sm_90"), "PTX for sm_90, which is newer than sm_80"),
    ],
    ids=["typo", "too new"],
)
def test_bad_ptx(text, message):
    with pytest.raises(cw.CompileError, match=message):
        build(text, arch=80)


def test_ptx_links_with_ir_if_the_sizes_agree():
    assert "k" in build(case("link_main"), build(case("link_helper")).ptx)
    with pytest.raises(cw.CompileError, match=r"triple takes \(4\) bytes .* takes \(8\) bytes"):
        build(case("link_main"), build(case("link_helper_wrong_type")).ptx)


@pytest.mark.parametrize("arch", [75, 90, 100])
def test_a_cubin_gives_sizes(arch):
    original = build(case("param_kinds"), arch=arch)
    module = build(original.cubin, arch=arch)
    assert (module.cubin, module.ptx) == (original.cubin, "")
    assert checks_of(module["k"]) == [
        ("unknown", p.size, "", False) for p in original["k"].parameters
    ]


def test_a_mangled_symbol_gives_types():
    text = "struct Big { char x[5000]; }; __global__ void k(const short *p, Big big) {}"
    kernel = build(build(text).cubin)["k"]
    assert checks_of(kernel) == [("pointer", 8, "i2", True), ("unknown", 5000, "", False)]


def test_unusable_cubins():
    cubin = build(SAXPY).cubin
    for sources, arch, message in [
        ((cubin,), 80, "sm_90, which does not run on sm_80"),
        ((cubin, FILL), 90, "cannot be linked"),
        ((cubin[:-9],), 90, "cut short"),
        ((cubin[:18] + b"\x3e" + cubin[19:],), 90, "another kind of processor"),
    ]:
        with pytest.raises(cw.CompileError, match=message):
            build(*sources, arch=arch)


@pytest.mark.parametrize(
    ("name", "arch"),
    [("sm90", 90), ("sm90_compressed_and_ptx", 90), ("sm90_compressed_and_ptx", 80)],
)
def test_fatbins(name, arch):
    assert [p.size for p in build(fatbin(name), arch=arch)["fill"].parameters] == [8, 4]


def test_unusable_fatbins():
    for sources, arch, message in [
        ((fatbin("sm90"),), 80, "only for sm_90"),
        ((fatbin("sm90_compressed"),), 90, "compressed"),
        ((fatbin("sm90"), SAXPY), 90, "nvcc"),
        ((fatbin("sm90").read_bytes()[:200],), 90, "cut short"),
    ]:
        with pytest.raises(cw.CompileError, match=message):
            build(*sources, arch=arch)


@pytest.fixture(scope="module")
def opaque():
    return build(case("opaque_pointers"))["saxpy"]


def test_with_signature(opaque):
    bare = build(build(SAXPY).cubin)["saxpy"]
    for kernel in (opaque, bare):
        typed = kernel.with_signature("float32 alpha, const float32*, float * y, unsigned int")
        assert checks_of(typed) == [
            ("float", 4, "", False),
            ("pointer", 8, "f4", True),
            ("pointer", 8, "f4", False),
            ("unsigned", 4, "", False),
        ]
        assert (typed.name, typed.parameters[0].name) == ("saxpy", "alpha")
        assert kernel.parameters[1]._pointee == ""


@pytest.mark.parametrize(
    ("signature", "message"),
    [
        ("float32, float32*, int32", "4 parameters, but the signature has 3"),
        ("float64, void*, void*, int32", "a of saxpy has 4 bytes, but float64 has 8"),
        ("int32, void*, void*, int32", "a of saxpy is float, not int32"),
        ("float32, int64, void*, int32", "x of saxpy is ptr, not int64"),
        ("float32, flaot32*, void*, int32", "unknown type 'flaot32"),
    ],
)
def test_a_signature_that_does_not_fit(opaque, signature, message):
    with pytest.raises(ValueError, match=message):
        opaque.with_signature(signature)


def test_a_signature_cannot_contradict_a_known_pointee():
    with pytest.raises(ValueError, match=r"is float\*, not int32\*"):
        build(SAXPY)["saxpy"].with_signature("float32, int32*, float32*, int32")
