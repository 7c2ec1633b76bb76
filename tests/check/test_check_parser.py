"""The rewriter takes any text, and leaves alone what it does not understand."""

import os
import random
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cudawrap as cw
from cudawrap._compiler.check import parser
from cudawrap._compiler.check.rewriter import Rewriter

BY_HAND = (Path(__file__).parent / "by_hand.ptx").read_text()
COMPILED = """
__device__ __noinline__ float *at(float *p, int i) { assert(i); return p + i; }
__global__ void k(float **rows, float *x, int n) {
    __shared__ float s[8];
    for (int j = 0; j < n; j++) s[n] += x[j];
    *at(n ? rows[n] : s, n) = s[0];
}"""
TOKEN = re.compile(r"\s+|[\w%$]+|.", re.S)


def rewritten(text):
    return Rewriter([(text, "text")], 90, lambda name: (name, True)).texts({})[0]


def kernel(*body):
    header = ".version 8.4\n.target sm_90\n.entry k(.param .u64 p) {\n.reg .u64 a; .reg .u32 r;\n"
    return header + "ld.param.u64 a, [p];\n" + "\n".join(body) + "\n}\n"


def test_functions_variables_and_statements():
    unit = parser.parse(BY_HAND)
    assert [function.name for function in unit.functions] == [
        "fetch",
        "nothing",
        "empty",
        "by_hand",
    ]
    assert unit.scope.find("squares").size == 16
    last = unit.functions[-1].statements[-1]
    assert (last.predicate, last.instruction, last.operands) == (
        "!done",
        "st.global.u32",
        ["[p+-0]", "x"],
    )
    assert last.scope.find("k2").bits == 32
    assert last.scope.find("k3") is None


def test_an_inner_register_hides_an_outer_one():
    function = parser.parse(kernel("{ .reg .u32 a; mov.u32 a, 1; }", "mov.u64 a, 2;")).functions[0]
    inner, outer = (each.writes[0] for each in function.statements if each.opcode == "mov")
    assert (inner.bits, outer.bits) == (32, 64)


@pytest.mark.parametrize(
    "unknown",
    [
        "teleport.global.u32 r, [a];",
        "ld.global.u32 r, [a+4*2];",
        "ld.global.f7 r, [a];",
        "ld.global.u32 r, [nowhere];",
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [a], r, [a];",
        '.novelty "st.u32 [a], r; }" 1;',
        "// st.global.u32 [a], r;",
    ],
)
def test_what_is_not_understood_passes_through(unknown):
    text = rewritten(kernel("st.global.u32 [a], r;", unknown, "st.global.u32 [a+4], r;"))
    assert f"\n{unknown}\n" in text
    assert re.search(r"@\S+ st.global.u32 \[a\+4\]", text)


@pytest.mark.parametrize("seed", range(int(os.environ.get("CUDAWRAP_TEST_SEEDS", 4))))
def test_damaged_ptx_raises_nothing_and_keeps_its_strange_words(seed):
    texts = [BY_HAND, cw.compile(COMPILED, arch=90, lineinfo=True, check=False).ptx]
    tokens = TOKEN.findall(texts[seed % 2])
    vocabulary, rng = sorted({*tokens, "-1", "9" * 30, '"', "/*", "\0", "é"}), random.Random(seed)
    for _ in range(25 if seed % 2 else 60):
        damaged = list(tokens)
        for _ in range(rng.choice([1, 3, 20])):
            at = rng.randrange(len(damaged))
            damaged[at : at + rng.choice([0, 1, 1, 6])] = rng.choices(
                vocabulary, k=rng.randrange(3)
            )
        assert_survives("".join(damaged))


def assert_survives(text):
    try:
        result = rewritten(text)
    except cw.CompileError as error:
        assert "launches" in str(error)  # the damage has taken a kernel's address
        return
    # All that goes is calls of __assertfail, traps, and branches that are written anew.
    lost = set(re.findall(r"\w+", text)) - set(re.findall(r"\w+", result))
    rewritten_whole = " ".join(re.findall(r"(?:@[^;]*)?\b(?:call|trap|bra)\b[^;]*", text))
    assert lost <= set(re.findall(r"\w+", rewritten_whole + " ".join(re.findall(r"/[/*].*", text))))


@given(st.text('ldst.u32 [a+4],r;{}()@!:%\n"/*=<>'))
def test_any_text_in_a_body(text):
    assert_survives(kernel(text))


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    "piece", ["{", "(", "[", '"', "/*", ".reg ", ".func ", "a:", "@p ", ".loc 1 ", "{ ld.u8 r,"]
)
def test_time_does_not_explode(piece):
    for text in piece * 20_000, kernel(piece * 20_000):
        assert piece * 100 in rewritten(text)
