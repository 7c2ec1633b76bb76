"""What libnvvm's readers accept and drop holds all the same: orderings, scopes, launch bounds."""

import re

import llvmlite.binding
import numpy as np
import pytest
from support.compiling import IR, build, kernel_ir

import cudawrap as cw
from cudawrap._compiler.formats import bitcode
from cudawrap._compiler.ir import atomics

MODERN = "@modern = addrspace(1) global ptr null\n"
ROUTES = {"old reader": (90, ""), "retargeted": (75, MODERN), "modern reader": (100, "")}
routes = pytest.mark.parametrize(("arch", "extra"), ROUTES.values(), ids=ROUTES)
ADD, SWAP = "%r = atomicrmw add i32* %p, i32 1", "%r = cmpxchg i32* %p, i32 0, i32 1"
LOAD, STORE = "%r = load atomic i32, i32* %p", "store atomic i32 1, i32* %p"
EXPECTED = {
    f"{ADD} monotonic": "atom.sys",
    f"{ADD} acquire": "atom.sys acq_rel.sys",
    f"{ADD} release": "acq_rel.sys atom.sys",
    f"{ADD}\n acq_rel, !note !{{}}": "acq_rel.sys atom.sys acq_rel.sys",
    f"{ADD} seq_cst": "sc.sys atom.sys acq_rel.sys",
    f'{ADD} syncscope("block") acquire': "atom acq_rel.cta",
    f'{ADD} syncscope("cluster") release': "acq_rel.gpu atom",
    f'{ADD} syncscope("device") seq_cst': "sc.gpu atom acq_rel.gpu",
    f'{ADD} syncscope("singlethread") seq_cst': "atom",
    f'{ADD} syncscope("agent") acquire': "atom.sys acq_rel.sys",
    f"{SWAP} acquire monotonic": "atom.sys acq_rel.sys",
    f"{SWAP} release acquire": "acq_rel.sys atom.sys acq_rel.sys",
    f"{SWAP} monotonic seq_cst": "sc.sys atom.sys acq_rel.sys",
    f"{LOAD} unordered, align 4": "ld.volatile",
    f'{LOAD} syncscope("device") acquire, align 4': "ld.volatile acq_rel.gpu",
    f"{LOAD} seq_cst, align 4": "sc.sys ld.volatile acq_rel.sys",
    f"{STORE} release, align 4": "acq_rel.sys st.volatile",
    f"{STORE} seq_cst, align 4": "sc.sys st.volatile",
    "fence acquire": "acq_rel.sys",
    'fence syncscope("block") seq_cst': "sc.cta",
}


def accesses(ptx):
    """Each kernel's fences and atomic accesses, in order."""
    pattern = r"\bfence\.([\w.]+)|\b(atom)(?:[.a-z_]*(\.sys))?\.|\b((?:ld|st)\.volatile)"
    return [" ".join(map("".join, re.findall(pattern, body))) for body in ptx.split(".entry")[1:]]


@routes
@pytest.mark.parametrize("scopes", ["system", "narrow"])
def test_orderings_and_scopes(arch, extra, scopes):
    lines = [line for line, ptx in EXPECTED.items() if ("sys" in ptx) == (scopes == "system")]
    text = "".join(kernel_ir("i32* %p", x).replace("@k", f"@k{i}") for i, x in enumerate(lines))
    module = build(text + extra, arch=arch)
    assert ("retargeted" in module.log) == bool(extra)
    assert dict(zip(lines, accesses(module.ptx), strict=True)) == {x: EXPECTED[x] for x in lines}


def test_link_time_optimisation_keeps_them():
    for line in (f"{ADD} acquire", f'{ADD} syncscope("device") seq_cst'):
        assert accesses(build(kernel_ir("i32* %p", line), lto=True).ptx) == [EXPECTED[line]]


@routes
def test_a_noalias_pointer_is_read_again_after_an_acquire(arch, extra):
    body = [
        "store i32 1, i32* %q",
        f"{ADD} acq_rel",
        "%v = load i32, i32* %q",
        "store i32 %v, i32* %p",
    ]
    ptx = build(kernel_ir("i32* noalias %p, i32* noalias %q", *body) + extra, arch=arch).ptx
    assert re.findall(r"\b(atom|ld|st)\S*\.global", ptx) == ["st", "atom", "ld", "st"]


def test_names_that_look_like_keywords():
    body = ["br label %fence", "fence:", "%acquire = atomicrmw add i32* %release, i32 1 monotonic"]
    assert accesses(build(kernel_ir("i32* %release", *body)).ptx) == ["atom.sys"]


@pytest.mark.parametrize(
    "line",
    [
        f"{LOAD} release, align 4",
        f"{LOAD} acquire, align 2",
        f"{ADD} unordered",
        f"{SWAP} seq_cst release",
        "fence monotonic",
    ],
)
def test_an_invalid_atomic_is_an_error_at_its_line(line):
    with pytest.raises(cw.CompileError, match=r"^<source>:[23]:"):
        build(kernel_ir("i32* %p", line))


@pytest.mark.parametrize("line", [f"{ADD} monotonic", f"{ADD} release", f"{SWAP} seq_cst acquire"])
def test_the_orderings_of_bitcode_are_read(line):
    later = ["br label %b", "a:", line.replace("%p", "%q"), "ret void", "b:"]
    later += ["%q = getelementptr i32, i32* %p, i32 1", "br label %a", "c:"]
    for body in ([line], later):
        data = llvmlite.binding.parse_assembly(kernel_ir("i32* %p", *body)).as_bitcode()
        assert bitcode.orderings(data) == set(line.partition("i32 1 ")[2].split())


def test_bitcode_keeps_its_orderings():
    """Its atomics come out as written, or else with the strongest of all their orderings."""
    ptx = build(IR / "binary/spin_lock.bc").ptx
    assert re.search(r"atom\.acquire\.sys\S+cas|atom\S*\.sys\S+cas.*; +fence\.acq_rel\.sys", ptx)
    assert re.search(r"atom\.release\.sys\S+exch|fence\.acq_rel\.sys; +atom\.sys\S+exch", ptx)
    dropped = "\tatom.global.exch.b32 %r1, [%rd1], 0;\n\tatom.relaxed.cta.add.u32 %r1, [%rd1], 1;"
    widened = atomics.widen(dropped, {"monotonic", "seq_cst"})
    assert accesses(f".entry {widened}") == ["sc.sys atom.sys acq_rel.sys atom"]


@pytest.mark.parametrize("lto", [False, True])
@pytest.mark.parametrize("form", ["typed", "ptr", "sm_75", "bitcode"])
def test_a_spin_lock_guards_a_plain_counter(gpu, form, lto):
    text = (IR / "binary/spin_lock.ll").read_text()
    source = {
        "typed": lambda: text,
        "ptr": lambda: text + MODERN,
        "sm_75": lambda: build(text + MODERN, arch=75).ptx,
        "bitcode": lambda: IR / "binary/spin_lock.bc",
    }[form]()
    lock, counter = cw.zeros(1, np.int32), cw.zeros(1, np.int32)
    cw.compile(source, lto=lto)["count"].with_signature("int*, int*")[64, 1](lock, counter)
    assert counter.get() == 6400


@routes
def test_launch_bounds_in_attributes(arch, extra):
    text = kernel_ir("").replace(") {", ') #0 "nvvm.maxnreg"="40" {') + extra
    text += 'attributes #0 = { nounwind "nvvm.maxntid"="64,2" "nvvm.minctasm"="3" }'
    ptx = build(text, arch=arch).ptx
    found = re.findall(r"\.(maxntid 64, ?2|minnctapersm 3|maxnreg 40)\b", ptx)
    assert sorted(each.split()[0] for each in found) == ["maxnreg", "maxntid", "minnctapersm"]


@routes
@pytest.mark.parametrize("question", ["__CUDA_ARCH", "__CUDA_FTZ"])
def test_reflection(arch, extra, question):
    type_ = f"[{len(question) + 1} x i8]"
    text = kernel_ir(
        "i32* %p",
        f"%a = call i32 @__nvvm_reflect(i8* getelementptr ({type_}, {type_}* @s, i32 0, i32 0))",
        "%b = add i32 %a, 7000",
        "store i32 %b, i32* %p",
        before=f'@s = private constant {type_} c"{question}\\00"\n'
        "declare i32 @__nvvm_reflect(i8*)\n"
        '!llvm.module.flags = !{!0}\n!0 = !{i32 4, !"nvvm-reflect-ftz", i32 1}\n',
    )
    answer = 10 * arch if question == "__CUDA_ARCH" else 1
    assert f" {7000 + answer};" in build(text + extra, arch=arch).ptx
