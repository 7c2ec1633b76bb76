"""Types' dtypes and variables' shapes, as the compilers lay them out."""

import ml_dtypes
import numpy as np
import pytest
from support.compiling import kernel_ir

import cudawrap as cw
from cudawrap._compiler.child import libraries

SOURCE = """
struct Particle { char tag; double mass; float3 velocity; short hits[2][3]; Particle* next; };
struct alignas(32) Wide { float value; };
#pragma pack(1)
struct Packed { char tag; double mass; };
#pragma pack()
struct Base { double id; char flag; __device__ Base() {} };
struct Derived : Base { char more; int id; };
enum class Small : unsigned char { A, B = 200 };
enum Signed { Minus = -1 };
union Either { int i; float f; };
struct Bits { int low : 3; };
struct Virtual { __device__ virtual int f() { return 1; } };
struct Holder { Small small; Signed sign; bool on; Either either; float4 colour; };
namespace geometry { template <class T, int N> struct Point { T at[N]; }; }
typedef struct { int count; } Nameless;

__device__ int total = 3;
__constant__ float taps[2][3] = {{1, 2, 3}, {4, 5, 6}};
namespace state { __device__ Packed packed[2] = {{1, 2.5}, {3, 4.5}}; }
__device__ Either either;
__global__ void k(float* out) { *out = total + taps[1][1] + state::packed[1].mass + either.f; }
"""


@pytest.fixture(scope="module")
def module():
    return cw.compile(SOURCE)


@pytest.fixture
def compiles(monkeypatch):
    """The text of each C++ compile."""
    seen, nvrtc = [], libraries.nvrtc

    def spy(name, text, *rest, **options):
        seen.append(text)
        return nvrtc(name, text, *rest, **options)

    monkeypatch.setattr(libraries, "nvrtc", spy)
    return seen


def record(size, **fields):
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": size})


def vector(names):
    return np.dtype([(name, "f4") for name in names])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "Particle",
            record(
                48,
                tag=("i1", 0),
                mass=("f8", 8),
                velocity=(vector("xyz"), 16),
                hits=(("i2", (2, 3)), 28),
                next=("u8", 40),
            ),
        ),
        ("Wide", record(32, value=("f4", 0))),
        ("Packed", record(9, tag=("i1", 0), mass=("f8", 1))),
        (
            "Derived",  # it uses the padding at the end of its base
            record(16, **{"Base::id": ("f8", 0)}, flag=("i1", 8), more=("i1", 9), id=("i4", 12)),
        ),
        (
            "Holder",
            record(
                32,
                small=("u1", 0),
                sign=("i4", 4),
                on=("?", 8),
                either=("V4", 12),
                colour=(vector("xyzw"), 16),
            ),
        ),
        ("geometry::Point<double, 2>", record(16, at=(("f8", 2), 0))),
        ("Nameless", record(4, count=("i4", 0))),
        ("Small[4]", np.dtype(("u1", 4))),
        ("unsigned long long", np.dtype("u8")),
        ("cuda::std::complex<float>", np.dtype("c8")),
        ("__nv_bfloat16", np.dtype(ml_dtypes.bfloat16)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_dtypes(module, name, expected):
    assert module.dtype(name) == expected


@pytest.mark.parametrize(
    ("name", "why"), [("Either", "union"), ("Bits", "bit field low"), ("Virtual", "virtual")]
)
def test_a_type_without_a_dtype_says_why(module, name, why):
    with pytest.raises(TypeError, match=f"{name} can't be described, since .*{why}"):
        module.dtype(name)


@pytest.mark.parametrize("name", ["Partcle", "total", "int; int", ""])
def test_no_such_type(module, name):
    with pytest.raises(KeyError, match="no type named"):
        module.dtype(name)


def test_variables_have_their_own_dtype_and_shape(module):
    total, taps, packed = map(module.get_global, ["total", "taps", "state::packed"])
    assert (total.shape, total.dtype, total.item()) == ((), np.int32, 3)
    assert (taps.dtype, taps.get().tolist()) == (np.float32, [[1, 2, 3], [4, 5, 6]])
    assert packed.get().tolist() == [(1, 2.5), (3, 4.5)]
    with pytest.raises(TypeError, match=r"either can't be described.*union.*Pass a dtype"):
        module.get_global("either")
    with pytest.raises(TypeError, match=r"cubin.*Pass a dtype"):
        cw.compile(module.cubin).get_global("total")


def test_a_dtype_that_contradicts_the_variable_warns(module):
    for name, dtype in ("taps", "f4"), ("taps", "u1"), ("taps", "f4,f4,f4"), ("either", "f4"):
        module.get_global(name, dtype)
    for name, dtype in ("total", "f4"), ("taps", "f8"), ("state::packed", "f8,i1"):
        with pytest.warns(RuntimeWarning, match=f"{name} is .*, not ") as caught:
            assert module.get_global(name, dtype).dtype == dtype
        assert caught[0].filename == __file__


def test_the_types_of_ir():
    module = cw.compile(
        kernel_ir(
            "",
            before="""
            %struct.Cell = type { i8, double, [2 x %pair], <3 x float>, float* } ; a comment
            %pair = type <{ i8, i16 }>
            @grid = addrspace(1) global [2 x [3 x i16]] zeroinitializer
            @cell = addrspace(1) global %struct.Cell zeroinitializer
            """,
        )
    )
    expected = record(
        64,
        f0=("i1", 0),
        f1=("f8", 8),
        f2=(("i1,i2", 2), 16),
        f3=(record(16, f0=("f4", 0), f1=("f4", 4), f2=("f4", 8)), 32),
        f4=("u8", 48),
    )
    assert module.dtype("Cell") == module.get_global("cell").dtype == expected
    grid = module.get_global("grid")
    assert (grid.dtype, grid.shape) == (np.int16, (2, 3))


def test_types_are_compiled_when_needed_and_only_once(compiles):
    source = "struct Lazy { int a; }; __global__ void k(Lazy a, Lazy* b) { if (b) *b = a; }"
    module = cw.compile(source)
    module["k"][1, 1](bytes(4), None)
    assert len(compiles) == 1
    assert module.dtype("Lazy") == cw.compile(source).dtype("Lazy") == [("a", "i4")]
    assert len(compiles) == 2


def test_types_are_those_of_the_headers_as_they_were(tmp_path):
    (tmp_path / "item.h").write_text("struct Item { short a; };")
    (tmp_path / "k.cu").write_text('#include "item.h"\n__global__ void k(Item* p) { p->a = 1; }')
    module = cw.compile(tmp_path / "k.cu")
    (tmp_path / "item.h").write_text("struct Item { double a; };")
    assert module.dtype("Item") == [("a", "i2")]


def test_types_of_several_sources():
    module = cw.compile(
        "struct A { int a; }; __device__ int f(); __global__ void k(A* p) { p->a = f(); }",
        "struct B { char b; }; __device__ B other[5]; __device__ int f() { return other[1].b; }",
    )
    assert (module.dtype("A"), module.dtype("B")) == ([("a", "i4")], [("b", "i1")])
    assert module.get_global("other").shape == (5,)


def test_pyelftools_stays_in_the_child(run_script):
    run_script("""
        import sys, cudawrap as cw
        module = cw.compile("struct S { int a; }; __global__ void k(S s) {}")
        assert "cudawrap._compiler.layouts" not in sys.modules
        assert module.dtype("S").names == ("a",) and "elftools" not in sys.modules
    """)
