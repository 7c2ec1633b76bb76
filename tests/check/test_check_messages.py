"""What an error says of reports that only a GPU would make."""

import struct

import pytest

import cudawrap as cw
from cudawrap._compiler.check import protocol
from cudawrap._compiler.check.protocol import Checks, Site
from cudawrap._reports import error_for

VARIABLE = 1 << protocol.TAG_SHIFT | protocol.IS_VARIABLE
LOW = protocol.LOWEST_ADDRESS


@pytest.fixture(scope="module")
def kernel():
    return cw.compile(("k.cu", "\ufeff__global__ void k(int *p) {\r\n\t*p = 1; // é\r\n}"))["k"]


def explain(kernel, site, offset=0, target=(), accesses=1, stopped=False):
    state = bytearray(protocol.TABLE)
    struct.pack_into("<I", state, protocol.STOP, stopped)
    struct.pack_into("<QQ", state, protocol.BAD_ACCESSES, accesses, 3 * (not accesses))
    fields = 0, 0, offset % 2**32, offset % 2**64 >> 32, 7, 9 << 16 | 8, 3 << 20 | 2 << 10 | 1
    struct.pack_into("<7Q", state, protocol.FIELDS, *(0xFFFF << 32 | each for each in fields))
    return error_for(kernel, Checks({}, [site], [target]), bytes(state), b"", None, 64)


@pytest.mark.parametrize(
    ("action", "tag", "offset", "target", "kind", "text"),
    [
        (
            "read",
            VARIABLE,
            -4,
            ("t", "const", 20),
            "index",
            "t[-1], but the constant array t has 5",
        ),
        (
            "write",
            VARIABLE,
            64,
            ("d", "shared", None),
            "index",
            "16 elements of 4 bytes (shared=64)",
        ),
        ("write", VARIABLE, 40, ("__local_depot0", "local", 32), "index", "its local variables"),
        ("update", VARIABLE, 2, ("t", "global", 20), "alignment", "at byte 2 of t, which is not"),
        ("write", VARIABLE | 1, 4, ("t", "const", 20), "readonly", "of t, which is read-only"),
        ("read", 0, 8 - LOW, (), "index", "read address 0x8, through a null pointer"),
        ("read", 0, 2**40 + 1 - LOW, (), "alignment", "4 bytes at address 0x10000000001"),
    ],
)
def test_accesses_to_variables_and_addresses(kernel, action, tag, offset, target, kind, text):
    error = explain(kernel, Site(action, 4, 4, tag), offset, target)
    assert text in str(error)
    assert (error.kind, error.file, error.line) == (kind, None, None)
    assert getattr(error, "parameter", None) is None


def test_an_assertion_quotes_its_line_as_it_was_compiled(kernel):
    error = explain(kernel, Site("assert", file="k.cu", line=2, message="n > 0"), accesses=0)
    assert str(error) == (
        "k failed an assertion: n > 0\n"
        "  k.cu:2:   *p = 1; // é\n"
        "  by thread (1, 2, 3) of block (7, 8, 9); 3 threads in all"
    )
    assert (error.kind, error.count) == ("assert", 3)


def test_a_count_that_was_cut_short_says_so(kernel):
    error = explain(kernel, Site("read", 4, 4, 0), -LOW, accesses=5, stopped=True)
    assert str(error).endswith("5 bad accesses before the kernel was stopped")
