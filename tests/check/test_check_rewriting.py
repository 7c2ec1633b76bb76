"""Which accesses get a guard, what they are held to, and which are lifted out of loops."""

import re

import pytest

import cudawrap as cw
from cudawrap._compiler.check.protocol import Checks, Site


def rewrite(body):
    """The sites of a kernel's writes, and its PTX."""
    source = f"""
        __device__ int table[256], small[255];
        __device__ __noinline__ int *at(int *p, int i) {{ return p + i; }}
        extern "C" __global__ void k(int *a, int *b, unsigned char *bytes, int n) {{ {body} }}"""
    module = cw.compile(source, arch=90, check=True)
    checks = Checks(*module._image.build.checks)
    slots = checks.kernels["k"][0]
    sites = [site for site in map(Site._make, checks.sites) if site.action == "write"]
    origins = {
        "ab"[slots[site.slot][0]]
        if site.slot is not None
        else {None: "varies", 0: "unknown"}.get(site.tag, "variable")
        for site in sites
    }
    return origins, module.ptx


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("b[a[n]] = 1;", {"b"}),
        ("*at(b, n) = 1;", {"b"}),
        ("b[at(a, n) - a] = 1;", {"b"}),
        ("(n ? a : b)[n] = 1;", {"varies"}),
        ("((int **)a)[n][n] = 1;", {"varies"}),
        ("*(int *)((size_t)(a + n) & ~15ul) = 1;", {"unknown"}),
        ("table[n] = 1;", {"variable"}),
        ("table[255] = table[bytes[n]] = table[n & 255] = n;", set()),
        ("__shared__ int s[256]; s[bytes[n]] = 1; __syncthreads(); assert(s[0]);", set()),
        ("small[bytes[n]] = 1;", {"variable"}),
        ("table[n & 256] = 1;", {"variable"}),
        ("table[(signed char)bytes[n]] = 1;", {"variable"}),
    ],
)
def test_what_a_write_is_held_to(body, expected):
    assert rewrite(body)[0] == expected


@pytest.mark.parametrize(
    ("loop", "is_lifted"),
    [
        ("for (int j = 0; j < n; j++) sum += a[j] * a[j * n];", True),
        ("for (long j = n; j >= 3; j -= 3) sum += a[j];", True),
        ("for (int j = 0; j < n; j++) sum += a[a[j]];", False),
        ("for (int j = 0; j < n; j++) sum += a[j * j];", False),
        ("for (int j = 0; j < n; j++) sum += __shfl_xor_sync(~0u, a[j], 1);", False),
    ],
)
def test_a_linear_loop_has_a_copy_with_no_guards_and_no_poll(loop, is_lifted):
    text = rewrite(f"int sum = 0; {loop} *b = sum;")[1]
    bodies = re.findall(r"(\$__cw_\d+):\n((?:(?!__cw_).)*)@\S+ bra \1;", text, re.S)
    assert any("ld.global" in body for _, body in bodies) == is_lifted
